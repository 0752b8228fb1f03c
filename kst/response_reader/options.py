"""What a user may say about a table of answers."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from kst.checks import proportion
from kst.errors import KstError
from kst.response_reader.lookups import Lookup

Code = str | int | float


@dataclass(frozen=True)
class Options:
    """The keywords of `kst.read_responses`, which describes them."""

    student: str | None = None
    item: str | None = None
    correct: str | None = None
    question: str | None = None
    occasion: str | None = None
    time: str | None = None
    order: str | None = None
    group: str | None = None
    out_of: str | float | None = None
    ignore: str | Sequence[str] = ()
    keep: str | Sequence[str] = ()
    missing: Code | Sequence[Code] = ()
    dont_know: Code | None = None
    empty: str = "not-asked"
    key: "Lookup | None" = None
    credit: float = 1.0
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        proportion(self.credit, "The share of marks that counts as right", least=0.001)
        if self.empty not in ("not-asked", "wrong"):
            raise KstError(f"empty must be 'not-asked' or 'wrong', not {self.empty!r}.")

    def stated(self) -> list[str]:
        """The names of those that are not left as they are. A Series cannot be compared to None."""
        pairs = ((own.name, getattr(self, own.name), own.default) for own in fields(self))
        return [
            name
            for name, value, usual in pairs
            if value is not usual and (usual is None or value != usual)
        ]


def listed(given: Code | Sequence[Code] | None) -> list[str]:
    """An option that takes one value or several."""
    return [str(own) for own in ([given] if isinstance(given, Code) else given or ())]
