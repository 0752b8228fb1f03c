"""One student's learning, from the end of an assessment to the start of the next."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, Self

from engine.assessment import Assessment
from engine.assessment.start import known_probabilities
from engine.practice.account import Account, Answered, smallest_state
from engine.practice.next_steps import NextStep, next_steps
from engine.practice.walk import Outcome, Walk, WalkRule
from kst.answers import DONT_KNOW, Answer, as_answer
from kst.errors import KstError
from kst.models.model import Model
from kst.models.tracing.trace import Time
from kst.structures.structure import State


class Learner(Account):
    """A student after an assessment: what to do next, and a state that moves as walks end.

    Assessments, walks, other practice and time all update the student's `trace`, which gives every
    probability. A walk decides when an item is learned [1]. The state starts as the assessment's
    result, with the answer to the extra problem taken in.

    Parameters
    ----------
    assessment : Assessment
        One from `progress_assessment` carries its learner's trace on.
    rule : WalkRule, optional
        By default the paper's walk, between -3 and 3.
    time : datetime or float, optional
        When the assessment was taken. Without times, only answers make a student forget.

    Attributes
    ----------
    trace : kst.Trace
    state, inner_fringe, outer_fringe, shown, presumed, learned, uncertain : frozenset
    probabilities : dict
    expected_errors : float
    set_aside : list of str
        What could be learned, but was failed a short while ago.
    change : (cause, item, gained, lost, go_back) or None
        How the last walk or assessment moved the state, and the item to take up again.
    walks : list of Walk
        In the order in which they were begun.

    Examples
    --------
    >>> import kst
    >>> assessment = Assessment(kst.Model(kst.Structure.from_prerequisites([("add", "multiply")])))
    >>> while assessment.next_item() is not None:
    ...     assessment.answer(False)
    >>> learner = Learner(assessment, time=0)
    >>> learner.choices()
    ['add']
    >>> _ = learner.start("add")
    >>> [learner.answer(True) for _ in range(3)], learner.choices()
    ([None, None, 'mastered'], ['multiply'])
    >>> learner.advance(90 * 86_400)
    >>> learner.due_for_review()
    ['add']

    References
    ----------
    .. [1] Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in
       a Learning Space".
    """

    def __init__(
        self, assessment: Assessment, rule: WalkRule | None = None, time: Time = None
    ) -> None:
        before = assessment.before if isinstance(assessment, _FollowUp) else None
        trace = before.trace if before else assessment.start_trace
        super().__init__(trace.copy() if trace else assessment.model_for_grade.trace())
        if before:
            self.restore(before.notes())
        self.assessment = assessment
        self.rule = rule or WalkRule()
        self.walks: list[Walk] = []
        self._unfinished: dict[str, Walk] = {}  # the one that was last taken up is last
        self._walk: Walk | None = None
        counted = (t for t in assessment.trials if assessment.settings.count_extra or not t.extra)
        answers: list[Answered] = [(t.item, t.answer, t.question) for t in counted]
        self.take_sitting(answers, time, state_after(assessment, before.learned if before else ()))

    @property
    def walk(self) -> Walk | None:
        """The walk under way."""
        return self._walk

    def next_steps(self) -> list[NextStep]:
        """All that there is to work on, in the order to offer it. The first three are enough.

        Returns
        -------
        list of (item, kind, score, goal)
            The kind is "go-back", "continue", "new", "review", "retry" for what is set aside when
            there is nothing else, or "learned" once nothing is left to learn. An unfinished walk
            has a score and a goal.
        """
        begun = {own.item: (own.score, own.target) for own in reversed(self._unfinished.values())}
        return next_steps(self, self.choices(), begun, self._walk.item if self._walk else None)

    def start(self, item: str) -> Walk:
        """Begin a walk, or take up the unfinished one on this item. Any other keeps its steps.

        Parameters
        ----------
        item : str
            One that is ready to be learned, due for review, or the one to go back to.

        Returns
        -------
        Walk
        """
        if not (self.may_resume if item in self._unfinished else self.may_start)(item):
            raise KstError(f"{item!r} is not among the items that are ready to be learned.")
        if (walk := self._unfinished.pop(item, None)) is None:
            self.walks.append(walk := new_walk(self, item, self.rule))
        self._unfinished[item] = self._walk = walk
        return walk

    def answer(
        self, answer: Answer, question: str | None = None, time: Time = None
    ) -> Outcome | None:
        """Take a step of the walk under way.

        Mastery adds its item to the state. A failure postpones the item, and takes from the state
        those of its prerequisites that have become unlikely, unless they were learned in a walk.

        Parameters
        ----------
        answer : bool or DONT_KNOW
        question : str, optional
        time : datetime or float, optional

        Returns
        -------
        {"mastered", "failed"} or None
            None while the walk goes on.
        """
        if (walk := self.walk) is None:
            raise KstError("No walk is under way. Call start(item) first.")
        answer = as_answer(answer)
        if question is not None or time is not None:
            self.trace.predict(walk.item, question, time)  # faulty ones are refused at once
        if not walk.answers:
            self.begin_walk(walk.item)
        self.take_step(walk.item, answer, question, time)
        if outcome := walk.step(answer):
            self.end_walk(walk.item, outcome)
            del self._unfinished[walk.item]
            self._walk = None
        return outcome

    def copy(self) -> Self:
        """One that goes on without changing this one, in its walks too."""
        twin, walks = super().copy(), (self.walks, self._unfinished, self._walk)
        twin.walks, twin._unfinished, twin._walk = deepcopy(walks)
        return twin

    def progress_assessment(
        self, seed: int | None = None, model: Model | None = None, **settings: Any
    ) -> Assessment:
        """A shorter assessment that starts from the trace.

        Parameters
        ----------
        seed : int, optional
        model : kst.Model, optional
            Give it if the course has been edited or fitted meanwhile.
        **settings
            As for `Assessment`. By default the last one's, with 5 to 18 questions.

        Returns
        -------
        Assessment
        """
        model = model or self.assessment.model
        known = model.structure.domain.positions
        settings = vars(self.assessment.settings.for_progress(known, **settings))
        later = _FollowUp(model, seed, start=known_probabilities(self.trace, model), **settings)
        later.before = super().copy() if model is self.assessment.model else None
        return later


class _FollowUp(Assessment):
    before: Account | None


def new_walk(account: Account, item: str, rule: WalkRule) -> Walk:
    return Walk(item, rule, rule.name == "aleks" and item in account.uncertain)


def state_after(assessment: Assessment, learned: Iterable[str]) -> State:
    """The state to go on from: the result, with the extra problem's answer taken in.

    An item that was `learned` stays, unless it or what it needs was missed twice, or not known.
    """
    assessed = assessment.with_extra() if assessment.settings.count_extra else assessment
    model, structure = assessment.model, assessment.model.structure
    positions, necessary = structure.domain.positions, structure.family.necessary
    misses = [
        (structure.notion_position(trial.item), 2 if trial.answer is DONT_KNOW else 1)
        for trial in assessed.trials
        if trial.answer is not True and not trial.extra
    ]

    def is_spared(item: str) -> bool:
        needed = necessary[structure.notion_position(item)]
        return sum(weight for notion, weight in misses if needed >> notion & 1) < 2

    spared = [item for item in learned if item in positions and is_spared(item)]
    result = structure.named(assessed.best_notions())
    return structure.named(smallest_state(model, [*result, *spared])) if spared else result
