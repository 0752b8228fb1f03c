"""The tree of projections of a set of prerequisite rules, flattened into a circuit.

Each notion has a table, whose rows are the parts (see `parts`) in which it is decided first.
Different decisions higher up often leave the same part, which is why the tables stay small.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from kst.bits import select
from kst.errors import TooLargeError
from kst.inference.circuit import ONE, ZERO, Circuit, CircuitBuilder
from kst.inference.elimination import Search, polished_order, promising_orders
from kst.inference.parts import Part, Splitter

MAX_ROWS = 400_000
_MAX_WORK = 40_000_000  # notions summed over rows: what the time to list the tables follows
_ORDERS = 4
_SEARCH_ROWS = 10_000  # no further order is tried once this many rows have been listed
_POLISHED_ROWS = 5_000  # a smaller tree is quick enough as it is

_Row = tuple[int, int]  # a table and a row in it
_Branch = tuple[int, int, list[_Row]]  # mastered notions, ready notions and the rows that follow


@dataclass
class _Tree:
    order: list[int]  # inside the tree, a notion goes by its position in this list
    tables: list[list[list[_Branch]]]
    roots: list[_Row]
    rows: int


def circuit_of_clauses(
    clauses: Sequence[Sequence[int]],
    necessary: Sequence[int],
    max_rows: int = MAX_ROWS,
    search: Search = "thorough",
    polish: bool = False,
) -> Circuit:
    """List the tables for the most promising orders, and flatten the smallest.

    A "thorough" `search` for orders takes a second more on a dense graph, and halves its tables.
    To `polish` a large tree takes about as long, which pays where many answers pass through it.
    """
    best = _smallest_tree(clauses, necessary, max_rows, search, fringes=True)
    if polish and best.rows > _POLISHED_ROWS:
        order = polished_order(clauses, necessary)
        best = _list_tables(clauses, necessary, order, best.rows - 1, fringes=True) or best
    return _flatten(best)


def has_tree_within(clauses: Sequence[Sequence[int]], necessary: Sequence[int], rows: int) -> bool:
    """Whether a "quick" search finds a tree of at most so many rows."""
    order = next(promising_orders(clauses, necessary, "quick", fringes=True))
    return _list_tables(clauses, necessary, order, rows, fringes=True) is not None


def count_states(clauses: Sequence[Sequence[int]], necessary: Sequence[int]) -> int:
    """Exactly. It does not matter here which notions are ready, so the tree is a smaller one."""
    tree = _smallest_tree(clauses, necessary, MAX_ROWS, "thorough", fringes=False)
    counts: list[list[int]] = []

    def count(rows: list[_Row]) -> int:
        return math.prod([counts[table][row] for table, row in rows])

    for table in tree.tables:
        counts.append([sum([count(rows) for *_, rows in branches]) for branches in table])
    return count(tree.roots)


def _smallest_tree(
    clauses: Sequence[Sequence[int]],
    necessary: Sequence[int],
    max_rows: int,
    search: Search,
    fringes: bool,
) -> _Tree:
    best, spent = None, 0
    for order in islice(promising_orders(clauses, necessary, search, fringes), _ORDERS):
        limit = best.rows - 1 if best else max_rows
        tree = _list_tables(clauses, necessary, order, limit, fringes)
        best = tree or best
        spent += tree.rows if tree else limit
        if spent > _SEARCH_ROWS or (best and not fringes):  # a count needs its tree only once
            break
    if best is None:
        raise TooLargeError(
            "The prerequisites are too densely connected for exact answers: the tree of "
            f"projections passes its limit of {max_rows:,} rows. Drop weak prerequisites, "
            "or split the course."
        )
    return best


def _list_tables(
    clauses: Sequence[Sequence[int]],
    necessary: Sequence[int],
    order: list[int],
    limit: int,
    fringes: bool,
) -> _Tree | None:
    renamed = iter(select([clause for q in order for clause in clauses[q]], len(order), order))
    splitter = Splitter(
        [list(islice(renamed, len(clauses[q]))) for q in order],
        select([necessary[q] for q in order], len(order), order),
        fringes,
    )
    found: list[dict[Part, _Row]] = [{} for _ in order]
    rows = work = 0

    def row_of(part: Part) -> _Row:
        nonlocal rows, work
        top = part[0].bit_length() - 1
        if (row := found[top].get(part)) is None:
            row = found[top][part] = top, len(found[top])
            rows += 1
            work += part[0].bit_count()
        return row

    roots = [row_of(part) for part in splitter.whole()]
    tables: list[list[list[_Branch]]] = [[] for _ in order]
    for notion in reversed(range(len(order))):
        for part in found.pop():
            outcomes = splitter.decide(part, notion, False), splitter.decide(part, notion, True)
            tables[notion].append(
                [(o[0], o[1], [row_of(rest) for rest in o[2]]) for o in outcomes if o]
            )
            if rows > limit or work > _MAX_WORK:
                return None
    return _Tree(order, tables, roots, rows)


def _flatten(tree: _Tree) -> Circuit:
    builder = CircuitBuilder(len(tree.order))
    nodes: list[list[int]] = []

    @cache
    def product(mastered: int, ready: int, tops: int, parts: tuple[int, ...]) -> int:
        """Of some leaves, and of the nodes of `parts`, whose tables are `tops`.

        It is bracketed by the binary digits of the positions, so two products that differ in a few
        factors share all of their other gates.
        """
        positions = mastered | ready | tops
        first, last = (positions & -positions).bit_length() - 1, positions.bit_length() - 1
        if first == last:
            if not mastered | ready:
                return parts[0] if parts else ONE
            return (builder.mastered if mastered else builder.ready)(tree.order[last])
        digit = (first ^ last).bit_length() - 1
        low = (1 << (last >> digit << digit)) - 1
        lower = (tops & low).bit_count()
        return builder.multiply(
            product(mastered & low, ready & low, tops & low, parts[:lower]),
            product(mastered & ~low, ready & ~low, tops & ~low, parts[lower:]),
        )

    def term(mastered: int, ready: int, rows: list[_Row]) -> int:
        rows.sort()
        parts, tops = [nodes[table][row] for table, row in rows], 0
        # The highest part differs most from row to row; without it, the rest is often shared.
        highest = parts.pop() if parts else ONE
        for table, _ in rows[:-1]:
            tops |= 1 << table
        return builder.multiply(highest, product(mastered, ready, tops, tuple(parts)))

    for table in tree.tables:
        nodes.append([])
        for branches in table:
            node = ZERO
            for branch in branches:
                node = builder.add(node, term(*branch))
            nodes[-1].append(node)
    root = term(0, 0, tree.roots)
    product.cache_clear()  # it refers to itself, and so would wait for the garbage collector
    return builder.finish(root)
