"""Which rows of a list of pairs are prerequisites, by their labels and types."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from kst.errors import KstError, counted, quoted
from kst.formats.edge_columns import EdgeOptions
from kst.tables.table import Table, as_number, keyword

_LABEL_HEADER = re.compile(
    r"label|gold|groundtruth|type|kind|(is|has)(prereq|prerequisite|edge)"
    r"|(edge|link|rel|relation|relationship|dependency|prereq|prerequisite)(label|type|kind)"
    r"|prereq|prerequisite|relation|relationship"
)
_DESCRIPTIVE_HEADER = re.compile(
    r"(note|comment|remark|description|reason|url|source|reference|author|grade|area|credit)s?"
    r"|index|unnamed0|live|(.*(item|topic|skill|concept|course|prereq|prerequisite))?(id|name|title)|"
)
_PREREQUISITE = re.compile(r"(is)?(prereq|prerequisite)s?(of|for)?|required(for|by)?|precedes")
_PREREQUISITE_OR_DEPENDENT = re.compile(r"requires|needs|dependson|has(prereq|prerequisite)")
_OTHER_RELATION = re.compile(
    r"(not|non|no)a?(prereq|prerequisite)|(co|anti)(req|requisite)|(un)?related(to)?|similar(to)?"
    r"|similarity|(is)?partof|isa|contains|includes|seealso|none|negative"
)
# Some would count these as prerequisites and some would not.
_DOUBTFUL = re.compile(
    r".*(prereq|requi|depend|need).*|hard|soft|strong|weak|optional|recommended|suggested"
    r"|and|or|undirected|dashed|dotted"
)
_MOST_CATEGORIES = 6


def prerequisite_rows(
    table: Table,
    columns: Collection[int],
    options: EdgeOptions,
    is_directed: bool,
    about_items: Collection[int] = (),
) -> tuple[list[bool], str]:
    """Whether each row is a prerequisite by those `columns`, and words that say how it was told.

    "A requires B" gives no direction under `from` and `to`, and so counts only if `is_directed`.
    Columns known to be `about_items` are never asked about.
    """
    if options.label_values is not None and options.label in (None, "none"):
        raise KstError("`label_values=` needs `label=`, the column that has those values.")
    chosen = None if options.label in (None, "none") else table.named(str(options.label))
    kept, labels, unused = [True] * len(table.rows), [], []
    for column in sorted({*columns} if chosen is None else {*columns, chosen}):
        header, cells = table.header[column], table.column(column)
        is_label = column == chosen or bool(_LABEL_HEADER.fullmatch(keyword(header)))
        verdicts = _inferred_meanings(set(cells), is_directed)
        if column == chosen and options.label_values is not None:
            verdicts = _stated_meanings(header, set(cells), options.label_values)
        if is_label and options.label != "none" and None not in verdicts.values():
            kept = [so_far and bool(verdicts[c]) for so_far, c in zip(kept, cells, strict=True)]
            labels.append(header)
            continue
        is_doubtful = any(cells) and (is_label or _could_be_label(header, cells, verdicts))
        if column == chosen or (
            is_doubtful and options.label is None and column not in about_items
        ):
            raise _question(header, verdicts)
        unused.append(header)
    words = f"; {counted(kept.count(False), 'pair')} left out by {quoted(labels)}" if labels else ""
    return kept, words + (f"; not used: {quoted(unused)}" if unused else "")


def _inferred_meanings(values: set[str], is_directed: bool) -> dict[str, bool | None]:
    """Whether each value marks a prerequisite; None where that cannot be told."""
    has_prerequisite = any(_PREREQUISITE.fullmatch(keyword(value)) for value in values)

    def marks_prerequisite(value: str) -> bool | None:
        word = keyword(value)
        if (number := as_number(value)) is not None:
            return bool(number) if number in (0, 1) else None
        if _PREREQUISITE.fullmatch(word) or word in ("directed", "positive"):
            return True
        if _PREREQUISITE_OR_DEPENDENT.fullmatch(word):
            return is_directed or None
        if _OTHER_RELATION.fullmatch(word):
            return False
        return False if has_prerequisite and word and not _DOUBTFUL.fullmatch(word) else None

    return {value: marks_prerequisite(value) for value in sorted(values)}


def _stated_meanings(header: str, values: set[str], keep: str) -> dict[str, bool | None]:
    wanted = {value.strip().casefold() for value in str(keep).split(",")}
    if absent := sorted(wanted - set(map(str.casefold, values))):
        raise KstError(f"Column {header!r} has no {quoted(absent)}, only {quoted(sorted(values))}.")
    return {value: value.casefold() in wanted for value in values}


def _could_be_label(header: str, cells: Sequence[str], verdicts: Mapping[str, bool | None]) -> bool:
    values = [value for value in verdicts if value]
    if all(verdicts.values()) or _DESCRIPTIVE_HEADER.fullmatch(keyword(header)):
        return False
    numbers = [number for number in map(as_number, values) if number is not None]
    if len(numbers) == len(values) and all(abs(number) <= 1 for number in numbers):
        return True  # yes and no, or a score
    words = [value for value in values if as_number(value) is None]
    if len(words) <= 2 * _MOST_CATEGORIES and any(
        verdicts[word] is not None or _DOUBTFUL.fullmatch(keyword(word)) for word in words
    ):
        return True
    has_repeats = len(values) < len(cells) - cells.count("")
    return has_repeats and (
        1 < len(verdicts) <= _MOST_CATEGORIES or 0 in numbers or "group" in keyword(header)
    )


def _question(header: str, verdicts: Mapping[str, bool | None]) -> KstError:
    label = f'`label="{header}"`'
    if None in verdicts.values():
        label += " and `label_values=` with the values that mark one, separated by commas"
    advice = f'If it does, give {label}. If every pair is one, give `label="none"`.'
    if any(_PREREQUISITE_OR_DEPENDENT.fullmatch(keyword(value)) for value in verdicts):
        advice += " If the first needs the second, say so with `prerequisite=` and `dependent=`."
    if "group" in keyword(header):
        advice += " If it groups an item's alternatives, call it 'alternative'."
    doubt = f"{header!r} holds {quoted(verdicts, 6)}, and may say which pairs are prerequisites."
    return KstError(f"{doubt} {advice}")


def prerequisite_edges(
    attributes: Sequence[Mapping[str, object]], options: EdgeOptions
) -> tuple[list[bool], str]:
    """The same for a graph's edges, whose attributes are the columns."""
    header = list(dict.fromkeys(name for own in attributes for name in own))
    texts = {"": 0}
    rows = [
        [texts.setdefault(str(own.get(h, "")), len(texts)) for h in header] for own in attributes
    ]
    cells = np.array(rows, np.int32).reshape(len(rows), len(header))
    table = Table(header, cells, np.array(list(texts), object), np.arange(len(rows)) + 1)
    return prerequisite_rows(table, range(len(header)), options, options.prerequisite is not None)
