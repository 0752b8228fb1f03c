"""What an assessment believes before its first answer."""

from collections.abc import Mapping

import numpy as np

from kst.bits import Floats
from kst.errors import KstError
from kst.models.model import Model
from kst.models.posterior import BasePosterior, Posterior
from kst.models.rates import by_item
from kst.models.tracing.trace import Trace


def known_probabilities(trace: Trace, model: Model) -> dict[str, float]:
    """For a progress assessment. The log keeps these, so that it replays whatever arrives later."""
    known = model.structure.domain.positions
    return {item: chance for item, chance in trace.probabilities.items() if item in known}


def starting_point(
    model: Model, start: Trace | Mapping[str, float] | None
) -> tuple[Floats | None, Trace | None]:
    """Each item's probability, as it is logged, and the trace under this model."""
    if start is None or (isinstance(start, Trace) and not start.has_answers):
        return None, None
    if isinstance(start, Trace):
        if start.model is model:
            return np.array([*start.probabilities.values()]).round(4), start
        start = known_probabilities(start, model)
    # An item that is new since the earlier result starts as it does for everybody.
    given = by_item(model.structure.domain, start, np.nan, "start")[0]
    if np.isnan(given).any():
        given = np.where(np.isnan(given), model.given().mastery(), given)
    given = given.round(4)
    return given, Trace.from_probabilities(model, model.by_name(given))


def starting_estimate(model: Model, method: str, start: Trace | None) -> BasePosterior:
    if method == "published":
        if start is not None:
            raise KstError("The published method has no progress assessments.")
        from kst.models.published import PartsPosterior  # SciPy is slow to import

        return PartsPosterior(model, model.parts)
    if start is not None:
        return Posterior(start.progress_model())
    model.prior_belief.probabilities()  # worked out once, since its copies then have them too
    return Posterior(model)
