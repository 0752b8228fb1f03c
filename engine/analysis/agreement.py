"""Structures held against responses: the indices of agreement and, where it is quick, a BLIM."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from engine.workers import Workers, spread
from kst.errors import KstError, KstWarning, TooLargeError
from kst.files import naming
from kst.fitting.agreement import Agreement, pattern_agreement
from kst.fitting.classical import fit_classical
from kst.fitting.classical_fit import ClassicalFit
from kst.fitting.classical_summary import FitFigures
from kst.fitting.estimation import step_work
from kst.fitting.parameters import MAX_STATES
from kst.fitting.patterns import Patterns
from kst.responses import ResponsesLike
from kst.results import Grid, Part, Result
from kst.structures.structure import Structure, require_structure

if TYPE_CHECKING:
    import pandas as pd

_QUICK_STATES = 10_000
_QUICK_STEP = 50_000_000  # see `step_work`; a fit takes some hundred steps
_INDICES = {"structure": "Structure", "di": "DI", "da": "DA", "gamma": "Gamma", "vc": "VC"}
_OF_FIT = {"g2": "G2", "p_value": "p", "aic": "AIC", "bic": "BIC"}


@dataclass(frozen=True)
class StructureComparison(Result):
    """The result of `compare_structures`. It shows the first structure in full.

    Attributes
    ----------
    agreements : dict of Agreement
        By the structures' names, as are the next two.
    fits : dict
        The figures of each BLIM that was fitted, and of its test.
    why_no_fit : dict of str
        The reason, for each of the others.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> compare_structures({"mine": chain}, answers, fit="never").why_no_fit
    {'mine': 'It was not asked for.'}
    """

    agreements: dict[str, Agreement]
    fits: dict[str, FitFigures]
    why_no_fit: dict[str, str]

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"structure": name}
            | found.to_dict()
            | {"fit": self.fits[name].to_dict() if name in self.fits else None}
            | {"why_no_fit": self.why_no_fit.get(name)}
            for name, found in self.agreements.items()
        ]

    @property
    def table(self) -> "pd.DataFrame":
        """By structure: DI, DA, gamma and VC, and the BLIM's G2, p-value, AIC and BIC."""
        import pandas as pd

        rows = [row | (row["fit"] or {}) for row in self._rows()]
        table = pd.DataFrame(rows, columns=[*_INDICES, *_OF_FIT]).set_index("structure")
        return table.astype(float)

    def to_dict(self) -> dict[str, Any]:
        rows = self._rows()
        return rows[0] | {"rivals": rows if len(rows) > 1 else []}

    def parts(self) -> Iterator[Part]:
        name, first = next(iter(self.agreements.items()))
        yield from first.parts(len(first.suspects))
        if name in self.fits:
            yield from self.fits[name].parts()
        else:
            yield f"No BLIM was fitted. {self.why_no_fit[name]}"
        if len(self.agreements) > 1:
            header = list((_INDICES | _OF_FIT if self.fits else _INDICES).values())
            title = "Rivals (lower is better, except for gamma and p)"
            yield Grid(header, list(self.table.itertuples()), title)


def compare_structures(
    structures: Mapping[str, Structure],
    responses: ResponsesLike,
    seed: int = 0,
    workers: Workers = None,
    suspects: int = 10,
    fit: Literal["auto", "always", "never"] = "auto",
    bootstrap: int | None = None,
) -> StructureComparison:
    """How well each of some structures agrees with the same responses.

    Each gets the indices of `kst.agreement`, and a BLIM with a test of its fit.

    Parameters
    ----------
    structures : mapping
        From a name to a structure. One is enough.
    responses : Responses or DataFrame
    seed : int, default 0
    workers : int or str, optional
        The processes for the bootstrap, or a Dask scheduler's address. By default, all cores.
    suspects : int, default 10
        How many of the most contradicted prerequisites to keep.
    fit : "auto", "always" or "never"
        Whether to fit the BLIM. "auto" does if that is quick.
    bootstrap : int, optional
        The samples for its test. By default 199, if chi-square does not hold and they are quick.

    Returns
    -------
    StructureComparison

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1], "b": [0, 0, 0, 1]})
    >>> rivals = {name: Structure.from_prerequisites([list(name)]) for name in ("ab", "ba")}
    >>> compare_structures(rivals, answers, fit="never").table["di"].to_dict()
    {'ab': 0.0, 'ba': 0.5}
    """
    if not isinstance(structures, Mapping) or not structures:
        raise KstError("Give the structures as a mapping from a name to each.")
    if fit not in ("auto", "always", "never"):
        raise KstError(f"`fit=` is 'auto', 'always' or 'never', not {fit!r}.")
    result = StructureComparison({}, {}, {})
    for name, structure in structures.items():
        with naming(name):
            require_structure(structure)
            patterns = Patterns.of(responses, structure.items)
        found = pattern_agreement(structure, patterns, seed)
        result.agreements[name] = replace(found, suspects=found.suspects[:suspects])
        blim = _blim(structure, patterns, "always" if bootstrap and fit == "auto" else fit)
        if isinstance(blim, str):
            result.why_no_fit[name] = blim
        else:
            tested = blim.goodness_of_fit(bootstrap, seed, partial(spread, workers=workers))
            result.fits[name] = FitFigures(blim.figures(), tested, blim.notes)
    return result


def _blim(structure: Structure, patterns: Patterns, when: str) -> ClassicalFit | str:
    """The fit, or the reason for none."""
    if when == "never":
        return "It was not asked for."
    try:
        if (states := structure.count_states()) > MAX_STATES:
            return (
                f"G2, AIC and BIC need a structure of at most {MAX_STATES:,} states. "
                "`kst evaluate` tests a larger one by how well it predicts."
            )
        is_slow = states > _QUICK_STATES or step_work(2 * states, patterns) > _QUICK_STEP
        if is_slow and when == "auto":
            return 'It would take a while. Ask for it with `fit="always"`.'
        # The fit's warnings are its notes, which are shown with the figures.
        with warnings.catch_warnings(action="ignore", category=KstWarning):
            return fit_classical(structure, patterns, "blim")
    except TooLargeError as error:
        return str(error)
