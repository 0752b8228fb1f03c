"""A course's model: the one that serving, simulating, importing and fitting all start from."""

from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from kst.formats.course import Course

if TYPE_CHECKING:
    from kst.models.model import Model

# Even where one answer always fits, a student has to hit on it.
_HIGHEST_RATE = 0.5


def course_model(course: Course) -> "Model":
    """The model of a course, with the guess rates of its questions.

    The prior comes from the topics' grades and areas or, without those, from the graph's branches.
    A rate that the course states stands, and so does a saved model that was fitted.

    Parameters
    ----------
    course : Course
        From `kst.read_course`.

    Returns
    -------
    kst.Model

    Examples
    --------
    >>> import items
    >>> import kst
    >>> model = items.course_model(kst.read_course(items.BUNDLED_COURSE))
    >>> model.guess["Find an equivalent fraction using a picture"] > 0.2
    True
    """
    if not course.saved_model:
        return measured(course).model()
    from kst.models.rates import GUESS  # Numba is slow to import

    model = course.model()
    if model.fitted:
        return model
    stated = {topic: rate for topic, rate in model.guess.items() if rate != GUESS}
    own = measured(replace(course, careless=model.careless, guess=stated, saved_model=None))
    return model if own.guess == stated else model.with_rates(guess=own.guess)


def measured(course: Course) -> Course:
    """The course with a guess rate for every topic that has questions: the mean over its pool."""
    from kst.models.rates import CARELESS, GUESS

    if course.saved_model:
        return course
    unstated = {name: own for name, own in course.topics.items() if name not in course.guess}
    if not any(own.get("question") for own in unstated.values()):
        return course
    from items.bank import Bank  # the marking of answers is slow to import
    from items.guessing import best_guesses

    pools: dict[str, list[float]] = {}
    for topic, _, rate, answer in best_guesses(Bank(unstated)):
        pools.setdefault(topic, []).append(rate if answer is None else min(rate, _HIGHEST_RATE))
    rates = {}
    for topic, own in pools.items():
        # A right answer must still speak for mastery, however careless students are said to be.
        most = 0.9 * (1 - course.careless.get(topic, CARELESS))
        rates[topic] = min(max(fmean(own), GUESS), most)
    return replace(course, guess=course.guess | rates)


def fitting_options(course: Course) -> dict[str, Any]:
    """What `kst.fit` takes over from the course's model. An earlier fit is no part of that.

    Parameters
    ----------
    course : Course

    Returns
    -------
    dict
        `careless`, `guess`, `grades` and `areas`, for `kst.fit(course.structure, answers, **them)`.

    Examples
    --------
    >>> import items
    >>> import kst
    >>> len(items.fitting_options(kst.read_course(items.BUNDLED_COURSE))["areas"])
    12
    """
    own = measured(replace(course, saved_model=None))
    return {"careless": own.careless, "guess": own.guess, **own.outline()}
