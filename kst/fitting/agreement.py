"""How closely answers agree with a structure, without a model and without listing states."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from kst.answers import NOT_ASKED, RIGHT, WRONG
from kst.bits import Bools, to_matrix
from kst.checks import whole_number
from kst.errors import TooLargeError, warn
from kst.fitting.pattern_passes import distances
from kst.fitting.patterns import PairCounts, Patterns
from kst.responses import ResponsesLike
from kst.results import Grid, Part, Result
from kst.statistics import ratio, wilson
from kst.structures.structure import Structure, require_structure

if TYPE_CHECKING:
    import pandas as pd

EXACT_ITEMS = 20
_RANDOM_PATTERNS = 20_000
_DISTANCES_SHOWN = 11
_SUSPECTS_SHOWN = 10


@dataclass(frozen=True)
class Suspect:
    """A direct prerequisite, and the people who solved the item while failing it.

    `needs` has one list, or one for each alternative; then a counterexample fails something in
    each. `share` is the counterexamples among those who solved the item or among those who failed
    the prerequisite, whichever group is larger. Slips and guesses alone keep it near their rates.
    `at_least` is the lower end of its 95% interval.
    """

    item: str
    needs: list[list[str]]
    students: int
    counterexamples: int
    share: float
    at_least: float


@dataclass(frozen=True)
class Agreement(Result):
    """The classical indices of `agreement`. They are NaN where they are undefined.

    Attributes
    ----------
    students, answers : int
    is_adaptive : bool
        Whether the answers decided which items a person got, which biases every index.
    distances : list of int
        `distances[d]` people would have to change d answers to agree with a state.
    di : float
        The mean distance.
    da : float
        `di` over that of random answers to the same items, which is sampled unless `da_is_exact`.
    concordant, discordant : int
        Over all pairs of an item and a prerequisite, the people who solved only the prerequisite,
        and those who solved only the item.
    gamma : float
        The difference of those two over their sum.
    vc : float
        `discordant` over the number of such pairs that were answered.
    suspects : list of Suspect
        The direct prerequisites that have counterexamples, the most contradicted first.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> kst.agreement(chain, answers).gamma
    1.0
    """

    students: int
    answers: int
    is_adaptive: bool
    distances: list[int]
    di: float
    da: float
    da_is_exact: bool
    concordant: int
    discordant: int
    gamma: float
    vc: float
    suspects: list[Suspect]

    @property
    def suspect_table(self) -> "pd.DataFrame":
        """`suspects`, a row each."""
        import pandas as pd

        return pd.DataFrame(self.suspects, columns=[own.name for own in fields(Suspect)])

    def parts(self, most_suspects: int = _SUSPECTS_SHOWN) -> Iterator[Part]:
        """The indices, the distances, and the first `most_suspects` of the suspects."""
        sampled = "" if self.da_is_exact else ", sampled"
        facts = {
            "Students": self.students,
            "Answers": self.answers,
            "DI (mean distance to a state)": self.di,
            f"DA (DI over that of random answers{sampled})": self.da,
            "Gamma (1 is perfect)": self.gamma,
            "VC (share of violated prerequisites)": self.vc,
        }
        yield Grid.of_facts(facts, "Agreement with the responses")
        if self.is_adaptive:
            yield "The items answered depend on the answers: compare these on the same data only."
        counts = [(str(distance), people) for distance, people in enumerate(self.distances)]
        if tail := sum(self.distances[_DISTANCES_SHOWN:]):
            counts[_DISTANCES_SHOWN:] = [("more", tail)]
        if shares := [(*row, row[1] / self.students) for row in counts]:
            yield Grid(["Distance", "Students", "Share"], shares, "Distance to the nearest state")
        if rows := [
            (s.item, _either(s.needs), s.students, s.counterexamples, s.share, s.at_least)
            for s in self.suspects[:most_suspects]
        ]:
            header = ["Item", "Prerequisite", "Answered", "Counterexamples", "Share", "At least"]
            yield Grid(header, rows, "Prerequisites that the data contradict most")
            yield "Slips and guesses alone give a share near their rates, usually below 0.25."


def _either(alternatives: list[list[str]], most: int = 3) -> str:
    text = " or ".join(" + ".join(names) for names in alternatives[:most])
    return text + (f" or {len(alternatives) - most} more" if len(alternatives) > most else "")


def agreement(structure: Structure, responses: ResponsesLike, seed: int = 0) -> Agreement:
    """How closely first answers agree with a structure, without a model or a list of states.

    Parameters
    ----------
    structure : Structure
    responses : Responses or DataFrame
        Missing answers count neither for the structure nor against it.
    seed : int, default 0
        For the random answers behind DA, where not all patterns can be listed.

    Returns
    -------
    Agreement

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 0], "b": [0, 0, 1, 1]})
    >>> result = agreement(Structure.from_prerequisites([("a", "b")]), answers)
    >>> result.distances, result.di, result.vc
    ([3, 1], 0.25, 0.25)

    References
    ----------
    The indices are those of `kmvalidate` in the R package kstMatrix and `kvalidate` in kst.
    """
    require_structure(structure)
    return pattern_agreement(structure, Patterns.of(responses, structure.items), seed)


def pattern_agreement(structure: Structure, patterns: Patterns, seed: int) -> Agreement:
    is_exact = patterns.is_complete and int(patterns.answered.sum()) <= EXACT_ITEMS
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    try:
        found = distances(structure, patterns.codes)
    except TooLargeError as error:
        warn(f"Distances, DI and DA are left out. {error}")
        by_distance, di, by_chance = [], np.nan, np.nan
    else:
        by_distance = np.bincount(found, patterns.counts).astype(int).tolist()
        di = float(patterns.counts @ found) / patterns.people
        by_chance = (
            _mean_of_all(structure, patterns.answered)
            if is_exact
            else _mean_of_random(structure, patterns, rng)
        )
    pairs, needs = patterns.pairs, _surmise_matrix(structure)
    discordant, concordant = (int(t[needs].sum()) for t in (pairs.only_second, pairs.only_second.T))
    suspects = [*_pair_suspects(structure, needs, pairs), *_clause_suspects(structure, patterns)]
    return Agreement(
        patterns.people,
        int(pairs.together.trace()),
        patterns.is_adaptive,
        by_distance,
        di,
        float(ratio(di, by_chance)),
        is_exact,
        concordant,
        discordant,
        float(ratio(concordant - discordant, concordant + discordant)),
        float(ratio(discordant, pairs.together[needs].sum())),
        sorted(suspects, key=lambda suspect: (-suspect.at_least, suspect.item, suspect.needs)),
    )


def _mean_of_all(structure: Structure, answered: Bools) -> float:
    """The mean distance of all 2^n patterns."""
    places = np.flatnonzero(answered)
    total, patterns = 0, 1 << len(places)
    for start in range(0, patterns, 1 << 16):
        numbers = np.arange(start, min(start + (1 << 16), patterns), dtype=np.int32)
        codes = np.full((len(numbers), len(answered)), NOT_ASKED, np.int8)
        codes[:, places] = numbers[:, None] >> np.arange(len(places), dtype=np.int32) & 1
        total += int(distances(structure, codes).sum())
    return total / patterns


def _mean_of_random(structure: Structure, patterns: Patterns, rng: np.random.Generator) -> float:
    """Tossed coins for the questions of people who are spread evenly over the data."""
    people = (np.arange(_RANDOM_PATTERNS) + 0.5) * patterns.people / _RANDOM_PATTERNS
    codes = patterns.codes[np.searchsorted(np.cumsum(patterns.counts), people)]
    asked = codes != NOT_ASKED
    codes[asked] = rng.integers(2, size=asked.sum(), dtype=np.int8)
    return float(distances(structure, codes).mean())


def _surmise_matrix(structure: Structure) -> Bools:
    """[p, q]: every state with q holds p, and some state holds q."""
    family, notion_of = structure.family, structure.notion_of
    own = [needed * (family.covered >> q & 1) for q, needed in enumerate(family.necessary)]
    needs = to_matrix(own, family.size).T[np.ix_(notion_of, notion_of)]
    np.fill_diagonal(needs, False)
    return needs


def _pair_suspects(structure: Structure, needs: Bools, pairs: PairCounts) -> Iterator[Suspect]:
    strict = (needs & ~needs.T).astype(np.float32)
    together, both, against = pairs
    for p, q in np.argwhere(needs & (strict @ strict == 0) & (against > 0)).tolist():
        solved, failed = both[p, q] + against[p, q], together[p, q] - both[p, q] - against[q, p]
        counts = together[p, q], against[p, q], max(solved, failed)
        yield _suspect(structure.items[q], [[structure.items[p]]], *map(int, counts))


def _clause_suspects(structure: Structure, patterns: Patterns) -> Iterator[Suspect]:
    """Alternatives, which no single pair shows. What all of them share is left to the pairs."""
    if not structure.family.is_span:
        return
    for notion, clauses in enumerate(structure.family.span.clauses):
        if len(clauses) < 2:
            continue
        own = [clause & ~structure.family.necessary[notion] for clause in clauses]
        needs = [structure.in_order(structure.named(c)) for c in own]
        columns = [[structure.domain.position(name) for name in names] for names in needs]
        is_known = (patterns.codes[:, np.concatenate(columns)] != NOT_ASKED).all(axis=1)
        fails = np.all([(patterns.codes[:, c] == WRONG).any(axis=1) for c in columns], axis=0)
        for item in structure.notions[notion]:
            codes = patterns.codes[:, structure.domain.position(item)]
            people, solves = patterns.counts * (is_known & (codes != NOT_ASKED)), codes == RIGHT
            if against := int(people @ (solves & fails)):
                group = int(max(people @ solves, people @ fails))
                yield _suspect(item, needs, int(people.sum()), against, group)


def _suspect(item: str, needs: list[list[str]], people: int, against: int, group: int) -> Suspect:
    # Wilson's bound keeps two counterexamples among three people from the top of the list.
    at_least = float(wilson(against, group)[0])
    return Suspect(item, needs, people, against, against / group, at_least)
