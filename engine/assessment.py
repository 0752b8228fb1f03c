"""The adaptive assessment: choose a question, take its answer, stop, and give a result."""

import random
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np

from kst.answers import DONT_KNOW, Answer, as_answer
from kst.bits import Bools, Floats, Ints, from_matrix
from kst.checks import whole_number
from kst.errors import KstError
from kst.models.model import Model
from kst.models.posterior import Posterior
from kst.structures.names import name_list
from kst.structures.structure import State

__all__ = ["DONT_KNOW", "Assessment", "Result", "Settings", "Trial"]

MAX_QUESTIONS = 100_000
_UNCERTAIN_BELOW = 0.8
_TIE = 1e-9  # relative; scores this close differ only by rounding

RULES: dict[str, Callable[[Posterior, Ints], Floats]] = {
    "information": Posterior.information,
    "half-split": lambda posterior, items: 1 - abs(posterior.mastery()[items] - 0.5),
}

Stop = Literal["settled", "cap", "no items left"]


@dataclass(frozen=True)
class Settings:
    """How an assessment is run. See `Assessment`."""

    min_questions: int = 0
    max_questions: int = 29
    settled: float | None = 0.8
    extra_problem: bool = True
    select: str = "information"
    items: tuple[str, ...] | None = None
    repeats: bool = True

    def __post_init__(self) -> None:
        most = whole_number(self.max_questions, "max_questions", most=MAX_QUESTIONS)
        least = whole_number(self.min_questions, "min_questions", most=most)
        items = None if self.items is None else tuple(dict.fromkeys(name_list(self.items)))
        for name, plain in ("max_questions", most), ("min_questions", least), ("items", items):
            object.__setattr__(self, name, plain)
        settled = self.settled
        if settled is not None and not (isinstance(settled, Real) and 0.5 <= settled <= 1):
            raise KstError(f"settled must be from 0.5 to 1, not {settled!r}.")
        if self.select not in RULES:
            raise KstError(f"select is one of {', '.join(RULES)}, not {self.select!r}.")


class Trial(NamedTuple):
    """One question and its answer."""

    item: str
    answer: Answer
    extra: bool
    extra_mastery: float | None  # P(the extra problem is mastered) after this answer
    extra_success: float | None  # P(it is answered rightly)


@dataclass(frozen=True)
class Result:
    state: State
    inner_fringe: State
    outer_fringe: State
    uncertain: State
    probabilities: dict[str, float]
    questions: int  # without the extra problem
    stopped: Stop | None  # None while the assessment goes on


