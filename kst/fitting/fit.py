"""One way in to every kind of model."""

from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, overload

from kst.errors import KstError, quoted, suggestion
from kst.fitting.classical import fit_classical
from kst.fitting.classical_fit import ClassicalFit
from kst.fitting.patterns import Patterns
from kst.response_reader.reader import as_responses
from kst.responses import ResponsesLike
from kst.structures.structure import Structure, require_structure

if TYPE_CHECKING:
    from kst.fitting.classes import ClassFit

KINDS = ("classes", "blim", "slm")


@overload
def fit(
    structure: Structure | None,
    responses: ResponsesLike,
    kind: Literal["classes"] = ...,
    **options: Any,
) -> "ClassFit": ...
@overload
def fit(
    structure: Structure | None,
    responses: ResponsesLike,
    kind: Literal["blim", "slm"],
    **options: Any,
) -> ClassicalFit: ...
@overload
def fit(
    structure: Structure | None, responses: ResponsesLike, kind: str, **options: Any
) -> "ClassFit | ClassicalFit": ...
def fit(
    structure: Structure | None, responses: ResponsesLike, kind: str = "classes", **options: Any
) -> "ClassFit | ClassicalFit":
    """Fit a model to people's answers. Every fit has `model`, `log_likelihood` and `rates`.

    Parameters
    ----------
    structure : Structure or None
        None stands for the responses' items, with no prerequisites.
    responses : Responses or DataFrame
        Answers may be missing.
    kind : "classes", "blim" or "slm"
        "classes" is the kind to assess with, at any size. "blim" is the basic local independence
        model, and "slm" the simple learning model.
    seed : int, default 0
    careless, guess : float or mapping by item, optional
        For "classes", the rates to shrink toward. For the others, rates to hold fixed.
    max_iterations : int, optional
    map : callable, default `map`
        What runs the starts or restarts, such as an executor's `map`. It cannot change the result.
    classes, starts, traits : int, optional
        For "classes": the latent classes of each start, the starts that are averaged, and the
        ways in which classes can differ, of which the first is ability.
    practice : bool, optional
        For "classes": whether the answers are practice in order, to which learning and forgetting
        are fitted too. By default they are where they say so, or often come back to an item.
    grades, areas : mapping, optional
        For "classes": as for `Model`, which keeps them.
    method : "ML", "MD" or "MDML"
        Maximum likelihood, minimum discrepancy, or both. This and the rest are for "blim"
        and "slm".
    equal_careless, equal_guess : bool or groups of items
        True for one rate in all, or the groups that share one.
    restarts : int, default 0
        Further runs from random starts. The best is kept.
    tolerance : float, default 1e-7
        Stop when an EM step moves no parameter this much.

    Returns
    -------
    ClassFit or ClassicalFit

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1], "b": [0, 0, 1, 1]})
    >>> structure = Structure.from_prerequisites([("a", "b")])
    >>> result = fit(structure, answers, "slm", careless=0, guess=0)
    >>> round(result.g["a"], 3), round(result.g["b"], 3)
    (0.75, 0.667)

    References
    ----------
    Falmagne and Doignon, *Learning Spaces* (2011), chapter 11, for the BLIM and the SLM. Heller and
    Wickelmaier (2013), for the methods.
    """
    if structure is None:
        responses = as_responses(responses)
        structure = Structure.from_prerequisites([], responses.items)
    require_structure(structure)
    if kind not in KINDS:
        raise KstError(f"The kind is one of {quoted(KINDS)}, not {kind!r}.")
    if kind == "classes":
        return _fit_with_classes(structure, responses, options.pop("practice", None), options)
    _check_options(fit_classical, kind, options)
    return fit_classical(structure, Patterns.of(responses, structure.items), kind, **options)


def _fit_with_classes(
    structure: Structure, responses: ResponsesLike, practice: bool | None, options: dict[str, Any]
) -> "ClassFit":
    from kst.fitting.classes import fit_classes
    from kst.fitting.practice.fit import fit_practice, with_fitted_questions
    from kst.models.tracing.histories import practice_among

    _check_options(fit_classes, "classes", options)
    answers = as_responses(responses).on(structure.items)
    if (is_practice := practice_among(answers, practice)).any():
        return fit_practice(structure, answers, is_practice, **options)
    result = fit_classes(structure, answers, **options)
    return replace(
        result, model=with_fitted_questions(result.model, answers, options.get("seed", 0))
    )


def _check_options(function: Any, kind: str, options: dict[str, Any]) -> None:
    known = [p.name for p in signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            raise KstError(
                f"The kind {kind!r} has no option {name!r}. Its options are {quoted(known)}."
                + suggestion(name, known)
            )
