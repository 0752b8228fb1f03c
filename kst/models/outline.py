"""What a course says about its items beside their prerequisites: grades and areas."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from kst.bits import Bools, Floats, members, to_matrix, transpose, union
from kst.errors import KstError, quoted
from kst.structures.names import name_list
from kst.structures.structure import Structure

Grade = int | str

_MOST_BRANCHES = 13  # so that 29 questions can try each of them twice
_SMALLEST_BRANCH = 5  # notions
_BANDS = 4  # of depth, which stand in for grades
_NUMBER = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?|\d+")
_PLAIN_WORDS = re.compile(r"\b(?:grade|gr|g|year|yr|y|st|nd|rd|th)\b|[\W_]")
_BEFORE_FIRST = {"k": 0, "kg": 0, "kindergarten": 0, "reception": 0, "prek": -1, "pk": -1, "tk": -1}


class Outline:
    """The `grades` of some items, and the items of some `areas`, which may overlap."""

    def __init__(
        self,
        structure: Structure,
        grades: Mapping[str, Grade] | None = None,
        areas: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        if not all(own is None or isinstance(own, Mapping) for own in (grades, areas)):
            raise KstError("`grades=` maps items to grades, and `areas=` maps areas to items.")
        self.structure = structure
        self.grades = {
            q: grade if isinstance(grade, int) else str(grade)
            for q, grade in (grades or {}).items()
        }
        self.areas = {str(name): name_list(own) for name, own in (areas or {}).items()}
        for item in [*self.grades, *(q for own in self.areas.values() for q in own)]:
            structure.domain.position(item)

    def to_dict(self) -> dict[str, Any]:
        return {name: own for name in ("grades", "areas") if (own := getattr(self, name))}

    @cached_property
    def in_area(self) -> Bools:
        """[area, notion]."""
        matrix = np.zeros((len(self.areas), self.structure.family.size), np.bool_)
        for row, own in zip(matrix, self.areas.values(), strict=True):
            row[[self.structure.notion_position(item) for item in own]] = True
        return matrix

    @cached_property
    def _reading(self) -> dict[Grade, tuple[str, float | None]]:
        return {grade: _read(grade) for grade in self.grades.values()}

    @cached_property
    def _ranks(self) -> dict[tuple[str, float | None], int]:
        """The grades from the lowest. Numbers order them, and depth places those without one."""
        depths: dict[tuple[str, float | None], list[int]] = {}
        for item, grade in self.grades.items():
            depth = self.structure.family.depths[self.structure.notion_position(item)]
            depths.setdefault(self._reading[grade], []).append(depth)
        # "Level 1" to "Level 4" are a series. Beside them, "Algebra 1" is only a name.
        series = Counter(words for words, number in depths if number is not None)
        main = max(sorted(series), key=series.__getitem__, default=None)
        ordered = sorted(key for key in depths if key[0] == main and key[1] is not None)
        mean = {key: float(np.mean(own)) for key, own in depths.items()}
        for key in sorted(mean.keys() - ordered, key=lambda key: (mean[key], str(key))):
            ordered.insert(sum(mean[other] <= mean[key] for other in ordered), key)
        return {key: rank for rank, key in enumerate(ordered)}

    @property
    def grade_names(self) -> list[str]:
        """The grades as the course writes them, from the lowest."""
        names = {self._reading[grade]: str(grade) for grade in self._reading}
        return [names[key] for key in self._ranks]

    def grade_name_of(self, item: str) -> str | None:
        """The one of `grade_names` that an item has, however the course spells it there."""
        if item not in self.grades:
            return None
        return self.grade_names[self._ranks[self._reading[self.grades[item]]]]

    @property
    def divides(self) -> bool:
        """Whether it has several grades or several areas."""
        return len(self._ranks) > 1 or len(self.areas) > 1

    @cached_property
    def levels(self) -> Floats:
        """By notion, its grade counted from 0. Without two grades, bands of depth stand in.

        A notion without a grade takes the usual one at its depth, kept between the grades of
        what it needs and of what needs it.
        """
        family = self.structure.family
        depths = np.array(family.depths)
        if len(self._ranks) < 2:
            bands = np.sort(depths).searchsorted(depths) * _BANDS // family.size
            return np.unique(bands, return_inverse=True)[1].astype(float)
        levels = np.full(family.size, np.nan)
        for item, grade in self.grades.items():
            levels[self.structure.notion_position(item)] = self._ranks[self._reading[grade]]
        stated = ~np.isnan(levels)
        needs = to_matrix(family.necessary, family.size)
        for notion in np.flatnonzero(~stated):
            distance = abs(depths[stated] - depths[notion])
            usual = np.floor(np.median(levels[stated][distance == distance.min()]))
            least = levels[stated & needs[notion]].max(initial=0)
            most = levels[stated & needs[:, notion]].min(initial=np.inf)
            levels[notion] = max(least, min(usual, most))
        return levels

    def level_of(self, grade: Grade) -> float:
        """Where a class's grade lies among the course's, which need not have it."""
        key = words, number = _read(grade)
        if key in self._ranks:
            return self._ranks[key]
        if not self.grades:
            raise KstError("The course gives its topics no grades, so a class can have none.")
        numbered = {n: rank for (w, n), rank in self._ranks.items() if n is not None and w == words}
        if number is None or not numbered:
            raise KstError(f"The course's grades are {quoted(self.grade_names)}, not {grade!r}.")
        beyond = float(np.clip(number - np.clip(number, min(numbered), max(numbered)), -1, 1))
        return float(np.interp(number, list(numbered), list(numbered.values()))) + beyond


def _read(grade: Grade) -> tuple[str, float | None]:
    """A grade's words and number. 3, "Grade 3" and "3rd" are the same, and "K" is 0."""
    text = str(grade).casefold()
    words = _PLAIN_WORDS.sub("", _NUMBER.sub(" ", text))
    if number := _NUMBER.search(text):
        return words, float(number[0])
    return ("", _BEFORE_FIRST[words]) if words in _BEFORE_FIRST else (words, None)


def branches(structure: Structure) -> dict[str, list[str]]:
    """Areas for a graph that states none. A branch is an item with all that needs it.

    These are the smallest branches above some size, so every larger branch holds one of them.
    """
    family = structure.family
    above = transpose(family.necessary, family.size)
    sizes = [own.bit_count() for own in above]
    for least in sorted({size for size in sizes if size >= _SMALLEST_BRANCH}):
        large = [q for q in range(family.size) if sizes[q] >= least]
        needed = union(family.necessary[q] & ~(1 << q) for q in large)
        if len(roots := [q for q in large if not needed >> q & 1]) <= _MOST_BRANCHES:
            notions = structure.notions
            return {
                notions[root][0]: [item for q in members(above[root]) for item in notions[q]]
                for root in roots
            }
    return {}
