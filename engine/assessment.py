"""The adaptive assessment: choose a question, take its answer, stop, and give a result."""

import copy
import math
import random
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from engine.areas import AreaChecks
from engine.second_chances import SecondChances
from kst.answers import DONT_KNOW, Answer, as_answer
from kst.bits import Bools, Floats, Ints, from_matrix, union
from kst.checks import whole_number
from kst.compiled import compiled
from kst.errors import KstError
from kst.models.model import Model
from kst.models.outline import Grade
from kst.models.posterior import BasePosterior, Posterior
from kst.models.rates import by_item
from kst.models.tracing.trace import Trace
from kst.results import Grid, Part, Result
from kst.structures.names import name_list
from kst.structures.structure import State

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["DONT_KNOW", "Assessment", "AssessmentResult", "Settings", "Trial"]

MAX_QUESTIONS = 100_000
_SURE = 0.8
_ERRORS_BY_ROOT = 1 / 8  # the default `max_errors`, over the cube root of the number of items
_PROGRESS_QUESTIONS = 5, 18
_TIE = 1e-9  # relative; scores this close differ only by rounding

RULES: dict[str, Callable[[BasePosterior, Ints], Floats]] = {
    "information": lambda estimate, items: estimate.information(items),
    "half-split": BasePosterior.evenness,
}
METHODS = "exact", "published"

Stop = Literal["settled", "cap", "no items left"]


@dataclass(frozen=True)
class Settings:
    """How an assessment is run. See `Assessment`."""

    min_questions: int = 0
    max_questions: int = 29
    settled: float | Literal["auto"] | None = "auto"
    extra_problem: bool = True
    select: str = "information"
    items: tuple[str, ...] | None = None
    repeats: bool = True
    method: str = "exact"
    max_errors: float | None = None
    grade: Grade | None = None
    count_extra: bool = True

    def __post_init__(self) -> None:
        most = whole_number(self.max_questions, "max_questions", most=MAX_QUESTIONS)
        least = whole_number(self.min_questions, "min_questions", most=most)
        items = None if self.items is None else tuple(dict.fromkeys(name_list(self.items)))
        for name, plain in ("max_questions", most), ("min_questions", least), ("items", items):
            object.__setattr__(self, name, plain)
        if (settled := self.settled) not in (None, "auto"):
            if not (isinstance(settled, Real) and 0.5 <= settled <= 1):
                raise KstError(f"settled must be from 0.5 to 1, not {settled!r}.")
            object.__setattr__(self, "settled", float(settled))
        if (errors := self.max_errors) is not None:
            if not (isinstance(errors, Real) and 0 <= errors < math.inf):
                raise KstError(f"`max_errors=` must be a number from 0 up, not {errors!r}.")
            if settled != "auto":
                raise KstError("`max_errors=` and `settled=` are two rules for stopping. Give one.")
            object.__setattr__(self, "max_errors", float(errors))
        if not isinstance(self.grade, int | None):
            object.__setattr__(self, "grade", str(self.grade))
        if self.select not in RULES:
            raise KstError(f"select is one of {', '.join(RULES)}, not {self.select!r}.")
        if self.method not in METHODS:
            raise KstError(f"method is one of {', '.join(METHODS)}, not {self.method!r}.")

    def for_progress(self, known: Collection[str] | None = None, **given: Any) -> "Settings":
        """Fewer questions, but always some: what was settled may since have been forgotten.

        The `given` settings stand, and items that are no longer `known` are not asked.
        """
        least, most = (max(usual, self.min_questions) for usual in _PROGRESS_QUESTIONS)
        most = max(min(most, self.max_questions), given.get("min_questions", 0))
        most = given.get("max_questions", most)
        items = self.items and [q for q in self.items if known is None or q in known]
        own: dict[str, Any] = {
            "min_questions": min(least, most),
            "max_questions": most,
            "items": items,
            "method": "exact",
            "grade": None,  # the earlier result says more
        }
        return replace(self, **(own | given))


