"""All that is held of one student: the trace, and the state that is shown."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from engine.practice.growth import Growth
from engine.practice.walk import Outcome
from kst.answers import Answer, as_answer
from kst.bits import Bools, Floats, from_matrix, mask_of, members, picked, to_matrix, union
from kst.models.model import Model
from kst.models.posterior import HALF, best_notions
from kst.models.tracing.advice import Ready
from kst.models.tracing.trace import Time, Trace
from kst.structures.structure import State

Answered = tuple[str, Answer, str | None]  # the item, the answer and the question
Cause = Literal["mastered", "failed", "assessment", "practice"]

_POSTPONED_FOR = 5  # walks
_TAUGHT = 0.5  # the chance that a ready student can do an item once it has been shown
_SURE = 0.8
_SLIGHT = 1e-3  # points that keep a notion in the state unless what it needs leaves


class GoBack(NamedTuple):
    """After a failed walk, the prerequisite that is most likely to be missing."""

    item: str
    failed: str  # the item of that walk
    mastery: float  # the prerequisite's probability


class Change(NamedTuple):
    """How the state moved with the last walk, assessment or answer from elsewhere."""

    cause: Cause
    item: str | None  # of that walk
    gained: list[str]
    lost: list[str]
    go_back: str | None  # the item to take up again


class Account:
    """A student's trace, with the state that assessments and walks have decided.

    The trace takes every answer, and gives every probability. The state moves only where an answer
    bears on it, so that time alone takes nothing away. Until the first decision it is the trace's.
    """

    def __init__(self, trace: Trace) -> None:
        self.model, self._structure = trace.model, trace.model.structure
        self._trace = trace
        self._unseen: list[Callable[[Trace], None]] = []
        self._decided: Growth | None = None
        self._named: tuple[int, State] = 0, frozenset()
        self._answered_rightly: State = frozenset()
        self._last_walks: list[tuple[str, Outcome]] = []
        self._before: tuple[Cause, int] | None = None  # the last change, and the state it left

    @property
    def trace(self) -> Trace:
        """The student's `kst.Trace`."""
        # It catches up only when it is looked at, which many simulated students never need.
        while self._unseen:
            self._unseen.pop(0)(self._trace)
        return self._trace

    @property
    def _growth(self) -> Growth:
        structure = self._structure
        return self._decided or Growth(structure.family, structure.state_mask(self.trace.state))

    @property
    def state(self) -> State:
        """The items that the student can do."""
        if (bits := self._growth.state) != self._named[0]:  # it is asked for many times in a row
            self._named = bits, self._structure.named(bits)
        return self._named[1]

    @property
    def outer_fringe(self) -> State:
        """The items that can be added to the state."""
        return self._structure.named(self._structure.family.outer_fringe(self._growth.state))

    @property
    def inner_fringe(self) -> State:
        """The items that can be taken from the state: its high points."""
        return self._structure.named(self._structure.family.inner_fringe(self._growth.state))

    @property
    def learned(self) -> State:
        """The items of the state that were mastered in a walk."""
        growth = self._growth
        return self._structure.named(growth.learned & growth.state)

    @property
    def shown(self) -> State:
        """The items of the state that the student has answered rightly."""
        return self.state & self._answered_rightly

    @property
    def presumed(self) -> State:
        """The rest of the state."""
        return self.state - self._answered_rightly

    @property
    def probabilities(self) -> dict[str, float]:
        """Each item's probability of being mastered, by the trace."""
        return self.trace.probabilities

    @property
    def uncertain(self) -> State:
        """The items whose probability is from 0.2 to 0.8."""
        return frozenset(q for q, p in self.probabilities.items() if 1 - _SURE <= p <= _SURE)

    @property
    def expected_errors(self) -> float:
        """How many items the state is expected to have on the wrong side."""
        state = self.state
        return sum(abs((item in state) - p) for item, p in self.probabilities.items())

    @property
    def learnable(self) -> list[str]:
        """The outer fringe or, if that is empty, the items of the smallest sets that lead on."""
        return list(chain.from_iterable(picked(self._structure.notions, self._growth.open)))

    @property
    def recently_walked(self) -> dict[str, Outcome]:
        """How the last few walks since the last assessment ended, by item."""
        return dict(self._last_walks)

    @property
    def set_aside(self) -> list[str]:
        """The `learnable` items that were recently failed."""
        outcomes = self.recently_walked
        return [item for item in self.learnable if outcomes.get(item) == "failed"]

    @property
    def offered(self) -> list[str]:
        """The `learnable` items, but for those `set_aside` while there are others."""
        outcomes, learnable = self.recently_walked, self.learnable
        return [item for item in learnable if outcomes.get(item) != "failed"] or learnable

    def ready(self) -> list[Ready]:
        """The `offered` items, the best first, with the reasons for their rank.

        An item is better the likelier the student is to master it, and the more it opens.

        Returns
        -------
        list of (item, success, opens, leads_to)
        """
        offered = set(self.offered)
        return [own for own in self.trace.ready(self.state) if own.item in offered]

    def choices(self) -> list[str]:
        """The items to learn next, the best first.

        Returns
        -------
        list of str
            The items of `ready`.
        """
        return [own.item for own in self.ready()]

    def due_for_review(self) -> list[str]:
        """The items of the state that may have been forgotten, the least sure first.

        They have lost a tenth of their probability since they were last met, or were learned in a
        walk and are now more likely lost than not.

        Returns
        -------
        list of str
        """
        chances = self.probabilities
        due = self.state.intersection(own.item for own in self.trace.due_for_review())
        due |= {item for item in self.learned if chances[item] < HALF}
        return sorted(due, key=lambda item: (chances[item], item))

    def go_back(self) -> GoBack | None:
        """If the last walk failed, the prerequisite of its item that is most likely to be missing.

        Returns
        -------
        (item, failed, mastery) or None
            None also for an item that needs nothing.
        """
        if not self._last_walks or self._last_walks[-1][1] != "failed":
            return None
        failed, within_reach = self._last_walks[-1][0], self.state.union(self.learnable)
        item: str | None = failed
        for _ in self._structure.items:  # alternative prerequisites may form a circle
            item = self.trace.likely_missing(item) if item else None
            if item is not None and item in within_reach:
                return GoBack(item, failed, self.probabilities[item])
        return None

    @property
    def change(self) -> Change | None:
        """What last moved the state or ended a walk, until the next step of a walk.

        A first assessment is no change.
        """
        if self._before is None:
            return None
        cause, bits = self._before
        before, state, items = self._structure.named(bits), self.state, self._structure.items
        gained, lost = ([q for q in items if q in own] for own in (state - before, before - state))
        item = self._last_walks[-1][0] if cause in ("mastered", "failed") else None
        if cause == "failed" and (back := self.go_back()):
            return Change(cause, item, gained, lost, back.item)
        again = (q for q in self.choices() if q in lost and q != item) if lost else iter(())
        return Change(cause, item, gained, lost, next(again, None))

    def may_start(self, item: str) -> bool:
        """Whether an item is ready to be learned, due for review, or the one to go back to.

        Once nothing is left to learn, every item may be reviewed.
        """
        notion, ready = self._structure.notion_position(item), self._growth.open
        if ready >> notion & 1 or not ready or item in self.due_for_review():
            return True
        back = self.go_back()
        return back is not None and back.item == item

    def may_resume(self, item: str) -> bool:
        """Whether an unfinished walk on an item can go on: not while a prerequisite is missing."""
        growth = self._growth
        return bool((growth.open | growth.state) >> self._structure.notion_position(item) & 1)

    def advance(self, time: Time) -> None:
        """Let time pass. Probabilities fall and reviews become due, and the state stays.

        Parameters
        ----------
        time : datetime or float
            The present.
        """
        self._decided = self._growth
        self.trace.advance(time)

    def practice(
        self, item: str, answer: Answer, question: str | None = None, time: Time = None
    ) -> None:
        """Take an answer from outside any assessment or walk.

        Where the trace then says so, a right answer adds the item and what it needs to the state,
        and a wrong one takes them away.

        Parameters
        ----------
        item : str
        answer : bool or DONT_KNOW
        question : str, optional
        time : datetime or float, optional
        """
        self.trace.observe(item, answer := as_answer(answer), question, time)
        self._note([(item, answer, question)])
        before = self._decided
        self._follow_trace([(item, answer, question)])
        if before and before.state != self._growth.state:
            self._before = "practice", before.state

    def begin_walk(self, item: str) -> None:
        """A walk on a new item comes with teaching.

        Else an early right answer would say that the item, and much beyond it, was known all along.
        """
        if not self._growth.state >> self._structure.notion_position(item) & 1:
            self._unseen.append(lambda trace: trace.teach(item, _TAUGHT))

    def take_step(self, item: str, answer: Answer, question: str | None, time: Time) -> None:
        """An answer to an item's question at some time, in a walk whose outcome will decide."""
        self._decided, self._before = self._growth, None
        self._unseen.append(lambda trace: trace.observe(item, answer, question, time))
        self._note([(item, answer, question)])

    def end_walk(self, item: str, outcome: Outcome) -> None:
        """Take a walk's outcome. Failure can take away only the item and what it needs."""
        self._last_walks = [*self._last_walks, (item, outcome)][-_POSTPONED_FOR:]
        notion, family, growth = (
            self._structure.notion_position(item),
            self._structure.family,
            self._growth,
        )
        self._before = outcome, growth.state
        if outcome == "mastered":
            growth.learn(notion)
            return
        if growth.state >> notion & 1 and (without := growth.state ^ 1 << notion) in family:
            self._decided = Growth(family, without, growth.learned & ~(1 << notion))
        self._follow_trace([(item, False, None)])

    def take_sitting(self, answers: Sequence[Answered], time: Time, state: State | None) -> None:
        """The answers of one time, with the state that they decided. A paper test decides none."""
        self._unseen.append(lambda trace: trace.assess(answers, time))
        self._note(answers)
        self._last_walks = []
        self._before = ("assessment", self._decided.state) if self._decided else None
        if state is None:
            self._follow_trace(answers)
        else:
            self.decide(state)

    def decide(self, items: Iterable[str]) -> None:
        """Let the state be the smallest one that has these items."""
        state = smallest_state(self.model, items)
        learned = self._decided.learned & state if self._decided else 0
        self._decided = Growth(self._structure.family, state, learned)

    def _note(self, answers: Sequence[Answered]) -> None:
        self._answered_rightly |= {item for item, answer, _ in answers if answer is True}

    def _follow_trace(self, answers: Sequence[Answered]) -> None:
        """Let the trace settle the notions that these answers bear on, and no others."""
        if (growth := self._decided) is None:
            return
        family, state = self._structure.family, growth.state
        notion = self._structure.notion_position
        right = [notion(item) for item, answer, _ in answers if answer is True]
        wrong = [notion(item) for item, answer, _ in answers if answer is not True]
        missed = mask_of(wrong) & state
        may_join = union(family.necessary[q] for q in right) & ~state
        may_leave = missed | union(family.necessary[q] for q in wrong) & state & ~growth.learned
        if not (may_join or missed or self._can_lose_any(may_leave)):
            return
        built_on = missed and mask_of(q for q in members(state) if family.necessary[q] & missed)
        held, free, carried = to_matrix([state, may_join | may_leave, built_on], family.size)
        chances = np.array([*self.probabilities.values()])
        points = np.bincount(self._structure.notion_of, chances - HALF)
        fixed = np.where(carried, points.clip(_SLIGHT), _binding(self.model, held))
        moved = _best_state(self.model, np.where(free, points, fixed))
        self._decided = Growth(family, moved, growth.learned & ~(state & ~moved))

    def _can_lose_any(self, notions: int) -> bool:
        family, state = self._structure.family, self._growth.state
        kept = union(family.necessary[q] for q in members(state & ~notions))
        return bool(notions & ~kept)

    def copy(self) -> Self:
        """One that goes on without changing this one."""
        twin = copy.copy(self)
        twin._trace, twin._unseen = self.trace.copy(), []
        twin._decided = copy.copy(self._decided)
        return twin

    def notes(self) -> dict[str, Any]:
        """All but the trace, as plain data in which an item is its position."""
        positions, growth = self._structure.domain.positions, self._decided
        return {
            "decided": growth and [f"{growth.state:x}", f"{growth.learned:x}"],
            "right": f"{mask_of(map(positions.__getitem__, self._answered_rightly)):x}",
            "walks": [[positions[item], outcome] for item, outcome in self._last_walks],
            "before": self._before and [self._before[0], f"{self._before[1]:x}"],
        }

    def restore(self, notes: Mapping[str, Any]) -> None:
        """Take up what `notes` gave."""
        family, items, decided = self._structure.family, self._structure.items, notes["decided"]
        self._decided = decided and Growth(family, *(int(bits, 16) for bits in decided))
        self._answered_rightly = frozenset(picked(items, int(notes["right"], 16)))
        self._last_walks = [(items[at], outcome) for at, outcome in notes["walks"]]
        if before := notes.get("before"):
            self._before = before[0], int(before[1], 16)


def smallest_state(model: Model, items: Iterable[str]) -> int:
    """As bits of notions. Items that the model lacks are left out."""
    structure, positions = model.structure, model.structure.domain.positions
    notions = mask_of(structure.notion_position(q) for q in items if q in positions)
    if notions in structure.family:
        return notions
    (held,) = to_matrix([notions], structure.family.size)
    return _best_state(model, _binding(model, held).clip(-1))


def _binding(model: Model, held: Bools) -> Floats:
    """Points that outweigh all probabilities."""
    return np.where(held, 2.0, -2.0) * len(model.structure.items)


def _best_state(model: Model, points: Floats) -> int:
    return from_matrix(best_notions(model, points)[None])[0]
