"""The tree of projections of a set of prerequisite rules, flattened into a circuit.

Each notion has a table, whose rows are the parts (see `parts`) in which it is decided first.
Different decisions higher up often leave the same part, which is why the tables stay small.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from kst.bits import members, select
from kst.errors import TooLargeError
from kst.inference.circuit import ONE, ZERO, Circuit, CircuitBuilder
from kst.inference.elimination import polished_order, promising_orders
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
    thorough: bool = True,
    polish: bool = False,
) -> Circuit:
    """List the tables for the most promising orders, and flatten the smallest.

    A `thorough` search for orders takes seconds more on a dense graph, and halves its tables.
    To `polish` a large tree takes a second or two, which pays where many answers pass through it.
    """
    best, spent = None, 0
    for order in islice(promising_orders(clauses, necessary, thorough), _ORDERS):
        limit = best.rows - 1 if best else max_rows
        tree = _list_tables(clauses, necessary, order, limit)
        best = tree or best
        spent += tree.rows if tree else limit
        if spent > _SEARCH_ROWS:
            break
    if best is None:
        raise TooLargeError(
            "The prerequisites are too densely connected for exact answers: the tree of "
            f"projections passes its limit of {max_rows:,} rows. Drop weak prerequisites, "
            "or split the course."
        )
    if polish and best.rows > _POLISHED_ROWS:
        order = polished_order(clauses, necessary)
        best = _list_tables(clauses, necessary, order, best.rows - 1) or best
    return _flatten(best)


def _list_tables(
    clauses: Sequence[Sequence[int]], necessary: Sequence[int], order: list[int], limit: int
) -> _Tree | None:
    renamed = iter(select([clause for q in order for clause in clauses[q]], len(order), order))
    splitter = Splitter(
        [list(islice(renamed, len(clauses[q]))) for q in order],
        select([necessary[q] for q in order], len(order), order),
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

    def term(mastered: int, ready: int, rows: list[_Row]) -> int:
        factors = [(table, nodes[table][row]) for table, row in rows]
        # The highest part differs most from row to row; without it, the rest is often shared.
        highest = factors.pop(0)[1] if factors else ONE
        factors += [(q, builder.mastered(tree.order[q])) for q in members(mastered)]
        factors += [(q, builder.ready(tree.order[q])) for q in members(ready)]
        return builder.multiply(highest, _shared_product(builder, sorted(factors)))

    for table in tree.tables:
        nodes.append([])
        for branches in table:
            node = ZERO
            for branch in branches:
                node = builder.add(node, term(*branch))
            nodes[-1].append(node)
    return builder.finish(term(0, 0, tree.roots))


def _shared_product(builder: CircuitBuilder, factors: Iterable[tuple[int, int]]) -> int:
    """Multiply (position, node) pairs, bracketed by the binary digits of the positions.

    Two products that differ in a few factors then share all of their other gates.
    """
    stack: list[tuple[int, int]] = []
    node, last = ONE, 0
    for position, factor in factors:
        gap = (position ^ last).bit_length()
        while stack and stack[-1][0] <= gap:
            node = builder.multiply(stack.pop()[1], node)
        stack.append((gap, node))
        node, last = factor, position
    for _, factor in reversed(stack):
        node = builder.multiply(factor, node)
    return node
