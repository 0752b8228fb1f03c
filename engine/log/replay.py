"""From the log's rows back to the objects that wrote them."""

import json
from itertools import groupby

from engine.assessment import Assessment, Trial
from engine.log.store import ANSWER_CODE, Log, Run, renaming_items
from engine.practice.learner import Learner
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
    with log.reading():
        run = run_of(log, assessment_id)
        seed, own, start, *extra_prior = log.db.execute(
            "SELECT seed, settings, start, extra_mastery, extra_success "
            "FROM assessments WHERE id = ?",
            [assessment_id],
        ).fetchone()
        answers = log.db.execute(
            f"SELECT item, {ANSWER_CODE}, extra, extra_mastery, extra_success "
            "FROM answers WHERE assessment = ? ORDER BY trial",
            [assessment_id],
        ).fetchall()
    settings = run.settings | renaming_items(json.loads(own or "{}"), run.renamed)
    # Students of format 1, whose settings do not say, began to learn without the extra problem.
    settings.setdefault("count_extra", False)
    assessment = Assessment(log.model(run), seed, start=json.loads(start or "null"), **settings)
    trials = (
        Trial(run.item_names[item], ANSWERS[code], bool(extra), *predictions)
        for item, code, extra, *predictions in answers
    )
    assessment.resume(trials, tuple(extra_prior))
    return assessment


def replay_learning(log: Log, assessment_id: int) -> Learner:
    """The student after an assessment and all of the walks that followed it."""
    with log.reading():
        run = run_of(log, assessment_id)
        learner = Learner(replay(log, assessment_id), run.walk_rule)
        steps = log.db.execute(
            f"SELECT walk, item, {ANSWER_CODE} FROM walks "
            "LEFT JOIN steps USING (assessment, walk) WHERE assessment = ? ORDER BY walk, step",
            [assessment_id],
        ).fetchall()
    for (_, item), own in groupby(steps, key=lambda row: row[:2]):
        learner.tell(run.item_names[item])
        for _, _, code in own:
            if code is not None:
                learner.answer(ANSWERS[code])
    return learner
