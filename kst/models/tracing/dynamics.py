"""How fast students learn and forget."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from kst.checks import proportion
from kst.errors import KstError
from kst.models.rates import ByItem, by_item, require
from kst.models.tracing.form import FEATURES, SHARED_WEIGHTS
from kst.structures.names import Domain

RATES = "learning", "forgetting", "pickup"


class Gap(NamedTuple):
    """How the odds of a change grow over the gap since an item was last met.

    After n answers and d days they are `rate * n**answers_power + daily * d**days_power`, where
    the rate is the item's. They are multiplied by `unmet` for an item that was never met.
    """

    answers_power: float
    daily: float
    days_power: float
    unmet: float = 1.0


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The rates of learning and forgetting that a trace follows. `kst.fit` finds them.

    Only an item whose prerequisites are mastered can be learned, and only one that nothing
    mastered builds on can be forgotten. Each rate is one number, a mapping by item, or an array
    by latent class and item.

    Parameters
    ----------
    learning : float
        The chance of learning an item by one practice answer on it.
    forgetting, pickup : float
        The chances of losing an item, and of learning it elsewhere, from one answer to the next.
    forgetting_gap, pickup_gap : tuple of float
        How those two grow over a longer gap: `answers_power`, `daily`, `days_power` and `unmet`.
        After n answers and d days, the odds are `rate * n**answers_power + daily * d**days_power`,
        times `unmet` for an item that was never met.
    fading, tempering : float
        A practice answer keeps this share of the evidence on the student's latent class, and adds
        that share of its own.
    form : array, optional
        The fitted weights by which recent answers move predictions.

    Examples
    --------
    >>> import kst
    >>> structure = kst.Structure.from_prerequisites([], ["add"])
    >>> kst.Model(structure, dynamics=kst.Dynamics(learning=0.3)).learning
    {'add': 0.3}
    """

    learning: ByItem = 0.15
    forgetting: ByItem = 0.004
    pickup: ByItem = 0.001
    forgetting_gap: Gap = Gap(0.3, 0.02, 0.6)  # noqa: RUF009
    pickup_gap: Gap = Gap(0.3, 0.003, 0.8)  # noqa: RUF009
    fading: float = 0.998
    tempering: float = 1.0
    form: ArrayLike = ()

    def checked(self, domain: Domain, classes: int) -> Self:
        """The same with each rate for the `classes` and the items of a `domain`, or as one row."""
        own: dict[str, Any] = {}
        for name in RATES:
            rates = own[name] = by_item(domain, getattr(self, name), getattr(Dynamics, name), name)
            require(domain, (rates >= 0) & (rates <= 1), f"The {name} rate must be from 0 to 1")
            if len(rates) not in (1, classes):
                raise KstError(f"Rates by class need one row for each of the {classes} classes.")
        for name in "forgetting_gap", "pickup_gap":
            own[name] = Gap(
                *(proportion(x, f"Each of {name}", 0, 1e6) for x in getattr(self, name))
            )
        own["fading"] = proportion(self.fading, "fading")
        own["tempering"] = proportion(self.tempering, "tempering")
        own["form"] = form = np.array(self.form, float)
        weights = SHARED_WEIGHTS + FEATURES * len(domain.items)
        if form.shape not in ((0,), (weights,)) or not np.isfinite(form).all():
            raise KstError(f"form must be {weights:,} numbers, as a fit gives them.")
        return replace(self, **own)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as a model file holds it."""
        return {own.name: np.asarray(getattr(self, own.name)).tolist() for own in fields(self)}
