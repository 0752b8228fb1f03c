"""What a teacher looks for in a student's work. It is tallied as answers come, and stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from typing import Any, Self

import numpy as np

from engine.practice.account import Account, Answered
from engine.practice.walk import Outcome
from kst.answers import Answer
from kst.bits import Floats, mask_of, picked
from kst.models.posterior import Posterior
from kst.models.tracing.trace import Trace

RECENT_WALKS = 5

_KEPT = 0.98  # of an answer's weight, with each later one: about the last fifty count
_LONGEST_SITTING = 60  # answers that are predicted
_SUREST = 0.95  # so that no single answer weighs too much
_MISSES_IN_A_TRY = 3  # in a row, in practice from elsewhere
_BYTE = 255


@dataclass
class Signs:
    """The tallies. The three sums weigh an answer less the more answers came after it."""

    weight: float = 0.0
    right: float = 0.0
    loss: float = 0.0  # the log loss of the prediction that was made before each answer
    failures: dict[str, tuple[int, float | None]] = field(default_factory=dict)  # how often, when
    misses: dict[str, int] = field(default_factory=dict)
    recent_walks: list[Outcome] = field(default_factory=list)
    learned: set[str] = field(default_factory=set)  # the last finished walk on it was mastered
    practice: int = 0  # answers from elsewhere

    def expect(self, chance: float, answer: Answer) -> None:
        """Take an answer that had this chance of being right."""
        chance = min(max(chance, 1 - _SUREST), _SUREST)
        self.weight = self.weight * _KEPT + 1
        self.right = self.right * _KEPT + (answer is True)
        self.loss = self.loss * _KEPT - log(chance if answer is True else 1 - chance)

    def expect_sitting(self, trace: Trace, answers: Sequence[Answered], time: float | None) -> None:
        """Take answers that the trace has not had yet."""
        trace = trace.copy()
        trace.advance(time)
        posterior = Posterior(trace.progress_model())
        for item, answer, question in answers[:_LONGEST_SITTING]:
            position = trace.model.structure.domain.position(item)
            self.expect(posterior.success(np.array([position])).item(), answer)
            posterior.observe(position, answer, trace.model.questions.shifts_of(item, question))

    def start_afresh(self) -> None:
        """A new full assessment owes nothing to the answers before it, nor does the trust in it."""
        self.weight = self.right = self.loss = 0.0

    def end_walk(self, item: str, outcome: Outcome, time: float | None) -> None:
        self.recent_walks = [*self.recent_walks, outcome][-RECENT_WALKS:]
        if outcome == "mastered":
            self.learned.add(item)
            self.failures.pop(item, None)
        else:
            self.learned.discard(item)
            self._fail(item, time)

    def practise(self, item: str, answer: Answer, time: float | None) -> None:
        self.practice += 1
        misses = self.misses.pop(item, 0) + 1
        if answer is True:
            self.failures.pop(item, None)
        elif misses < _MISSES_IN_A_TRY:
            self.misses[item] = misses
        else:
            self._fail(item, time)

    def _fail(self, item: str, time: float | None) -> None:
        self.failures[item] = self.failures.pop(item, (0, None))[0] + 1, time

    def notes(self, account: Account) -> dict[str, Any]:
        """As plain data, with what `Summary` needs of the account."""
        positions, chances = account.model.structure.domain.positions, account.probabilities
        in_bytes = (np.array([*chances.values()]) * _BYTE).round().astype(np.uint8)
        learned = f"{mask_of(map(positions.__getitem__, self.learned)):x}"
        return {
            "signs": vars(self) | {"learned": learned},
            "chances": in_bytes.tobytes().hex(),
            "expected_errors": round(account.expected_errors, 2),
        }

    @classmethod
    def from_notes(cls, notes: Mapping[str, Any], items: Iterable[str]) -> Self:
        learned = set(picked(items, int(notes["signs"]["learned"], 16)))
        return cls(**notes["signs"] | {"learned": learned})


class Summary:
    """One student as of the last answer that the stored trace has, read without the trace."""

    def __init__(self, notes: Mapping[str, Any], items: Iterable[str]) -> None:
        self.signs = Signs.from_notes(notes, items)
        self.expected_errors: float = notes["expected_errors"]
        self.latest: float | None = notes["latest"]
        self.was_assessed: bool = notes["was_assessed"]
        self._chances: str = notes["chances"]

    @cached_property
    def chances(self) -> Floats:
        """Each item's probability of being mastered, in the model's order."""
        return np.frombuffer(bytes.fromhex(self._chances), np.uint8) / _BYTE
