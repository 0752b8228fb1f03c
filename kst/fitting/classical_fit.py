"""A fitted BLIM or SLM, which can test itself, simulate, compare and show residuals."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.checks import whole_number
from kst.errors import KstError, quoted
from kst.files import PathLike
from kst.fitting import goodness, precision
from kst.fitting.classical_summary import FitSummary
from kst.fitting.estimation import Solution
from kst.fitting.goodness import Goodness
from kst.fitting.parameters import RATES
from kst.models.model import Model
from kst.responses import MAX_CELLS
from kst.results import Part, Result
from kst.statistics import Map
from kst.structures.overview import Overview
from kst.structures.structure import State
from kst.tables.writing import write_table

if TYPE_CHECKING:
    import pandas as pd

SAMPLES = 199
# What is done without being asked for, in the units of `step_work`: 20 seconds at most.
_UNASKED_WORK = 10_000_000_000
_UNASKED_PARAMETERS = 1_500
_LEAST_INFORMATION = 1e-9  # `Model` needs careless + guess to be below 1


class ClassicalFit(Result):
    """A fitted BLIM or SLM: the result of `kst.fit` with the kind "blim" or "slm".

    `rates` and `states` are its tables. `careless`, `guess`, `g`, `state_probabilities` and
    `standard_errors` look the same numbers up by name.

    Attributes
    ----------
    structure : Structure
    kind, method : str
    careless, guess : dict
        The estimates by item. `model` has the same rates, except for `uninformative_items`.
    uninformative_items : list of str
        Those whose two rates add up to 1 or more. `model` ignores answers to them.
    log_likelihood, aic, bic : float
    students, parameters, iterations : int
    converged : bool

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
    >>> list(fit.rates), len(fit.states)
    (['careless', 'careless_se', 'guess', 'guess_se'], 3)
    """

    def __init__(self, solution: Solution) -> None:
        self._solution, self._parameters = solution, solution.parameters
        self.structure = solution.parameters.structure
        self.kind = "blim" if solution.parameters.is_blim else "slm"
        self.method = solution.procedure.method
        self.converged, self.iterations = solution.maximum.converged, solution.maximum.iterations
        self.students = solution.patterns.people
        self.parameters = solution.parameters.count
        self.log_likelihood = float(solution.patterns.counts @ solution.log_probabilities)
        self.aic = 2 * self.parameters - 2 * self.log_likelihood
        self.bic = float(np.log(self.students)) * self.parameters - 2 * self.log_likelihood
        items = self.structure.items
        self.careless, self.guess = (
            dict(zip(items, rates.tolist(), strict=True)) for rates in solution.rates
        )
        self._is_uninformative = solution.rates.sum(axis=0) > 1 - _LEAST_INFORMATION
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
        solution = self._solution
        success = solution.success(solution.mastery())
        neutral = np.stack([1 - success, success]) * (1 - _LEAST_INFORMATION)
        careless, guess = np.where(self._is_uninformative, neutral, solution.rates)
        prior = self._parameters.prior(solution.maximum.at)
        return Model(self.structure, careless, guess, prior=prior, tree="exact", fitted=True)

    @property
    def state_probabilities(self) -> dict[State, float]:
        """The BLIM's probability of each state."""
        if self.kind != "blim":
            raise KstError("An SLM has g instead. Use model.state_probability for one state.")
        own = self._solution.maximum.at[self._parameters.free_rates :]
        return dict(zip(self._parameters.states, own.tolist(), strict=True))

    @property
    def g(self) -> dict[str, float]:
        """The SLM's chance that an item is mastered by those who could have mastered it."""
        if self.kind != "slm":
            raise KstError("A BLIM has state_probabilities instead of g.")
        own = self._solution.leaves[self.structure.notion_of]
        return dict(zip(self.structure.items, own.tolist(), strict=True))

    @cached_property
    def g2(self) -> float:
        """The likelihood ratio statistic against the saturated model."""
        return goodness.g_squared(self._solution)

    @property
    def df(self) -> int | None:
        """Free patterns or people, whichever is fewer, less parameters. None if answers lack."""
        patterns = self._solution.patterns
        cells = 1 << int(patterns.answered.sum())
        return min(cells - 1, self.students) - self.parameters if patterns.is_complete else None

    @cached_property
    def identifiability(self) -> precision.Identifiability:
        """The Jacobian's `rank`, and the `unidentified` parameters, which the data cannot fix."""
        return precision.identifiability(self._parameters, self._solution.patterns.answered)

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
        errors = precision.standard_errors(self._solution).tolist()
        return self._where_defined(dict(zip(self._parameters.names(), errors, strict=True)))

    def _where_defined(self, errors: dict[str, float]) -> dict[str, float]:
        undefined = set(compress(self._parameters.names(), self._solution.at_bound))
        if self._parameters.size <= precision.MAX_PARAMETERS:
            undefined.update(self.identifiability.unidentified)
        return {name: np.nan if name in undefined else error for name, error in errors.items()}

    def goodness_of_fit(
        self, bootstrap: int | None = None, seed: int = 0, map: Map = map
    ) -> Goodness:
        """Test G2 by chi-square where that holds, and otherwise by a parametric bootstrap.

        Parameters
        ----------
        bootstrap : int, optional
            The number of samples. By default 199, if they are needed and take only some seconds.
        seed : int, default 0
        map : callable, default `map`
            What runs the samples, such as an executor's `map`.

        Returns
        -------
        Goodness

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> fit.goodness_of_fit(bootstrap=9).test
        'bootstrap'
        """
        obstacle = self._why_not_chi_square()
        goodness_with = partial(Goodness, self.g2, self.df, why_not_chi_square=obstacle)
        if self._solution.patterns.is_adaptive:
            # Samples that keep each person's items would reject even the true model.
            reason = "which items a person answered depends on their answers"
            return goodness_with(why_not_bootstrap=reason)
        if bootstrap is None:
            steps = max(self.iterations, 20) * (1 + self._solution.procedure.restarts)
            is_quick = SAMPLES * steps * self._solution.step_work <= _UNASKED_WORK
            bootstrap = SAMPLES if obstacle and is_quick else 0
        if samples := whole_number(bootstrap, "The number of bootstrap samples", most=100_000):
            found = goodness.bootstrap(self._solution, samples, whole_number(seed, "The seed"), map)
            return goodness_with("bootstrap", samples=samples, **found)
        if obstacle:
            return goodness_with()
        return goodness_with("chi-square", _chi_square_tail(self.g2, self.df or 0))

    def _why_not_chi_square(self) -> str | None:
        if self.df is None:
            return "some answers are missing"
        if self.method != "ML" or not self.converged:
            return "the estimate is not a maximum of the likelihood"
        if self.df <= 0 or not goodness.has_large_cells(self._solution):
            return "there are too few people for so many patterns and parameters"
        if self._parameters.size > _UNASKED_PARAMETERS or self.identifiability.unidentified:
            return "not every parameter is known to be identifiable"
        return "some estimates are at 0 or 1" if self._solution.at_bound.any() else None

    def residuals(self) -> "pd.DataFrame":
        """How many people gave each pattern of answers, and how many the model expects.

        Returns
        -------
        DataFrame
            By pattern: `observed`, `expected`, and the `deviance` and `pearson` residuals.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> fit.residuals()["observed"].to_dict()
        {'00': 9, '01': 0, '10': 9, '11': 18}
        """
        import pandas as pd

        patterns, expected = goodness.pattern_table(self._solution)
        observed, floored = patterns.counts, np.maximum(expected, 1e-300)
        deviance = 2 * (observed * np.log(np.maximum(observed, 1) / floored) - observed + expected)
        columns = {
            "observed": observed,
            "expected": expected,
            "deviance": np.sign(observed - expected) * np.sqrt(deviance.clip(0)),
            "pearson": (observed - expected) / np.sqrt(floored),
        }
        return pd.DataFrame(columns, pd.Index(patterns.names(), name="pattern"))

    def write_residuals(self, path: PathLike) -> None:
        """Save `residuals` as a .csv or .xlsx file.

        Each item gets a column, since a spreadsheet would take a pattern for a number.

        Parameters
        ----------
        path : str or path
        """
        table, answers = self.residuals(), {"0": 0, "1": 1, ".": None}
        rows = ([*map(answers.get, pattern), *figures] for pattern, *figures in table.itertuples())
        write_table(path, [*self.structure.items, *table.columns], rows)

    def pair_residuals(self) -> "pd.DataFrame":
        """The misfit of the 2 x 2 table of each pair of items, worst first.

        Returns
        -------
        DataFrame
            The items `first` and `second`, the people with `both_right`, the number `expected`,
            and Pearson's `chi_square`.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> fit.pair_residuals()["both_right"].tolist()
        [18]
        """
        import pandas as pd

        observed, expected = goodness.pair_tables(self._solution)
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
        """Answers to every item under the estimates.

        Parameters
        ----------
        students : int, optional
            By default, as many as were fitted.
        seed : int, optional

        Returns
        -------
        DataFrame
            Of 0 and 1, by person and item.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> fit.simulate(5, seed=1).shape
        (5, 2)
        """
        import pandas as pd

        count = self.students if students is None else students
        whole_number(count, "The number of students", 1, MAX_CELLS // len(self.structure.items))
        rng = np.random.default_rng(None if seed is None else whole_number(seed, "The seed"))
        return pd.DataFrame(self._solution.draw(count, rng), columns=list(self.structure.items))

    def compare(
        self, *others: "ClassicalFit", names: Sequence[str] | None = None
    ) -> "pd.DataFrame":
        """This fit beside others to the same answers.

        Where one of two ML fits only restricts the other, on the same states, the other's row has
        the likelihood ratio test against this one. Its df is the difference of the ranks.

        Parameters
        ----------
        *others : ClassicalFit
        names : sequence of str, optional
            A label for each fit, this one first. By default, different structures are numbered.

        Returns
        -------
        DataFrame
            A row for each fit, with its label in `structure`.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> rival = kst.fit(kst.Structure.from_prerequisites([], ["a", "b"]), answers, "blim")
        >>> fit.compare(rival)[["structure", "states"]].values.tolist()
        [['structure 1', 3], ['structure 2', 4]]
        """
        import pandas as pd

        fits, rows = (self, *others), []
        if any(not isinstance(fit, ClassicalFit) or fit._answers != self._answers for fit in fits):
            raise KstError("Only BLIM and SLM fits to the same answers can be compared.")
        structures = [fit.structure for fit in fits]
        if names is None:
            distinct = list(dict.fromkeys(structures))
            names = [f"structure {distinct.index(own) + 1}" for own in structures]
        elif isinstance(names, str) or len(names) != len(fits):
            raise KstError(f"`names=` needs a name for each of the {len(fits)} fits.")
        for fit, name in zip(fits, names, strict=True):
            row = {"structure": name, "states": Overview.of(fit.structure).states, **fit.figures()}
            small, large = sorted((self, fit), key=lambda one: one.parameters)
            is_tested = small.method == large.method == "ML" and small is not large
            if is_tested and small._parameters.restricts(large._parameters):
                ratio = max(2 * (large.log_likelihood - small.log_likelihood), 0)
                if df := large.identifiability.rank - small.identifiability.rank:
                    row |= {"ratio": ratio, "ratio_df": df, "p_value": _chi_square_tail(ratio, df)}
            rows.append(row)
        columns = ["structure", "states", *_COMPARED, "ratio", "ratio_df", "p_value"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def _answers(self) -> tuple[list[str], list[tuple[bytes, int]]]:
        """The data, whatever the order of the items."""
        patterns, items = self._solution.patterns, self.structure.items
        order = sorted(np.flatnonzero(patterns.answered).tolist(), key=items.__getitem__)
        rows = [row.tobytes() for row in patterns.codes[:, order]]
        return [items[q] for q in order], sorted(zip(rows, patterns.counts.tolist(), strict=True))

    def figures(self) -> dict[str, Any]:
        """The single numbers of the fit, by the names of its attributes."""
        return {name: getattr(self, name) for name in (*_COMPARED, "converged", "iterations")}

    def summarize(
        self,
        bootstrap: int | None = None,
        seed: int = 0,
        map: Map = map,
        standard_errors: bool | None = None,
    ) -> FitSummary:
        """All figures, with a test of the fit, identifiability and standard errors.

        This is what `kst fit` prints. The fit itself shows the same without a bootstrap.

        Parameters
        ----------
        bootstrap, seed, map
            As for `goodness_of_fit`.
        standard_errors : bool, optional
            Whether to give them. By default they are given if they take no more than some seconds.

        Returns
        -------
        FitSummary

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
        >>> fit = kst.fit(kst.Structure.from_prerequisites([("a", "b")]), answers, "blim")
        >>> fit.summarize(bootstrap=9).test.samples
        9
        """
        solution, notes, size = self._solution, self.notes, self._parameters.size
        if standard_errors and self.method != "ML" and not bootstrap:
            bootstrap = SAMPLES
        tested = self.goodness_of_fit(bootstrap, seed, map)
        counts = {"students": self.students, "items": len(self.careless)}
        if restarts := solution.procedure.restarts:
            counts |= {"starts": 1 + restarts, "starts_at_maximum": solution.starts_at_maximum}
        is_checked = size <= (precision.MAX_PARAMETERS if standard_errors else _UNASKED_PARAMETERS)
        if not is_checked:
            notes.append(f"Identifiability is not checked for {self.parameters:,} parameters.")
        errors = {}
        if standard_errors is None:
            work = precision.standard_error_work(solution)
            standard_errors = is_checked and work <= _UNASKED_WORK
        if standard_errors and self.method == "ML":
            errors = self.standard_errors
        elif standard_errors:
            errors = self._where_defined(tested.standard_errors)
        return FitSummary(
            self.figures(),
            tested,
            notes,
            counts,
            self.identifiability if is_checked else None,
            bool(errors),
            self.uninformative_items,
            *self._tables(errors),
        )

    def _tables(self, errors: dict[str, float]) -> "tuple[pd.DataFrame, pd.DataFrame | None]":
        """The rates by item, and a BLIM's states."""
        import pandas as pd

        parameters, structure = self._parameters, self.structure
        by_position = np.array([errors.get(name, np.nan) for name in parameters.names()] + [np.nan])
        table = pd.DataFrame(index=pd.Index(structure.items, name="item"))
        for name, rates, slots in zip(RATES, self._solution.rates, parameters.slots, strict=True):
            table[name], table[f"{name}_se"] = rates, by_position[slots]
        prior_errors = by_position[parameters.free_rates : parameters.size]
        if self.kind == "slm":
            table["g"], table["g_se"] = list(self.g.values()), prior_errors[structure.notion_of]
            return table, None
        states = {
            "state": list(map(structure.in_order, parameters.states)),
            "probability": list(self.state_probabilities.values()),
            "se": prior_errors,
        }
        return table, pd.DataFrame(states)

    @cached_property
    def _summary(self) -> FitSummary:
        return self.summarize(bootstrap=0)

    @property
    def rates(self) -> "pd.DataFrame":
        """By item: `careless`, `guess` and, for an SLM, `g`, each with its standard error.

        The errors are NaN unless they are quick to find. `summarize` gives the others.
        """
        return self._summary.rates

    @property
    def states(self) -> "pd.DataFrame | None":
        """For a BLIM, each `state` with its `probability` and, as in `rates`, its `se`."""
        return self._summary.states

    def to_dict(self) -> dict[str, Any]:
        return self._summary.to_dict()

    def parts(self) -> Iterator[Part]:
        yield from self._summary.parts()
        yield "`summarize` gives the same with a bootstrap, or with slow standard errors."


_COMPARED = ("kind", "method", "parameters", "log_likelihood", "g2", "df", "aic", "bic")


def _chi_square_tail(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, max(statistic, 0)))
