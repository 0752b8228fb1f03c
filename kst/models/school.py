"""The default prior: imagine a varied school, and sum its students up in a few latent classes.

Students who learn at their own pace owe nothing to grades. Where the course states grades or
areas, two more kinds join them: students in the middle of a year, who are ahead in some areas and
behind in others, and students at the end of one, who missed some areas. Any of them may have gaps.
"""

import numpy as np

from kst.bits import Bools, Floats, Ints, members
from kst.inference.belief import Belief
from kst.models.learning_order import LearningOrder
from kst.models.outline import Outline
from kst.models.priors import CLASSES, ClassPrior, depth_prior
from kst.models.thinning import largest_states
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family

_STUDENTS = 4_000  # of each kind
_FEWEST_STUDENTS = 800
_CELLS = 2_000_000  # students times notions
_ROUNDS = 8
_UNSEEN = 0.1  # students imagined on each side of every notion, so that no class is sure of one
_GAPS = 1.5  # notions never learned, on average, by a student who has gaps
_FEW_GRADES = 5  # a course with more gets more latent classes
_SPREAD_IN_A_CLASS = 0.7  # grades
_OUT_OF_GRADE = 0.2  # the share of a class of whom its grade says nothing


def school_prior(outline: Outline, family: Family, is_graded: bool) -> ClassPrior:
    """`is_graded` says whether the outline is the course's own, and not just the graph's."""
    if not family.is_accessible_space:  # there is no order of learning to imagine
        depth = depth_prior(family)
        return ClassPrior(depth.weights, depth.g * (1 - _GAPS / (100 + family.size)))
    school = _School(outline, family.span)
    # Each kind has its share of the school, and its number of latent classes.
    kinds = [(0.6, CLASSES, school.at_own_pace())]
    if is_graded:
        more = 8 if outline.levels.max() >= _FEW_GRADES else 0
        kinds += [(0.28, 16 + more, school.in_mid_year()), (0.12, 8 + more, school.at_year_end())]
    parts = [(share, _classes(family.span, taught, count)) for share, count, taught in kinds]
    weights = np.concatenate([share * part.weights for share, part in parts])
    return ClassPrior(weights / weights.sum(), np.vstack([part.g for _, part in parts]))


class _School:
    """Gives what each student was taught, as [student, notion].

    Random numbers are dealt out by name, so the order of a file's rows makes no difference.
    """

    def __init__(self, outline: Outline, rules: ClauseFamily) -> None:
        self._rng = np.random.default_rng(0)
        self._outline, self._rules = outline, rules
        self._count = min(max(_CELLS // rules.size, _FEWEST_STUDENTS), _STUDENTS)
        self._places = _places([min(notion) for notion in outline.structure.notions])
        self._in_area = outline.in_area[np.argsort(list(outline.areas))].astype(np.float32)

    def at_own_pace(self) -> Bools:
        """Each notion takes a random time after its prerequisites. A student is at any point."""
        durations = np.exp(self._normal_by_notion().T)
        times = LearningOrder(self._rules.clauses).times(np.ascontiguousarray(durations)).T
        ends = np.pad(np.sort(times), ((0, 0), (0, 1)), constant_values=np.inf)
        known = np.minimum(self._evenly(0, 1.1) * (self._rules.size + 1), self._rules.size)
        learned = times < np.take_along_axis(ends, known.astype(int), 1)
        return self._with_gaps(learned, students=0.3, areas=0.01)

    def in_mid_year(self) -> Bools:
        """A student has reached some point of some grade, give or take by area and by topic."""
        levels = self._outline.levels
        unevenness = self._rng.uniform(0.2, 0.9, (self._count, 1))
        by_area = self._rng.normal(size=(self._count, len(self._in_area))) @ self._in_area
        reached = self._evenly(-0.2, levels.max() + 1.4) + unevenness * by_area
        taught = levels + 0.5 + 0.4 * self._normal_by_notion() < reached
        return self._with_gaps(taught, students=0.3, areas=0.02)

    def at_year_end(self) -> Bools:
        """A student has finished some grade, or in a few areas only the one before."""
        levels = self._outline.levels
        finished = np.minimum(np.floor(self._evenly(0, levels.max() + 1.5)), levels.max())
        taught = levels <= finished - self._in_some_areas(0.01)
        return self._with_gaps(taught, students=0.03, areas=0.15)

    def _with_gaps(self, taught: Bools, students: float, areas: float) -> Bools:
        """A share of the `students` miss single notions, and each misses a share of the `areas`."""
        has_gaps = self._rng.random((self._count, 1)) < students
        chances = self._rng.random(taught.shape, np.float32)[:, self._places]
        gaps = has_gaps & (chances < _GAPS / max(self._rules.size, 20))
        left: Bools = taught & ~gaps & ~self._in_some_areas(areas)
        return left

    def _evenly(self, low: float, high: float) -> Floats:
        return low + (high - low) * (np.arange(self._count)[:, None] + 0.5) / self._count

    def _normal_by_notion(self) -> Floats:
        return self._rng.standard_normal((self._count, self._rules.size))[:, self._places]

    def _in_some_areas(self, chance: float) -> Bools:
        chosen = self._rng.random((self._count, len(self._in_area))) < chance
        inside: Bools = chosen @ self._in_area > 0
        return inside


def _places(names: list[str]) -> Ints:
    return np.argsort(np.argsort(names))


def _classes(rules: ClauseFamily, taught: Bools, count: int) -> ClassPrior:
    """At most `count` latent classes that fit the students' states, by classification EM."""
    states = largest_states(rules, taught)
    ready = np.zeros_like(states)
    for notion, own in enumerate(rules.clauses):
        for clause in own:
            ready[:, notion] |= states[:, list(members(clause))].all(axis=1)
    leaves = np.hstack([states, ready & ~states]).astype(np.float32)
    assigned = states.sum(axis=1).argsort(kind="stable").argsort() * count // len(states)
    for _ in range(_ROUNDS):
        is_in = (assigned == np.unique(assigned)[:, None]).astype(np.float32)
        mastered, lacking = np.hsplit((is_in @ leaves).astype(float) + _UNSEEN, 2)
        weights, g = is_in.mean(axis=1, dtype=float), (mastered / (mastered + lacking)).round(6)
        # Sums of whole numbers are exact in any order, so every machine finds the same classes.
        logs = (64 * np.log(np.hstack([g, 1 - g]))).round().astype(np.float32)
        assigned = (leaves @ logs.T + (64 * np.log(weights)).round()).argmax(axis=1)
    return ClassPrior(weights, g)


def weights_in_grade(prior: Belief, levels: Floats, level: float) -> Floats:
    """The latent classes' weights among students who are working through the grade at `level`."""
    weights = prior.class_probabilities()
    known = prior.by_class()[:, : len(levels)].sum(axis=1) / weights.clip(1e-300)
    below = np.concatenate([[0], np.bincount(levels.astype(int)).cumsum()])
    reached = np.interp(known, below, np.arange(len(below)))
    distance = (reached - np.clip(level + 0.4, 0, len(below) - 1)) / _SPREAD_IN_A_CLASS
    near = weights * np.exp((np.min(distance**2) - distance**2) / 2) + 1e-300
    moved: Floats = (1 - _OUT_OF_GRADE) * near / near.sum() + _OUT_OF_GRADE * weights
    return moved