class Assessment:
    """One student's assessment. The model, settings, seed and answers determine all of it.

    It stops when every item's probability is above `settled` or below 1 - `settled`, or after
    `max_questions`. The extra problem is drawn from the askable `items`, asked at a random point,
    and neither counted nor used: it is there to check the result against. `select` is
    "information" or "half-split". Without `repeats`, no item is shown twice.

    >>> import kst
    >>> model = kst.Model(kst.Structure.from_prerequisites([("add", "multiply")]))
    >>> assessment = Assessment(model, seed=1)
    >>> while (item := assessment.next_item()) is not None:
    ...     assessment.answer(item == "add")
    >>> assessment.result().outer_fringe
    frozenset({'multiply'})
    """

    def __init__(
        self,
        model: Model,
        seed: int | None = None,
        *,
        min_questions: int = Settings.min_questions,
        max_questions: int = Settings.max_questions,
        settled: float | None = Settings.settled,
        extra_problem: bool = Settings.extra_problem,
        select: str = Settings.select,
        items: Iterable[str] | None = Settings.items,
        repeats: bool = Settings.repeats,
    ) -> None:
        if not isinstance(model, Model):
            raise KstError("An assessment needs a model: give it kst.Model(structure).")
        self.model = model
        self.seed = secrets.randbits(63) if seed is None else whole_number(seed, "The seed")
        self.settings = Settings(
            min_questions,
            max_questions,
            settled,
            bool(extra_problem),
            select,
            None if items is None else tuple(name_list(items)),
            bool(repeats),
        )
        self.trials: list[Trial] = []
        self.questions = 0
        self.stopped: Stop | None = None
        self._posterior = model.given()
        self._asking: int | None = None
        self._asking_extra = False

        structure = model.structure
        self._askable: Ints = np.arange(len(structure.items))
        if self.settings.items is not None:
            positions = sorted(map(structure.domain.position, self.settings.items))
            self._askable = np.array(positions, np.int64)
        # Only random() is promised to give the same numbers in every version of Python.
        self._random = random.Random(self.seed).random
        extra, self._extra_turn = self._below(len(self._askable)), self._below(max_questions + 1)
        self._extra = self._askable[extra : extra + 1] if extra_problem else self._askable[:0]
        self._extra_due = len(self._extra) > 0
        if self._extra_due and not repeats:
            self._askable = np.delete(self._askable, extra)
        self.extra_item = structure.items[self._extra[0]] if self._extra_due else None
        self.extra_prior = self._extra_prediction()

    def _below(self, bound: int) -> int:
        return int(self._random() * bound)

    def next_item(self) -> str | None:
        """The item to ask, which stays the same until it is answered; None at the end."""
        if self._asking is None:
            stop = self._reason_to_stop()
            self._asking_extra = self._extra_due and bool(
                stop or self.questions == self._extra_turn
            )
            if self._asking_extra:
                self._asking = int(self._extra[0])
            elif stop:
                self.stopped = stop
                return None
            else:
                self._asking = self._choose()
        return self.model.structure.items[self._asking]

    def _reason_to_stop(self) -> Stop | None:
        settings = self.settings
        if settings.settled is not None and self.questions >= settings.min_questions:
            nearest = abs(self._posterior.belief.probabilities() - 0.5).min()
            if nearest > settings.settled - 0.5:
                return "settled"
        if self.questions >= settings.max_questions:
            return "cap"
        return None if len(self._askable) else "no items left"

    def _choose(self) -> int:
        scores = RULES[self.settings.select](self._posterior, self._askable)
        (best,) = (scores >= scores.max() * (1 - _TIE)).nonzero()
        return int(self._askable[best[self._below(len(best))]])

    def answer(self, answer: Answer) -> None:
        """Answer the item that `next_item` gave: True, False or DONT_KNOW."""
        answer = as_answer(answer)
        if self._asking is None:
            raise KstError("No question is waiting for an answer. Call next_item() first.")
        item, self._asking = self._asking, None
        if self._asking_extra:
            self._extra_due = False
        else:
            self._posterior.observe(item, answer)
            self.questions += 1
            if not self.settings.repeats:
                self._askable = self._askable[self._askable != item]
        name = self.model.structure.items[item]
        self.trials.append(Trial(name, answer, self._asking_extra, *self._extra_prediction()))

    def _extra_prediction(self) -> tuple[float, float] | tuple[None, None]:
        if not len(self._extra):
            return None, None
        mastery = self._posterior.mastery().item(self._extra[0])
        return mastery, self._posterior.success(self._extra).item()

    @property
    def probabilities(self) -> dict[str, float]:
        """Each item's probability of being mastered, given the answers so far."""
        return self.model.by_name(self._posterior.mastery())

    def best_notions(self) -> Bools:
        """The result's state by notion, for callers that need no names."""
        return self._posterior.best_notions()

    def result(self) -> Result:
        """The state with the fewest misclassified items to be expected, as things stand."""
        structure, probabilities = self.model.structure, self.probabilities
        (state,) = from_matrix(self.best_notions()[None])
        sure = self.settings.settled if (self.settings.settled or 1) < 1 else _UNCERTAIN_BELOW
        return Result(
            structure.named(state),
            structure.named(structure.family.inner_fringe(state)),
            structure.named(structure.family.outer_fringe(state)),
            frozenset(
                item for item, p in probabilities.items() if abs(p - 0.5) <= (sure or 0) - 0.5
            ),
            probabilities,
            self.questions,
            None if self._extra_due else self._reason_to_stop(),
        )
