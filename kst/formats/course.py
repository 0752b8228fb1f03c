"""The course file: topics, their prerequisites and their rates, in TOML."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from kst.errors import KstError, TooLargeError, quoted, suggestion, warn
from kst.files import PathLike, clean, naming, read_text, write_text
from kst.formats.images import add_images, is_data_url
from kst.structures.names import Domain
from kst.structures.structure import Structure, needs_and_routes

if TYPE_CHECKING:
    from kst.models.model import Model

FORMAT = 1
MAX_NESTING = 32

_TOO_DEEP = f"Lists and tables are nested deeper than the limit of {MAX_NESTING}."
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_NESTING}}}", re.MULTILINE)

_RATES = {"careless": (int, float), "guess": (int, float)}
_COURSE_KEYS = {"format": int, "id": str, "title": str, "description": str, "topic": list, **_RATES}
_COURSE_KEYS |= {"base": list, "states": list}  # for what prerequisites cannot express
_COURSE_KEYS |= {"tidy": bool}  # for each question that does not say
_TOPIC_KEYS = {
    "name": str,
    "formerly": list,
    "grade": (int, str),
    "area": str,
    "standards": list,
    "hint": str,
    "lesson": str,
    "images": dict,  # data URLs, by file name
    "needs": list,
    "needs_one_of": list,
    "question": list,  # read by the item bank
    **_RATES,
}
_ABOUT = {"formerly": "former names", "grade": "grades", "area": "areas", "question": "questions"}
_ABOUT |= {"standards": "standards", "hint": "hints", "lesson": "lessons", "images": "images"}
_TYPE_NAMES: dict[object, str] = {
    int: "a whole number",
    str: "text in quotes",
    list: "a list in [ ]",
}
_TYPE_NAMES |= {
    bool: "true or false",
    dict: "a table",
    (int, str): "a whole number, or text in quotes",
}


@dataclass(frozen=True)
class Course:
    """A structure with what its file says about it: the result of `read_course`.

    Attributes
    ----------
    title, description : str
    structure : Structure
    careless, guess : dict
        By topic, only the rates that the file states.
    topics : dict
        Each topic's table in the file, with its questions.
    id : str or None
        Says that two files are versions of one course.
    saved_model : callable or None
        Builds the model, where the file is a model file. `model()` calls it.

    Examples
    --------
    >>> Course("Sums", Structure.from_prerequisites([], ["add"]), guess={"add": 0.25}).rates("add")
    {'guess': 0.25}
    """

    title: str
    structure: Structure
    description: str = ""
    careless: dict[str, float] = field(default_factory=dict)
    guess: dict[str, float] = field(default_factory=dict)
    topics: dict[str, dict[str, Any]] = field(default_factory=dict)
    saved_model: "Callable[[], Model] | None" = None
    id: str | None = None  # says that two files are versions of one course

    def about(self, item: str) -> dict[str, Any]:
        """What the topic `item` says beside its name, its prerequisites and its rates."""
        return {key: value for key, value in self.topics.get(item, {}).items() if key in _ABOUT}

    def formerly(self, item: str) -> list[str]:
        """The names that the topic `item` states that it has had, the oldest first."""
        return list(map(clean, self.topics.get(item, {}).get("formerly", ())))

    def rates(self, item: str) -> dict[str, float]:
        """The careless and guess rates that are stated for the topic `item`."""
        stated = {"careless": self.careless, "guess": self.guess}
        return {name: float(rates[item]) for name, rates in stated.items() if item in rates}

    def heading(self) -> dict[str, str]:
        """The title, and the id and description if it has them."""
        stated = {"id": self.id, "title": self.title, "description": self.description}
        return {key: text for key, text in stated.items() if text} | {"title": self.title}

    def extras(self) -> list[str]:
        """In words, what it has beside a structure."""
        keys = {key for item in self.topics for key in self.about(item)}
        has = {
            "the id": self.id,
            "the title": self.topics,
            "the description": self.description,
            **{f"the {words}": key in keys for key, words in _ABOUT.items()},
            "the careless and guess rates": self.careless or self.guess or self.saved_model,
            "the prior": self.saved_model,
        }
        return [what for what in has if has[what]]

    def unfitted(self) -> "Course":
        """The course with one careless and one guess rate a topic in place of a saved model."""
        if not self.saved_model:
            return self
        model = self.saved_model()
        warn(
            "Of the saved model, each topic's average careless and guess rates are kept. Its "
            'prior, its rates by class and its weight of "I don\'t know" are not.'
        )
        return replace(self, careless=model.careless, guess=model.guess, saved_model=None)

    def with_structure(
        self, structure: Structure, merged: Iterable[Sequence[str]] = ()
    ) -> "Course":
        """What the course says about its topics, on a changed structure.

        The first topic of each group in `merged` takes over the questions of the others.
        """
        if self.saved_model and (structure.items, structure) == (
            self.structure.items,
            self.structure,
        ):
            return self
        course = self.unfitted()
        careless, guess, topics = (
            {item: own[item] for item in structure.items if item in own}
            for own in list[dict[str, Any]]([course.careless, course.guess, course.topics])
        )
        for first, *rest in merged:
            pool = [own for q in (first, *rest) for own in self.about(q).get("question", [])]
            if pool:
                topics[first] = topics[first] | {"question": pool}
            shown = [self.about(q).get("images", {}) for q in (*rest, first)]
            if images := {name: url for own in shown for name, url in own.items()}:
                topics[first] = topics[first] | {"images": images}
            if any(course.about(q) or course.rates(q) for q in rest):
                warn(f"{first!r} takes the questions of {quoted(rest)}, not grade, area or rates.")
        return Course(self.title, structure, self.description, careless, guess, topics, id=self.id)

    def model(self) -> "Model":
        """The model that the file holds, or else the default one with what the course states.

        `items.course_model` adds the guess rates of its questions.
        """
        if self.saved_model:
            return self.saved_model()
        from kst.models.model import Model  # Numba is slow to import

        return Model(self.structure, self.careless, self.guess, **self.outline())

    def outline(self) -> dict[str, Any]:
        """Its `grades` and `areas`, as `Model` takes them. One area for all is none."""
        grades = {q: own["grade"] for q, own in self.topics.items() if str(own.get("grade", ""))}
        areas: dict[str, list[str]] = {}
        for item, topic in self.topics.items():
            if topic.get("area"):
                areas.setdefault(topic["area"], []).append(item)
        divides = any(len(own) < len(self.topics) for own in areas.values())
        return {"grades": grades, "areas": areas if divides else None}


def read_course(path: PathLike) -> Course:
    """Read a course file: topics with their prerequisites, rates and questions, in TOML.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Course

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = (path := Path(folder, "sums.toml")).write_text('[[topic]]\\nname = "add"')
    ...     read_course(path).structure.items
    ('add',)
    """
    with naming(path):
        text = re.sub(r"\r\n?", "\n", read_text(path))
        if _DEEP_KEY.search(text):  # the parser's time and memory grow with its square
            raise TooLargeError(_TOO_DEEP)
        try:
            data = tomllib.loads(text)
        except RecursionError:
            raise TooLargeError(_TOO_DEEP) from None
        except ValueError as error:
            raise KstError(f"This is not valid TOML: {error}.") from None
        if isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise KstError(f"The file has format {data['format']}. Upgrade kst-engine to read it.")
        course = course_from_dict(data, Path(path).stem)
        add_images(course.topics, Path(path).parent)
        return course


def write_course(course: Course, path: PathLike) -> None:
    structure = course.structure
    data: dict[str, Any] = {"format": FORMAT, **course.heading()}
    needs = structure.prerequisites(as_declared=True) if structure.has_prerequisites else {}
    parts = [tomli_w.dumps(data), "" if needs else _sets_text(structure)]
    for item in structure.items:
        always, routes = needs_and_routes(needs.get(item, []))
        topic = {"name": item, **course.about(item), **course.rates(item)}
        topic |= {key: own for key, own in (("needs", always), ("needs_one_of", routes)) if own}
        parts.append("\n" + tomli_w.dumps({"topic": topic}).replace("[topic]", "[[topic]]", 1))
    write_text(path, "".join(parts))


def _sets_text(structure: Structure) -> str:
    """The base or else the states, one a line."""
    is_span = structure.family.is_span
    texts = {q: tomli_w.dumps({"q": q}).removeprefix("q = ")[:-1] for q in structure.items}
    rows = [
        "    [" + ", ".join(texts[q] for q in sorted(own, key=structure.domain.position)) + "],\n"
        for own in (structure.base() or [frozenset()] if is_span else structure.states())
    ]
    return f"{'base' if is_span else 'states'} = [\n{''.join(rows)}]\n"


def course_from_dict(data: dict[str, Any], default_title: str) -> Course:
    _check_keys(data, _COURSE_KEYS, "The course")
    listed = data.get("topic", [])
    if not listed:
        raise KstError("There are no topics. Start each one with a line [[topic]].")
    for number, topic in enumerate(listed, 1):
        if not isinstance(topic, dict) or "name" not in topic:
            raise KstError(f'Topic {number} needs a line name = "..." under its [[topic]].')
        check_topic(topic)
        for question in topic.get("question", ()):
            if "tidy" in data and isinstance(question, dict):
                question.setdefault("tidy", data["tidy"])
    domain = Domain([clean(topic["name"]) for topic in listed])
    topics = dict(zip(domain.items, listed, strict=True))
    rates = {
        rate: {q: own[rate] for q, topic in topics.items() if rate in (own := data | topic)}
        for rate in _RATES
    }
    return Course(
        data.get("title", default_title),
        _structure(data, topics, domain),
        data.get("description", ""),
        rates["careless"],
        rates["guess"],
        topics,
        id=clean(data.get("id", "")) or None,
    )


def _structure(data: dict[str, Any], topics: dict[str, Any], domain: Domain) -> Structure:
    listed = [key for key in ("base", "states") if key in data]
    if not listed:
        return Structure.from_clauses({name: _clauses(t, domain) for name, t in topics.items()})
    if len(listed) > 1 or any("needs" in t or "needs_one_of" in t for t in topics.values()):
        raise KstError("Give only one of: a base, the states, or what the topics need.")
    sets = _name_lists(data[listed[0]], domain, f"The list {listed[0]!r} has")
    return Structure.from_masks(domain, list(map(domain.mask, sets)), as_base=listed == ["base"])


def _clauses(topic: dict[str, Any], domain: Domain) -> list[list[str]]:
    owner = f"Topic {topic['name']!r} needs"
    (always,) = _name_lists([topic.get("needs", [])], domain, owner)
    return [always + own for own in _name_lists(topic.get("needs_one_of") or [[]], domain, owner)]


def _name_lists(lists: list[Any], domain: Domain, owner: str) -> list[list[str]]:
    def known(name: object) -> str:
        if not isinstance(name, str) or clean(name) not in domain.positions:
            raise KstError(
                f"{owner} {name!r}, which is not the name of a topic."
                + suggestion(name, domain.items)
            )
        return clean(name)

    return [list(map(known, own if isinstance(own, list) else [own])) for own in lists]


def check_topic(topic: dict[str, Any]) -> None:
    _check_keys(topic, _TOPIC_KEYS, f"Topic {topic['name']!r}")
    if not all(isinstance(name, str) for name in topic.get("formerly", ())):
        raise KstError(f"Topic {topic['name']!r}: formerly must list names in quotes.")
    if not all(isinstance(code, str) for code in topic.get("standards", ())):
        raise KstError(f"Topic {topic['name']!r}: standards must list codes in quotes.")
    if not all(map(is_data_url, topic.get("images", {}).values())):
        raise KstError(f"Topic {topic['name']!r}: images must hold data URLs of up to 2 MB.")
    level: list[Any] = [topic]
    for _ in range(MAX_NESTING):
        holders = (own for own in level if isinstance(own, dict | list))
        if not (level := [v for h in holders for v in (h.values() if isinstance(h, dict) else h)]):
            return
    raise TooLargeError(f"Topic {topic['name']!r}: {_TOO_DEEP}")


def _check_keys(table: dict[str, Any], types: Mapping[str, Any], owner: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise KstError(f"{owner} has an unknown key {key!r}.{suggestion(key, types)}")
        if not isinstance(value, types[key]) or isinstance(value, bool) != (types[key] is bool):
            expected = _TYPE_NAMES.get(types[key], "a number")
            raise KstError(f"{owner}: {key} must be {expected}.")
        if key in _RATES and not 0 <= value < 1:
            raise KstError(f"{owner}: {key} must be at least 0 and below 1, not {value}.")
