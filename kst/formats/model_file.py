"""The model file: a structure, its prior and its rates, as versioned JSON."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kst.errors import KstError
from kst.files import PathLike, is_database, naming, read_text, write_text
from kst.formats.course import Course, check_topic
from kst.structures.structure import Structure

if TYPE_CHECKING:
    from kst.models.model import Model

KIND = "kst-engine model"
FORMAT = 2


def write_model(model: "Model", path: PathLike, course: Course | None = None) -> None:
    """Save a model exactly, as JSON.

    Parameters
    ----------
    model : Model
    path : str or path
    course : Course, optional
        Its id, title, questions and former names are saved too.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> with TemporaryDirectory() as folder:
    ...     write_model(kst.Model(chain, guess=0.25), path := Path(folder, "model.json"))
    ...     read_model(path).structure == chain
    True
    """
    stated = model.to_dict()
    data: dict[str, Any] = {"kind": KIND, "format": stated["format"]}
    if course:
        topics = {q: about for q in model.structure.items if (about := course.about(q))}
        data |= {"id": course.id} if course.id else {}
        data |= {"title": course.title, "description": course.description, "topics": topics}
    data["model"] = stated
    lines = [f"{json.dumps(key)}: {json.dumps(value, default=str)}" for key, value in data.items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_model(path: PathLike) -> "Model":
    """Read a model that `write_model` or `kst fit` saved.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> with TemporaryDirectory() as folder:
    ...     write_model(kst.Model(chain, 0.1, prior="uniform"), path := Path(folder, "model.json"))
    ...     read_model(path).careless
    {'a': 0.1, 'b': 0.1}
    """
    return read_model_as_course(path).model()


def read_model_as_course(path: PathLike) -> Course:
    """The model itself is built only when asked for, since that takes Numba."""
    is_log = is_database(path)
    with _reading(path):
        data = None if is_log else _parsed(read_text(path))
        if not isinstance(data, dict) or data.get("kind") != KIND:
            raise KstError("This is not a model file of kst-engine. `kst fit` writes one.")
        if int(data["format"]) > FORMAT:
            raise KstError(f"The file has format {data['format']}. Upgrade kst-engine to read it.")
        structure = Structure.from_dict(data["model"]["structure"])
        topics = {q: {"name": q, **data.get("topics", {}).get(q, {})} for q in structure.items}
        for topic in topics.values():
            check_topic(topic)
        title, description = data.get("title", Path(path).stem), data.get("description", "")
        id = str(data["id"]) if data.get("id") else None
        course = Course(str(title), structure, str(description), topics=topics, id=id)
        return replace(course, saved_model=partial(_model, data["model"], path))


def with_item_names(model: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """What `Model.to_dict` gave, with some items renamed. The rest goes by position."""

    def renamed(items: list[str]) -> list[str]:
        return [names.get(item, item) for item in items]

    def in_needs(needs: dict[str, list[list[str]]]) -> dict[str, list[list[str]]]:
        return {names.get(item, item): list(map(renamed, own)) for item, own in needs.items()}

    structure = model["structure"] | {"items": renamed(model["structure"]["items"])}
    if "needs" in structure:
        structure["needs"] = in_needs(structure["needs"])
    thinned = model["thinned"]
    return model | {
        "structure": structure,
        "thinned": thinned and in_needs(thinned),
        "grades": {names.get(q, q): grade for q, grade in model.get("grades", {}).items()},
        "areas": {area: renamed(own) for area, own in model.get("areas", {}).items()},
    }


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if KIND in text[:200]:
            raise KstError(f"The model file is damaged or cut short: {error}.") from None
        return None


def _model(data: dict[str, Any], path: PathLike) -> "Model":
    from kst.models.model import Model

    with _reading(path):
        # A rate that is missing must not quietly become the default.
        rates = {name: data["rates"][name] for name in ("careless", "guess", "dont_know")}
        return Model.from_dict(data | {"rates": rates})


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    with naming(path):
        try:
            yield
        except KstError:
            raise
        except KeyError as error:
            raise KstError(f"The model file is damaged: it lacks {error}.") from None
        except (
            TypeError,
            ValueError,
            AttributeError,
            IndexError,
            OverflowError,
            RecursionError,
        ) as error:
            raise KstError(f"The model file is damaged: {error}.") from None
