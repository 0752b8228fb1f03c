"""Reading a list of students, as a teacher pastes it or a school's system exports it."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, Self, get_args

from engine.log import roster
from kst.errors import KstError, KstWarning, TooLargeError
from kst.files import clean, read_text
from kst.response_reader import words
from kst.tables.sheet import Sheet, is_spreadsheet
from kst.tables.table import AS_DECIMAL, MISSING, ROUNDED, keyword

MOST_ROWS = 10_000  # a whole school's, of which one class is taken
MOST_COLUMNS = 1_000
_KEPT_COLUMNS = 40  # beyond these a gradebook has only marks

_FILE = "class-list"

_NAME = [*words.NAME, "lastfirst", "namelastfirst", "displayname", "sortablename", "childname"]
_NAME += [*words.PERSON, "child", "names", "students", "pupils", "studentnames", "schüler", "élève"]
_NAME += ["nom", "nombre", "naam", "nome", "alumno", "estudiante", "nombrecompleto"]
_NAME += ["apellidosynombre", "nombreyapellidos", "nameofstudent", "nameofthestudent"]
_NAME += ["preferredname", "englishname"]
_FIRST = [*words.FIRST_NAME, "first", "prenom", "fname", "firstnames", "givennames", "forenames"]
_FIRST += ["firstmiddle", "firstmiddlename", "firstandmiddlename", "firstandmiddlenames"]
_FIRST += ["preferredfirstname", "preferredforename"]
_LAST = [*words.LAST_NAME, "last", "apellido", "apellidos", "cognome", "sobrenome", "lname"]
_LAST += ["preferredlastname", "preferredsurname", "lastinitial"]
_ID = [*words.ID, "identifier", "sourcedid", "orgdefinedid", "upn", *words.BARE_ID]
_ID += ["sisloginid", "emailaddr", "mail", "emailadresse"]
# A platform's gradebook, known by one header, takes the id that its quiz exports have too.
_QUIZ_IDS = {"sisloginid": "id", "orgdefinedid": "orgdefinedid", "lastaccess": "username"}
_COHORT = [*words.COHORT, "sections", "group", "groups", "period", "form", "reg", "reggroup"]
_KNOWN = {*_NAME, *_FIRST, *_LAST, *_ID, *_COHORT, "role", "roles"}
# As in "Student's first name" and "Legal surname".
_OWNED = re.compile(f"(?:(?:student|pupil|child|legal)s?)+({'|'.join(_KNOWN)})")

# Gradebooks have these among the students.
_NO_STUDENTS = {*words.SUMMARY - words.ALSO_NAMES, "date", "points", "pointspossible"}
_NO_STUDENTS |= {"teststudent", "studenttest"}
_ADULT = re.compile("teacher|instructor|aide|admin|guardian|parent|relative|observer|proctor|^ta$")
_TITLE = re.compile(
    r"(?i)\b(class|roster|list|period|grade|room|register|section|year|term|teacher|students"
    r"|report|printed|exported|generated|20\d\d)\b|:$|^#"
)
_FOOTER = re.compile(r"(?i)(total|page|count)\b.*\d|\d+ (students|pupils)$|printed|generated")
_ADDRESS = re.compile(r"[<(]?([\w.+'-]{1,64}@[\w.-]+\w)[>)]?")
_BULLET = re.compile(r"^(?:\(?\d{1,4}[.):]|[-*•·\N{EN DASH}](?= )|•)\s*(?=[^\W\d])")
_NUMBER = re.compile(r"^\d{1,3} (?:- )?(?=[^\W\d])")
_IN_QUOTES = re.compile(r'^"([^"]*)"$')
_OF_A_TABLE = re.compile(r'\0|^"[^"]*(" *,|" *$|$)|^sep=')
_SUFFIX = re.compile(r"(?i)(jr|sr|ii|iii|iv)\.?")

Order = Literal["", "first", "last"]


class Listing(NamedTuple):
    """A list's cells, before it is known what they are."""

    rows: list[list[str]]  # all of one length
    numbers: list[int]  # of the rows, as an editor or a spreadsheet shows them
    notes: list[str]


class Reading(NamedTuple):
    """Which column is what, counted from 1. With 0 there is none."""

    name: int = 0  # the whole name, or the first name where there is a `last`
    last: int = 0
    id: int = 0
    group: int = 0  # the student's class
    only: str = ""  # the value in the column `group` whose rows are taken; "" for all
    order: Order = ""  # which name is put first; "" keeps a whole name as it is written

    @classmethod
    def from_texts(cls, texts: Mapping[str, str], columns: Collection[int]) -> Self:
        """As a form gives it. A column that the list lacks is none."""
        known = {str(column): column for column in columns}
        name, last, id, group = (known.get(texts.get(field, ""), 0) for field in cls._fields[:4])
        order: Order = next((own for own in get_args(Order) if own == texts.get("order")), "")
        return cls(name, 0 if last == name else last, id, group, texts.get("only", ""), order)


