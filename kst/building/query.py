"""QUERY: a learning space from answers to "does whoever fails all of these fail that one?"."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kst.bits import mask_of, members, transpose
from kst.building.entailment import Entailment
from kst.checks import whole_number
from kst.errors import KstError, TooLargeError, quoted, warn
from kst.structures.clauses import Clauses, conjunction
from kst.structures.names import Domain
from kst.structures.structure import Structure

MAX_FAILED = 2
MAX_CANDIDATES = 100_000_000

# Takes the failed items and the item in question. None stops the questions.
Oracle = Callable[[tuple[str, ...], str], bool | None]


class Reply(NamedTuple):
    failed: tuple[str, ...]
    item: str
    yes: bool


@dataclass(frozen=True)
class QueryResult:
    """`asked[k]` counts the questions about k failed items, and `yes` those answered yes."""

    structure: Structure
    asked: dict[int, int]
    yes: int
    finished: bool

    @property
    def questions(self) -> int:
        return sum(self.asked.values())


def query(
    items: Iterable[str],
    oracle: Oracle,
    max_failed: int | None = MAX_FAILED,
    earlier: Iterable[Reply] = (),
) -> QueryResult:
    """The largest learning space that agrees with an oracle's answers.

    Nothing is asked that the earlier answers settle, so no answers can contradict each other, and
    the result is a learning space wherever the oracle stops. With `max_failed` None, a truthful
    oracle's own learning space is found exactly. Easy items first make for fewer questions.
    `earlier` has the answers of a sitting that was stopped.

    >>> result = query(["add", "multiply"], lambda failed, item: item == "multiply")
    >>> result.structure.surmise_relation(), result.questions
    ([('add', 'multiply')], 1)
    """
    domain = Domain(items)
    return _Interview(domain, Entailment([[0]] * len(domain.items)), oracle).run(
        None, max_failed, earlier
    )


def place_item(
    structure: Structure,
    item: str,
    oracle: Oracle,
    max_failed: int | None = MAX_FAILED,
    earlier: Iterable[Reply] = (),
) -> QueryResult:
    """Take an item out of a learning space, or take a new one, and place it by QUERY.

    Only questions that involve it are asked. The projection on the other items stays as it is.
    """
    domain = Domain(list(dict.fromkeys([*structure.items, item])))
    others = [other for other in domain.items if other != item]
    if not others:
        return query([item], oracle, max_failed, earlier)
    rest = structure.project(others)
    if not rest.is_learning_space:
        raise KstError("The other items must form a learning space. Repair the structure first.")
    needs = rest.prerequisites()
    known = Entailment([list(map(domain.mask, needs.get(q, [[]]))) for q in domain.items])
    for state in map(domain.mask, rest.base()):
        known.add_no(list(members(domain.mask(others) ^ state)), list(members(state)))
    return _Interview(domain, known, oracle).run(domain.position(item), max_failed, earlier)


def structure_oracle(structure: Structure) -> Oracle:
    """The truthful answers of a structure, as for trying out QUERY."""
    family, notion = structure.family, structure.notion_of.tolist()
    position = structure.domain.position

    def oracle(failed: tuple[str, ...], item: str) -> bool:
        avoided = mask_of(notion[position(q)] for q in failed)
        return all(atom & avoided for atom in family.span.atoms(notion[position(item)]))

    return oracle


class _Stopped(Exception):
    pass


class _Interview:
    def __init__(self, domain: Domain, known: Entailment, oracle: Oracle) -> None:
        self._domain, self._known, self._oracle = domain, known, oracle
        self._everything = range(known.size)
        self._asked: dict[int, int] = {}
        self._yes = 0

    def run(self, new: int | None, max_failed: int | None, earlier: Iterable[Reply]) -> QueryResult:
        """Ask about all items or, if only one is new, about that one."""
        size = self._known.size
        most = size if max_failed is None else whole_number(max_failed, "max_failed", 1)
        counts = range(2, min(most, size - 1) + 1)
        for count in counts:
            if math.comb(size - 1, count) * (size if new is None else count + 1) > MAX_CANDIDATES:
                raise TooLargeError(
                    f"{size:,} items have more than {MAX_CANDIDATES:,} questions about {count} "
                    f"failed items, which is the limit. Set --max-failed to {count - 1}."
                )
        for reply in earlier:
            self._recall(*reply)
        finished, stages = True, []
        try:
            for item in self._everything if new is None else [new]:
                self._insert(item, (1 << (item if new is None else size)) - 1 & ~(1 << item))
            for count in counts:
                stages.append(self._known.requirements())
                self._ask_about_sets(count, new)
        except _Stopped:
            finished = False
        structure = self._structure([*stages, self._known.requirements()])
        return QueryResult(structure, self._asked, self._yes, finished)

    def _structure(self, stages: list[list[Clauses]]) -> Structure:
        """That of the last stage, one for each number of failed items, that is not too tangled."""
        names = self._domain.items
        try:
            structure = Structure.from_clauses(
                {
                    name: [[names[p] for p in members(clause)] for clause in conjunction(own)]
                    for name, own in zip(names, stages[-1], strict=True)
                }
            )
        except TooLargeError:
            if len(stages) == 1:
                raise
            warn(f"Answers about {len(stages)} failed items gave too many alternatives to be used.")
            return self._structure(stages[:-1])
        structure.declared = []  # later answers make many of the earlier rules redundant
        return structure

    def _settle(self, failed: Sequence[int], item: int) -> bool:
        """Ask, unless the answer is known."""
        if (answer := self._known.implied(failed, item)) is not None:
            return answer
        names = self._domain.items
        if (answer := self._oracle(tuple(names[q] for q in sorted(failed)), names[item])) is None:
            raise _Stopped
        self._record(failed, item, answer)
        return bool(answer)

    def _recall(self, names: Sequence[str], name: str, answer: bool) -> None:
        failed, item = list(map(self._domain.position, names)), self._domain.position(name)
        if (known := self._known.implied(failed, item)) is None:
            self._record(failed, item, answer)
        elif known != answer:
            raise KstError(
                f"The saved answer about failing {quoted(names)} and then {name!r} contradicts "
                "what is known before it. Delete that answer."
            )

    def _record(self, failed: Sequence[int], item: int, answer: bool) -> None:
        self._asked[len(failed)] = self._asked.get(len(failed), 0) + 1
        if answer:
            self._yes += 1
            self._known.add_yes(failed, item)
        else:
            self._known.add_no(failed, [item])

    def _relation(self) -> tuple[list[int], list[int]]:
        """For each item, what needs it and what it needs, itself included."""
        above = self._known.closures([1 << q for q in self._everything])
        return above, transpose(above, len(above))

    def _insert(self, item: int, placed: int) -> None:
        """Find what an item needs among those placed, and then what needs it."""
        above, below = self._relation()
        unknown, needed = placed, 0
        while unknown:
            other = _most_telling(unknown, below, above)
            needed |= below[other] if self._settle([other], item) else 0
            unknown &= ~(needed if needed >> other & 1 else above[other])
        unknown = mask_of(q for q in members(placed & ~needed) if not needed & ~below[q])
        while unknown:
            other = _most_telling(unknown, above, below)
            unknown &= ~(above if self._settle([item], other) else below)[other]

    def _ask_about_sets(self, count: int, new: int | None) -> None:
        # Most answers are no, and a no about easy failed items and a hard one settles the most.
        above, below = self._relation()
        easy_first = sorted(self._everything, key=lambda q: -above[q].bit_count())
        for item in sorted(self._everything, key=lambda q: -below[q].bit_count()):
            start = [] if new is None or new == item else [new]
            if not below[item] & mask_of(start):
                pool = [q for q in easy_first if not below[item] >> q & 1 and q not in start]
                for failed in self._unrefuted(start, pool, count, item):
                    self._settle(failed, item)

    def _unrefuted(
        self, chosen: list[int], pool: list[int], count: int, item: int
    ) -> Iterator[list[int]]:
        """The ways to fill a set up to `count` from a pool, but for those known to get a no."""
        if len(chosen) < count - 1:
            for index, q in enumerate(pool):
                yield from self._unrefuted([*chosen, q], pool[index + 1 :], count, item)
            return
        common = -1
        refuting = self._known.refuting(item)
        for q in chosen:
            common &= refuting[q]
        yield from ([*chosen, q] for q in pool if not common & refuting[q])


def _most_telling(unknown: int, by_yes: list[int], by_no: list[int]) -> int:
    """The item whose answer is expected to settle the most others. A yes is the rarer answer."""

    def worth(q: int) -> int:
        yes, no = (by_yes[q] & unknown).bit_count(), (by_no[q] & unknown).bit_count()
        return no * no * yes

    return max(members(unknown), key=worth)
