"""Moving between states: the next larger ones, neighbourhoods and learning paths."""

from collections.abc import Iterator

from kst.bits import from_matrix, members, minimal, to_matrix
from kst.errors import TooLargeError
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family
from kst.structures.unions import check_listable, most_listed

MAX_NEIGHBOURS = 200_000
MAX_PATH_STATES = 20_000
_MAX_COMPARISONS = 5_000_000


def covers(family: Family, state: int) -> list[int]:
    """The larger states with no state in between."""
    if family.is_accessible_space:
        return [state | 1 << q for q in members(family.outer_fringe(state))]
    larger = {state | other for other in family.generators() if other & ~state}
    return minimal(
        larger if isinstance(family, ClauseFamily) else filter(family.__contains__, larger)
    )


def neighbourhood(family: Family, sizes: list[int], state: int, distance: int) -> list[int]:
    """The other states that differ in at most `distance` items; a notion has `sizes[q]` items."""
    if not family.is_accessible_space:
        rows = family.matrix(most_listed(family.size))
        apart = sum(
            (column != known) * size
            for column, known, size in zip(
                rows.T, to_matrix([state], family.size)[0], sizes, strict=True
            )
        )
        return from_matrix(rows[(apart > 0) & (apart <= distance)])
    # In a well-graded family, each of them is reached by steps that only lead further away.
    apart_by = {state: 0}
    for near in (reached := [state]):
        if apart_by[near] == distance:
            continue
        for q in members((family.inner_fringe(near) | family.outer_fringe(near)) & ~(near ^ state)):
            if (far := near ^ 1 << q) not in apart_by and apart_by[near] + sizes[q] <= distance:
                apart_by[far] = apart_by[near] + sizes[q]
                reached.append(far)
        check_listable(len(reached), MAX_NEIGHBOURS)
    return reached[1:]


def _lowest(family: Family) -> list[int]:
    return [0] if 0 in family else minimal(family.generators())


def learning_paths(family: Family) -> Iterator[list[int]]:
    """The maximal chains of states, one at a time."""
    path: list[int] = []
    choices = [iter(_lowest(family))]
    while choices:
        state = next(choices[-1], None)
        del path[len(choices) - 1 :]
        if state is None:
            choices.pop()
            continue
        path.append(state)
        if larger := covers(family, state):
            choices.append(iter(larger))
        else:
            yield list(path)


def count_learning_paths(family: Family) -> int:
    states = from_matrix(family.matrix(MAX_PATH_STATES))
    if not family.is_accessible_space and len(states) * len(family.generators()) > _MAX_COMPARISONS:
        raise TooLargeError("The structure has too many states to count its learning paths.")
    onward: dict[int, int] = {}
    for state in reversed(states):
        onward[state] = sum(onward[larger] for larger in covers(family, state)) or 1
    return sum(onward[state] for state in _lowest(family))
