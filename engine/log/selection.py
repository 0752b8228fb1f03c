"""Which of a log's assessments belong together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.log.store import Log, Run, as_json
from kst.errors import KstError, warn

if TYPE_CHECKING:
    from kst.formats.course import Course


@dataclass(frozen=True)
class Selection:
    runs: tuple[Run, ...]
    kinds: tuple[str, ...]

    @property
    def where(self) -> str:
        """A condition on the table `assessments`."""
        runs, kinds = ", ".join(str(run.id) for run in self.runs), "', '".join(self.kinds)
        return f"assessments.run IN ({runs}) AND assessments.kind IN ('{kinds}')"


def select(
    log: Log, runs: Sequence[int] = (), assessments: str | None = None, cohort: str | None = None
) -> Selection:
    """Some runs, and their "initial", "progress" or "all" assessments.

    Unasked, only like is pooled with like: the initial assessments of the latest run that has
    any, real students before simulated ones, and of other runs of the same kind. With a `cohort`,
    that is the latest run of this class.
    """
    if assessments not in (None, "initial", "progress", "all"):
        raise KstError(f"Choose initial, progress or all assessments, not {assessments!r}.")
    chosen = select_runs(log, runs, cohort)
    sql = "SELECT 1 FROM assessments WHERE run = ? AND kind = 'progress'"
    if assessments is None and any(log.value(sql, run.id) for run in chosen):
        warn("Progress assessments were left out. Choose with `assessments=`.")
    kinds = ("initial", "progress") if assessments == "all" else (assessments or "initial",)
    return Selection(tuple(chosen), kinds)


def select_runs(
    log: Log, runs: Sequence[int] = (), cohort: str | None = None, course: "Course | None" = None
) -> list[Run]:
    if runs:
        return [log.run(id) for id in sorted(set(runs))]
    sql = "SELECT run FROM assessments UNION SELECT run FROM practice ORDER BY 1"
    if not (used := [log.run(id) for (id,) in log.db.execute(sql).fetchall()]):
        return []
    meant = _of_cohort(log, used, cohort) or used
    meant = _of_course(log, meant, course) if course else meant
    latest = max(meant, key=lambda run: (not run.is_simulated, run.id))
    chosen = [run for run in used if _likeness(run) == _likeness(latest)]
    if others := [run for run in meant if run not in chosen]:
        warn(
            f"The log has unlike runs. Used: {_listed(chosen)}. Left out: {_listed(others)}. "
            "Choose with `runs=`."
        )
    return chosen


def _of_cohort(log: Log, runs: list[Run], cohort: str | None) -> list[Run]:
    theirs = "WHERE student IN (SELECT student FROM members WHERE cohort = ?1)"
    sql = f"SELECT run FROM assessments {theirs} UNION SELECT run FROM practice {theirs}"
    ids = {id for (id,) in log.db.execute(sql, [cohort])}
    return [run for run in runs if run.id in ids]


def _of_course(log: Log, runs: list[Run], course: "Course") -> list[Run]:
    """Without the served courses that have less in common with this one than another has."""
    from engine.log import courses  # the item bank is slow to import

    ids = {run.course for run in runs}
    if len(served := [own for own in courses.served(log) if own.id in ids]) < 2:
        return runs
    common = {own.id: len(courses.names_in(log, own, course)) for own in served}
    return [run for run in runs if not run.course or common[run.course] == max(common.values())]


def _likeness(run: Run) -> object:
    """Editing a course does not part its live students, nor does the seed part simulated ones."""
    if run.source == "live":
        return run.source, run.course
    if run.source == "imported":
        return run.source, run.model_id, run.is_simulated
    return run.model_id, as_json([run.settings, run.details | {"seed": None}])


def _listed(runs: Sequence[Run]) -> str:
    return ", ".join(f"run {run.id} ({run.source}, {run.title})" for run in runs)


def labels(log: Log, selection: Selection) -> dict[int, str]:
    """By assessment: its student's outside id or name, with its own id where that comes twice."""
    rows = log.db.execute(
        "SELECT assessments.id, ifnull(outside_id, name) FROM assessments "
        f"JOIN students ON students.id = student WHERE {selection.where} ORDER BY assessments.id"
    ).fetchall()
    times = Counter(name for _, name in rows)
    return {id: name if times[name] == 1 else f"{name} #{id}" for id, name in rows}
