"""The passes that serve one student, over the steps of a `schedule`.

Classes are held in blocks of eight, and each block is swept in turn through the same slots.

- `leaves[block, leaf]` is a weight, as a mantissa and an exponent. It cannot underflow, however
  many answers contradict each other. All other passes work on probabilities.
- `flow[block, leaf]` is the probability that the student is of that class and has a state whose
  term has the leaf: the chance of being mastered, or ready. At ONE, it is that of the class.
"""

import math
from typing import NamedTuple

from kst.bits import Bools, Floats
from kst.compiled import in_place, inlined
from kst.inference.lanes import WIDTH, exponent_of, load, mantissa_of, spread, store, total
from kst.inference.passes import added, fill_weights
from kst.inference.schedule import LEFT, RESULT, ROOT, SUM, A, B, C, D, Indices, Steps

_LOG_2 = math.log(2)


class Room(NamedTuple):
    """Working memory, as vectors of lanes. What a sweep leaves in it serves the next ones."""

    slots: Floats
    share: Floats  # [block, sum]: the part of a sum that comes from its left side
    doubt: Floats  # [block, sum]: the flow through it, times share (1 - share)
    gain: Floats  # [sum]
    sums: int


class Kept(NamedTuple):
    """Every step's result, for one student whose answers follow each other without a break."""

    steps: Steps
    slots: Floats  # [block, mantissa or exponent of a slot]
    stale: Bools  # by slot
    waiting: Indices  # room for a list of steps


@in_place
def weigh(
    leaves: Floats, log_weights: Floats, leaf: int, log_ratio: Floats, log_without: Floats
) -> None:
    """Multiply each class's weight by `without`, and a leaf's weight in it by `ratio`."""
    for index in range(len(log_weights)):
        block, lane = index // WIDTH, index % WIDTH
        whole = math.floor(log_ratio[index] / _LOG_2)
        mantissa = leaves[block, leaf, 0, lane] * math.exp(log_ratio[index] - whole * _LOG_2)
        if mantissa >= 2:
            mantissa /= 2
            whole += 1
        leaves[block, leaf, 0, lane] = mantissa
        leaves[block, leaf, 1, lane] += whole
        log_weights[index] += log_without[index]


@inlined
def _step_up(rows: Indices, step: int, slots: Floats, room: Room, block: int) -> None:
    a, b, number = 2 * rows[step, A], 2 * rows[step, B], rows[step, SUM]
    value, exponent = load(slots, a), load(slots, a + 1)
    if b:
        value, exponent = value * load(slots, b), exponent + load(slots, b + 1)
    if number:
        c, d = 2 * rows[step, C], 2 * rows[step, D]
        other, its_exponent = load(slots, c), load(slots, c + 1)
        if d:
            other, its_exponent = other * load(slots, d), its_exponent + load(slots, d + 1)
        value, exponent, share = added(value, exponent, other, its_exponent)
        store(room.share, block * room.sums + number, share)
    result = 2 * rows[step, RESULT]
    store(slots, result, mantissa_of(value))
    store(slots, result + 1, exponent + exponent_of(value))


@inlined
def _fill_totals(up: Steps, slots: Floats, block: int, log_weights: Floats, totals: Floats) -> None:
    root, first = 2 * up.outputs[0], block * WIDTH
    for lane in range(min(WIDTH, len(totals) - first)):
        logged = math.log(slots[root, lane]) + slots[root + 1, lane] * _LOG_2
        totals[first + lane] = log_weights[first + lane] + logged


@in_place
def ascend(up: Steps, room: Room, leaves: Floats, log_weights: Floats, totals: Floats) -> None:
    """Fill the shares, and `totals` with the log of each class's weight times its states' sum."""
    size = 2 * leaves.shape[1]
    for block in range(len(leaves)):
        for at in range(size):
            store(room.slots, at, load(leaves, block * size + at))
        for step in range(len(up.rows)):
            _step_up(up.rows, step, room.slots, room, block)
        _fill_totals(up, room.slots, block, log_weights, totals)


