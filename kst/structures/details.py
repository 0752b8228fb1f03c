"""Listings of a structure's base, atoms, relation, paths and states, and of one state's place."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from kst.errors import TooLargeError
from kst.plain import plain
from kst.results import Part, Result
from kst.structures.overview import MOST_LINES, arrows, braced, count_for_json, count_text, section
from kst.structures.structure import State, Structure


@dataclass(frozen=True)
class Listings(Result):
    """Those named in `show`: "base", "states", "relation", "atoms" or "function", and "paths"."""

    structure: Structure
    show: tuple[str, ...]
    most_paths: int = 20

    def _ordered(self, states: Iterable[State]) -> list[list[str]]:
        return list(map(self.structure.in_order, states))

    def _path_count(self) -> int | None:
        with suppress(TooLargeError):
            return self.structure.count_learning_paths()
        return None

    def to_dict(self) -> dict[str, Any]:
        structure, ordered = self.structure, self._ordered
        data: dict[str, Any] = {}
        if "base" in self.show:
            data["base"] = ordered(structure.base())
        if "states" in self.show:
            data["state_list"] = ordered(structure.states())
        if "relation" in self.show:
            data["surmise_relation"] = plain(structure.surmise_relation())
        if "atoms" in self.show or "function" in self.show:
            data["surmise_function"] = {q: ordered(structure.atoms(q)) for q in structure.items}
        if "paths" in self.show:
            data["learning_path_count"] = count_for_json(self._path_count())
            data["learning_paths"] = [
                ordered(step for a, b in pairwise([State(), *path]) if (step := b - a))
                for path in islice(structure.learning_paths(), self.most_paths)
            ]
        return data

    def parts(self) -> Iterator[Part]:
        data = self.to_dict()
        yield from section("Base", map(braced, data.get("base", [])))
        yield from section("States", map(braced, data.get("state_list", [])))
        if "surmise_relation" in data:
            pairs = arrows(data["surmise_relation"]) or ["no pairs"]
            yield from section("Surmise relation (prerequisite -> item)", pairs)
        atoms = data.get("surmise_function", {})
        yield from section(
            "Surmise function (each item's atoms)",
            (f"{q!r}: {' or '.join(map(braced, own)) or 'none'}" for q, own in atoms.items()),
        )
        if paths := data.get("learning_paths"):
            count = data["learning_path_count"]
            total = count_text(int(count)) if count else "very many"
            yield from section(
                f"Learning paths ({len(paths):,} of {total})",
                (" -> ".join(" + ".join(map(repr, step)) for step in path) for path in paths),
            )


@dataclass(frozen=True)
class Surroundings(Result):
    """A state's fringes, and the states that differ from it in at most `distance` items."""

    structure: Structure
    state: State
    distance: int = 1

    def to_dict(self) -> dict[str, Any]:
        structure, state, in_order = self.structure, self.state, self.structure.in_order
        return {
            "state": in_order(state),
            "inner_fringe": in_order(structure.inner_fringe(state)),
            "outer_fringe": in_order(structure.outer_fringe(state)),
            "neighbourhood": [
                {"add": in_order(near - state), "drop": in_order(state - near)}
                for near in structure.neighbourhood(state, self.distance)
            ],
        }

    def parts(self) -> Iterator[Part]:
        data = self.to_dict()
        steps = [
            ", ".join(f"{verb} {braced(items)}" for verb, items in near.items() if items)
            for near in data.pop("neighbourhood")
        ]
        for name, items in data.items():
            yield from section(name.replace("_", " ").capitalize(), [braced(items)])
        yield from section("Neighbouring states", steps or ["none"], MOST_LINES)
