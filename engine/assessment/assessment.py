"""One student's assessment, question by question."""

import copy
import math
import random
import secrets
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress, repeat
from typing import Any, Literal

import numpy as np

from engine.assessment import areas, unattended
from engine.assessment.decisions import Limits, choose, is_settled
from engine.assessment.result import AssessmentResult, Stop, Trial
from engine.assessment.second_chances import SecondChances
from engine.assessment.settings import RULES, Settings
from engine.assessment.shared_steps import SharedSteps
from engine.assessment.start import starting_estimate, starting_point
from kst.answers import ANSWERS, DONT_KNOW, Answer, as_answer
from kst.bits import Bools, Floats, Ints, from_matrix, union
from kst.checks import whole_number
from kst.errors import KstError
from kst.models.model import Model
from kst.models.outline import Grade
from kst.models.posterior import Posterior
from kst.models.tracing.trace import Trace
from kst.structures.names import name_list

_SURE = 0.8
_ERRORS_BY_ROOT = 1 / 8  # the default `max_errors`, over the cube root of the number of items
_TRIALS_AT_ONCE = 32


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
        self.start, trace = starting_point(model, start)
        self.start_trace = trace and trace.copy()
        self.model_for_grade = model if grade is None else model.for_grade(grade)
        self.estimate = starting_estimate(self.model_for_grade, method, trace)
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
        self._tie_breaks: list[float] = []  # by the number of questions before
        if self._extra_due and not repeats:
            self._askable = np.delete(self._askable, extra)
        self.extra_item = structure.items[self._extra[0]] if self._extra_due else None
        usual_errors = _ERRORS_BY_ROOT * math.cbrt(len(structure.items))
        self._limits = Limits.of(self.settings, usual_errors)
        # A progress assessment starts from a result that has earned its areas.
        has_areas = settled == "auto" and trace is None and bool(model.outline.areas)
        self._areas = (
            areas.to_check(model, self._askable, max_questions) if has_areas else areas.NONE
        )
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
        if self._is_settled() and not len(self._owed()):
            return "settled"
        if self.questions >= self.settings.max_questions:
            return "cap"
        return None if len(self._askable) else "no items left"

    def _is_settled(self) -> bool:
        estimate, own = self.estimate, self._areas
        return (
            self.settings.settled is not None
            and is_settled(self._limits, self.questions, estimate.sizes, estimate.by_notion())
            and (not len(own.own) or areas.allow_stopping(own, estimate.best_notions()))
        )

    def _choose(self) -> int:
        if len(owed := self._owed()):
            return int(owed[0])
        estimate, items = self.estimate, self._askable
        scores = RULES[self.settings.select](estimate, items)
        if self._second_chances and self.questions + 1 == self.settings.max_questions:
            scores = scores * ~self._second_chances.could_be_owed(items)
        known = self._limits, self._areas, self.questions, estimate.sizes, estimate.by_notion()
        return choose(*known, items, scores, self._coming_tie_breaks(1)[0])

    def _coming_tie_breaks(self, count: int) -> list[float]:
        end = self.questions + count
        self._tie_breaks += [self._random() for _ in range(end - len(self._tie_breaks))]
        return self._tie_breaks[self.questions : end]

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

    def answer_by_chance(
        self, chances: Floats, rng: random.Random, shared: SharedSteps | None = None
    ) -> Bools:
        """Answer to the end as a simulated student, in compiled code where the settings allow it.

        Parameters
        ----------
        chances : array
            By item: a draw below the first number is a right answer, and otherwise one from the
            second number up is "I don't know".
        rng : random.Random
            One number is drawn from it for each answer.
        shared : SharedSteps, optional
            Where students who begin with the same answers share the work.

        Returns
        -------
        array of bool
            What is `credited` after 0, 1, ... more questions.
        """
        estimate, settings, states = self.estimate, self.settings, []
        if (
            isinstance(estimate, Posterior)
            and self.model.is_exact
            and not (self._second_chances or self._disowned is not None)
            and (settings.select, settings.repeats) == ("information", True)
            and len(self._askable)
        ):
            is_over = False
            while not is_over:
                before, is_over = self._answer_some(estimate, chances, rng, shared)
                states.append(before)
        else:
            while self.next_item() is not None:
                if not self.is_asking_extra:
                    states.append(self.credited()[None])
                code = unattended.drawn_answer(chances, self._asking or 0, rng.random())
                self.answer(ANSWERS[code])
        return np.concatenate([*states, self.credited()[None]])

    def _answer_some(
        self, estimate: Posterior, chances: Floats, rng: random.Random, shared: SharedSteps | None
    ) -> tuple[Bools, bool]:
        """Gives what was credited before each question, and whether the assessment is over."""
        self.extra_prior  # noqa: B018 - this is the last chance to work it out
        count = min(self.settings.max_questions + self._extra_due, _TRIALS_AT_ONCE)
        unspent, draw = rng.getstate(), rng.random
        luck = np.array([[draw() for _ in range(count)], self._coming_tie_breaks(count)])
        extra = unattended.Extra(sum(self._extra.tolist()), self._extra_turn, self._extra_due)
        known = self._limits, self._areas, self.questions, self._askable, extra
        shared = shared if shared and not self.questions else SharedSteps()
        tree = shared.tree_for(estimate, self._askable)
        taken = unattended.answer_some(estimate, *known, tree, chances, luck)
        if len(taken.rows) < count:
            rng.setstate(unspent)
            for _ in taken.rows:
                draw()
        items, codes, extras = taken.rows.T.tolist()
        predictions = taken.predictions.T.tolist() if len(self._extra) else [repeat(None)] * 2
        names = map(self.model.structure.items.__getitem__, items)
        answers = map(ANSWERS.__getitem__, codes)
        self.trials += map(Trial, names, answers, map(bool, extras), *predictions)
        self.questions += len(taken.credited)
        self._asking, self._extra_due = None, self._extra_due and not any(extras)
        return taken.credited, taken.is_over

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
        if len(self._areas.own):
            areas.take(self._areas, item, answer is True)
        self.questions += 1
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
        if len(self._areas.own) and self.questions >= self.settings.max_questions:
            barred = np.zeros_like(state) if barred is None else barred
            mastered = estimate.by_notion()
            while (unearned := areas.unearned(self._areas, mastered, state) & ~barred).any():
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
        twin.estimate, twin._areas = self.estimate.copy(), areas.copy(self._areas)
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
