"""Names that are spelled differently and yet mean the same."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence


def alike(
    names: Sequence[str], others: Sequence[str], form: Callable[[str], Hashable]
) -> dict[str, str]:
    """The pairs of a name and an other that are alone in having their form."""
    ours, theirs = Counter(map(form, names)), Counter(map(form, others))
    by_form = {form(other): other for other in others}
    return {name: by_form[own] for name in names if ours[own := form(name)] == theirs[own] == 1}


def folded(name: str) -> str:
    """A name without its letter case and spaces."""
    return "".join(name.casefold().split())


def as_saved_again(name: str) -> Hashable:
    """A spreadsheet saves 007 as 7, and 3.10 as 3.1 or 3,1."""
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return name
