"""The walk that decides, from a run of answers, whether an item has been learned."""

from dataclasses import dataclass, field
from typing import Literal

from kst.answers import Answer, as_answer
from kst.checks import whole_number
from kst.errors import KstError

Outcome = Literal["mastered", "failed"]

RULES = "paper", "aleks"

_ALEKS_TARGET, _ALEKS_UNCERTAIN_TARGET, _ALEKS_MISSES = 5, 3, 5


@dataclass(frozen=True)
class WalkRule:
    """When a run of practice on one item counts as mastery, and when as failure.

    Parameters
    ----------
    name : {"paper", "aleks"}
        "paper" steps up or down by one until it meets a barrier [1]. "aleks" gives 1 for a right
        answer, or 2 straight after another, and takes 1 for a wrong one, down to 0. It masters
        at 5, or at 3 for an uncertain item, and fails after five wrong answers in a row [2].
    lower, upper : int, default -3 and 3
        The barriers of the "paper" rule.

    Examples
    --------
    >>> walk = Walk("add", WalkRule(upper=2))
    >>> walk.step(True), walk.step(True)
    (None, 'mastered')

    References
    ----------
    .. [1] Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in
       a Learning Space".
    .. [2] Cosyn, Uzun, Doble and Matayoshi, 2021.
    """

    name: str = "paper"
    lower: int = -3
    upper: int = 3

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise KstError(f"The mastery rule is one of {', '.join(RULES)}, not {self.name!r}.")
        object.__setattr__(self, "lower", whole_number(self.lower, "The lower barrier", -100, -1))
        object.__setattr__(self, "upper", whole_number(self.upper, "The upper barrier", 1, 100))


@dataclass(slots=True)
class Walk:
    """One attempt at learning an item.

    >>> walk = Walk("add")
    >>> [walk.step(answer) for answer in (True, False, True, True, True)]
    [None, None, None, None, 'mastered']
    """

    item: str
    rule: WalkRule = field(default_factory=WalkRule)
    uncertain: bool = False
    answers: list[Answer] = field(default_factory=list, init=False)
    score: int = field(default=0, init=False)
    outcome: Outcome | None = field(default=None, init=False)

    @property
    def target(self) -> int:
        """The score at which the item is mastered."""
        if self.rule.name == "paper":
            return self.rule.upper
        return _ALEKS_UNCERTAIN_TARGET if self.uncertain else _ALEKS_TARGET

    def step(self, answer: Answer) -> Outcome | None:
        if self.outcome:
            raise KstError(f"The walk on {self.item!r} is over.")
        answers = self.answers
        answers.append(as_answer(answer))
        if self.rule.name == "paper":
            self.score += 1 if answer else -1
            failed = self.score <= self.rule.lower
        else:
            streak = len(answers) > 1 and answers[-2] is True
            self.score = self.score + 1 + streak if answer else max(self.score - 1, 0)
            failed = len(answers) >= _ALEKS_MISSES and not any(answers[-_ALEKS_MISSES:])
        self.outcome = "mastered" if self.score >= self.target else "failed" if failed else None
        return self.outcome
