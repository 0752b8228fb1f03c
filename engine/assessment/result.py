"""What an assessment records, and what it says in the end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from kst.answers import Answer
from kst.results import Grid, Part, Result
from kst.structures.structure import State

if TYPE_CHECKING:
    import pandas as pd

Stop = Literal["settled", "cap", "no items left"]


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
    >>> import engine, kst
    >>> assessment = engine.Assessment(kst.Model(kst.Structure.from_prerequisites([("a", "b")])))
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
