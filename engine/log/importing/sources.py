"""A table read for a log, which keeps as an occasion only what the table calls one."""

from dataclasses import replace
from typing import Any

import numpy as np

from kst.errors import KstError
from kst.files import PathLike
from kst.response_reader.reader import read_responses
from kst.responses import Responses, ResponsesLike


def read_for_log(source: "PathLike | ResponsesLike", options: dict[str, Any]) -> Responses:
    responses = read_responses(source, **options)
    reading, occasion = responses.reading, responses.occasion
    if reading and reading.unclear_times:
        raise KstError(f"{reading.source}: {reading.unclear_times}")
    if reading is None or occasion is None:
        return responses
    if not {"occasion", "order"} & reading.columns.keys() and responses.time is not None:
        # A wide table's row goes by its time as written, which another file may spell otherwise.
        return replace(responses, occasion=np.where(np.isnan(responses.time), occasion, -1))
    if "assessment" in responses.details:  # the reader labels the others by their id
        is_labelled = np.array([not label.startswith("#") for label in responses.occasions])
        return replace(responses, occasion=np.where(is_labelled[occasion], occasion, -1))
    return responses
