"""Inductive item tree analysis: prerequisites from the counterexamples in response data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Floats, Ints
from kst.checks import whole_number
from kst.compiled import compiled
from kst.errors import KstError, TooLargeError, counted, quoted, warn
from kst.fitting.patterns import Patterns
from kst.response_reader.reader import as_responses
from kst.responses import ResponsesLike
from kst.results import Grid, Part, Result, labelled
from kst.structures.overview import MOST_LINES, Overview, arrows, section
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

VARIANTS = ("minimized", "corrected", "original")
MAX_ITEMS = 1_000

Words = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class ItemTreeAnalysis(Result):
    """The nested candidate orders of `iita`, how well each fits, and the structure of the best.

    Attributes
    ----------
    structure : Structure
    variant : str
    selected : int
        The position of the best candidate, from 0.
    error_rate : float
        That of the best candidate.
    unseen_pairs : int
        The pairs of items that too few people answered.
    diff : numpy.ndarray
        By candidate, the mean squared gap between observed and expected counterexamples.
    counterexamples : numpy.ndarray
        Entry [i, j] counts the people who failed item i and solved item j.

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1], "b": [0, 0, 0, 1]})
    >>> iita(answers).candidates["implications"].tolist()
    [1, 2]
    """

    structure: Structure
    variant: str
    selected: int
    error_rate: float
    unseen_pairs: int
    diff: Floats = field(repr=False)
    counterexamples: Ints = field(repr=False)
    _first_candidate: Ints = field(repr=False)

    def candidate(self, position: int) -> list[tuple[str, str]]:
        """One of the candidate orders.

        Parameters
        ----------
        position : int
            From 0, the candidate that allows the fewest counterexamples.

        Returns
        -------
        list of (prerequisite, item)
            The pairs that others imply are included.
        """
        whole_number(position, "A candidate's position", most=len(self.diff) - 1)
        return _named_pairs(self.structure.items, self._first_candidate <= position)

    @property
    def implications(self) -> list[tuple[str, str]]:
        """The best candidate's (prerequisite, item) pairs."""
        return self.candidate(self.selected)

    @property
    def candidates(self) -> "pd.DataFrame":
        """By candidate: its number of `implications`, and its `diff`."""
        import pandas as pd

        first, count = self._first_candidate, len(self.diff)
        sizes = np.bincount(first[first < count], minlength=count).cumsum()
        table = pd.DataFrame({"implications": sizes, "diff": self.diff})
        return table.rename_axis("candidate")

    def _figures(self) -> dict[str, Any]:
        return {
            "variant": self.variant,
            "candidates": len(self.diff),
            "selected": self.selected,
            "implications": len(self.implications),
            "diff": float(self.diff[self.selected]),
            "error_rate": self.error_rate,
            "unseen_pairs": self.unseen_pairs,
        }

    def to_dict(self) -> dict[str, Any]:
        relation = list(map(list, self.implications))
        return Overview.of(self.structure).to_dict() | self._figures() | {"relation": relation}

    def parts(self) -> Iterator[Part]:
        yield Grid.of_facts(Overview.of(self.structure).facts() | labelled(self._figures()))
        yield from section("Prerequisite -> item", arrows(self.implications), MOST_LINES)


