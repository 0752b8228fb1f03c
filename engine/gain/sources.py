"""A test's scores from whatever the user has: a file in any layout, a DataFrame or Responses."""

import os
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from engine.gain import canvas
from engine.gain.lookups import as_text
from engine.gain.moodle import read_moodle
from engine.gain.plain_tables import Key, groups_in, long_columns, read_long, read_wide
from engine.gain.rows import Columns
from engine.gain.scores import Rules, Scores, check_size, from_responses
from kst.answers import DONT_KNOW
from kst.errors import KstError
from kst.formats.columns import STUDENT
from kst.formats.files import PathLike, naming
from kst.formats.table import Sheet, Table
from kst.responses import Responses
from kst.structures.names import Domain

Source: TypeAlias = PathLike | pd.DataFrame | Responses


def as_scores(source: Source, given: Columns, key: Key | None, rules: Rules) -> Scores:
    if isinstance(source, Responses):
        if key is not None:
            raise KstError("Responses are already marked, so they take no key.")
        return from_responses(source, rules)
    if isinstance(source, pd.DataFrame):
        if source.index.name is not None and not given.student:
            given = replace(given, student=as_text(source.index.name))
        return _from_table(_as_table(source), given, key, rules)
    if not isinstance(source, str | os.PathLike):
        raise KstError(
            f"Expected a file's name, a wide DataFrame or Responses, not a {type(source).__name__}."
        )
    with naming(source):
        sheet = Sheet(source)
        layouts = zip(canvas.CLASSIC, canvas.NEW, long_columns(given), strict=True)
        known = sheet.with_columns(*({*classic, *new, *long} for classic, new, long in layouts))
        return _from_table(known or sheet.with_any_header(STUDENT), given, key, rules)


def _from_table(table: Table, given: Columns, key: Key | None, rules: Rules) -> Scores:
    if not table.rows:
        raise KstError("There are no rows under the header.")
    check_size(len(table.rows), len(table.header))
    attempts = canvas.read_canvas(table, given) or read_moodle(table, given)
    if attempts and key is not None:
        raise KstError("The questions are already marked with points, so they take no key.")
    if not attempts and (scores := read_long(table, given, key, rules)):
        return scores
    attempts = attempts or read_wide(table, given, key)
    if not attempts.questions:
        raise KstError("No column holds the marks of a question.")
    Domain(attempts.questions)
    scores = attempts.scores(rules)
    scores.groups = groups_in(table, given, attempts.ids)
    return scores


def _as_table(frame: pd.DataFrame) -> Table:
    """A DataFrame follows the rules of a file. Its index is the first column."""
    check_size(*frame.shape)
    columns = []
    for values in [pd.Series(frame.index.to_flat_index()), *(c for _, c in frame.items())]:
        positions, distinct = pd.factorize(values)
        texts = [DONT_KNOW.value if value is DONT_KNOW else as_text(value) for value in distinct]
        columns.append(np.array([*texts, ""], object)[positions].tolist())
    header = [as_text(frame.index.name), *map(as_text, frame.columns)]
    return Table(header, list(zip(*columns, strict=True)), list(range(1, len(frame) + 1)))