class Entry(NamedTuple):
    row: int
    name: str
    id: str | None = None
    left_out: str = ""  # why the row seems to be no student's


def read_pasted(text: str) -> Listing:
    return _listing(text.encode("utf-8-sig", errors="replace"))


def read_file(content: bytes, cohort: str | None = None) -> Listing:
    """From a text file or a workbook, where a sheet that is named for the class comes first.

    It catches warnings, so it is not for threads.
    """
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", KstWarning)
        try:
            listing = _listing(content, cohort)
        except KstError:
            listing = _listing(content)
    notes = (_for_teachers(own.message) for own in caught if own.category is KstWarning)
    return listing._replace(notes=list(dict.fromkeys(notes)))


def _listing(content: bytes, sheet: str | None = None) -> Listing:
    with TemporaryDirectory() as folder:
        (path := Path(folder, _FILE)).write_bytes(content)
        try:
            rows = _rows(path, sheet)
        except KstError as error:
            raise type(error)(_for_teachers(error)) from None
    if len(rows) == 1 and _is_row_of_names(cells := rows[min(rows)]):
        rows = {number: [cell] for number, cell in enumerate(filter(None, cells), 1)}
    return Listing(list(rows.values()), list(rows), [])


def _for_teachers(message: object) -> str:
    """The table reader's words, without the path and the arguments of Python."""
    text = re.sub(f"^.*{_FILE}", "The file", str(message)).replace("The file: the", "The")
    text = text.replace("Name one with `sheet=`", "Name one like the class")
    text = text.replace(" The others hold only remarks.", " The others were not.")
    return re.sub(r"( If that is wrong, give|, or it needs another) `encoding=`.*", "", text)


def _rows(path: Path, name: str | None) -> dict[int, list[str]]:
    delimiter = ""
    if not is_spreadsheet(path):
        text = re.sub(r"(?<=\w>)[,;] *", "\n", read_text(path))  # a mail program's recipients
        numbered = enumerate(text.splitlines(), 1)
        lines = {n: line for n, line in numbered if clean(line) and not line.startswith("```")}
        _check_size(len(lines), 1)
        filled = list(lines.values())
        if _has_a_name_on_each_line(filled):
            return {number: [clean(line).rstrip(",;")] for number, line in lines.items()}
        # Beside these, a comma with a space after it is part of a name.
        marks = "\t" if re.search(r",\S", text) else "\t;"
        delimiter = next((mark for mark in marks if _mostly(filled, re.compile(mark).search)), "")
    sheet = Sheet(path, delimiter=delimiter, name=name)
    _check_size(*sheet.shape)
    table = sheet.without_header()
    table = table.only_columns(range(min(len(table.header), _KEPT_COLUMNS)))
    return dict(zip(table.numbers.tolist(), map(list, table.rows), strict=True))


def _check_size(rows: int, columns: int) -> None:
    if not rows:
        raise KstError("The list is empty.")
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise TooLargeError(
            f"A list may have at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns."
        )


def _has_a_name_on_each_line(lines: list[str]) -> bool:
    """So that the comma in "Lee, Ann" parts no columns."""
    if any(map(_OF_A_TABLE.search, lines)) or _mostly(lines, re.compile("[;\t]").search):
        return False
    rows = [_ADDRESS.sub("", line).split(",") if "<" in line else line.split(",") for line in lines]
    if any(_header_words(re.split("[,;\t]", line)) > 1 for line in lines[:50]):
        return False
    if len(rows) == 1 and _is_row_of_names(rows[0]):
        return False
    later = [cell for row in rows for cell in row[1:]]
    return not later or _mostly(later, lambda cell: cell[:1].isspace() and _is_wordy(cell))


def _is_row_of_names(cells: list[str]) -> bool:
    names = [cell for cell in cells if cell and not _SUFFIX.fullmatch(cell.strip())]
    return len(names) > 2 and all(map(_is_wordy, names)) and not _header_words(names)


def _is_wordy(cell: str) -> bool:
    return bool(re.search(r"\w", cell)) and not re.search(r"[\d@]", _BULLET.sub("", cell))


def _mostly(cells: Sequence[str], holds: Callable[[str], object]) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def _word(header: str) -> str:
    """A header's keyword, without whose it is."""
    own = keyword(header)
    return owned[1] if own not in _KNOWN and (owned := _OWNED.fullmatch(own)) else own


