"""QUERY: a learning space from answers to "does whoever fails all of these fail that one?"."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from kst.bits import mask_of, members, transpose
from kst.building.data_oracle import DataOracle
from kst.building.entailment import Entailment
from kst.checks import whole_number
from kst.errors import KstError, TooLargeError, quoted, warn
from kst.results import Grid, Part, Result
from kst.structures.clauses import Clauses, conjunction
from kst.structures.names import Domain
from kst.structures.overview import Overview, braced, section
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

MAX_FAILED = 2
MAX_CANDIDATES = 100_000_000

# Takes the failed items and the item in question. None stops the questions.
Oracle = Callable[[tuple[str, ...], str], bool | None]


class Reply(NamedTuple):
    failed: tuple[str, ...]
    item: str
    yes: bool


@dataclass(frozen=True)
class QueryResult(Result):
    """The learning space that QUERY found, and the answers that it rests on.

    Attributes
    ----------
    structure : Structure
    replies : list of Reply
        Each has `failed`, `item` and `yes`. Given as `earlier`, they let `query` go on.
    finished : bool
        False if the oracle stopped before the last question.

    Examples
    --------
    >>> query(["a", "b"], lambda failed, item: item == "b").table.values.tolist()
    [[('a',), 'b', True]]
    """

    structure: Structure
    replies: list[Reply] = field(repr=False)
    finished: bool

    @property
    def questions(self) -> int:
        """How many questions were answered."""
        return len(self.replies)

    @property
    def asked(self) -> dict[int, int]:
        """The number of questions, by how many failed items they name."""
        return dict(Counter(len(reply.failed) for reply in self.replies))

    @property
    def yes(self) -> int:
        """How many questions were answered yes."""
        return sum(reply.yes for reply in self.replies)

    @property
    def table(self) -> "pd.DataFrame":
        """`replies`, a row each."""
        import pandas as pd

        return pd.DataFrame(self.replies, columns=list(Reply._fields))

    def to_dict(self) -> dict[str, Any]:
        return Overview.of(self.structure).to_dict() | {
            "questions": self.questions,
            "questions_by_failed_items": {str(size): count for size, count in self.asked.items()},
            "answered_yes": self.yes,
            "finished": self.finished,
        }

    def parts(self) -> Iterator[Part]:
        facts = {"Questions": self.questions, "Answered yes": self.yes, "Finished": self.finished}
        yield Grid.of_facts(Overview.of(self.structure).facts() | facts)


@dataclass(frozen=True)
class Placement(QueryResult):
    """The result of `place_item`: a `QueryResult` that also says where the item was and is.

    Attributes
    ----------
    item : str
    before : Structure
    structure, replies, finished
        As in `QueryResult`.

    Examples
    --------
    >>> chain = Structure.from_prerequisites([("a", "b")])
    >>> place_item(chain, "b", lambda failed, item: False).to_dict()["before"]
    {'needs': [['a']], 'needed_by': []}
    """

    item: str
    before: Structure

    def _places(self) -> dict[str, dict[str, Any]]:
        places = {}
        for when, structure in (("before", self.before), ("after", self.structure)):
            needs = structure.prerequisites()
            users = [q for q, own in needs.items() if any(self.item in clause for clause in own)]
            if self.item in needs:
                places[when] = {"needs": needs[self.item], "needed_by": users}
        return places

    def to_dict(self) -> dict[str, Any]:
        return {"item": self.item, "before": None} | self._places() | super().to_dict()

    def parts(self) -> Iterator[Part]:
        lines = (
            f"{when}: needs {' or '.join(map(braced, place['needs']))}; "
            f"is needed by {braced(place['needed_by'])}"
            for when, place in self._places().items()
        )
        yield from section(f"{self.item!r} placed by {self.questions:,} questions", lines)


def query(
    items: Iterable[str],
    oracle: Oracle,
    max_failed: int | None = MAX_FAILED,
    earlier: Iterable[Reply] = (),
) -> QueryResult:
    """The largest learning space that agrees with an oracle's answers.

    Nothing is asked that the earlier answers settle, so no answers can contradict each other, and
    the result is a learning space wherever the oracle stops.

    Parameters
    ----------
    items : collection of str
        Easy items first make for fewer questions.
    oracle : callable
        `oracle(failed, item)` says whether whoever has mastered none of the tuple `failed` has
        surely not mastered `item` either. It returns None to stop. See also `DataOracle`.
    max_failed : int or None, default 2
        The most failed items in a question. With None, a truthful oracle's learning space is
        found exactly.
    earlier : iterable of Reply
        The `replies` of a run that was stopped.

    Returns
    -------
    QueryResult

    Examples
    --------
    >>> result = query(["add", "multiply"], lambda failed, item: item == "multiply")
    >>> result.structure.surmise_relation(), result.questions
    ([('add', 'multiply')], 1)

    References
    ----------
    Falmagne and Doignon, *Learning Spaces* (2011), chapters 15 and 16. Yoshikawa, Hirai and
    Makino, arXiv 1508.05465.
    """
    items = Domain(items).items
    domain = Domain(oracle.easiest_first(items) if isinstance(oracle, DataOracle) else items)
    found = _Interview(domain, Entailment([[0]] * len(items)), oracle).run(
        None, max_failed, earlier
    )
    return replace(found, structure=found.structure.project(items))


def place_item(
    structure: Structure,
    item: str,
    oracle: Oracle,
    max_failed: int | None = MAX_FAILED,
    earlier: Iterable[Reply] = (),
) -> Placement:
    """Take an item out of a learning space, or take a new one, and place it by QUERY.

    Only questions that involve it are asked. The projection on the other items stays as it is.

    Parameters
    ----------
    structure : Structure
    item : str
    oracle, max_failed, earlier
        As for `query`.

    Returns
    -------
    Placement

    Examples
    --------
    >>> chain = Structure.from_prerequisites([("a", "b")])
    >>> place_item(chain, "c", lambda failed, item: item == "c").structure.prerequisites()["c"]
    [['b']]
    """
    domain = Domain(list(dict.fromkeys([*structure.items, item])))
    others = [other for other in domain.items if other != item]
    if isinstance(oracle, DataOracle) and item not in oracle.items:
        raise KstError(f"The responses have no answers to {item!r}.")
    if not others:
        return Placement(Structure.from_prerequisites([], [item]), [], True, item, structure)
    rest = structure.project(others)
    if not rest.is_learning_space:
        raise KstError("The other items must form a learning space. Repair the structure first.")
    needs = rest.prerequisites()
    known = Entailment([list(map(domain.mask, needs.get(q, [[]]))) for q in domain.items])
    for state in map(domain.mask, rest.base()):
        known.add_no(list(members(domain.mask(others) ^ state)), list(members(state)))
    found = _Interview(domain, known, oracle).run(domain.position(item), max_failed, earlier)
    return Placement(found.structure, found.replies, found.finished, item, structure)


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
        self._replies: list[Reply] = []

    def run(self, new: int | None, max_failed: int | None, earlier: Iterable[Reply]) -> QueryResult:
        """Ask about all items or, if only one is new, about that one."""
        size = self._known.size
        most = size if max_failed is None else whole_number(max_failed, "max_failed", 1)
        counts = range(2, min(most, size - 1) + 1)
        for count in counts:
            if math.comb(size - 1, count) * (size if new is None else count + 1) > MAX_CANDIDATES:
                raise TooLargeError(
                    f"{size:,} items have more than {MAX_CANDIDATES:,} questions about {count} "
                    f"failed items, which is the limit. Give `max_failed={count - 1}`."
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
        return QueryResult(structure, self._replies, finished)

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
        names = self._domain.items
        asked = tuple(names[q] for q in sorted(failed))
        self._replies.append(Reply(asked, names[item], bool(answer)))
        if answer:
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
                for failed in self._open_sets(start, pool, count, item):
                    self._settle(failed, item)

    def _open_sets(
        self, chosen: list[int], pool: list[int], count: int, item: int
    ) -> Iterator[list[int]]:
        """The ways to fill a set up to `count` from a pool, but for those known to get a no."""
        if len(chosen) < count - 1:
            for index, q in enumerate(pool):
                yield from self._open_sets([*chosen, q], pool[index + 1 :], count, item)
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