class Trial(NamedTuple):
    """One question and its answer."""

    item: str
    answer: Answer
    extra: bool
    extra_mastery: float | None  # P(the extra problem is mastered) after this answer
    extra_success: float | None  # P(it is answered rightly)
    question: str | None = None


@dataclass(frozen=True)
class AssessmentResult(Result):
    """What an assessment says of a student, from `Assessment.result`.

    Attributes
    ----------
    state, inner_fringe, outer_fringe : frozenset
        The items mastered, the high points among them, and the items that are ready to learn.
    shown, presumed : frozenset
        They divide the state: the student answered the first rightly.
    uncertain : frozenset
        The items whose probability is not near 0 or 1.
    probabilities : dict
        Of mastery, by item.
    expected_errors : float
        How many items the state is expected to have on the wrong side.
    questions : int
        Without the extra problem.
    stopped : {"settled", "cap", "no items left"} or None
        None while the assessment goes on.

    Examples
    --------
    >>> import kst
    >>> assessment = Assessment(kst.Model(kst.Structure.from_prerequisites([("a", "b")])))
    >>> assessment.tell("b", True)
    >>> assessment.result().items.shown.to_dict()
    {'a': False, 'b': True}
    """

    state: State
    inner_fringe: State
    outer_fringe: State
    uncertain: State
    probabilities: dict[str, float]
    questions: int
    stopped: Stop | None
    expected_errors: float
    shown: State
    presumed: State

    @property
    def items(self) -> "pd.DataFrame":
        """By item: its probability, and whether it is mastered, shown, ready and uncertain."""
        import pandas as pd

        sets = {"mastered": self.state, "shown": self.shown, "ready": self.outer_fringe}
        table = pd.Series(self.probabilities).rename_axis("item").to_frame("probability")
        sets["uncertain"] = self.uncertain
        return table.assign(**{name: table.index.isin(own) for name, own in sets.items()})

    def parts(self) -> Iterator[Part]:
        yield Grid.of_facts(
            {
                "Mastered": f"{len(self.state):,} of {len(self.probabilities):,} items",
                "Errors expected": self.expected_errors,
                "Questions": self.questions,
                "Stopped": self.stopped,
                "Ready to learn": self.outer_fringe,
            }
        )