def iita(
    responses: ResponsesLike, variant: str = "minimized", *, min_together: int = 20
) -> ItemTreeAnalysis:
    """The quasi-order whose expected counterexamples come closest to the observed ones.

    Parameters
    ----------
    responses : Responses or DataFrame
        With missing answers, each pair of items is judged on the people who answered both.
    variant : "minimized", "corrected" or "original"
    min_together : int, default 20
        A pair that fewer people answered is never proposed, though it may follow from others.

    Returns
    -------
    ItemTreeAnalysis

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"add": [0, 1, 1, 1], "multiply": [0, 0, 0, 1]})
    >>> iita(answers).implications
    [('add', 'multiply')]

    References
    ----------
    Schrepp's inductive item tree analysis is the "original" variant. The "corrected" and the
    "minimized" corrected ones are those of Sargin and Ünlü (2009).
    """
    if variant not in VARIANTS:
        raise KstError(f"The variant is one of {quoted(VARIANTS)}, not {variant!r}.")
    whole_number(min_together, "min_together", least=1)
    responses = as_responses(responses)
    items = responses.items
    if len(items) > MAX_ITEMS:
        raise TooLargeError(
            f"IITA takes up to {MAX_ITEMS:,} items, not {len(items):,}. `kst learn` takes more."
        )
    patterns = Patterns.of(responses, items)
    pairs = patterns.pairs
    seen = ~np.eye(len(items), dtype=bool) & (pairs.together > 0)
    if not seen.any():
        raise KstError("IITA needs people who answered at least two items.")
    most = pairs.together[seen].max().item()
    seen &= pairs.together >= min(min_together, most)
    # Counterexamples as they would be among as many people as the best-covered pair has.
    levels = np.where(seen, -(-pairs.only_second * most // np.maximum(pairs.together, 1)), -1)
    # Which of two clashing pairs is refused depends on the items' order, so fix it: easiest first.
    solved = pairs.both.diagonal() / np.maximum(pairs.together.diagonal(), 1)
    order = np.lexsort((np.array(items), -solved))
    first = np.empty_like(levels)
    first[np.ix_(order, order)] = _candidates(levels[np.ix_(order, order)])
    diff, error_rates = _fit(first, seen, pairs.together, pairs.both, pairs.only_second, variant)
    best = int(diff.argmin())
    unseen = int(len(items) * (len(items) - 1) - seen.sum()) // 2
    if patterns.is_adaptive:
        warn("Which items a person answered depends on their answers. That biases IITA.")
    if unseen:
        warn(f"Too few people answered both items to judge {counted(unseen, 'pair')} of items.")
    structure = Structure.from_prerequisites(_named_pairs(items, first <= best), items)
    structure = structure.project(items)  # without the pairs that others imply
    return ItemTreeAnalysis(
        structure, variant, best, float(error_rates[best]), unseen, diff, pairs.only_second, first
    )


def _named_pairs(items: tuple[str, ...], relation: Bools) -> list[tuple[str, str]]:
    return [(items[i], items[j]) for i, j in np.argwhere(relation).tolist() if i != j]


def _candidates(levels: Ints) -> Ints:
    """For each pair, the first candidate that holds it. Unseen pairs have level -1."""
    low, high = np.divmod(np.flatnonzero(levels >= 0), len(levels))
    distinct, offered_at = np.unique(levels[low, high], return_inverse=True)
    first, order = np.full(levels.shape, levels.size), _packed(np.eye(len(levels), dtype=bool))
    _generate(low, high, offered_at, len(distinct), order, _packed(levels < 0), first)
    # Levels at which nothing entered repeat the candidate before.
    entered = first < levels.size
    first[entered] = np.unique(first[entered], return_inverse=True)[1]
    return first


def _packed(matrix: Bools) -> Words:
    padded = np.pad(matrix, ((0, 0), (0, -len(matrix) % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


@compiled
def _generate(
    low: Ints, high: Ints, offered_at: Ints, levels: int, above: Words, unseen: Words, first: Ints
) -> None:
    """Offer the pairs level by level, and admit those that keep the order transitive.

    Row i of `above` has a bit for each item that needs i. A refused pair is offered again.
    """
    size, words = above.shape
    bit = np.empty(size, np.uint64)
    for item in range(size):
        bit[item] = 1 << (item & 63)
    offered_above, offered_below = above.copy(), above.copy()
    trial = np.empty(len(low), np.int64)
    for level in range(levels):
        kept, left = 0, -1
        for pair in range(len(low)):
            i, j = low[pair], high[pair]
            if offered_at[pair] == level:
                offered_above[i, j >> 6] |= bit[j]
                offered_below[j, i >> 6] |= bit[i]
            trial[kept] = pair
            kept += (offered_at[pair] <= level) & (first[i, j] > level)
        up, down = offered_above.copy(), offered_below.copy()
        while kept != left:
            left, kept = kept, 0
            for pair in trial[:left]:
                i, j = low[pair], high[pair]
                for w in range(words):
                    gaps = up[j, w] & ~(up[i, w] | unseen[i, w])
                    if gaps | down[i, w] & ~(down[j, w] | unseen[j, w]):
                        up[i, j >> 6] ^= bit[j]
                        down[j, i >> 6] ^= bit[i]
                        break
                else:
                    trial[kept] = pair
                    kept += 1
        for pair in trial[:kept]:
            _admit(low[pair], high[pair], level, bit, above, up, unseen, first)


@compiled
def _admit(
    i: int, j: int, level: int, bit: Words, above: Words, allowed: Words, unseen: Words, first: Ints
) -> None:
    """Add a pair with all it implies, unless unseen pairs would lead on to a refused one."""
    size, words = above.shape
    for h in range(size):
        if above[h, i >> 6] & bit[i]:
            for w in range(words):
                if above[j, w] & ~(allowed[h, w] | unseen[h, w]):
                    return
    for h in range(size):
        if above[h, i >> 6] & bit[i] and not above[h, j >> 6] & bit[j]:
            for k in range(size):
                if above[j, k >> 6] & ~above[h, k >> 6] & bit[k]:
                    above[h, k >> 6] |= bit[k]
                    first[h, k] = level


def _fit(
    first: Ints, seen: Bools, together: Ints, both: Ints, against: Ints, variant: str
) -> tuple[Floats, Floats]:
    """Each candidate's diff and error rate.

    A pair's expected counterexamples are `base + slope * error rate`, and change form only
    when the pair or its reverse enters. So running sums give all candidates at once.
    """
    count = int(first[first < first.size].max(initial=0)) + 1
    enters, reverse_enters = np.minimum(first[seen], count), np.minimum(first.T[seen], count)
    people, observed = together[seen], against[seen]
    solved_low, solved_high = (both + against.T)[seen], (both + against)[seen]
    independent = (1 - solved_low / people) * solved_high
    weight = people.max() / people  # the variance of a count grows with the people behind it

    def summed(values: Any, start: Any, stop: Any) -> Floats:
        """For each candidate, the sum over the pairs for which it lies in [start, stop)."""
        start, stop, values = np.broadcast_arrays(start, np.maximum(start, stop), values)
        changes = np.bincount(start, values, count + 1) - np.bincount(stop, values, count + 1)
        return np.cumsum(changes)[:count]

    forms: list[tuple[Any, Any, Any, Any]] = [(0, solved_high, enters, count)]
    if variant == "original":
        forms.append((independent, -independent, 0, enters))
    else:
        forms.append((independent, 0, 0, np.minimum(enters, reverse_enters)))
        forms.append((solved_high - solved_low, solved_low, reverse_enters, enters))
    constant, cross, square = np.zeros((3, count))
    for base, slope, *span in forms:
        constant += summed(weight * (observed - base) ** 2, *span)
        cross += summed(weight * (observed - base) * slope, *span)
        square += summed(weight * slope**2, *span)
    if variant == "minimized":
        above, below = cross, square
    else:
        above = summed(people * observed / np.maximum(solved_high, 1), enters, count)
        below = summed(people * (solved_high > 0), enters, count)
    rate = np.divide(above, below, out=np.zeros(count), where=below > 0)
    return np.maximum(constant - 2 * rate * cross + rate**2 * square, 0) / seen.sum(), rate
