"""Fitting a served course's model anew, and adopting it only if it predicts better."""

import warnings
from collections.abc import Sequence

import numpy as np

from engine.classroom.room import Classroom
from engine.log import courses, histories, refits, timeline
from engine.log.refits import Comparison
from engine.log.store import Log
from items.lineage import with_names
from kst.bits import Floats
from kst.errors import KstWarning
from kst.models.model import Model
from kst.responses import Responses

FIRST_AT = 500  # answers
GROWTH = 1.5  # of the answers, from one fit to the next
PATIENCE = 3600  # seconds, after which a fit that has not ended is taken to be cut off

_HELD_OUT = 3  # every third student, by id, so that no model in use has ever seen them
_FEWEST = 7  # students, on either side
_MOST_ANSWERS = 200_000  # on either side, of the newest students
_LEVEL = 0.01  # of the one-sided paired t-test over students
_MARGIN = 0.002  # of the mean log loss


def next_at(log: Log, published: int) -> int:
    """The number of answers at which the next fit is due."""
    return max([FIRST_AT, *(int(GROWTH * own.answers) for own in refits.of_course(log, published))])


def claim(log: Log, published: int) -> int | None:
    """If a fit is due and no other is under way, log its beginning and give its id."""
    if log.run(published).is_simulated:
        return None
    answers = timeline.count(log, timeline.real_runs(log, log.run(published).course))
    if answers < next_at(log, published):
        return None
    with log.writing():
        is_busy = timeline.seconds(refits.last_unfinished(log)) > log.clock() - PATIENCE
        if is_busy or answers < next_at(log, published):
            return None
        return refits.begin(log, published, answers)


def refit(room: Classroom, id: int) -> None:
    """Carry out the fit that `claim` gave, and log what came of it."""
    from kst.fitting.fit import fit

    log, published = room.log, room.log.run(room.published)
    room.take_up_refit()
    base, found, model = log.model(published), None, None
    with warnings.catch_warnings(action="ignore", category=KstWarning):
        training, held_out = _divided(room)
        if min(len(training), len(held_out)) >= _FEWEST:
            known = {"careless": base.careless, "guess": base.guess, **base.outline.to_dict()}
            model = fit(base.structure, _to_fit(training), seed=0, **known).model
            found = compare(log.model(room.course.run), model, held_out)
    with log.writing():
        run = None
        # An edit of the course meanwhile would leave the model with names that are out of date.
        is_served = any(own.latest_run == published.id for own in courses.served(log))
        if model and found and is_better(found) and is_served:
            rest = published.settings, published.walk_rule, published.details | {"refit": id}
            run = log.add_run("live", published.title, model, *rest, published.course).id
        refits.finish(log, id, found, run)
    room.take_up_refit()


def _divided(room: Classroom) -> tuple[Responses, Responses]:
    """The students to fit to, and those to test on."""
    log = room.log
    with log.reading():
        runs = timeline.real_runs(log, room.course.run.course)
        students, names = (
            histories.students_of(log, runs),
            courses.names_today(log, room.course.run),
        )
        parts = []
        for is_held_out in False, True:
            ids = _newest(
                log, runs, [id for id in students if (id % _HELD_OUT == 0) == is_held_out]
            )
            own = with_names(histories.histories(log, runs, {i: students[i] for i in ids}), names)
            parts.append(own.of_people(np.diff(own.starts) > 0))
    return parts[0], parts[1]


def _newest(log: Log, runs: Sequence[int], students: Sequence[int]) -> list[int]:
    kept, answers = [], 0
    for id in reversed(students):
        if answers >= _MOST_ANSWERS:
            break
        kept.append(id)
        answers += timeline.count(log, runs, id)
    return kept


def _to_fit(answers: Responses) -> Responses:
    """Without practice the fit takes a student to stay the same, so it gets one sitting of each."""
    return (
        answers.where(np.asarray(answers.occasion) == 0)
        if answers.flag("assessed").all()
        else answers
    )


def compare(before: Model, after: Model, held_out: Responses) -> Comparison:
    """Each answer is predicted from its student's earlier ones. A student is one observation."""
    from scipy.stats import ttest_1samp

    old, new = _losses(before, held_out), _losses(after, held_out)
    by_student = np.bincount(held_out.person, old - new)
    p_value = float(np.nan_to_num(ttest_1samp(by_student, 0, alternative="greater").pvalue, nan=1))
    in_assessments = (new - old)[held_out.flag("assessed")]
    change = float(in_assessments.mean()) if len(in_assessments) else 0.0
    return Comparison(len(held_out), float(old.mean()), float(new.mean()), p_value, change)


def _losses(model: Model, answers: Responses) -> Floats:
    right = model.predict_next(answers)
    return -np.log(np.where(answers.correct, right, 1 - right))


def is_better(found: Comparison) -> bool:
    """A model can gain on walks, which have most answers, and yet assess far worse."""
    is_clear = found.p_value < _LEVEL and found.loss_after < found.loss_before - _MARGIN
    return is_clear and found.assessed_change <= 0
