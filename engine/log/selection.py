"""Which of a log's assessments belong together, and their answers as responses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from engine.log.store import ANSWER_CODE, Log, Run, as_json
from kst.bits import Ints
from kst.errors import KstError, warn
from kst.responses import Responses


@dataclass(frozen=True)
class Selection:
    runs: tuple[Run, ...]
    kinds: tuple[str, ...]

    @property
    def where(self) -> str:
        """A condition on the table `assessments`."""
        runs, kinds = ", ".join(str(run.id) for run in self.runs), "', '".join(self.kinds)
        return f"assessments.run IN ({runs}) AND assessments.kind IN ('{kinds}')"


def select(log: Log, runs: Sequence[int] = (), assessments: str | None = None) -> Selection:
    """Some runs, and their "initial", "progress" or "all" assessments.

    Unasked, only like is pooled with like: the initial assessments of the latest run that has
    any, real students before simulated ones, and of other runs of the same kind.
    """
    if assessments not in (None, "initial", "progress", "all"):
        raise KstError(f"Choose initial, progress or all assessments, not {assessments!r}.")
    sql = "SELECT run, kind, count(*) FROM assessments GROUP BY run, kind"
    counts = {(run, kind): count for run, kind, count in log.db.execute(sql)}
    used = [run for run in log.runs() if any(run.id == id for id, _ in counts)]
    chosen = [log.run(id) for id in sorted(set(runs))]
    if used and not chosen:
        latest = max(used, key=lambda run: (not run.is_simulated, run.id))
        chosen = [run for run in used if _likeness(run) == _likeness(latest)]
        if others := [run for run in used if run not in chosen]:
            warn(
                f"The log has unlike runs. Used: {_listed(chosen)}. Left out: {_listed(others)}. "
                "Choose with --run."
            )
    if assessments is None and any((run.id, "progress") in counts for run in chosen):
        warn("Progress assessments were left out. Choose with --assessments.")
    kinds = ("initial", "progress") if assessments == "all" else (assessments or "initial",)
    return Selection(tuple(chosen), kinds)


def _likeness(run: Run) -> object:
    """Editing a course does not part its live students, nor does the seed part simulated ones."""
    if run.source == "live":
        return run.source, run.title
    if run.source == "imported":
        return run.source, run.model_id, run.is_simulated
    return run.model_id, as_json([run.settings, run.details | {"seed": None}])


def _listed(runs: Sequence[Run]) -> str:
    return ", ".join(f"run {run.id} ({run.source}, {run.title})" for run in runs)


def integers(log: Log, sql: str, columns: int) -> Ints:
    """[column, row] from a query that gives whole numbers, without a list of all of its rows."""
    return np.fromiter(chain.from_iterable(log.db.execute(sql)), np.int64).reshape(-1, columns).T


def labels(log: Log, selection: Selection) -> dict[int, str]:
    """By assessment: its student's name, with the assessment's id where a name comes twice."""
    rows = log.db.execute(
        "SELECT assessments.id, name FROM assessments JOIN students ON students.id = student "
        f"WHERE {selection.where} ORDER BY assessments.id"
    ).fetchall()
    times = Counter(name for _, name in rows)
    return {id: name if times[name] == 1 else f"{name} #{id}" for id, name in rows}


def logged_responses(log: Log, selection: Selection | None = None) -> Responses:
    """All answers, the extra problem's too. Each assessment counts as a person."""
    with log.reading():
        selection = selection or select(log)
        people = labels(log, selection)
        assessment, item, answer = integers(
            log,
            f"SELECT assessment, item, {ANSWER_CODE} FROM answers WHERE assessment IN "
            f"(SELECT id FROM assessments WHERE {selection.where}) ORDER BY assessment, trial",
            3,
        )
    if not len(answer):
        raise KstError(f"{log.path}: The log has no answers yet.")
    ids = {name: id for run in selection.runs for name, id in run.item_ids.items()}
    positions = np.zeros(max(ids.values()) + 1, np.int64)
    positions[list(ids.values())] = np.arange(len(ids))
    person = np.searchsorted(list(people), assessment)
    ordered = all(run.details.get("ordered", True) for run in selection.runs)
    return Responses(
        tuple(people.values()), tuple(ids), person, positions[item], answer.astype(np.int8), ordered
    )
