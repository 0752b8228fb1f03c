"""How an assessment is run."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from kst.bits import Floats, Ints
from kst.checks import whole_number
from kst.errors import KstError
from kst.models.outline import Grade
from kst.models.posterior import BasePosterior
from kst.structures.names import name_list

MAX_QUESTIONS = 100_000
_PROGRESS_QUESTIONS = 5, 18

RULES: dict[str, Callable[[BasePosterior, Ints], Floats]] = {
    "information": lambda estimate, items: estimate.information(items),
    "half-split": BasePosterior.evenness,
}
METHODS = "exact", "published"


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
