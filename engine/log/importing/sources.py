"""A table read for a log, which keeps as an occasion only what the table calls one."""

import logging
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kst.errors import KstError
from kst.files import PathLike
from kst.reading import Reading
from kst.response_reader.reader import read_responses
from kst.responses import Responses, ResponsesLike


def read_for_log(source: "PathLike | ResponsesLike", options: dict[str, Any]) -> Responses:
    """From our own export, each answer's `assessment` is among the details."""
    responses = read_responses(source, **options)
    reading, occasion = responses.reading, responses.occasion
    if reading and reading.unclear_times:
        raise KstError(f"{reading.source}: {reading.unclear_times}")
    if reading is None or occasion is None:
        return responses
    if "occasion" not in reading.columns and responses.time is not None:
        # A wide table's row goes by its time as written, which another file may spell otherwise.
        return replace(responses, occasion=np.where(np.isnan(responses.time), occasion, -1))
    if not _is_our_export(reading):
        return responses
    if reading.columns["occasion"] != "assessment":
        if isinstance(source, Responses):
            return responses
        responses = _read_again(source, options | {"group": "occasion"})
    assessment = np.array([*responses.occasions, ""], object)[responses.occasion]
    labels = responses.details.get("group", np.full(len(assessment), "", object))
    occasion, occasions = pd.factorize(pd.Series(labels).mask(labels == ""))
    details = {**responses.details, "assessment": assessment}
    return replace(responses, occasions=tuple(occasions), occasion=occasion, details=details)


def _is_our_export(reading: Reading) -> bool:
    is_numbered = reading.columns.get("occasion", "").endswith("assessment")
    has_runs = any(entry[:2] == ("column", "run") for entry in reading.left_out)
    return is_numbered and has_runs and reading.columns.get("order") == "trial"


def _read_again(source: "PathLike | ResponsesLike", options: dict[str, Any]) -> Responses:
    """Without saying again how the table was read."""
    logger = logging.getLogger("kst")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_responses(source, **options)
    finally:
        logger.disabled = was_disabled