def _header_words(row: Sequence[str]) -> int:
    return len(_KNOWN.intersection(map(_word, row)))


class ClassList:
    """Finds the header and the titles, and gives the students under any `Reading`.

    >>> own = ClassList(read_pasted("Class 5B\\nSurname\\tFirst name\\nLee\\tAnn"))
    >>> [entry.name for entry in own.entries(own.likely_reading()) if not entry.left_out]
    ['Ann Lee']
    """

    def __init__(self, listing: Listing, cohort: str = "") -> None:
        self._rows, self._numbers, self.notes = listing
        self._cohort = roster.class_key(cohort)
        self._is_wide = 2 * sum(sum(map(bool, row)) > 1 for row in self._rows) > len(self._rows)
        self._titled = sum(bool(_TITLE.search(row[0])) for row in self._rows)
        titles = len(list(takewhile(self._is_title, self._rows[:-1])))
        counts = [_header_words(row) for row in self._rows[:50]]
        top = counts.index(max(counts))
        if counts[top] == 1 and titles < len(counts) and counts[titles]:
            top = titles
        # One such word may also be a surname, or fill a column of roles.
        is_on_top = top <= titles or (top < 5 and "name" in keyword("".join(self._rows[top])))
        is_header = counts[top] > 1 or (
            counts[top] == 1 and is_on_top and 2 * counts.count(1) <= max(len(counts), 4)
        )
        self.header = self._rows[top] if is_header else None
        self._first = top + 1 if is_header else titles
        self._words = list(map(_word, self.header or ()))

    def _is_title(self, row: list[str]) -> bool:
        first, *others = filter(None, row) if any(row) else [""]
        if roster.class_key(first) == self._cohort and not others:
            return True
        is_unusual = bool(_TITLE.search(first)) and 2 * self._titled <= max(len(self._rows), 4)
        return is_unusual or (self._is_wide and not others and _word(first) not in _KNOWN)

    def _cells(self, column: int) -> list[str]:
        return [row[column - 1] for row in self._rows[self._first :] if row != self.header]

    @property
    def columns(self) -> dict[int, str]:
        """What to call each, by its header or else its first cell."""
        return {
            column: (self.header and self.header[column - 1])
            or f"Column {column} ({next(filter(None, self._cells(column)), 'empty')[:30]})"
            for column in range(1, len(self._rows[0]) + 1)
        }

    def classes(self, column: int) -> list[str]:
        """Those that a column names."""
        return sorted(set(self._cells(column) if column else ()) - {""}, key=roster.alphabetical)

    def _called(self, keywords: Sequence[str]) -> list[int]:
        found = [self._words.index(word) + 1 for word in keywords if word in self._words]
        return [column for column in found if any(self._cells(column))]

    def likely_reading(self) -> Reading:
        name, last = self._name_columns()
        others = [column for column in self.columns if column not in (name, last)]
        if self.header:
            ids = self._called([id for sign, id in _QUIZ_IDS.items() if sign in self._words] + _ID)
            cohorts = self._called(_COHORT)
        else:
            ids, cohorts = [column for column in others if self._holds_ids(column)], others
        fullest = max((self._filled(column) for column in ids), default=0)
        id = next((column for column in ids if self._filled(column) >= 0.9 * fullest), 0)
        for column in cohorts:
            for value in self.classes(column):
                if roster.class_key(value) == self._cohort:
                    return Reading(name, last, id, column, value)
        return Reading(name, last, id, cohorts[0] if self.header and cohorts else 0)

    def _filled(self, column: int) -> int:
        return len(set(self._ids(column).values()) - {""})

    def _ids(self, column: int) -> dict[str, str]:
        """The id that each cell stands for, as a file of answers would have it."""
        cells = {cell for cell in self._cells(column) if not ROUNDED.fullmatch(cell)}
        are_decimals = all(AS_DECIMAL.fullmatch(cell) for cell in cells if cell[:1].isdigit())
        prefix = "#" * ("endoflineindicator" in self._words)  # Brightspace marks text so
        return {cell: cell.removeprefix(prefix).removesuffix(".0" * are_decimals) for cell in cells}

    def _holds_ids(self, column: int) -> bool:
        """Seat numbers, marks and dates are none."""
        ids = self._ids(column)
        cells = [ids.get(cell, "") for cell in self._cells(column)]
        return 2 * self._filled(column) > len(cells) and _mostly(
            cells, re.compile(r"\S+@\S+|[A-Za-z]*-?\d{4,}[A-Za-z]?").fullmatch
        )

    def _name_columns(self) -> tuple[int, int]:
        whole, first, last = (self._called(own)[:1] for own in (_NAME, _FIRST, _LAST))
        whole = [own for own in whole if first or last or _mostly(self._cells(own), _is_wordy)]
        if first and last:
            return first[0], last[0]
        # Beside one part of the name, "Name" is the other, unless it holds both.
        if whole and (first or last) and not self._holds(whole[0], (first or last)[0]):
            return (first or whole)[0], (last or whole)[0]
        if found := whole or first or last:
            return found[0], 0
        wordy = [
            column
            for column in self.columns
            if _mostly(cells := self._cells(column), _is_wordy)
            and self._filled(column) > len(cells) // 3
            and not all(len(cell) == 1 and cell.isascii() for cell in cells)
        ]
        if self.header and not wordy:
            return [*self._called(_NAME), *self._called(_ID), 1][0], 0
        if len(wordy) < 2:
            return [*wordy, 1][0], 0
        one, other = map(self._cells, wordy[:2])
        is_whole = _mostly(one, re.compile(",").search) or all(
            _mostly(cells, re.compile(" ").search) for cells in (one, other)
        )
        return wordy[0], 0 if is_whole else wordy[1]

    def _holds(self, whole: int, part: int) -> bool:
        pairs = list(zip(self._cells(whole), self._cells(part), strict=True))
        return 2 * sum(own in name for name, own in pairs) > len(pairs)

    def entries(self, reading: Reading) -> list[Entry]:
        """One for each row, other than those of classes that are not wanted."""
        columns = reading.name, reading.last, reading.id, reading.group
        if not reading.name:
            raise KstError("Choose the column that has the names.")
        is_numbered = _mostly(self._cells(reading.name), _NUMBER.match)
        only = reading.only if reading.only in self.classes(reading.group) else ""
        ids = self._ids(reading.id) if reading.id else {}
        entries = []
        for position, row in enumerate(self._rows):
            name, last, id, cohort = (row[column - 1] if column else "" for column in columns)
            if position >= self._first and only and cohort != only:
                continue
            name, last = (_IN_QUOTES.sub(r"\1", own) for own in (name, last))
            id = ids.get(id, "")
            name = _BULLET.sub("", _NUMBER.sub("", name) if is_numbered else name)
            if (address := _ADDRESS.search(name)) and address[0] != name:
                name, id = name.replace(address[0], "").strip(' ",-'), id or address[1]
            name = " ".join(_in_order(name, last, reading.order).split())
            why = self._why_left_out(position, name)
            has_id = id.casefold() not in {"0", *MISSING} and position >= self._first
            entries.append(Entry(self._numbers[position], name, id if has_id else None, why))
        return _with_ids_of_their_own(entries)

    def _why_left_out(self, position: int, name: str) -> str:
        row = self._rows[position]
        said = dict(zip(self._words, map(keyword, row), strict=False))
        if row == self.header:
            return "The header"
        if position < self._first:
            return "A title"
        if not re.search(r"\w", name):
            return "No name"
        if keyword(name) in _NO_STUDENTS or _FOOTER.match(next(filter(None, row))):
            return "Not a student"
        role = said.get("role") or said.get("roles") or ""
        if _ADULT.search(role) and "student" not in role:
            return "Not a student"
        if said.get("status") in ("tobedeleted", "inactive") or said.get("enableduser") == "false":
            return "No longer enrolled"
        return ""


