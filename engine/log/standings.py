"""What a student can do and is ready to learn, kept so that a class is read without replays."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from engine.log.states import decode_states, encode_state
from engine.log.store import Log, Run
from engine.practice.learner import Learner
from kst.structures.structure import State


@dataclass(frozen=True)
class Standing:
    """After a finished assessment and the walks since."""

    assessment: int
    run: int
    state: State
    ready: State
    choices: State  # what is ready, without what was failed a short while ago


def save(log: Log, run: Run, assessment_id: int, learner: Learner) -> None:
    choices = frozenset(learner.choices())
    sets = learner.state, choices | learner.outer_fringe, choices
    encoded = [encode_state(np.array([item in own for item in run.item_ids])) for own in sets]
    log.db.execute("REPLACE INTO standings VALUES (?, ?, ?, ?)", [assessment_id, *encoded])


def latest(log: Log, student: int) -> Standing | None:
    row = log.db.execute(
        "SELECT id, run, standings.state, ready, choices FROM standings "
        "JOIN assessments ON id = assessment WHERE student = ? ORDER BY id DESC LIMIT 1",
        [student],
    ).fetchone()
    if row is None:
        return None
    items = log.run(row[1]).item_ids
    sets = (frozenset(compress(items, own)) for own in decode_states(row[2:], len(items)).tolist())
    return Standing(row[0], row[1], *sets)
