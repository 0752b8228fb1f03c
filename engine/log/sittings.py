"""Another program's answers, sitting by sitting, and which of them a log already holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from engine.log.store import ANSWER_CODE, Log, as_json, digest_of
from kst.errors import KstError, quoted
from kst.formats.table import as_number
from kst.responses import Responses

# Read beside the answers. All but the first count only together with it, as in our own export.
COLUMNS = "assessment", "cohort", "extra", "kind", "source"


class Given(NamedTuple):
    item: str
    code: int
    extra: bool


@dataclass
class Sitting:
    """One student's answers on one occasion. `id` is that of the assessment which logs them."""

    cohort: str
    student: str
    progress: bool = False
    answers: list[Given] = field(default_factory=list)
    id: int | None = None

    def beyond(self, other: "Sitting") -> list[Given]:
        """The answers that the other lacks, in whatever order it has its own."""
        left, new = Counter(given[:2] for given in other.answers), []
        for given in self.answers:
            left[given[:2]] -= 1
            if left[given[:2]] < 0:
                new.append(given)
        return new


def sittings_of(
    responses: Responses, beside: Mapping[str, Sequence[str]], cohort: str | None
) -> list[Sitting]:
    """`beside` has the cells of `COLUMNS` by answer, where the table has them."""
    blank = [""] * len(responses.answer)
    cells = [beside.get(name, blank) if "assessment" in beside else blank for name in COLUMNS[:4]]
    is_extra = {cell: as_number(cell) == 1 for cell in set(cells[2])}
    columns = responses.person.tolist(), responses.item.tolist(), responses.answer.tolist()
    found: dict[tuple[int, str, str], Sitting] = {}
    for person, item, code, occasion, own, extra, kind in zip(*columns, *cells, strict=True):
        if (sitting := found.get(key := (person, occasion, own))) is None:
            name, progress = responses.people[person], kind.casefold() == "progress"
            sitting = found[key] = Sitting(cohort or own or "imported", name, progress)
        sitting.answers.append(Given(responses.items[item], code, is_extra[extra]))
    if several := [s.student for s in found.values() if sum(g.extra for g in s.answers) > 1]:
        raise KstError(
            f"An assessment has at most one extra problem, but {quoted(several, 3)} had more. "
            "Mend the column 'extra', or remove it."
        )
    return list(found.values())


def content_digest(sittings: Iterable[Sitting]) -> str:
    """The same however the table was named, laid out or sorted."""
    each = (as_json([s.cohort, s.student, sorted(g[:2] for g in s.answers)]) for s in sittings)
    return digest_of("".join(sorted(map(digest_of, each))))


def logged_before(log: Log, sittings: Sequence[Sitting]) -> dict[int, Sitting]:
    """By position: the sitting's earlier version, which has more, fewer or the same answers.

    A whole import decides, since two tests of one class may well agree on a few students.
    """
    positions = defaultdict(list)
    for position, sitting in enumerate(sittings):
        positions[sitting.cohort, sitting.student].append(position)
    found: dict[int, Sitting] = {}
    doubts = []
    for run in (run for run in log.runs() if run.source == "imported"):
        same: dict[int, Sitting] = {}
        differing = []
        for old in _logged(log, run.id):
            own = positions.get((old.cohort, old.student), [])
            own = [p for p in own if p not in same and p not in found]
            versions = [p for p in own if not (old.beyond(new := sittings[p]) and new.beyond(old))]
            if versions:
                same[min(versions, key=lambda p: _distance(old, sittings[p]))] = old
            elif own:
                differing.append(own)
        differing = [left for own in differing if (left := [p for p in own if p not in same])]
        if not differing:
            found |= same
        elif len(same) >= len(differing):
            doubts.append((run, differing))
    for run, differing in doubts:
        if names := [sittings[p].student for own in differing for p in own if p not in found]:
            raise KstError(
                f"Much of this is already in the log as run {run.id} ({run.title}), but there the "
                f"answers of {quoted(names, 3)} differ, and logged answers never change. If this "
                "is a correction, import it into a new log. If it is another test or another "
                "class, give it a name with --cohort."
            )
    return found


def _distance(one: Sitting, other: Sitting) -> int:
    return abs(len(one.answers) - len(other.answers))


def _logged(log: Log, run_id: int) -> Iterable[Sitting]:
    rows = log.db.execute(
        "SELECT assessment, cohort, students.name, kind = 'progress', items.name, "
        f"{ANSWER_CODE}, extra FROM assessments JOIN students ON students.id = student "
        "JOIN answers ON assessment = assessments.id JOIN items ON items.id = item "
        "WHERE run = ? ORDER BY assessment, trial",
        [run_id],
    )
    for (id, cohort, student, progress), own in groupby(rows, lambda row: row[:4]):
        answers = [Given(item, code, bool(extra)) for *_, item, code, extra in own]
        yield Sitting(cohort, student, bool(progress), answers, id)
