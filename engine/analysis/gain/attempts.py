"""One test as a table of students and questions, in which one attempt of each student counts."""

from dataclasses import dataclass, replace

import numpy as np

from kst.answers import UNKNOWN
from kst.bits import Bools, Ints
from kst.errors import KstError, TooLargeError
from kst.reading import LeftOut
from kst.responses import Responses
from kst.tables.table import numbered

MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Attempt:
    """The answers that count, with each question as an item, and what was left out."""

    responses: Responses
    left_out: list[LeftOut]

    def table(self, values: Bools, people: Ints, questions: Ints) -> Bools:
        """[student, question] from a flag by answer. It is False where there is no answer."""
        cells = np.zeros((len(self.responses), len(self.responses.items)), np.bool_)
        cells[self.responses.person, self.responses.item] = values
        return cells[np.ix_(people, questions)]

    @property
    def is_blank(self) -> Bools:
        blank: Bools = self.responses.flag("blank") | (self.responses.answer == UNKNOWN)
        return blank

    @property
    def is_partial(self) -> Bools:
        score = self.responses.correct if self.responses.score is None else self.responses.score
        return (score > 0) & (score < 1 - 1e-9)


def counted_attempt(responses: Responses, which: str) -> Attempt:
    """Each student's "first" or "last" attempt. An occasion that repeats a question is another."""
    if which not in ("first", "last"):
        raise KstError(f"attempt must be 'first' or 'last', not {which!r}.")
    left_out = list(responses.reading.left_out) if responses.reading else []
    if len(responses.questions) > len(responses.items):  # else they only describe the items
        responses = responses.by_question()
    if len(responses) * len(responses.items) > MAX_CELLS:
        raise TooLargeError(f"Students times questions is above the limit of {MAX_CELLS:,}.")
    order = np.arange(len(responses.answer))[:: 1 if which == "first" else -1]
    person = responses.person[order]
    occasion = 0 * person if responses.occasion is None else responses.occasion[order]
    first, cell = numbered(person, responses.item[order])
    _, sitting = numbered(person, occasion)
    is_kept = ~np.isin(sitting, sitting[sitting != sitting[first[cell]]])
    is_kept &= first[cell] == np.arange(len(cell))
    reason = f"a repeat, and only the {which} attempt counts"
    left_out += [
        LeftOut("attempt", responses.people[p], reason) for p in np.unique(person[~is_kept])
    ]
    kept = responses.where(np.sort(order[is_kept]))
    return Attempt(kept.of_people(np.diff(kept.starts) > 0), left_out)


def first_and_last(responses: Responses) -> tuple[Attempt, Attempt]:
    """Two tests from one table. Who sat only once is on the first alone."""
    starts, person = responses.starts, responses.person
    if responses.occasion is None or not len(person):
        raise KstError("Give two tests, or one table whose sittings are told apart by `occasion=`.")
    is_later = responses.occasion != responses.occasion[starts[person]]
    if not is_later.any():
        raise KstError("Nobody sat the test twice. Give the post-test too.")
    is_last = is_later & (responses.occasion == responses.occasion[starts[person + 1] - 1])
    last = replace(responses.where(is_last), reading=None)
    return counted_attempt(responses.where(~is_later), "first"), counted_attempt(last, "first")