def _in_order(name: str, last: str, order: Order) -> str:
    if order and not last:
        name, last = _first_and_last(name)
    return f"{last}, {name}" if order == "last" and name and last else f"{name} {last}"


def _first_and_last(name: str) -> tuple[str, str]:
    """Only a comma tells where a whole name parts."""
    parts = [part.strip() for part in name.split(",")]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    last, *first = (part for part in parts if part not in suffixes or part is parts[0])
    return (first[0], " ".join([last, *suffixes])) if len(first) == 1 else (name, "")


def spoken(name: str) -> str:
    """With the first name first.

    >>> spoken("King, Martin Luther, Jr.")
    'Martin Luther King Jr.'
    """
    return _in_order(name, "", "first").strip()


def _with_ids_of_their_own(entries: list[Entry]) -> list[Entry]:
    """An id that several names share is none. With the same name, the row is there twice."""
    names = Counter(id for id, _ in {(own.id, own.name) for own in entries if not own.left_out})
    first_row: dict[str, int] = {}
    for position, own in enumerate(entries):
        if own.id is None or own.left_out:
            continue
        if names[own.id] > 1:
            entries[position] = own._replace(id=None)
        elif (row := first_row.setdefault(own.id, own.row)) != own.row:
            entries[position] = own._replace(id=None, left_out=f"The same as row {row}")
    return entries
