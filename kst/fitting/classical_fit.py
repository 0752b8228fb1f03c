"""A fitted BLIM or SLM, which can test itself, simulate, compare and show residuals."""

from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.checks import whole_number
from kst.errors import KstError, quoted
from kst.fitting import goodness, precision
from kst.fitting.estimation import Estimate
from kst.fitting.goodness import Goodness
from kst.fitting.parameters import RATES
from kst.models.model import Model
from kst.responses import MAX_CELLS
from kst.statistics import Map
from kst.structures.structure import State

if TYPE_CHECKING:
    import pandas as pd

SAMPLES = 199
# What is done without being asked for, in the units of `step_work`: 20 seconds at most.
_UNASKED_WORK = 10_000_000_000
_UNASKED_PARAMETERS = 1_500
_LEAST_INFORMATION = 1e-9  # `Model` needs careless + guess to be below 1


class ClassicalFit:
    """The result of `kst.fit` with the kind "blim" or "slm".

    `careless` and `guess` are the estimates as they are. `model` has the same rates, except for
    `uninformative_items`, whose answers it ignores.
    """

    def __init__(self, estimate: Estimate) -> None:
        self._estimate, self._parameters = estimate, estimate.parameters
        self.structure = estimate.parameters.structure
        self.kind = "blim" if estimate.parameters.is_blim else "slm"
        self.method = estimate.procedure.method
        self.converged, self.iterations = estimate.maximum.converged, estimate.maximum.iterations
        self.students = estimate.patterns.people
        self.parameters = estimate.parameters.count
        self.log_likelihood = float(estimate.patterns.counts @ estimate.logs)
        self.aic = 2 * self.parameters - 2 * self.log_likelihood
        self.bic = float(np.log(self.students)) * self.parameters - 2 * self.log_likelihood
        items = self.structure.items
        self.careless, self.guess = (
            dict(zip(items, rates.tolist(), strict=True)) for rates in estimate.rates
        )
        self._is_uninformative = estimate.rates.sum(axis=0) > 1 - _LEAST_INFORMATION
        self.uninformative_items = list(compress(items, self._is_uninformative))

    def __repr__(self) -> str:
        return f"<{self.kind.upper()} by {self.method}, log-likelihood {self.log_likelihood:.3f}>"

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures has to know."""
        notes = []
        if not self.converged:
            notes.append(f"The fit has not converged after {self.iterations:,} iterations.")
        if self.uninformative_items:
            notes.append(
                f"The careless and guess rates of {quoted(self.uninformative_items)} add up to 1 "
                "or more: the structure is wrong about them, or the answers are too few. The fit "
                "reports these rates, but its model takes a right or wrong answer as no evidence."
            )
        return notes

    @cached_property
    def model(self) -> Model:
        """The model to assess with or to save. In it, no right answer lowers mastery."""
        estimate = self._estimate
        success = estimate.success(estimate.mastery())
        neutral = np.stack([1 - success, success]) * (1 - _LEAST_INFORMATION)
        careless, guess = np.where(self._is_uninformative, neutral, estimate.rates)
        prior = self._parameters.prior(estimate.maximum.at)
        return Model(self.structure, careless, guess, prior=prior, tree="exact", fitted=True)

    @property
    def state_probabilities(self) -> dict[State, float]:
        """The BLIM's probability of each state."""
        if self.kind != "blim":
            raise KstError("An SLM has g instead. Use model.state_probability for one state.")
        own = self._estimate.maximum.at[self._parameters.free_rates :]
        return dict(zip(self._parameters.states, own.tolist(), strict=True))

    @property
    def g(self) -> dict[str, float]:
        """The SLM's chance that an item is mastered by those who could have mastered it."""
        if self.kind != "slm":
            raise KstError("A BLIM has state_probabilities instead of g.")
        own = self._estimate.leaves[self.structure.notion_of]
        return dict(zip(self.structure.items, own.tolist(), strict=True))

    @cached_property
    def g2(self) -> float:
        return goodness.g_squared(self._estimate)

    @property
    def df(self) -> int | None:
        """Free patterns or people, whichever is fewer, less parameters. None if answers lack."""
        patterns = self._estimate.patterns
        cells = 1 << int(patterns.answered.sum())
        return min(cells - 1, self.students) - self.parameters if patterns.is_complete else None

    @cached_property
    def identifiability(self) -> precision.Identifiability:
        return precision.identifiability(self._parameters, self._estimate.patterns.answered)

    @cached_property
    def standard_errors(self) -> dict[str, float]:
        """By parameter, such as `careless(a)`. NaN at 0 or 1, and where it is not identified.

        They are from the observed information for ML, and from the bootstrap for MD and MDML.
        """
        if self.method != "ML":
            tested = self.goodness_of_fit(SAMPLES)
            if tested.why_not_bootstrap:
                raise KstError(f"Only ML has standard errors here: {tested.why_not_bootstrap}.")
            return self._where_defined(tested.standard_errors)
        errors = precision.standard_errors(self._estimate).tolist()
        return self._where_defined(dict(zip(self._parameters.names(), errors, strict=True)))

    def _where_defined(self, errors: dict[str, float]) -> dict[str, float]:
        undefined = set(compress(self._parameters.names(), self._estimate.at_bound))
        if self._parameters.size <= precision.MAX_PARAMETERS:
            undefined.update(self.identifiability.unidentified)
        return {name: np.nan if name in undefined else error for name, error in errors.items()}

    def goodness_of_fit(
        self, bootstrap: int | None = None, seed: int = 0, map: Map = map
    ) -> Goodness:
        """Test G2 by chi-square where that holds, and otherwise by a parametric bootstrap.

        `bootstrap` is the number of samples. By default there are 199, if they are needed and
        take no more than some seconds. `map` may run them in parallel.
        """
        obstacle = self._why_not_chi_square()
        if self._estimate.patterns.is_adaptive:
            # Samples that keep each person's items would reject even the true model.
            reason = "which items a person answered depends on their answers"
            return Goodness(self.g2, why_not_chi_square=obstacle, why_not_bootstrap=reason)
        if bootstrap is None:
            steps = max(self.iterations, 20) * (1 + self._estimate.procedure.restarts)
            is_quick = SAMPLES * steps * self._estimate.step_work <= _UNASKED_WORK
            bootstrap = SAMPLES if obstacle and is_quick else 0
        if samples := whole_number(bootstrap, "The number of bootstrap samples", most=100_000):
            found = goodness.bootstrap(self._estimate, samples, whole_number(seed, "The seed"), map)
            return Goodness(
                self.g2, "bootstrap", why_not_chi_square=obstacle, samples=samples, **found
            )
        if obstacle:
            return Goodness(self.g2, why_not_chi_square=obstacle)
        return Goodness(self.g2, "chi-square", _chi_square_tail(self.g2, self.df or 0))

    def _why_not_chi_square(self) -> str | None:
        if self.df is None:
            return "some answers are missing"
        if self.method != "ML" or not self.converged:
            return "the estimate is not a maximum of the likelihood"
        if self.df <= 0 or not goodness.has_large_cells(self._estimate):
            return "there are too few people for so many patterns and parameters"
        if self._parameters.size > _UNASKED_PARAMETERS or self.identifiability.unidentified:
            return "not every parameter is known to be identifiable"
        return "some estimates are at 0 or 1" if self._estimate.at_bound.any() else None

    def residuals(self) -> "pd.DataFrame":
        """Observed and expected people by pattern, with deviance and Pearson residuals."""
        import pandas as pd

        patterns, expected = goodness.pattern_table(self._estimate)
        observed, floored = patterns.counts, np.maximum(expected, 1e-300)
        deviance = 2 * (observed * np.log(np.maximum(observed, 1) / floored) - observed + expected)
        columns = {
            "observed": observed,
            "expected": expected,
            "deviance": np.sign(observed - expected) * np.sqrt(deviance.clip(0)),
            "pearson": (observed - expected) / np.sqrt(floored),
        }
        return pd.DataFrame(columns, pd.Index(patterns.names(), name="pattern"))

    def pair_residuals(self) -> "pd.DataFrame":
        """By pair of items, worst first: how many solved both, and the 2 x 2 table's misfit."""
        import pandas as pd

        observed, expected = goodness.pair_tables(self._estimate)
        first, second = np.nonzero(np.triu(observed.sum(axis=0), 1))
        items = np.array(self.structure.items, object)
        columns = {
            "first": items[first],
            "second": items[second],
            "both_right": observed[0, first, second].astype(int),
            "expected": expected[0, first, second],
            "chi_square": goodness.pearson_by_pair(observed, expected)[first, second],
        }
        return pd.DataFrame(columns).sort_values("chi_square", ascending=False, ignore_index=True)

    def simulate(self, students: int | None = None, seed: int | None = None) -> "pd.DataFrame":
        """Answers to every item under the estimates, by default of as many people as before."""
        import pandas as pd

        count = self.students if students is None else students
        whole_number(count, "The number of students", 1, MAX_CELLS // len(self.structure.items))
        rng = np.random.default_rng(None if seed is None else whole_number(seed, "The seed"))
        return pd.DataFrame(self._estimate.draw(count, rng), columns=list(self.structure.items))

    def compare(self, *others: "ClassicalFit") -> "pd.DataFrame":
        """A row for this fit and for each other one to the same answers.

        Where one of two ML fits only restricts the other, on the same states, the other's row has
        the likelihood ratio test against this one. Its df is the difference of the ranks.
        """
        import pandas as pd

        rows = []
        for fit in (self, *others):
            if not isinstance(fit, ClassicalFit) or fit._answers != self._answers:
                raise KstError("Only BLIM and SLM fits to the same answers can be compared.")
            row = {name: getattr(fit, name) for name in _COMPARED}
            small, large = sorted((self, fit), key=lambda one: one.parameters)
            is_tested = small.method == large.method == "ML" and small is not large
            if is_tested and small._parameters.restricts(large._parameters):
                ratio = max(2 * (large.log_likelihood - small.log_likelihood), 0)
                if df := large.identifiability.rank - small.identifiability.rank:
                    row |= {"ratio": ratio, "ratio_df": df, "p_value": _chi_square_tail(ratio, df)}
            rows.append(row)
        return pd.DataFrame(rows, columns=[*_COMPARED, "ratio", "ratio_df", "p_value"])

    @cached_property
    def _answers(self) -> tuple[list[str], list[tuple[bytes, int]]]:
        """The data, whatever the order of the items."""
        patterns, items = self._estimate.patterns, self.structure.items
        order = sorted(np.flatnonzero(patterns.answered).tolist(), key=items.__getitem__)
        rows = [row.tobytes() for row in patterns.codes[:, order]]
        return [items[q] for q in order], sorted(zip(rows, patterns.counts.tolist(), strict=True))

    def figures(self, tested: Goodness) -> dict[str, Any]:
        """The single numbers of the fit and of a test of it."""
        figures = {name: getattr(self, name) for name in (*_COMPARED, "converged", "iterations")}
        return figures | {k: v for k, v in vars(tested).items() if k != "standard_errors"}

    def summary(
        self,
        bootstrap: int | None = None,
        seed: int = 0,
        map: Map = map,
        standard_errors: bool | None = None,
    ) -> dict[str, Any]:
        """All figures as plain data. By default, those that take long are left out, with a note."""
        estimate, notes, size = self._estimate, self.notes, self._parameters.size
        if standard_errors and self.method != "ML" and not bootstrap:
            bootstrap = SAMPLES
        tested = self.goodness_of_fit(bootstrap, seed, map)
        summary = {"students": self.students, "items": len(self.careless), **self.figures(tested)}
        if restarts := estimate.procedure.restarts:
            summary |= {"starts": 1 + restarts, "starts_at_maximum": estimate.agreeing}
        if size <= (precision.MAX_PARAMETERS if standard_errors else _UNASKED_PARAMETERS):
            found = self.identifiability
            summary |= {"rank": found.rank, "unidentified": found.unidentified}
        else:
            notes.append(f"Identifiability is not checked for {self.parameters:,} parameters.")
        errors = {}
        if standard_errors is None:
            work = 2 * int((~estimate.at_bound).sum()) * estimate.step_work
            standard_errors = "rank" in summary and work <= _UNASKED_WORK
        if standard_errors and self.method == "ML":
            errors = self.standard_errors
        elif standard_errors:
            errors = self._where_defined(tested.standard_errors)
        summary |= {
            "has_standard_errors": bool(errors),
            "uninformative_items": self.uninformative_items,
        }
        return summary | self._tables(errors) | {"notes": notes}

    def _tables(self, errors: dict[str, float]) -> dict[str, Any]:
        parameters, at = self._parameters, self._estimate.maximum.at
        by_position = np.array([errors.get(name, np.nan) for name in parameters.names()] + [np.nan])
        columns: dict[str, list[float]] = {}
        for name, rates, slots in zip(RATES, self._estimate.rates, parameters.slots, strict=True):
            columns |= {name: rates.tolist(), f"{name}_se": by_position[slots].tolist()}
        tables: dict[str, Any] = {}
        own = slice(parameters.free_rates, parameters.size)
        if self.kind == "slm":
            own_errors = by_position[own][self.structure.notion_of]
            columns |= {"g": list(self.g.values()), "g_se": own_errors.tolist()}
        tables["rates"] = [
            {"item": item} | {name: column[q] for name, column in columns.items()}
            for q, item in enumerate(self.structure.items)
        ]
        if self.kind == "blim":
            rows = zip(parameters.states, at[own].tolist(), by_position[own].tolist(), strict=True)
            tables["state_probabilities"] = [
                {"state": self.structure.in_order(state), "probability": share, "se": error}
                for state, share, error in rows
            ]
        return tables


_COMPARED = ("kind", "method", "parameters", "log_likelihood", "g2", "df", "aic", "bic")


def _chi_square_tail(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, max(statistic, 0)))
