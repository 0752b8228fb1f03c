"""Sets of small integers, held as the bits of one Python integer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_Value = TypeVar("_Value")
_DIGITS_AS_BYTES = bytes.maketrans(b"01", b"\0\1")


def members(mask: int) -> Iterator[int]:
    """The elements of a set, smallest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def picked(values: Iterable[_Value], mask: int) -> Iterator[_Value]:
    """The values at the set's positions. For a large set it is ten times quicker than `members`."""
    return compress(values, f"{mask:b}"[::-1].encode().translate(_DIGITS_AS_BYTES))


def mask_of(elements: Iterable[int]) -> int:
    return union(1 << element for element in elements)


def union(masks: Iterable[int]) -> int:
    total = 0
    for mask in masks:
        total |= mask
    return total


def minimal(masks: Iterable[int]) -> list[int]:
    """The sets that hold no other, smallest first."""
    kept: list[int] = []
    for mask in sorted(set(masks), key=lambda mask: (mask.bit_count(), mask)):
        if all(smaller & ~mask for smaller in kept):
            kept.append(mask)
    return kept


def group_equal(masks: Iterable[int]) -> list[list[int]]:
    """The positions of equal sets, grouped in order of first appearance."""
    groups: dict[int, list[int]] = {}
    for position, mask in enumerate(masks):
        groups.setdefault(mask, []).append(position)
    return list(groups.values())


def to_matrix(masks: Sequence[int], width: int) -> Bools:
    """One row of booleans for each set."""
    size = (width + 7) // 8
    packed = np.frombuffer(b"".join([m.to_bytes(size, "little") for m in masks]), np.uint8)
    rows = packed.reshape(len(masks), size)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little").view(np.bool_)


def from_matrix(matrix: Bools) -> list[int]:
    """One set for each row of booleans."""
    return _from_packed(np.packbits(matrix, axis=1, bitorder="little"))


def _from_packed(packed: NDArray[np.uint8]) -> list[int]:
    data, size = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(data[i * size : (i + 1) * size], "little") for i in range(len(packed))]


def transpose(masks: Sequence[int], width: int) -> list[int]:
    """For each element, the set of positions in `masks` that hold it."""
    # Packed first, there is an eighth as much to move across the memory's grain.
    rows = to_matrix([*masks, *[0] * (-len(masks) % 8)], width).view(np.uint8)
    eights = rows.reshape(len(rows) // 8, 8, width)
    packed = np.einsum("ijk,j->ki", eights, 1 << np.arange(8, dtype=np.uint8))
    return _from_packed(packed)


def select(masks: Sequence[int], width: int, elements: Sequence[int]) -> list[int]:
    """The sets restricted to `elements`, each of which is renamed to its position there."""
    return from_matrix(to_matrix(masks, width).take(np.array(elements, np.int64), axis=1))
