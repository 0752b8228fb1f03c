"""Which topic each category of a bank becomes."""

import json
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

from items.importers.drafts import Entry
from items.importers.tables import Converted
from kst.errors import KstError, TooLargeError, suggestion
from kst.files import clean
from kst.formats.course import Course, course_from_dict
from kst.formats.images import MOST_COURSE_BYTES

_LONGEST_NAME = 200
_DEEPEST = 10  # levels of a category that are looked at


class Topics:
    """The course's topics, as questions are added to them."""

    def __init__(self, entries: Iterable[Entry], title: str, base: Course | None) -> None:
        self._title, self._base, self._image_bytes = title, base, 0
        self._tables: dict[str, dict[str, Any]] = {}
        self._seen: set[tuple[str, str]] = set()
        paths = {self._path(entry) for entry in entries}
        endings = Counter(path[start:] for path in paths for start in range(len(path)))
        # A topic's name is as much of its category's path as tells it from the others.
        self._names = {
            path: ": ".join(next((end for end in _endings(path) if endings[end] == 1), path))
            for path in paths
        }
        if base:
            items = base.structure.items
            self._suggestion = cache(lambda name: suggestion(name, items))
            known = {name.casefold(): q for q in items for name in (*base.formerly(q), q)}
            known |= {item: item for item in items}
            for path, name in self._names.items():
                options = name, name.casefold(), path[-1], path[-1].casefold()
                self._names[path] = next((known[own] for own in options if own in known), name)
            for item in items:
                self._tables[item] = deepcopy(base.topics.get(item, {"name": item}))
                for table in self._tables[item].get("question", ()):
                    self._seen.add((item, json.dumps(table, default=str)))

    def _path(self, entry: Entry) -> tuple[str, ...]:
        return tuple(filter(None, map(one_line, entry.category[-_DEEPEST:]))) or (self._title,)

    def name(self, entry: Entry) -> str:
        return self._names[self._path(entry)]

    def add(self, entry: Entry, question: Converted) -> int:
        """Returns the question's position in its topic."""
        name, path, text = self.name(entry), self._path(entry), json.dumps(question.table)
        if self._base and name not in self._tables:
            raise KstError(f"The structure has no such topic.{self._suggestion(name)}")
        if (name, text) in self._seen:
            raise KstError("Its topic has the same question already.")
        self._seen.add((name, text))
        area = {"area": path[-2]} if path[1:] else {}
        topic = self._tables.setdefault(name, {"name": name, **area})
        topic.setdefault("question", []).append(question.table)
        for file in question.images.keys() - topic.get("images", {}).keys():
            topic.setdefault("images", {})[file] = question.images[file]
            self._image_bytes += len(question.images[file]) * 3 // 4
        return len(topic["question"])

    def check_size(self) -> None:
        if self._image_bytes > MOST_COURSE_BYTES:
            raise TooLargeError(f"Its images have over {MOST_COURSE_BYTES:,} bytes in all.")

    def course(self) -> Course:
        if self._base:
            return replace(self._base, topics=self._tables)
        return course_from_dict({"topic": list(self._tables.values())}, self._title)


def _endings(path: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [path[start:] for start in reversed(range(len(path)))]


def one_line(text: str) -> str:
    printable = "".join(sign if sign.isprintable() else " " for sign in text[:_LONGEST_NAME])
    return clean(" ".join(printable.split()))
