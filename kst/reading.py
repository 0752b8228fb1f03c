"""The account of how a table of answers was read."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kst.errors import counted, quoted


class LeftOut(NamedTuple):
    """Something that was not used. `number` says how many of them one entry stands for."""

    kind: str  # "student", "attempt", "row", "question" or "column"
    name: str
    reason: str
    number: int = 1


@dataclass(frozen=True)
class Reading:
    """Which layout a table had, which column was what, and what was left out.

    Each of the `rows` under the header either gave answers, or is counted among what was
    `left_out` as a row or an attempt. `str(reading)` says it all in one line.

    Attributes
    ----------
    source, layout : str
    columns : dict
        The header that was taken for each role, such as "student".
    rows, answers : int
    left_out : sequence of LeftOut
        Each with its `kind`, `name` and `reason`.
    unclear_times : str
        Why the dates gave an order and no times.
    unkept, empty_rows
        Digests of the columns that the answers do not keep, and where rows of empty cells stood.

    Examples
    --------
    >>> Reading("a.csv", "a wide table", {}, rows=2, answers=6).rows_left_out
    0
    """

    source: str
    layout: str
    columns: Mapping[str, str]
    rows: int
    answers: int
    left_out: tuple[LeftOut, ...] = ()
    unclear_times: str = ""
    # By header: a digest of each column whose cells the answers do not keep, if times are lacking.
    unkept: Mapping[str, str] = field(default_factory=dict, repr=False)
    # In a table without ids: for each row of empty cells, how many people stand before it.
    empty_rows: tuple[int, ...] = ()

    @property
    def rows_left_out(self) -> int:
        """How many of the `rows` gave no answers."""
        return sum(entry.number for entry in self.left_out if entry.kind in ("row", "attempt"))

    def __str__(self) -> str:
        roles = ", ".join(f"{role} = {header}" for role, header in self.columns.items())
        line = f"Read {self.source} as {self.layout}" + (f" ({roles})" if roles else "")
        line += f": {counted(self.answers, 'answer')} from {counted(self.rows, 'row')}."
        alike = defaultdict(list)
        for entry in self.left_out:
            alike[entry.kind, entry.reason].append(entry)
        parts = [
            f"{counted(sum(entry.number for entry in entries), kind)} "
            f"({quoted((entry.name for entry in entries), 4)}: {reason})"
            for (kind, reason), entries in alike.items()
        ]
        line += f" Left out: {'; '.join(parts)}." if parts else ""
        return line + (f" No times were kept. {self.unclear_times}" if self.unclear_times else "")
