"""The figures and tables of a fitted BLIM or SLM, as they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kst.errors import quoted
from kst.fitting.goodness import Goodness
from kst.fitting.precision import Identifiability
from kst.plain import plain, shown
from kst.results import Grid, Part, Result, labelled

if TYPE_CHECKING:
    import pandas as pd

_STATES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class FitFigures(Result):
    """The single numbers of a fit, and a test of it."""

    figures: dict[str, Any]
    test: Goodness
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self.figures)) | self.test.to_dict() | {"notes": self.notes}

    def parts(self) -> Iterator[Part]:
        figures = self.figures
        facts = {
            "Log-likelihood": figures["log_likelihood"],
            "Parameters": figures["parameters"],
            "AIC": figures["aic"],
            "BIC": figures["bic"],
            "Converged": f"{shown(figures['converged'])}, {figures['iterations']:,} iterations",
        }
        yield Grid.of_facts(facts, f"{figures['kind'].upper()} fitted by {figures['method']}")
        yield from self.test.parts()
        yield from self.notes


@dataclass(frozen=True, eq=False)
class FitSummary(FitFigures):
    """The result of `ClassicalFit.summarize`.

    Attributes
    ----------
    figures : dict
        The log-likelihood, AIC, BIC and the other single numbers.
    test : Goodness
    counts : dict
        Of students, of items and, with restarts, of the starts.
    identifiability : Identifiability or None
        None where it was not checked.
    rates : DataFrame
        By item: `careless`, `guess` and, for an SLM, `g`, each with its standard error.
    states : DataFrame or None
        For a BLIM, each `state` with its `probability` and `se`.
    has_standard_errors : bool
    uninformative_items, notes : list of str
        As on the fit.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> kst.fit(chain, answers, "slm").summarize(bootstrap=0).counts
    {'students': 36, 'items': 2}
    """

    counts: dict[str, int]
    identifiability: Identifiability | None
    has_standard_errors: bool
    uninformative_items: list[str]
    rates: "pd.DataFrame"
    states: "pd.DataFrame | None"

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "has_standard_errors": self.has_standard_errors,
            "uninformative_items": self.uninformative_items,
            "rates": plain(self.rates),
        }
        if found := self.identifiability:
            data |= {"rank": found.rank, "unidentified": found.unidentified}
        if self.states is not None:
            data["state_probabilities"] = plain(self.states)
        return self.counts | super().to_dict() | data

    def parts(self) -> Iterator[Part]:
        yield Grid.of_facts(labelled(self.counts))
        yield from super().parts()
        if (found := self.identifiability) and found.unidentified:
            yield (
                f"Not identifiable: the Jacobian has rank {found.rank:,} of {found.parameters:,}. "
                f"Other values of {quoted(found.unidentified)} fit equally well."
            )
        elif found:
            yield "Every parameter is locally identifiable."
        header = ["Item", "Careless", "SE", "Guess", "SE"] + ["g", "SE"] * ("g" in self.rates)
        yield Grid(header, list(self.rates.itertuples()), "Rates")
        if self.states is not None:
            likely = self.states.nlargest(_STATES_SHOWN, "probability").itertuples(index=False)
            rows = [("{" + ", ".join(state) + "}", *figures) for state, *figures in likely]
            is_all = len(rows) == len(self.states)
            title = "States" if is_all else f"The {len(rows)} most likely states"
            yield Grid(["State", "Probability", "SE"], rows, title)
        if self.has_standard_errors:
            yield "A parameter that is fixed, at 0 or 1, or not identified has no standard error."
        elif self.test.why_not_bootstrap and self.figures["method"] != "ML":
            yield 'For standard errors, give `method="ML"`.'
        else:
            yield "For standard errors, give `standard_errors=True`."
