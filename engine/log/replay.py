"""From the log's rows back to the objects that wrote them."""

import json
from itertools import groupby

from engine.assessment import Assessment, Trial
from engine.log.store import ANSWER_CODE, Log, Run
from engine.mastery.learner import Learner
from kst.answers import ANSWERS
from kst.errors import KstError


def run_of(log: Log, assessment_id: int) -> Run:
    if (run_id := log.value("SELECT run FROM assessments WHERE id = ?", assessment_id)) is None:
        raise KstError(f"There is no assessment {assessment_id}.")
    return log.run(run_id)


def replay(log: Log, assessment_id: int) -> Assessment:
    """The assessment as it stood after its last logged answer, ready to go on."""
    with log.reading():
        run = run_of(log, assessment_id)
        seed, own, start, *extra_prior = log.db.execute(
            "SELECT seed, settings, start, extra_mastery, extra_success "
            "FROM assessments WHERE id = ?",
            [assessment_id],
        ).fetchone()
        answers = log.db.execute(
            f"SELECT name, {ANSWER_CODE}, extra, extra_mastery, extra_success "
            "FROM answers JOIN items ON id = item WHERE assessment = ? ORDER BY trial",
            [assessment_id],
        ).fetchall()
    settings = run.settings | json.loads(own or "{}")
    assessment = Assessment(log.model(run), seed, start=json.loads(start or "null"), **settings)
    trials = (Trial(row[0], ANSWERS[row[1]], bool(row[2]), *row[3:]) for row in answers)
    assessment.resume(trials, tuple(extra_prior))
    return assessment


def replay_learning(log: Log, assessment_id: int) -> Learner:
    """The student after an assessment and all of the walks that followed it."""
    with log.reading():
        learner = Learner(replay(log, assessment_id), run_of(log, assessment_id).walk_rule)
        steps = log.db.execute(
            f"SELECT walk, name, {ANSWER_CODE} FROM walks JOIN items ON id = item "
            "LEFT JOIN steps USING (assessment, walk) WHERE assessment = ? ORDER BY walk, step",
            [assessment_id],
        ).fetchall()
    for (_, item), own in groupby(steps, key=lambda row: row[:2]):
        learner.tell(item)
        for _, _, code in own:
            if code is not None:
                learner.answer(ANSWERS[code])
    return learner
