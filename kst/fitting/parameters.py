"""The parameters of the BLIM and the SLM: which are free, and where each stands in one vector."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kst.bits import Bools, Floats, Ints, from_matrix, group_equal
from kst.errors import KstError, TooLargeError, quoted
from kst.inference.circuit import Circuit
from kst.models.priors import ClassPrior, Prior, StatePrior
from kst.models.rates import by_item, require
from kst.structures.listing import Listing
from kst.structures.names import Domain, name_list
from kst.structures.structure import Structure

MAX_STATES = 200_000
RATES = ("careless", "guess")
START = 0.1
LEAST_RATE = 1e-6  # as in pks
LEAST_PROBABILITY = 1e-12

Fixed = float | Mapping[str, float] | None
Equal = bool | Iterable[Iterable[str]]


@dataclass(frozen=True, eq=False)
class Parameters:
    """The vector holds the free rates, then each state's probability (BLIM) or notion's g (SLM).

    `slots` and `fixed` are [careless or guess, item]. A slot is a position in the vector, shared
    by equal rates, or -1 for a rate that stays at its value in `fixed`.
    """

    structure: Structure
    is_blim: bool
    slots: Ints
    fixed: Floats

    @classmethod
    def of(
        cls,
        structure: Structure,
        is_blim: bool,
        answered: Bools,
        fixed: tuple[Fixed, Fixed],
        equal: tuple[Equal, Equal],
    ) -> Self:
        domain = structure.domain
        values = np.array([_fixed(domain, *given) for given in zip(fixed, RATES, strict=True)])
        slots, count = np.full(values.shape, -1), 0
        for row, name in enumerate(RATES):
            for group in _groups(domain, equal[row], name):
                stated = np.unique(values[row, group][~np.isnan(values[row, group])])
                if len(stated) > 1:
                    names = quoted(domain.items[item] for item in group)
                    raise KstError(f"The {name} rates of {names} are equal, yet fixed apart.")
                if len(stated):
                    values[row, group] = stated[0]
                elif answered[group].any():
                    slots[row, group], count = count, count + 1
        require(
            domain,
            ~(values.sum(axis=0, keepdims=True) >= 1),
            "Fixed careless and guess rates must add up to less than 1",
        )
        listed = _listed(structure) if is_blim else structure
        return cls(listed, is_blim, slots, np.nan_to_num(values, nan=START))

    @cached_property
    def free_rates(self) -> int:
        return int(self.slots.max()) + 1

    @cached_property
    def size(self) -> int:
        family = self.structure.family
        return self.free_rates + (family.count() if self.is_blim else family.size)

    @property
    def count(self) -> int:
        """The free parameters: state probabilities add up to 1."""
        return self.size - self.is_blim

    @property
    def circuit(self) -> Circuit:
        return self._listing.circuit_by_state if self.is_blim else self.structure.family.circuit

    @property
    def _listing(self) -> Listing:
        assert isinstance(self.structure.family, Listing)
        return self.structure.family

    def rates(self, vector: Floats) -> Floats:
        """[careless or guess, item]"""
        return np.where(self.slots < 0, self.fixed, vector[self.slots])

    def by_slot(self, by_rate: Floats) -> Floats:
        """Values by rate and item, summed for each free rate."""
        return np.bincount(self._bins, by_rate.ravel())[1:].astype(float, copy=False)

    @cached_property
    def _bins(self) -> Ints:
        return self.slots.ravel() + 1

    def leaves(self, vector: Floats) -> Floats:
        """The prior, as the circuit's leaves."""
        own = vector[self.free_rates :]
        if self.is_blim:
            return np.concatenate([np.ones(2 * self.structure.family.size), own])
        return np.concatenate([own, 1 - own])

    def prior(self, vector: Floats) -> Prior:
        own = vector[self.free_rates :]
        return StatePrior(own) if self.is_blim else ClassPrior(np.ones(1), own[None])

    @cached_property
    def least(self) -> Floats:
        least = np.full(self.size, LEAST_RATE)
        if self.is_blim:
            least[self.free_rates :] = LEAST_PROBABILITY
        return least

    def feasible(self, vector: Floats) -> Floats:
        if self.is_blim:
            vector[self.free_rates :] /= vector[self.free_rates :].sum()
        return np.minimum(np.maximum(vector, self.least), 1 - self.least)

    def start(self, rng: np.random.Generator | None = None) -> Floats:
        """The customary start, or a random one."""
        if rng is None:
            return self.feasible(np.full(self.size, START))
        rates = rng.uniform(0.01, 0.5, self.free_rates)
        return self.feasible(np.concatenate([rates, rng.random(self.size - self.free_rates)]))

    def restricts(self, other: Self) -> bool:
        """Whether this model is the other one with further constraints, on the same states."""
        own, theirs = self.structure, other.structure
        if self.is_blim > other.is_blim or own.items != theirs.items:
            return False
        rates = self.rates(self.start(np.random.default_rng(0)))
        nearest = np.append(other.by_slot(rates) / other.by_slot(np.ones_like(rates)), 0)
        if not np.allclose(other.rates(nearest), rates, rtol=1e-9, atol=0):
            return False
        if other.is_blim:
            return own.count_states() == len(other.states) and all(s in own for s in other.states)
        return own.to_dict() == theirs.to_dict()

    @cached_property
    def states(self) -> list[frozenset[str]]:
        """The BLIM's states, in the vector's order."""
        return [self.structure.named(state) for state in self._listing.states]

    def names(self) -> list[str]:
        """Such as `careless(a)`, `guess(a, b)` for equal rates, `P({a, b})` and `g(a)`."""
        items, in_order = self.structure.items, self.structure.in_order
        names = []
        for name, slots in zip(RATES, self.slots.tolist(), strict=True):
            groups = [group for group in group_equal(slots) if slots[group[0]] >= 0]
            names += [f"{name}({_joined(items[q] for q in group)})" for group in groups]
        if self.is_blim:
            return names + [f"P({{{_joined(in_order(s))}}})" for s in self.states]
        return names + [f"g({_joined(notion)})" for notion in self.structure.notions]


