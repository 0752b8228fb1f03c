"""Fitting a model to practice, with whatever assessments lie in between."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.bits import Bools
from kst.checks import whole_number
from kst.errors import KstError
from kst.fitting.classes import ClassFit, fit_classes
from kst.fitting.practice.training import STEPS, Training
from kst.models.model import Model
from kst.models.outline import Grade
from kst.models.priors import depth_prior
from kst.models.rates import CARELESS, GUESS, ByItem
from kst.models.tracing.graph import learning_space
from kst.models.tracing.histories import histories_of, sittings
from kst.responses import Responses
from kst.statistics import Map
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

_CLASSES = 24
_FEWEST_ASSESSED = 20  # students; fewer first assessments give no better prior than the practice
_QUESTION_PASSES = 5


@dataclass(frozen=True)
class PracticeFit(ClassFit):
    """A model fitted to practice: the result of `kst.fit` where the answers are practice in order.

    Attributes
    ----------
    log_likelihood : float
        Of each answer given the student's earlier ones, without form and without the answer's own
        part in its question's difficulty. On a large log it is scaled up from a sample.
    model, students, answers, iterations, converged
        As in `ClassFit`.
    practice : int
        How many of the `answers` were practice.
    has_times : bool
        Without times, forgetting by the day keeps its default.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> log = pd.DataFrame({"student": [*"aaaabbbb"], "item": "add", "correct": [0, 0, 1, 1] * 2})
    >>> list(kst.fit(None, log).rates)
    ['careless', 'guess', 'mastered', 'learning']
    """

    practice: int
    has_times: bool

    @property
    def rates(self) -> "pd.DataFrame":
        """By item, over all classes: `careless`, `guess`, `mastered` at first, and `learning`."""
        return super().rates.assign(learning=list(self.model.learning.values()))

    def _what_was_fitted(self) -> str:
        others = self.answers - self.practice
        return (
            f"Took {self.practice:,} answers as practice in order"
            + (f", and {others:,} as parts of assessments" if others else "")
            + ". Fitted learning and forgetting"
            + (
                " over time"
                if self.has_times
                else " from answer to answer, since there are no times"
            )
            + "."
        )

    def to_dict(self) -> dict[str, Any]:
        learning = float(np.median([*self.model.learning.values()]))
        return super().to_dict() | {"practice": self.practice, "median_learning": learning}


def fit_practice(
    structure: Structure,
    answers: Responses,
    is_practice: Bools,
    *,
    seed: int = 0,
    careless: ByItem = CARELESS,
    guess: ByItem = GUESS,
    grades: Mapping[str, Grade] | None = None,
    areas: Mapping[str, Iterable[str]] | None = None,
    classes: int | None = None,
    starts: int | None = None,
    traits: int = 4,
    max_iterations: int = STEPS,
    map: Map = map,
) -> PracticeFit:
    """The options are those of `fit_classes`, which gives the start if students were assessed."""
    if starts not in (None, 1):
        raise KstError("A fit to practice has one start. Leave `starts=` out.")
    is_graded = classes is None and bool(grades or areas)  # then the default prior knows much
    classes = _CLASSES if classes is None else whole_number(classes, "classes", 1, 256)
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    whole_number(traits, "traits", 1, 64)
    steps = min(whole_number(max_iterations, "max_iterations", 1), STEPS)
    stated: dict[str, Any] = {"grades": grades, "areas": areas or {}}

    sitting = sittings(answers, is_practice)
    is_first = ~is_practice & (sitting == sitting[answers.starts[answers.person]])
    students, assessed = (len(np.unique(own)) for own in (answers.person, answers.person[is_first]))
    if assessed >= _FEWEST_ASSESSED:
        stated |= {"seed": seed, "careless": careless, "guess": guess, "map": map}
        stated |= {"starts": 1} if is_graded else {"classes": classes}
        start = fit_classes(structure, answers.where(is_first), **stated).model
    elif is_graded:
        start = Model(structure, careless, guess, fitted=True, **stated)
    else:
        start = Model(structure, careless, guess, prior="depth", **stated)
        family = learning_space(start.family)
        start = start.changed(prior=depth_prior(family, classes), tree=family)

    histories, questions = histories_of(answers, is_practice)
    training = Training(start, histories, questions, traits, rng)
    # Practice comes with teaching, on chosen items. Rates that suit it would spoil assessments.
    training.run(steps, holds_start=assessed >= min(_FEWEST_ASSESSED, students / 2))
    model, mean = training.result()
    count = len(answers.answer)
    has_times = bool(np.isfinite(histories.time).any())
    figures = training.steps, steps == STEPS, students, count, int(is_practice.sum()), has_times
    return PracticeFit(model, mean * count, *figures)


def with_fitted_questions(model: Model, answers: Responses, seed: int) -> Model:
    """For answers that are no practice. An item's only question is its average one already."""
    histories, questions = histories_of(answers, np.zeros(len(answers.answer), np.bool_))
    if len(questions) == len({item for item, _ in questions}):
        return model
    training = Training(model, histories, questions, 1, np.random.default_rng(seed))
    return model.changed(questions=training.questions_only(_QUESTION_PASSES))