@inlined
def ascend_again(
    kept: Kept, room: Room, leaves: Floats, log_weights: Floats, totals: Floats
) -> None:
    """The same, only above the leaves that are marked stale. It clears the marks."""
    rows, stale, count = kept.steps.rows, kept.stale, 0
    for step in range(len(rows)):
        is_stale = stale[rows[step, A]] | stale[rows[step, B]]
        is_stale |= stale[rows[step, C]] | stale[rows[step, D]]
        stale[kept.steps.fixed + step], kept.waiting[count] = is_stale, step
        count += is_stale
    for leaf in range(kept.steps.fixed):
        if stale[leaf]:
            stale[leaf] = False
            for block in range(len(leaves)):
                at = 2 * (block * leaves.shape[1] + leaf)
                store(kept.slots[block], 2 * leaf, load(leaves, at))
                store(kept.slots[block], 2 * leaf + 1, load(leaves, at + 1))
    for block in range(len(leaves)):
        slots = kept.slots[block]
        for at in range(count):
            _step_up(rows, kept.waiting[at], slots, room, block)
        _fill_totals(kept.steps, slots, block, log_weights, totals)


@inlined
def _pass_down(down: Steps, room: Room, block: int, is_flow: bool, into: Floats) -> None:
    """From `into[block, ONE]` to the leaves: a flow, or else a moment, to which sums add a gain."""
    rows, slots, first = down.rows, room.slots, block * len(down.outputs)
    store(slots, 0, spread(0.0))
    store(slots, ROOT, load(into, first))
    for step in range(len(rows)):
        whole, number = load(slots, rows[step, A]) + load(slots, rows[step, B]), rows[step, SUM]
        if rows[step, C]:
            whole = whole + (load(slots, rows[step, C]) + load(slots, rows[step, D]))
        if number:
            at = block * room.sums + number
            share = load(room.share, at)
            left = whole * share if is_flow else whole * share + load(room.gain, number)
            whole = whole - left
            store(slots, rows[step, LEFT], left)
            if is_flow:
                store(room.doubt, at, whole * share)
        store(slots, rows[step, RESULT], whole)
    for leaf in range(len(down.outputs)):
        store(into, first + leaf, load(slots, down.outputs[leaf]))


@in_place
def descend(down: Steps, room: Room, totals: Floats, flow: Floats, chances: Floats) -> None:
    """After `ascend`, fill `flow`, and `chances` with each leaf's probability but ONE's."""
    blocks, width = len(flow), flow.shape[1]
    fill_weights(totals, flow, width)
    for block in range(blocks):
        _pass_down(down, room, block, True, flow)
    for leaf in range(1, width):
        by_lane = spread(0.0)
        for block in range(blocks):
            by_lane = by_lane + load(flow, block * width + leaf)
        chances[leaf - 1] = min(total(by_lane), 1.0)


@inlined
def covary(
    up: Steps, down: Steps, room: Room, flow: Floats, points: Floats, mean: float, moments: Floats
) -> None:
    """After `descend`: covariances with a score that gives `points[q]` for each mastered notion q.

    Its `mean` must be given. `moments[block, 0]` gets its covariance with being in each class, and
    `moments[block, 1 + q]` that with being in the class and having mastered q.
    """
    rows, slots, width = up.rows, room.slots[down.slots :], flow.shape[1]
    store(slots, 0, spread(0.0))
    for notion in range(len(points)):
        store(slots, 1 + notion, spread(points[notion]))
    for leaf in range(width, up.fixed):
        store(slots, leaf, spread(0.0))
    for block in range(len(flow)):
        for step in range(len(rows)):  # the score to be expected below each node
            score, number = load(slots, rows[step, A]) + load(slots, rows[step, B]), rows[step, SUM]
            if number:
                at = block * room.sums + number
                right = load(slots, rows[step, C]) + load(slots, rows[step, D])
                store(room.gain, number, (score - right) * load(room.doubt, at))
                score = right + (score - right) * load(room.share, at)
            store(slots, rows[step, RESULT], score)
        of_class = load(flow, block * width) * (load(slots, up.outputs[0]) - mean)
        store(moments, block * width, of_class)
        _pass_down(down, room, block, False, moments)
