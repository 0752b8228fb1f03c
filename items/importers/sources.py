"""The questions of a whole package, each file read by the module for its format."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from items.importers import gift, moodle_xml, qti1, qti2
from items.importers.drafts import Entry, refusing
from items.importers.package import Package
from items.importers.recognizing import GIFT_SIGNS, XML_ROOTS, is_xml, start_of
from kst.errors import KstError, TooLargeError

MOST_QUESTIONS = 20_000


def find_entries(package: Package, encoding: str | None) -> tuple[list[str], list[Entry]]:
    """The formats that the package holds, and its questions."""
    found = list(islice(_entries(package, encoding), MOST_QUESTIONS + 1))
    if len(found) > MOST_QUESTIONS:
        raise TooLargeError(f"It has over {MOST_QUESTIONS:,} questions. Export fewer at once.")
    if not found:
        raise KstError("It holds no questions in Moodle XML, GIFT, QTI 1.2 or QTI 2.1.")
    return [*dict.fromkeys(format for format, _ in found if format)], [entry for _, entry in found]


def _entries(package: Package, encoding: str | None) -> Iterator[tuple[str, Entry]]:
    roots: dict[str, Element] = {}
    for name in package.names:
        suffix = Path(name).suffix.lower()
        if not package.is_one_file and suffix not in (".xml", ".qti", ".gift", ".txt"):
            continue
        try:
            start = start_of(package.read(name) or b"")
            if is_xml(start) or suffix in (".xml", ".qti"):
                if package.is_one_file or XML_ROOTS.search(start):
                    roots[name] = package.xml(name)
            elif suffix == ".gift" or GIFT_SIGNS.search(start):
                entries = gift.entries(package.text(name, encoding), package.finder(name))
                yield from (("GIFT", _filed(own, name, package)) for own in entries)
        except KstError as error:
            if package.is_one_file or isinstance(error, TooLargeError):
                raise
            yield "", Entry((), name, "file", refusing(str(error)))
    yield from _xml_entries(package, roots)


def _xml_entries(package: Package, roots: dict[str, Element]) -> Iterator[tuple[str, Entry]]:
    export = qti1.Export(roots.values())
    asked = {
        file: titles
        for name, root in roots.items()
        if root.tag == "assessmentTest"
        for file, titles in qti2.categories(root, name)
    }
    for name, root in roots.items():
        find = package.finder(name)
        # A Canvas course has each quiz twice: whole, and cut down to the common standard.
        folder = PurePosixPath(name).parent
        whole = str(folder.parent / "non_cc_assessments" / f"{folder.name}.xml.qti")
        if root.tag == "quiz":
            entries = moodle_xml.entries(root, find)
            yield from (("Moodle XML", _filed(own, name, package)) for own in entries)
        elif root.tag == "assessmentItem":
            yield "QTI 2", qti2.entry(root, asked.get(name, ()), find)
        elif root.tag == "questestinterop" and whole not in roots:
            yield from (("QTI 1.2", own) for own in qti1.entries(root, find, export))
    for file in [] if package.is_one_file else sorted(asked.keys() - set(package.names)):
        yield "", Entry(asked[file], file, "file", refusing("The file is missing."))


def _filed(entry: Entry, name: str, package: Package) -> Entry:
    """Among several files, each stands for a category where it names none."""
    return (
        entry
        if entry.category or package.is_one_file
        else replace(entry, category=(Path(name).stem,))
    )
