"""One student's learning, from the end of an assessment to the start of the next."""

import math
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from engine.assessment import Assessment
from engine.practice.growth import Growth
from engine.practice.walk import Outcome, Walk, WalkRule
from kst.answers import Answer
from kst.bits import from_matrix, members, to_matrix
from kst.errors import KstError
from kst.models.model import Model
from kst.models.posterior import Posterior
from kst.structures.clauses import closure
from kst.structures.structure import State

# Log likelihood ratios of a failed walk, against a student who lacks a prerequisite.
_FAILED_WHEN_READY = math.log(1 / 10)
_FAILED_WHEN_MASTERED = math.log(1 / 50)
_CERTAIN = 50.0
_POSTPONED_FOR = 5  # walks
_SHOWN = 0.98  # the probability of an item mastered in a walk, and of what it needs


class Learner:
    """Offers what the student is ready to learn, and moves the state as walks end.

    It starts from the assessment's result with the answer to the extra problem taken in.

    >>> import kst
    >>> assessment = Assessment(kst.Model(kst.Structure.from_prerequisites([("add", "multiply")])))
    >>> while assessment.next_item() is not None:
    ...     assessment.answer(False)
    >>> learner = Learner(assessment)
    >>> learner.choices()
    ['add']
    >>> _ = learner.start("add")
    >>> [learner.answer(True) for _ in range(3)], learner.choices()
    ([None, None, 'mastered'], ['multiply'])
    """

    def __init__(self, assessment: Assessment, rule: WalkRule | None = None) -> None:
        self.assessment = assessment
        self.rule = rule or WalkRule()
        self.walks: list[Walk] = []
        self._structure = structure = assessment.model.structure
        self._assessed = assessment.with_extra() if assessment.settings.count_extra else assessment
        self._growth = Growth(structure.family, self._assessed.best_notions())
        self._uncertain = self._assessed.uncertain()
        self._weighed = 0  # how many of the walks the posterior has seen

    @property
    def state(self) -> State:
        return self._structure.named(self._growth.state)

    @property
    def outer_fringe(self) -> State:
        return self._structure.named(self._structure.family.outer_fringe(self._growth.state))

    @property
    def inner_fringe(self) -> State:
        return self._structure.named(self._structure.family.inner_fringe(self._growth.state))

    @property
    def shown(self) -> State:
        """The items of the state that the student answered rightly, or mastered in a walk."""
        right = {t.item for t in self._assessed.trials if t.answer is True and not t.extra}
        return self.state & (right | {w.item for w in self.walks if w.outcome == "mastered"})

    @property
    def presumed(self) -> State:
        """The rest of the state."""
        return self.state - self.shown

    @property
    def uncertain(self) -> State:
        """The items that the assessment did not settle."""
        return frozenset(compress(self._structure.items, self._uncertain))

    @property
    def expected_errors(self) -> float:
        """How many items the state is expected to have on the wrong side."""
        state = self.state
        return sum(abs((item in state) - p) for item, p in self.probabilities.items())

    @property
    def walk(self) -> Walk | None:
        """The walk under way."""
        return self.walks[-1] if self.walks and not self.walks[-1].outcome else None

    @property
    def postponed(self) -> set[str]:
        """The items failed within the last five walks."""
        return {walk.item for walk in self.walks[-_POSTPONED_FOR:] if walk.outcome == "failed"}

    def choices(self) -> list[str]:
        """The outer fringe or, if that is empty, the items of the smallest sets that lead on.

        Postponed items are left out while there is anything else.
        """
        notions, postponed = self._structure.notions, self.postponed
        ready = [item for notion in members(self._growth.open) for item in notions[notion]]
        return [item for item in ready if item not in postponed] or ready

    def start(self, item: str) -> Walk:
        """Begin a walk on one of the choices. A walk under way stays unfinished."""
        if not self._growth.open >> self._notion(item) & 1:
            raise KstError(f"{item!r} is not among the items that are ready to be learned.")
        return self.tell(item)

    def tell(self, item: str) -> Walk:
        """Like `start`, for a walk that was chosen elsewhere, or earlier."""
        uncertain = bool(self._uncertain[self._structure.domain.position(item)])
        self.walks.append(Walk(item, self.rule, uncertain))
        return self.walks[-1]

    def answer(self, answer: Answer) -> Outcome | None:
        """Take a step of the walk under way; the outcome, once there is one."""
        if (walk := self.walk) is None:
            raise KstError("No walk is under way. Call start(item) first.")
        outcome = walk.step(answer)
        if outcome == "mastered":
            self._growth.learn(self._notion(walk.item))
        elif outcome == "failed":
            self._readjust()
        return outcome

    def _notion(self, item: str) -> int:
        return int(self._structure.notion_of[self._structure.domain.position(item)])

    @cached_property
    def _posterior(self) -> Posterior:
        answers = [(t.item, t.answer) for t in self._assessed.trials if not t.extra]
        return self._assessed.model_for_grade.given(answers)

    def _readjust(self) -> None:
        """A failure suggests a missing prerequisite. Drop what has become unlikely."""
        for walk in self.walks[self._weighed :]:
            item = self._structure.domain.position(walk.item)
            if walk.outcome == "mastered":
                self._posterior.weigh(item, _CERTAIN)
            elif walk.outcome == "failed":
                self._posterior.weigh(item, _FAILED_WHEN_MASTERED)
                self._posterior.weigh_readiness(item, _FAILED_WHEN_READY)
        self._weighed = len(self.walks)
        family, growth = self._structure.family, self._growth
        held, learned = to_matrix([growth.state, growth.learned & growth.state], family.size)
        # The state can only shrink, and keeps what the student has shown in a walk.
        bonus = 2.0 * len(self._structure.items) * np.where(held, learned, -family.size)
        (state,) = from_matrix(self._posterior.best_notions(bonus)[None])
        if state != growth.state:
            self._growth = Growth(family, state, growth.learned)

    @property
    def probabilities(self) -> dict[str, float]:
        """The assessment's, lowered by the failures since, and raised for what was mastered."""
        mastered = self._assessed.estimate.by_notion()
        if self._weighed:
            mastered = np.minimum(mastered, self._posterior.by_notion())
        family = self._structure.family
        shown = to_matrix([closure(self._growth.learned, family.span.necessary)], family.size)[0]
        mastered = np.maximum(mastered, _SHOWN * shown)
        return self.assessment.model.by_name(mastered[self._structure.notion_of])

    def progress_assessment(
        self, seed: int | None = None, model: Model | None = None, **settings: Any
    ) -> Assessment:
        """A shorter assessment that starts from the last one and the mastery since.

        Give `model` if the course has been edited or fitted meanwhile.
        """
        model = model or self.assessment.model
        known = model.structure.domain.positions
        start = {item: p for item, p in self.probabilities.items() if item in known}
        settings = vars(self.assessment.settings.for_progress(known, **settings))
        return Assessment(model, seed, start=start, **settings)
