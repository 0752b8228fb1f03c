"""What to offer a student, in one list whose first few are enough to choose from."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from engine.practice.account import Account

StepKind = Literal["go-back", "continue", "new", "review", "retry", "learned"]

LEADING = 3  # as many as are shown at first


class NextStep(NamedTuple):
    """An item to work on, and why."""

    item: str
    kind: StepKind
    score: int | None = None  # of a walk on it that is unfinished
    goal: int | None = None


def next_steps(
    account: Account,
    choices: Sequence[str],
    begun: Mapping[str, tuple[int, int]],
    current: str | None,
    teachable: Collection[str] = (),
) -> list[NextStep]:
    """Each item once: the one to go back to, walks to go on with, new items, and reviews.

    One review is moved up among the leading ones. A student with nothing left to learn gets the
    least sure of the learned items. `choices` are the account's. `begun` has the score and goal of
    each unfinished walk, the latest first. The `current` one goes on, and so do those with steps
    earned. Items that are not among the `teachable` come last.
    """
    change, aside, state = account.change, account.set_aside, account.state
    kinds: dict[str, StepKind] = {change.go_back: "go-back"} if change and change.go_back else {}
    for item, (score, _) in begun.items():
        if item == current or (score > 0 and account.may_resume(item)):
            kinds.setdefault(item, "continue")
    ahead = len(kinds)
    for item in choices:
        kinds.setdefault(item, "retry" if item in aside else "new")
    recent = account.recently_walked
    due = (item for item in account.due_for_review() if item not in kinds)
    review = [item for item in due if recent.get(item) != "failed"]
    order = list(kinds)
    place = max(ahead, LEADING - 1)
    order = [*order[:place], *review[:1], *order[place:], *review[1:]]
    kinds |= dict.fromkeys(review, "review")
    if not account.learnable:
        chances = account.probabilities
        known = sorted(state - kinds.keys(), key=lambda q: (q in recent, chances[q], q))
        order += [q for q in known if q in teachable or not teachable][: 2 * LEADING]
    order.sort(key=lambda item: item not in teachable)
    return [NextStep(item, kinds.get(item, "learned"), *begun.get(item, ())) for item in order]
