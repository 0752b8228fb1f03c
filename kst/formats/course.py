"""The course file: topics, their prerequisites and their rates, in TOML."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kst.errors import KstError, suggestion
from kst.formats.files import PathLike, clean, naming, read_text
from kst.structures.names import Domain
from kst.structures.structure import Structure

if TYPE_CHECKING:
    from kst.models.model import Model

FORMAT = 1

_RATES = {"careless": (int, float), "guess": (int, float)}
_COURSE_KEYS = {"format": int, "title": str, "description": str, "topic": list, **_RATES}
_TOPIC_KEYS = {
    "name": str,
    "grade": (int, str),
    "area": str,
    "needs": list,
    "needs_one_of": list,
    "question": list,  # read by the item bank
    **_RATES,
}
_ABOUT = "grade", "area", "question"
_TYPE_NAMES = {int: "a whole number", str: "text in quotes", list: "a list in [ ]"}


@dataclass(frozen=True)
class Course:
    """A structure with what its file says about it. The mappings hold only what was stated."""

    title: str
    structure: Structure
    description: str = ""
    careless: dict[str, float] = field(default_factory=dict)
    guess: dict[str, float] = field(default_factory=dict)
    topics: dict[str, dict[str, Any]] = field(default_factory=dict)
    saved_model: "Callable[[], Model] | None" = None

    def about(self, item: str) -> dict[str, Any]:
        """What a topic says beside its name, its prerequisites and its rates."""
        return {key: value for key, value in self.topics.get(item, {}).items() if key in _ABOUT}

    def model(self) -> "Model":
        """The model that the file holds, or else the default one with the course's own rates."""
        if self.saved_model:
            return self.saved_model()
        from kst.models.model import Model  # Numba is slow to import

        return Model(self.structure, self.careless, self.guess)


def read_course(path: PathLike) -> Course:
    """Read a course file."""
    with naming(path):
        try:
            data = tomllib.loads("\n".join(read_text(path).splitlines()))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise KstError(f"This is not valid TOML: {error}.") from None
        if isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise KstError(f"The file has format {data['format']}. Upgrade kst-engine to read it.")
        _check_keys(data, _COURSE_KEYS, "The course")
        return _as_course(data, Path(path).stem)


def _as_course(data: dict[str, Any], default_title: str) -> Course:
    listed = data.get("topic", [])
    if not listed:
        raise KstError("There are no topics. Start each one with a line [[topic]].")
    for number, topic in enumerate(listed, 1):
        if not isinstance(topic, dict) or "name" not in topic:
            raise KstError(f'Topic {number} needs a line name = "..." under its [[topic]].')
        check_topic(topic)
    domain = Domain([clean(topic["name"]) for topic in listed])
    topics = dict(zip(domain.items, listed, strict=True))
    rates = {
        rate: {q: own[rate] for q, topic in topics.items() if rate in (own := data | topic)}
        for rate in _RATES
    }
    return Course(
        data.get("title", default_title),
        Structure.from_clauses({name: _clauses(topic, domain) for name, topic in topics.items()}),
        data.get("description", ""),
        rates["careless"],
        rates["guess"],
        topics,
    )


def _clauses(topic: dict[str, Any], domain: Domain) -> list[list[str]]:
    def known(name: object) -> str:
        if not isinstance(name, str) or clean(name) not in domain.positions:
            raise KstError(
                f"Topic {topic['name']!r} needs {name!r}, which is not the name of a topic."
                + suggestion(name, domain.items)
            )
        return clean(name)

    routes = [r if isinstance(r, list) else [r] for r in topic.get("needs_one_of") or [[]]]
    return [[known(name) for name in topic.get("needs", []) + route] for route in routes]


def check_topic(topic: dict[str, Any]) -> None:
    _check_keys(topic, _TOPIC_KEYS, f"Topic {topic['name']!r}")


def _check_keys(table: dict[str, Any], types: Mapping[str, Any], owner: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise KstError(f"{owner} has an unknown key {key!r}.{suggestion(key, types)}")
        if not isinstance(value, types[key]) or isinstance(value, bool):
            expected = _TYPE_NAMES.get(types[key], "a number")
            raise KstError(f"{owner}: {key} must be {expected}.")
        if key in _RATES and not 0 <= value < 1:
            raise KstError(f"{owner}: {key} must be at least 0 and below 1, not {value}.")
