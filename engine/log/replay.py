"""From the log's rows back to the objects that wrote them."""

import json
from typing import Any

from engine.assessment import Assessment, Trial
from engine.log.store import ANSWER_CODE, QUESTION_NAME, Log, Run, renaming_items
from engine.practice.walk import Walk
from kst.answers import ANSWERS
from kst.errors import KstError


def run_of(log: Log, assessment_id: int) -> Run:
    if (run_id := log.value("SELECT run FROM assessments WHERE id = ?", assessment_id)) is None:
        raise KstError(f"There is no assessment {assessment_id}.")
    return log.run(run_id)


def replay(log: Log, assessment_id: int) -> Assessment:
    """Rebuild an assessment as it stood after its last logged answer, ready to go on.

    Parameters
    ----------
    log : Log
    assessment_id : int
        Its id in the table `assessments`.

    Returns
    -------
    Assessment

    Examples
    --------
    >>> import tempfile
    >>> import engine, kst
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     structure = kst.Structure.from_prerequisites([("a", "b")])
    ...     _ = engine.simulate(structure, 3, f"{folder}/study.db", settled=None, max_questions=4)
    ...     with engine.Log(f"{folder}/study.db") as log:
    ...         engine.replay(log, 1).result().questions
    4
    """
    assessment, trials, extra_prior = before_answers(log, assessment_id)
    assessment.resume(trials, extra_prior)
    return assessment


def before_answers(log: Log, assessment_id: int) -> tuple[Assessment, list[Trial], tuple[Any, ...]]:
    """An assessment as it began, and what its `resume` takes."""
    with log.reading():
        run = run_of(log, assessment_id)
        seed, own, start, *extra_prior = log.db.execute(
            "SELECT seed, settings, start, extra_mastery, extra_success "
            "FROM assessments WHERE id = ?",
            [assessment_id],
        ).fetchone()
        answers = log.db.execute(
            f"SELECT item, {ANSWER_CODE}, extra, extra_mastery, extra_success, {QUESTION_NAME} "
            "FROM answers WHERE assessment = ? ORDER BY trial",
            [assessment_id],
        ).fetchall()
    settings = run.settings | renaming_items(json.loads(own or "{}"), run.renamed)
    # Students of format 1, whose settings do not say, began to learn without the extra problem.
    settings.setdefault("count_extra", False)
    assessment = Assessment(log.model(run), seed, start=json.loads(start or "null"), **settings)
    trials = [
        Trial(run.item_names[item], ANSWERS[code], bool(extra), *rest)
        for item, code, extra, *rest in answers
    ]
    return assessment, trials, tuple(extra_prior)


def seed_of(log: Log, assessment_id: int) -> int:
    return int(log.value("SELECT seed FROM assessments WHERE id = ?", assessment_id))


def replay_walk(log: Log, assessment_id: int, number: int, target: int | None = None) -> Walk:
    """A walk after its last logged step. A lower `target` than usual is an uncertain item's."""
    with log.reading():
        run, own = run_of(log, assessment_id), "WHERE assessment = ? AND walk = ?"
        item = log.value(f"SELECT item FROM walks {own}", assessment_id, number)
        sql = f"SELECT {ANSWER_CODE} FROM steps {own} ORDER BY step"
        steps = log.db.execute(sql, [assessment_id, number]).fetchall()
    walk = Walk(run.item_names[item], run.walk_rule)
    walk.uncertain = target is not None and target < walk.target
    for (code,) in steps:
        walk.step(ANSWERS[code])
    return walk
