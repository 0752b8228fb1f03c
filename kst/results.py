"""The one shape of a result: DataFrames as attributes, plain data, text, and a notebook display."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Self

from kst.plain import fields_of, plain, shown

if TYPE_CHECKING:
    import pandas as pd

_WIDEST = 60  # characters; a longer cell does not widen the other rows


@dataclass(frozen=True)
class Grid:
    """A table for people, in which numbers are rounded. Without a header it is a list of facts."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""

    @classmethod
    def of(cls, frame: "pd.DataFrame", title: str = "") -> Self:
        """From a DataFrame, with its index if that has a name."""
        table = frame.reset_index() if frame.index.name else frame
        header = [str(name).replace("_", " ") for name in table.columns]
        return cls(header, list(table.itertuples(index=False)), title)

    @classmethod
    def of_facts(cls, facts: Mapping[str, Any], title: str = "") -> Self:
        return cls((), list(facts.items()), title)

    def _columns(self) -> list[tuple[list[str], bool]]:
        """Each column's texts with the header's first, and whether it stands to the left."""
        columns = []
        for index in range(len(self.header) or 2):
            cells = [plain(row[index]) for row in self.rows]
            is_text = not self.header or any(isinstance(cell, str | list) for cell in cells)
            columns.append(([*self.header[index : index + 1], *map(shown, cells)], is_text))
        return columns

    def __str__(self) -> str:
        padded = []
        for texts, is_text in self._columns():
            width = min(max(map(len, texts), default=0), _WIDEST)
            own = [text.ljust(width) if is_text else text.rjust(width) for text in texts]
            padded.append([own[0], "-" * width, *own[1:]] if self.header else own)
        lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
        return "\n".join([self.title] * bool(self.title) + lines)

    def html(self) -> str:
        columns = []
        for texts, is_text in self._columns():
            style = f'style="text-align: {"left" if is_text else "right"}"'
            tags = ["th" if self.header and not row else "td" for row in range(len(texts))]
            cells = zip(tags, map(escape, texts), strict=True)
            columns.append([f"<{tag} {style}>{text}</{tag}>" for tag, text in cells])
        rows = "".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
        caption = f"<caption>{escape(self.title)}</caption>" if self.title else ""
        return f"<table>{caption}{rows}</table>"


Part = str | Grid


def labelled(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Figures with their JSON keys as headings."""
    return {key.replace("_", " ").capitalize(): value for key, value in figures.items()}


def _paragraph(text: str) -> str:
    return "<p>" + re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)) + "</p>"


class Result(ABC):
    """What every analysis gives. Its tables are attributes that hold DataFrames.

    `to_dict()` is all of it as plain data, as the command prints it with `--json`. `str(result)`
    is the command's text, and a notebook shows the same as HTML.

    Examples
    --------
    >>> @dataclass
    ... class Count(Result):
    ...     states: int
    ...     def parts(self):
    ...         yield Grid.of_facts({"States": self.states})
    >>> print(Count(1024), Count(1024).to_dict())
    States  1,024 {'states': 1024}
    """

    @abstractmethod
    def parts(self) -> Iterable[Part]:
        """The paragraphs and tables that people are shown, in order."""

    def to_dict(self) -> dict[str, Any]:
        """Dicts, lists, text and finite numbers, for JSON. What is undefined is None."""
        data: dict[str, Any] = plain(fields_of(self))
        return data

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.parts()))

    def _repr_html_(self) -> str:
        return "".join(
            part.html() if isinstance(part, Grid) else _paragraph(part) for part in self.parts()
        )
