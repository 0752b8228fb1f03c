"""The axioms, each as a search for a few states that break it. None means that it holds."""

from kst.bits import members, union
from kst.structures.clause_family import ClauseFamily
from kst.structures.clauses import largest_state
from kst.structures.family import Family
from kst.structures.listing import Listing

Pair = tuple[int, int]


def missing_intersection(family: Family) -> Pair | None:
    """Two states whose intersection is no state."""
    if isinstance(family, Listing):
        everything = family.everything
        pair = Listing((everything ^ s for s in family.states), family.size).missing_union
        return (everything ^ pair[0], everything ^ pair[1]) if pair else None
    # Two atoms of one notion meet in a smaller set that still holds it.
    with_choice = [q for q, own in enumerate(family.clauses) if len(own) > 1]
    if not with_choice:
        return None
    notion = min(with_choice, key=lambda q: family.necessary[q].bit_count())
    first = family.atom_within(notion, family.everything)
    optional = next(members(first & ~family.necessary[notion]))
    return first, family.atom_within(notion, family.everything ^ 1 << optional)


def blocked_step(space: ClauseFamily, whole: int) -> Pair | None:
    """Two states with none in between that are several items apart.

    `whole` has the notions of several items. In a space, this is what breaks well-gradedness.
    """
    if merged := sorted(
        members(whole & space.covered), key=lambda q: space.necessary[q].bit_count()
    ):
        upper = space.atom_within(merged[0], space.everything)
        return largest_state(space.clauses, upper ^ 1 << merged[0]), upper
    if not space.missing_path:
        return None
    upper = space.missing_path[1]
    while removable := space.inner_fringe(upper):
        upper ^= removable & -removable
    below = (largest_state(space.clauses, upper ^ 1 << q) for q in members(upper))
    return max(below, key=int.bit_count), upper


def dead_end(listing: Listing) -> int | None:
    """A state that is not empty, and from which no single item can be removed."""
    fringes = zip(listing.states, listing.inner_fringes, strict=True)
    return next((state for state, fringe in fringes if state and not fringe), None)


def rough_step(listing: Listing) -> Pair | None:
    """A state inside another, toward which no single step leads."""
    if not listing.missing_path:
        return None
    for state, fringe in zip(listing.states, listing.outer_fringes, strict=True):
        if (larger := listing.first_other(state, state, fringe)) is not None:
            return state, larger
    return None


def inconsistent_step(listing: Listing) -> tuple[int, int, int] | None:
    """A state, an item that it is ready for, and a larger state that is not ready for it."""
    if not listing.missing_union:
        return None
    ready = dict(zip(listing.states, listing.outer_fringes, strict=True))
    for state, inner in zip(listing.states, listing.inner_fringes, strict=True):
        # What a smaller state is ready for as well has been tested there.
        for q in members(ready[state] & ~union(ready[state ^ 1 << r] for r in members(inner))):
            for larger, fringe in ready.items():
                if larger & state == state and not (larger | fringe) >> q & 1:
                    return state, q, larger
    return None
