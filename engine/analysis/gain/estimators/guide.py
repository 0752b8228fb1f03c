"""The practitioner's guide, carried out: which estimator and which assumption suit this class."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan

import numpy as np

from engine.analysis.gain.estimators.comparison import compare_estimators
from engine.analysis.gain.statistics.guessing import MAX_GUESS

FAR_OFF = 0.055  # the first split of the paper's tree: how far the true rate may be from 1/n
USUAL_FORGETTING = 0.03  # the middle of the range that the paper simulates

_MEASURES = {
    ("gain", "chance"): "gain",
    ("gain", "zero"): "hake",
    ("gamma", "chance"): "gamma",
    ("gamma", "zero"): "gamma_zero",
}
_TITLES = {
    "gain": "the gain at the stated guessing rate",
    "hake": "Hake's gain, which is the gain if nobody forgets",
    "gamma": "gamma at the stated guessing rate",
    "gamma_zero": "gamma on the assumption that nobody forgets",
}


@dataclass(frozen=True)
class Advice:
    """Which estimate of learning to quote for a class, and why: `measure_gain`'s `advice`.

    Attributes
    ----------
    estimator : {"gain", "gamma"}
    assumption : {"chance", "zero"}
        The stated guessing rate, or no forgetting (alpha = 0).
    measure : {"gain", "hake", "gamma", "gamma_zero"}
        The estimate that those two make.
    title : str
        That estimate in words.
    reasons : list of str
    """

    estimator: str
    assumption: str
    measure: str
    title: str
    reasons: list[str]


def advise(
    overall: Mapping[str, float], guess_error: float | None, forgetting: float | None, seed: int
) -> Advice:
    """The user's beliefs about the guessing rate and forgetting, if any, outrank the answers'."""
    if isnan(overall["gain"]):
        assumption, why = "chance", "With nothing left to learn, keep the stated guessing rate."
    elif guess_error is None and forgetting is None:
        assumption, why = _assumption_from_answers(overall)
    else:
        alpha = USUAL_FORGETTING if forgetting is None else forgetting
        assumption, why = _assumption_from_beliefs(overall, guess_error or 0, alpha, seed)
    estimator, because = _estimator(overall, assumption)
    measure = _MEASURES[estimator, assumption]
    return Advice(estimator, assumption, measure, _TITLES[measure], [why, because])


def _assumption_from_answers(overall: Mapping[str, float]) -> tuple[str, str]:
    stated, implied = overall["guess"], overall["implied_guess"]
    if isnan(implied):
        return (
            "chance",
            "Keep the stated guessing rate: the post-test has no wrong answer to check it by.",
        )
    compared = (
        f"If nobody forgot anything, the answers imply a guessing rate of {implied:.2f}, "
        f"against the stated {stated:.2f}."
    )
    if overall["alpha_high"] < 0:
        return "zero", (
            f"{compared} The stated rate is too high, since it makes forgetting negative. That "
            "happens when wrong options attract students, or when they leave questions blank."
        )
    if overall["alpha_low"] > 0 and implied - stated > FAR_OFF:
        return "zero", (
            f"{compared} That is more than {FAR_OFF} apart, where the paper turns to the implied "
            "rate. Good guesses, careless errors and forgetting all look like this. The first two "
            "would pass for learning at the stated rate, so it is safer to count the net change."
        )
    closeness = (
        f"The two are within {FAR_OFF}"
        if abs(implied - stated) <= FAR_OFF
        else "A class of this size cannot tell the two apart"
    )
    return (
        "chance",
        f"{compared} {closeness}, so keep the stated rate, which gives steadier estimates.",
    )


def _assumption_from_beliefs(
    overall: Mapping[str, float], guess_error: float, alpha: float, seed: int
) -> tuple[str, str]:
    """The simulation that the paper's trees sum up, run for this very class."""
    mu = float(np.clip(overall["mu"], max(alpha, 0.01), 0.99 - alpha))
    errors = compare_estimators(
        students=int(overall["students"]),
        questions=max(1, round(overall["pairs"] / overall["students"])),
        mu=mu,
        gamma=float(np.clip(overall["gamma"], 0, 1 - mu - alpha)),
        alpha=alpha,
        p=np.clip(overall["guess"] + np.array([-1, 1]) * guess_error, 0, MAX_GUESS).tolist(),
        assumed=min(overall["guess"], MAX_GUESS),
        seed=seed,
        workers=1,
    ).errors
    estimator, _ = _estimator(overall, "chance")
    chance, zero = (errors[f"{estimator}_error_{a}"].mean(skipna=False) for a in ("chance", "zero"))
    stated, implied = (
        "is undefined at times" if isnan(e) else f"errs by {e:.3f}" for e in (chance, zero)
    )
    return "zero" if zero < chance else "chance", (
        f"In simulated classes like this one, with the guessing rate off by {guess_error:g} and "
        f"forgetting of {alpha:g}, {estimator} {stated} on average at the stated rate, and "
        f"{implied} if forgetting is taken as zero."
    )


def _estimator(overall: Mapping[str, float], assumption: str) -> tuple[str, str]:
    r, other = overall["r"], overall["r_zero"]
    if assumption == "zero":
        r, other = other, r
    if isnan(overall["gain"]):
        return "gamma", "The gain is undefined, since no answer on the pre-test was wrong."
    if assumption == "zero" and isnan(overall["gamma_zero"]):
        return "gain", "Without forgetting gamma is undefined, since no answer was wrong twice."
    if assumption == "zero" and not overall["guess"]:
        return "gain", (
            "Gamma would be scaled up by the implied guessing rate, which open answers cannot "
            "have. Hake's gain is simply the rise in score, as a share of the room to rise."
        )
    if isnan(r):
        return "gamma", "A small error in the guessing rate does not move gamma here at all."
    meaning = {
        True: (
            "gain",
            "the gain less than gamma",
            "The gain is the share learned of what was not known",
        ),
        False: (
            "gamma",
            "gamma less than the gain",
            "Gamma is the share learned of all that was asked",
        ),
    }
    estimator, moves, share = meaning[bool(abs(r) <= 1)]
    why = f"R is {r:z.2f}, so an error in the guessing rate moves {moves}, for its size. {share}."
    if not isnan(other) and (abs(other) <= 1) != (abs(r) <= 1):
        why += (
            f" Under the other assumption R is {other:z.2f} and points the other way: quote both."
        )
    return estimator, why