def _joined(items: Iterable[str]) -> str:
    """Quotes keep the one item "a, b" apart from the two."""
    return ", ".join(repr(item) if "," in item or "'" in item else item for item in items)


def _fixed(domain: Domain, given: Fixed, name: str) -> Floats:
    values = by_item(domain, np.nan if given is None else given, np.nan, name)
    if len(values) > 1:
        raise KstError(f"Give {name} as one number, or as a number for each item.")
    require(domain, ~((values < 0) | (values >= 1)), f"A fixed {name} rate is from 0 to below 1")
    row: Floats = values[0]
    return row


def _groups(domain: Domain, equal: Equal, name: str) -> list[list[int]]:
    """All items, in groups that share a rate, by their first item. Groups that overlap are one."""
    labels = np.arange(len(domain.items))
    groups = [domain.items] * equal if isinstance(equal, bool) else equal
    for group in groups if isinstance(groups, Iterable) else [groups]:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise KstError(f"equal_{name} is True, or groups of items such as [['a', 'b']].")
        joined = labels[[domain.position(item) for item in name_list(group)]]
        labels[np.isin(labels, joined)] = joined.min(initial=len(labels))
    return group_equal(labels.tolist())


def _listed(structure: Structure) -> Structure:
    if structure.count_states() > MAX_STATES:
        raise TooLargeError(
            f"A BLIM has a probability for each state, and takes up to {MAX_STATES:,} states. "
            "This structure has more: fit the default kind, 'classes', which lists none."
        )
    if isinstance(structure.family, Listing):
        return structure
    listed = Structure.from_masks(structure.domain, from_matrix(structure.state_matrix()), False)
    listed.skill_map = structure.skill_map
    return listed
