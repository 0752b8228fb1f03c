"""Listing every union of a base, each exactly once, in NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, union
from kst.errors import TooLargeError

MAX_STATES = 5_000_000
MAX_CELLS = 500_000_000

Words = NDArray[np.uint64]  # [word, set]: each set as 64 elements a word


def most_listed(width: int) -> int:
    return min(MAX_STATES, MAX_CELLS // width)


def check_listable(count: int, limit: int) -> None:
    if count > limit:
        raise TooLargeError(
            f"The structure has more than {limit:,} states, the limit for listing them here."
        )


def all_unions(base: Sequence[int], width: int, limit: int) -> Words:
    """The span of some sets, the empty one included.

    Each set is joined only to those earlier unions that are the largest earlier union inside the
    result, so nothing is made twice (Dowling 1993).
    """
    words = (width + 63) // 64
    found, count = np.zeros((words, 1024), np.uint64), 1
    earlier: list[int] = []

    def as_words(mask: int) -> Words:
        return np.frombuffer(mask.to_bytes(8 * words, "little"), "<u8")[:, None]

    def holding(sets: Words, mask: int) -> Bools:
        wanted = as_words(mask)
        holds: Bools = np.logical_and.reduce(sets & wanted == wanted)
        return holds

    for new in sorted(set(base), key=lambda mask: (mask.bit_count(), mask)):
        inside = union([old for old in earlier if old | new == new])
        if inside == new:
            continue
        sets = found[:, :count]
        sets = sets.compress(holding(sets, inside) & ~holding(sets, new), axis=1)
        # Joining `new` must not complete an earlier set.
        for old in filter((new ^ inside).__and__, earlier):
            sets = sets.compress(holding(sets, old) | ~holding(sets, old & ~new), axis=1)
        end = count + sets.shape[1]
        check_listable(end, limit)
        if end > found.shape[1]:
            found, full = np.empty((words, 2 * end), np.uint64), found
            found[:, :count] = full[:, :count]
        np.bitwise_or(sets, as_words(new), out=found[:, count:end])
        count = end
        earlier.append(new)
    return found[:, :count]


def as_rows(sets: Words, width: int) -> Bools:
    """One row of booleans for each set, the smallest sets first."""
    order = np.argsort(np.bitwise_count(sets).sum(axis=0, dtype=np.uint16), kind="stable")
    packed = np.ascontiguousarray(sets.take(order, axis=1).T, "<u8").view(np.uint8)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(np.bool_)
