"""States as the log holds them: hexadecimal, with a bit for each of the model's items."""

from collections.abc import Collection, Sequence

import numpy as np

from engine.log.store import Run
from kst.bits import Bools, picked, to_matrix
from kst.structures.structure import State


def encode_state(mastered: Bools) -> str:
    return np.packbits(mastered, bitorder="little")[::-1].tobytes().hex()


def decode_states(states: Sequence[str], items: int) -> Bools:
    """[state, item]."""
    return to_matrix([int(state, 16) for state in states], items)


def encode_items(run: Run, items: Collection[str]) -> str:
    return encode_state(np.array([item in items for item in run.item_ids]))


def decode_items(run: Run, state: str) -> State:
    return frozenset(picked(run.item_ids, int(state, 16)))
