"""One way in to every kind of model."""

from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, overload

from kst.errors import KstError, quoted, suggestion
from kst.fitting.classical import fit_classical
from kst.fitting.classical_fit import ClassicalFit
from kst.fitting.patterns import Patterns
from kst.responses import ResponsesLike
from kst.structures.structure import Structure

if TYPE_CHECKING:
    from kst.fitting.classes import ClassFit

KINDS = ("classes", "blim", "slm")


@overload
def fit(
    structure: Structure, responses: ResponsesLike, kind: Literal["classes"] = ..., **options: Any
) -> "ClassFit": ...
@overload
def fit(
    structure: Structure, responses: ResponsesLike, kind: Literal["blim", "slm"], **options: Any
) -> ClassicalFit: ...
@overload
def fit(
    structure: Structure, responses: ResponsesLike, kind: str, **options: Any
) -> "ClassFit | ClassicalFit": ...
def fit(
    structure: Structure, responses: ResponsesLike, kind: str = "classes", **options: Any
) -> "ClassFit | ClassicalFit":
    """Fit a model to people's answers. Every fit has `model`, `log_likelihood` and `summary()`.

    "classes" is the kind to assess with, at any size; see `fit_classes` for its options.
    "blim" is the basic local independence model, and "slm" the simple learning model
    (Falmagne and Doignon 2011, chapter 11). Their options are:

    - `method`: "ML", "MD" or "MDML".
    - `careless`, `guess`: rates to hold fixed, as one number or a mapping by item.
    - `equal_careless`, `equal_guess`: True for one rate in all, or groups of items that share one.
    - `restarts`: further runs from random starts, drawn with `seed`. The best is kept.
    - `tolerance`, `max_iterations`: stop when an EM step moves no parameter by the tolerance.

    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1], "b": [0, 0, 1, 1]})
    >>> structure = Structure.from_prerequisites([("a", "b")])
    >>> result = fit(structure, answers, "slm", careless=0, guess=0)
    >>> round(result.g["a"], 3), round(result.g["b"], 3)
    (0.75, 0.667)
    """
    if not isinstance(structure, Structure):
        raise KstError(f"A fit needs a Structure first, not a {type(structure).__name__}.")
    if kind not in KINDS:
        raise KstError(f"The kind is one of {quoted(KINDS)}, not {kind!r}.")
    if kind == "classes":
        from kst.fitting.classes import fit_classes

        _check_options(fit_classes, kind, options)
        return fit_classes(structure, responses, **options)
    _check_options(fit_classical, kind, options)
    return fit_classical(structure, Patterns.of(responses, structure.items), kind, **options)


def _check_options(function: Any, kind: str, options: dict[str, Any]) -> None:
    known = [p.name for p in signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            raise KstError(
                f"The kind {kind!r} has no option {name!r}. Its options are {quoted(known)}."
                + suggestion(name, known)
            )
