"""The baseline from item response theory: Birnbaum's two-parameter logistic model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logsumexp, softmax

from kst.bits import Floats, Ints
from kst.responses import Responses

ABILITIES = np.linspace(-4, 4, 41)

_LOG_PRIOR = -(ABILITIES**2) / 2
# Wide normal priors on [slope, intercept] keep items with few answers finite.
_MEANS, _WIDTHS = np.array([[1.0], [0.0]]), np.array([[1.0], [3.0]])


@dataclass(frozen=True)
class IrtModel:
    """The logit of a right answer is slope x ability + intercept; ability is standard normal."""

    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, responses: Responses) -> Self:
        """By marginal likelihood, from first answers."""
        right, wrong = _tables(responses.first_attempts())

        def loss(steps: Floats) -> tuple[float, Floats]:
            """The parameters are counted from their means, in steps of like effect."""
            offsets = steps.reshape(2, -1) * step
            model = cls(*(_MEANS + offsets))
            joint = model._log_joint(right, wrong)
            posterior, success = softmax(joint, axis=1), model.success()
            excess = (right.T @ posterior) * (1 - success) - (wrong.T @ posterior) * success
            gradient = offsets / _WIDTHS**2 - np.array([excess @ ABILITIES, excess.sum(axis=1)])
            value = np.sum((offsets / _WIDTHS) ** 2) / 2 - np.sum(logsumexp(joint, axis=1))
            return float(value), (gradient * step).ravel()

        step = 1 / np.sqrt(1 + (right + wrong).sum(axis=0))
        best = minimize(loss, np.zeros(2 * len(step)), jac=True, method="L-BFGS-B")
        return cls(*(_MEANS + best.x.reshape(2, -1) * step))

    def _logits(self) -> Floats:
        return np.outer(self.slopes, ABILITIES) + self.intercepts[:, None]

    def _log_joint(self, right: Any, wrong: Any) -> Floats:
        logits = self._logits()
        return np.asarray(right @ log_expit(logits) + wrong @ log_expit(-logits) + _LOG_PRIOR)

    def success(self) -> Floats:
        """[item, ability]: P(right)."""
        return expit(self._logits())

    def posterior(self, responses: Responses) -> Floats:
        """[person, ability]."""
        return softmax(self._log_joint(*_tables(responses)), axis=1)

    def information(self, items: Ints, abilities: Floats) -> Floats:
        """Fisher's, of each item at its own ability."""
        success = expit(self.slopes[items] * abilities + self.intercepts[items])
        return np.asarray(self.slopes[items] ** 2 * success * (1 - success))


def _tables(responses: Responses) -> list[Any]:
    """Sparse [person, item] tables of the right answers and of the others."""
    cells, shape = (responses.person, responses.item), (len(responses), len(responses.items))
    return [csr_array((1.0 * own, cells), shape) for own in (responses.correct, ~responses.correct)]
