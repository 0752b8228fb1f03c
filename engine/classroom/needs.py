"""Who needs the teacher's help, and why. Each student is held against the rest of the class."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from engine.classroom.overview import Progress
from engine.log.roster import Student
from kst.errors import counted
from kst.models.tracing.recursion import DAY

Kind = Literal["behind", "stuck", "not-working", "inconsistent"]

_FEWEST_TO_COMPARE = 3  # students

_BEHIND = 0.5  # of the class's median
_BEHIND_IF_APART = 0.75  # the same, for one who is also far outside the class's spread
_APART = 4  # median distances from the median
_LEAST_GAP = 3  # topics

_STUCK_TRIES = 3  # failed walks on one topic, since it was last mastered
_STUCK_WALKS = 4  # failed, among the recent ones
_STUCK_DAYS = 14  # of the student's work, after which a topic that was left alone is let go

_IDLE_DAYS = 4.5  # more than a weekend and two days away
_ACTIVE = 0.75  # the quantile of the class's last answers that says when the class last worked

_RANDOM_LOSS = 0.8  # a coin predicts with a log loss of 0.69
_RANDOM_BEYOND_CLASS = 0.15  # so that a model which fits nobody accuses nobody
_FEWEST_ANSWERS = 15
_MIXED = 0.2, 0.8  # share right; outside it, a student is consistent and only the model was off


class Reason(NamedTuple):
    kind: Kind
    text: str  # for the teacher
    weight: float  # about 1 for a clear case
    item: str | None = None  # that the student is stuck on


class Need(NamedTuple):
    student: Student
    reasons: list[Reason]  # the weightiest first


class Norms:
    """What is usual in one class."""

    def __init__(self, members: Sequence[Progress]) -> None:
        losses = [loss for member in members if (loss := _mean_loss(member)) is not None]
        usual = np.median(losses) if len(losses) >= _FEWEST_TO_COMPARE else 0.0
        self._random_loss = max(_RANDOM_LOSS, usual + _RANDOM_BEYOND_CLASS)
        sizes = np.array([len(own.standing.state) for own in members if own.standing])
        self._has_begun = 2 * len(sizes) >= len(members)
        self.median = float(np.median(sizes)) if len(sizes) else 0.0
        self._behind = 0.0
        if len(sizes) >= _FEWEST_TO_COMPARE:
            apart = self.median - _APART * np.median(abs(sizes - self.median))
            limit = max(_BEHIND * self.median, min(_BEHIND_IF_APART * self.median, apart))
            self._behind = min(limit, self.median - _LEAST_GAP)
        times = [own.last_worked for own in members if own.last_worked is not None]
        self._last_worked = float(np.quantile(times, _ACTIVE, method="higher")) if times else 0.0

    def is_inconsistent(self, member: Progress) -> bool:
        """Whether right and wrong answers come as if at random, so that the result is in doubt."""
        loss, signs = _mean_loss(member), member.signs
        if loss is None or loss <= self._random_loss:
            return False
        return _MIXED[0] <= signs.right / signs.weight <= _MIXED[1]

    def is_behind(self, member: Progress) -> bool:
        return member.standing is not None and len(member.standing.state) < self._behind

    def reasons(self, member: Progress) -> list[Reason]:
        """What random answers say of a student's place and troubles is not passed on."""
        if self.is_inconsistent(member):
            text = "Gets hard questions right and easy ones wrong, as if guessing or rushing."
            found = [Reason("inconsistent", text, 1.2)]
        else:
            found = [*self._far_behind(member), *_stuck(member)]
        return sorted([*found, *self._not_working(member)], key=lambda own: -own.weight)

    def _far_behind(self, member: Progress) -> Iterator[Reason]:
        if member.standing and self.is_behind(member):
            size = len(member.standing.state)
            text = f"Can do {counted(size, 'topic')}; the middle of the class is {self.median:.0f}."
            yield Reason("behind", text, 2 * (1 - size / self.median))

    def _not_working(self, member: Progress) -> Iterator[Reason]:
        if member.last_worked is None:
            if self._has_begun and not member.standing:
                yield Reason("not-working", "Has not started the first assessment.", 1.0)
            return
        days = (self._last_worked - member.last_worked) / DAY
        has_work = not member.standing or member.standing.ready or member.student.due
        if days >= _IDLE_DAYS and has_work:
            text = f"Stopped working {days:.0f} days before the rest of the class."
            if member.work.is_mid_assessment:
                text += " An assessment is unfinished."
            yield Reason("not-working", text, min(0.8 + days / 30, 1.5))


def _mean_loss(member: Progress) -> float | None:
    signs = member.signs
    return signs.loss / signs.weight if signs.weight >= _FEWEST_ANSWERS else None


def failed_topics(member: Progress) -> dict[str, int]:
    """How often each topic was failed of late that is still to be learned, the most often first."""
    if not member.standing:
        return {}
    since = (member.last_worked or 0) - _STUCK_DAYS * DAY
    failed = [
        (item, tries)
        for item, (tries, time) in reversed(member.signs.failures.items())
        if item not in member.standing.state and (time is None or time >= since)
    ]
    return dict(sorted(failed, key=lambda own: -own[1]))


def _stuck(member: Progress) -> Iterator[Reason]:
    item, tries = next(iter(failed_topics(member).items()), (None, 0))
    recent = member.signs.recent_walks
    if tries >= _STUCK_TRIES:
        text = f"Has tried “{item}” {tries} times without learning it."
        yield Reason("stuck", text, min(0.8 + tries / 10, 1.5), item)
    elif item and (failed := recent.count("failed")) >= _STUCK_WALKS:
        text = f"Learned nothing in {failed} of the last {len(recent)} tries, as at “{item}”."
        yield Reason("stuck", text, 1.1, item)


def who_needs_help(members: Sequence[Progress]) -> list[Need]:
    """Those of a class who have a reason, the most pressing first."""
    norms = Norms(members)
    needs = [Need(own.student, reasons) for own in members if (reasons := norms.reasons(own))]
    return sorted(needs, key=lambda need: -sum(reason.weight for reason in need.reasons))
