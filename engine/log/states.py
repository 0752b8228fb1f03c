"""States as the log holds them: hexadecimal, with a bit for each of the model's items."""

from collections.abc import Sequence

import numpy as np

from kst.bits import Bools, to_matrix


def encode_state(mastered: Bools) -> str:
    return np.packbits(mastered, bitorder="little")[::-1].tobytes().hex()


def decode_states(states: Sequence[str], items: int) -> Bools:
    """[state, item]."""
    return to_matrix([int(state, 16) for state in states], items)
