"""A whole bank as a course, with an account of every question in it."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from items.importers.package import open_package
from items.importers.sources import find_entries
from items.importers.tables import question_table
from items.importers.texts import is_imported_image
from items.importers.topics import Topics, one_line
from kst.errors import KstError, counted
from kst.files import PathLike, naming, replacing
from kst.formats.course import Course, write_course
from kst.results import Grid, Part, Result
from kst.structures.structure import Structure

_ABOUT = "topic", "number", "name", "type"
_REASONS_IN_AN_ERROR = 10


@dataclass(frozen=True)
class QuestionImport(Result):
    """A question bank as a course.

    `import_questions` gives it. Each question of the bank is in one of the two tables.

    Attributes
    ----------
    course : Course
    formats : list of str
        What the source was read as.
    imported : DataFrame
        Each question's `topic`; its `number` in its category, its `name` and its `type` in the
        source; its `position` in the topic, from 1; how many `variants` it has; and `notes` on
        how it differs from its source.
    left_out : DataFrame
        Each question's `topic`, `number`, `name`, `type` and `reason`.
    """

    course: Course
    formats: list[str]
    imported: pd.DataFrame
    left_out: pd.DataFrame

    def write(self, path: PathLike) -> None:
        """Write the course file at `path`, and its images into the folder `images` beside it."""
        if Path(path).suffix.lower() != ".toml":
            raise KstError(f"{path}: Only a course file holds questions. End its name in .toml.")
        topics = {}
        for name, topic in self.course.topics.items():
            topics[name] = {key: value for key, value in topic.items() if key != "images"}
            for file, url in topic.get("images", {}).items():
                if is_imported_image(file):
                    _write_image(Path(path).parent / file, url)
                else:
                    topics[name].setdefault("images", {})[file] = url
        write_course(replace(self.course, topics=topics), path)

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.course.title,
            "formats": self.formats,
            "topics": list(self.course.structure.items),
            "imported": self.imported.to_dict("records"),
            "left_out": self.left_out.to_dict("records"),
        }

    def parts(self) -> Iterator[Part]:
        kept, total = len(self.imported), len(self.imported) + len(self.left_out)
        topics = self.imported.groupby("topic", sort=False)["variants"].agg(["size", "sum"])
        yield (
            f"Read as {' and '.join(self.formats)}. Imported {kept:,} of "
            f"{counted(total, 'question')}, into {counted(len(topics), 'topic')}."
        )
        rows = [
            (name, self.course.topics[name].get("area"), *counts)
            for name, *counts in topics.itertuples()
        ]
        yield Grid(["topic", "area", "questions", "variants"], rows)
        if notes := Counter(note for own in self.imported["notes"] for note in own):
            rows = [(count, note) for note, count in notes.most_common()]
            yield Grid(["questions", "difference"], rows, "Imported with a difference")
        if len(self.left_out):
            yield Grid.of(self.left_out, "Left out")
        needs = self.course.structure
        if needs.has_prerequisites and not any(map(any, needs.prerequisites().values())):
            yield (
                'The topics have no prerequisites. Write needs = ["another topic"] under each, '
                "or import onto a graph with `structure=`."
            )


def import_questions(
    source: PathLike, structure: Structure | Course | None = None, *, encoding: str | None = None
) -> QuestionImport:
    """Make a course from a question bank in Moodle XML, GIFT, QTI 1.2 or QTI 2.1.

    Each category becomes a topic, and the category above it the topic's area. A question is
    kept only if every variant of it can be shown and accepts its own key.

    Parameters
    ----------
    source : str or path
        A file, a zip or a folder. Its content tells its format.
    structure : Structure or Course, optional
        Each category's questions are added to the topic of the same name, whatever its case.
        Without it, no topic has prerequisites.
    encoding : str, optional
        That of a GIFT file, such as "cp1250".

    Returns
    -------
    QuestionImport

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     bank = Path(folder, "Shapes.gift")
    ...     _ = bank.write_text("A square has 4 sides. {T}\\n\\n::Why::Say why. {}")
    ...     result = import_questions(bank)
    >>> result.course.structure.items, list(result.left_out["reason"])
    (('Shapes',), ['A person has to mark it.'])
    """
    title = one_line(Path(source).resolve().stem) or "Questions"
    base = Course(title, structure) if isinstance(structure, Structure) else structure
    with naming(source), open_package(Path(source)) as package:
        formats, entries = find_entries(package, encoding)
        topics = Topics(entries, title, base and base.unfitted())
        imported, left_out, numbers = [], [], Counter[str]()
        for entry in entries:
            numbers[topic := topics.name(entry)] += 1
            about = topic, numbers[topic], one_line(entry.name), one_line(entry.type)
            row: dict[str, Any] = dict(zip(_ABOUT, about, strict=True))
            try:
                question = question_table(entry.read())
                position = topics.add(entry, question)
            except KstError as error:
                left_out.append(row | {"reason": str(error)})
            else:
                own = {"position": position, "variants": question.variants, "notes": question.notes}
                imported.append(row | own)
            package.check_size()
            topics.check_size()
        if not imported:
            raise KstError(_nothing_imported(left_out))
        return QuestionImport(
            topics.course(),
            formats,
            pd.DataFrame(imported),
            pd.DataFrame(left_out, columns=[*_ABOUT, "reason"]),
        )


def _nothing_imported(left_out: list[dict[str, Any]]) -> str:
    lines = [f"{own['name']!r}: {own['reason']}" for own in left_out[:_REASONS_IN_AN_ERROR]]
    rest = [f"And {len(left_out) - len(lines):,} more."] if len(left_out) > len(lines) else []
    return "\n".join(["No question could be imported.", *lines, *rest])


def _write_image(path: Path, url: str) -> None:
    with naming(path.parent):
        path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(b64decode(url.partition(",")[2]))
