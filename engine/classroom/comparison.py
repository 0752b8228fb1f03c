"""The gain report of one class: each student's first full assessment beside their last."""

from typing import Any

from engine.analysis.gain.change import change_of
from engine.analysis.gain.sittings import first_and_last
from engine.analysis.gain.tables import left_out_table
from engine.classroom.downloads import live_selection
from engine.classroom.room import Classroom
from kst.plain import plain


def class_gain(room: Classroom, cohort: str) -> dict[str, Any]:
    """What `mastery_change` gives, as plain data. With nobody to compare, only the `left_out`."""
    with room.log.reading():
        selection = live_selection(room)
        pairs, left_out = first_and_last(room.log, selection, cohort)
        if pairs:
            return change_of(room.log, selection, cohort, pairs, left_out).to_dict()
    return {"overall": None, "left_out": plain(left_out_table(left_out))}