class Assessment:
    """One student's adaptive assessment. The model, settings, seed and answers determine all of it.

    It stops when at most `max_errors` items are expected to be misclassified and the answers bear
    out every area that is credited, or after `max_questions`.

    Parameters
    ----------
    model : kst.Model
    seed : int, optional
        By default a random one, which is then in `seed`.
    min_questions, max_questions : int, default 0 and 29
        Neither counts the extra problem.
    max_errors : float, optional
        By default an eighth of the cube root of the number of items.
    settled : float or None, optional
        A number replaces that rule: stop when every item's probability is above it or below 1 minus
        it. None never stops early.
    extra_problem : bool, default True
        Ask one random item at a random point, and do not use it: it checks the result.
    count_extra : bool, default True
        Whether a `Learner` then takes that answer in.
    select : {"information", "half-split"}
        Ask what says most about the whole state, or the item nearest one half.
    items : iterable of str, optional
        Ask only these.
    repeats : bool, default True
        Whether an item may be asked twice.
    grade : int or str, optional
        That of the student's class. It moves the prior.
    method : {"exact", "published"}
        The tree of projections, or the approximation by disjoint parts of [1].
    start : kst.Trace or mapping, optional
        The student's trace, or an earlier result's `probabilities`. Either makes this a progress
        assessment, in which an item is asked again before one wrong answer can remove it.

    Examples
    --------
    >>> import kst
    >>> model = kst.Model(kst.Structure.from_prerequisites([("add", "multiply")]))
    >>> assessment = Assessment(model, seed=1)
    >>> while (item := assessment.next_item()) is not None:
    ...     assessment.answer(item == "add")
    >>> assessment.result().outer_fringe
    frozenset({'multiply'})

    References
    ----------
    .. [1] Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in
       a Learning Space".
    """

    def __init__(
        self,
        model: Model,
        seed: int | None = None,
        *,
        min_questions: int = Settings.min_questions,
        max_questions: int = Settings.max_questions,
        settled: float | Literal["auto"] | None = Settings.settled,
        extra_problem: bool = Settings.extra_problem,
        select: str = Settings.select,
        items: Iterable[str] | None = Settings.items,
        repeats: bool = Settings.repeats,
        method: str = Settings.method,
        max_errors: float | None = Settings.max_errors,
        grade: Grade | None = Settings.grade,
        count_extra: bool = Settings.count_extra,
        start: Trace | Mapping[str, float] | None = None,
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
            method,
            max_errors,
            grade,
            bool(count_extra),
        )
        self.trials: list[Trial] = []
        self.questions = 0
        self.start, trace = _starting_point(model, start)
        self.start_trace = trace and trace.copy()
        self.model_for_grade = model if grade is None else model.for_grade(grade)
        self.estimate = _starting_estimate(self.model_for_grade, method, trace)
        self._second_chances = trace and SecondChances(model, trace.state)
        self._asking: int | None = None
        self.is_asking_extra = False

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
        self._tie_break = self._random()
        if self._extra_due and not repeats:
            self._askable = np.delete(self._askable, extra)
        self.extra_item = structure.items[self._extra[0]] if self._extra_due else None
        usual_errors = _ERRORS_BY_ROOT * math.cbrt(len(structure.items))
        self._max_errors = usual_errors if max_errors is None else max_errors
        # A progress assessment starts from a result that has earned its areas.
        has_areas = settled == "auto" and trace is None and model.outline.areas
        self._areas = AreaChecks(model, self._askable, max_questions) if has_areas else None
        self._disowned: Bools | None = None  # see `with_extra`

    @cached_property
    def extra_prior(self) -> tuple[float, float] | tuple[None, None]:
        """The two predictions for the extra problem before any answer."""
        return self._extra_prediction()

    def _below(self, bound: int) -> int:
        return int(self._random() * bound)

    def next_item(self) -> str | None:
        """The item to ask, which stays the same until it is answered; None at the end."""
        if self._asking is None:
            stop = self._reason_to_stop()
            self.is_asking_extra = self._extra_due and bool(
                stop or self.questions == self._extra_turn
            )
            if self.is_asking_extra:
                self._asking = int(self._extra[0])
            elif stop:
                return None
            else:
                self._asking = self._choose()
        return self.model.structure.items[self._asking]

    def next_question(self, among: Iterable[str] | None = None) -> str | None:
        """The most telling question of the item that `next_item` gives.

        None is asked twice while the item has others. The extra problem's is drawn at random.

        Parameters
        ----------
        among : iterable of str, optional
            The questions that can be asked. By default, the model's for that item.

        Returns
        -------
        str or None
            None at the end, and where the item has no questions.
        """
        if (item := self.next_item()) is None:
            return None
        questions, rates, position = self.model.questions, self.model.rates, self._asking
        names = questions.of_item(item) if among is None else name_list(among)
        asked = {trial.question for trial in self.trials if trial.item == item}
        names = [name for name in names if name not in asked] or names
        random.Random(self.seed + len(self.trials)).shuffle(names)
        if not names or self.is_asking_extra:
            return next(iter(names), None)
        chances = rates.mean_careless, rates.mean_guess, self.estimate.mastery()
        return questions.most_telling(names, item, *(own.item(position or 0) for own in chances))

    def _owed(self) -> Ints:
        """The items that must be asked again before they may be lost."""
        if not self._second_chances:
            return self._askable[:0]
        return self._second_chances.owed(self._askable, self.estimate.mastery())

    def _reason_to_stop(self) -> Stop | None:
        settings = self.settings
        if (
            self.questions >= settings.min_questions
            and self._is_settled()
            and not len(self._owed())
        ):
            return "settled"
        if self.questions >= settings.max_questions:
            return "cap"
        return None if len(self._askable) else "no items left"

    def _is_settled(self) -> bool:
        if (sure := self.settings.settled) != "auto":
            return sure is not None and _are_all_sure(self.estimate.by_notion(), sure)
        return self._has_few_errors() and (
            self._areas is None or self._areas.allow_stopping(self.estimate.best_notions())
        )

    def _has_few_errors(self) -> bool:
        return self.estimate.fewest_errors() <= self._max_errors

    def _choose(self) -> int:
        if len(owed := self._owed()):
            return int(owed[0])
        scores = RULES[self.settings.select](self.estimate, self._askable)
        if self._second_chances and self.questions + 1 == self.settings.max_questions:
            scores = scores * ~self._second_chances.could_be_owed(self._askable)
        if self._areas:
            mastered, left = self.estimate.by_notion(), self.settings.max_questions - self.questions
            scores = self._areas.steered(
                scores, self._askable, mastered, left, self._has_few_errors()
            )
        return int(self._askable[_best(scores, self._tie_break)])

    def answer(self, answer: Answer, question: str | None = None) -> None:
        """Answer the item that `next_item` gave.

        Parameters
        ----------
        answer : True, False or DONT_KNOW
        question : str, optional
            The one that was asked, whose own difficulty and guess rate then count.
        """
        answer = as_answer(answer)
        if self._asking is None:
            raise KstError("No question is waiting for an answer. Call next_item() first.")
        self._take(self._asking, answer, self.is_asking_extra, question)

    def tell(
        self, item: str, answer: Answer, extra: bool = False, question: str | None = None
    ) -> None:
        """Take an answer to a question that was chosen elsewhere.

        Parameters
        ----------
        item : str
        answer : True, False or DONT_KNOW
        extra : bool, default False
            Whether it was the extra problem.
        question : str, optional
            Which of the item's questions it was.
        """
        position, answer = self.model.structure.domain.position(item), as_answer(answer)
        if extra and not (self._extra_due and item == self.extra_item):
            raise KstError(f"{item!r} is not due as the extra problem.")
        self._take(position, answer, extra, question)

    def resume(self, trials: Iterable[Trial], extra_prior: Any) -> None:
        """Take logged trials, to go on as if the assessment had never stopped.

        Parameters
        ----------
        trials : iterable of Trial
        extra_prior : pair of float or None
            The logged predictions for the extra problem before any answer.
        """
        self.extra_prior = extra_prior
        for trial in trials:
            self._observe(
                self.model.structure.domain.position(trial.item),
                trial.answer,
                trial.extra,
                trial.question,
            )
            self.trials.append(trial)

    def _take(self, item: int, answer: Answer, extra: bool, question: str | None) -> None:
        self.extra_prior  # noqa: B018 - this is the last chance to work it out
        self._observe(item, answer, extra, question)
        name = self.model.structure.items[item]
        mastery, success = self._extra_prediction()
        self.trials.append(Trial(name, answer, extra, mastery, success, question))

    def _observe(self, item: int, answer: Answer, extra: bool, question: str | None) -> None:
        shifts = self.model.questions.shifts_of(self.model.structure.items[item], question)
        self._asking = None
        if extra:
            self._extra_due = False
            return
        self.estimate.observe(item, answer, shifts)
        if self._second_chances:
            self._second_chances = self._second_chances.after(item, answer)
        if self._areas:
            self._areas.take(item, answer is True)
        self.questions += 1
        self._tie_break = self._random()
        if not self.settings.repeats:
            self._askable = self._askable[self._askable != item]

    def _extra_prediction(self) -> tuple[float, float] | tuple[None, None]:
        if not len(self._extra):
            return None, None
        mastery = self.estimate.mastery().item(self._extra[0])
        return mastery, self.estimate.success(self._extra).item()

    @property
    def probabilities(self) -> dict[str, float]:
        """Each item's probability of being mastered, given the answers so far."""
        return self.model.by_name(self.estimate.mastery())

    @property
    def predictions(self) -> dict[str, float]:
        """Each item's probability of being answered rightly, given the answers so far."""
        return self.model.by_name(self.estimate.success(np.arange(len(self.model.structure.items))))

    @property
    def stopped(self) -> Stop | None:
        """Why the assessment is over, or None while it goes on."""
        return None if self._extra_due else self._reason_to_stop()

    def best_notions(self) -> int:
        """The result's state as bits of notions, for callers that need no names."""
        return from_matrix(self.credited()[None])[0]

    def credited(self) -> Bools:
        """The result's state, by notion. At the end, it leaves out what no answer bears out."""
        estimate, barred = self.estimate, self._disowned
        bonus = self._second_chances.bonus() if self._second_chances else None
        state = estimate.best_notions(bonus) if barred is None else estimate.best_without(barred)
        if self._areas and self.questions >= self.settings.max_questions:
            barred = np.zeros_like(state) if barred is None else barred
            while (unearned := self._areas.unearned(estimate.by_notion(), state) & ~barred).any():
                barred = barred | unearned
                state = estimate.best_without(barred)
        return state

    def with_extra(self) -> "Assessment":
        """A copy in which the extra problem, once answered, counts like any other question.

        After "I don't know" its item is not credited, unless a right answer implies it.
        """
        extra = next((trial for trial in self.trials if trial.extra), None)
        if extra is None:
            return self
        structure, twin = self.model.structure, copy.copy(self)
        twin.estimate, twin._areas = self.estimate.copy(), self._areas and self._areas.copy()
        twin._random = random.Random(self.seed).random
        twin.trials = [trial._replace(extra=False) for trial in self.trials]
        twin._observe(int(self._extra[0]), extra.answer, False, extra.question)
        notion = int(structure.notion_of[self._extra[0]])
        right = [structure.domain.position(t.item) for t in self.trials if t.answer is True]
        implied = union(structure.family.necessary[q] for q in structure.notion_of[right])
        if extra.answer is DONT_KNOW and not implied >> notion & 1:
            twin._disowned = np.arange(structure.family.size) == notion
        return twin

    def uncertain(self) -> Bools:
        """By item: whether it is not settled."""
        settled = self.settings.settled
        sure = settled if isinstance(settled, float) and settled < 1 else _SURE
        return abs(self.estimate.mastery() - 0.5) <= sure - 0.5

    def result(self) -> AssessmentResult:
        """The state with the fewest misclassified items to be expected, as things stand."""
        structure, credited = self.model.structure, self.credited()
        (state,) = from_matrix(credited[None])
        items = structure.named(state)
        shown = items & {t.item for t in self.trials if t.answer is True and not t.extra}
        return AssessmentResult(
            items,
            structure.named(structure.family.inner_fringe(state)),
            structure.named(structure.family.outer_fringe(state)),
            frozenset(compress(structure.items, self.uncertain())),
            self.probabilities,
            self.questions,
            self.stopped,
            self.estimate.expected_errors(credited),
            shown,
            items - shown,
        )


