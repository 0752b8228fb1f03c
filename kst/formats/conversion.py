"""Rewriting a structure, or responses, in another format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kst.errors import KstError, counted
from kst.files import PathLike
from kst.formats.response_output import holds_responses, write_responses
from kst.formats.structure_files import Format, choose_format, read_as_course, write_structure
from kst.response_reader.reader import read_responses
from kst.results import Part, Result


@dataclass(frozen=True)
class Conversion(Result):
    """`people` is None for a structure."""

    output: PathLike
    format: str
    items: int
    people: int | None = None

    def parts(self) -> Iterator[Part]:
        yield f"Wrote {self.output}: {self.format}, {counted(self.items, 'item')}."


def convert(
    source: PathLike,
    output: PathLike,
    format: Format | None,
    reading: Mapping[str, Any],
    columns: Mapping[str, Any],
) -> Conversion:
    """`reading` has options of `read_structure`, and `columns` those of `read_responses`.

    The `kind` in `reading` may also be "responses", for a file that does not say so itself.
    """
    kind = reading.get("kind")
    if kind == "responses" or (not kind and not format and holds_responses(source)):
        if format:
            raise KstError("`format=` is for structures, not for responses.")
        responses = read_responses(source, **columns)
        write_responses(responses, output)
        return Conversion(output, "responses", len(responses.items), len(responses))
    choose_format(output, format)  # a wrong name is refused before the file is read
    course = read_as_course(source, **reading)
    return Conversion(output, write_structure(course, output, format), len(course.structure.items))
