"""QTI states no key, only rules. So each likely answer is tried, to see what it earns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from items.importers.drafts import Answer, Draft, Text
from kst.errors import KstError


class Outcome(NamedTuple):
    score: float
    feedback: list[str]  # the names of the texts that are shown


class Trial(NamedTuple):
    value: Text | str
    tolerance: str
    outcome: Outcome


def add_answers(
    draft: Draft, trials: Sequence[Trial], other: Outcome | None, text: Callable[[str], Text]
) -> Draft:
    """`other` is what any other typed answer earns. Feedback is sorted by who sees it."""
    best = max((trial.outcome.score for trial in trials), default=0)
    if other and other.score > 0 and other.score >= best:
        raise KstError("Its rules take answers that they do not list.")
    outcomes = [trial.outcome for trial in trials] + ([other] if other else [])
    wrong = [own for own in outcomes if own.score < best]
    always = _shared(outcomes)
    if_wrong = [name for name in _shared(wrong) if name not in always]
    if not other and len(wrong) == 1:  # it is that choice's own
        if_wrong = []
    draft.explanation += map(text, always)
    draft.if_wrong += map(text, if_wrong)
    for value, tolerance, outcome in sorted(
        trials, key=lambda trial: bool(other) and trial.outcome.score == best
    ):
        own = [name for name in dict.fromkeys(outcome.feedback) if name not in always + if_wrong]
        credit = outcome.score / best if best > 0 else 0
        draft.answers.append(Answer(value, credit, list(map(text, own)), tolerance))
    return draft


def _shared(outcomes: list[Outcome]) -> list[str]:
    names = dict.fromkeys(outcomes[0].feedback if outcomes else ())
    return [name for name in names if all(name in own.feedback for own in outcomes)]