@compiled
def _are_all_sure(probabilities: Floats, sure: float) -> bool:
    return not (np.abs(probabilities - 0.5) <= sure - 0.5).any()


@compiled
def _best(scores: Floats, tie_break: float) -> int:
    (best,) = (scores >= scores.max() * (1 - _TIE)).nonzero()
    return int(best[int(tie_break * len(best))])


def _starting_point(
    model: Model, start: Trace | Mapping[str, float] | None
) -> tuple[Floats | None, Trace | None]:
    """Each item's probability, as it is logged, and the trace under this model."""
    if start is None or (isinstance(start, Trace) and not start.has_answers):
        return None, None
    if isinstance(start, Trace):
        if start.model is model:
            return np.array([*start.probabilities.values()]).round(4), start
        known = model.structure.domain.positions
        start = {item: chance for item, chance in start.probabilities.items() if item in known}
    # An item that is new since the earlier result starts as it does for everybody.
    given = by_item(model.structure.domain, start, np.nan, "start")[0]
    if np.isnan(given).any():
        given = np.where(np.isnan(given), model.given().mastery(), given)
    given = given.round(4)
    return given, Trace.from_probabilities(model, model.by_name(given))


def _starting_estimate(model: Model, method: str, start: Trace | None) -> BasePosterior:
    if method == "published":
        if start is not None:
            raise KstError("The published method has no progress assessments.")
        from kst.models.published import PartsPosterior  # SciPy is slow to import

        return PartsPosterior(model, model.parts)
    return Posterior(model if start is None else start.progress_model())
