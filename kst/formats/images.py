"""A topic's images. Each is read into the topic as a data URL, so a course travels whole."""

import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kst.errors import KstError, TooLargeError

MOST_BYTES = 2_000_000  # of one image
MOST_COURSE_BYTES = 50_000_000

_QUOTED_FILE = re.compile(r"""(['"])((?:(?!\1).){1,250}\.(?:png|jpe?g|gif|svg))\1""", re.IGNORECASE)
_STARTS = {
    "png": re.compile(rb"\x89PNG"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8"),
    "svg+xml": re.compile(rb"(?s)(?:\xef\xbb\xbf)?\s*(?=<).{0,10000}?<svg\b"),
}
_DATA_URL = re.compile(r"data:image/(?:png|jpeg|gif|svg\+xml);base64,[A-Za-z0-9+/]+=*")


def data_url(content: bytes, name: str) -> str:
    """An image as the topic key `images` holds it. Its content tells its kind, not its name."""
    if len(content) > MOST_BYTES:
        raise TooLargeError(f"The image {name!r} has over {MOST_BYTES:,} bytes. Make it smaller.")
    for kind, start in _STARTS.items():
        if start.match(content):
            return f"data:image/{kind};base64,{b64encode(content).decode()}"
    raise KstError(f"{name!r} is not a PNG, JPEG, GIF or SVG image.")


def is_data_url(value: object) -> bool:
    fits = isinstance(value, str) and len(value) < 1.34 * MOST_BYTES
    return fits and bool(_DATA_URL.fullmatch(str(value)))


def add_images(topics: dict[str, dict[str, Any]], folder: Path) -> None:
    """Read the files that the topics name. One that is missing is reported where it is shown."""
    folder, total = folder.resolve(), 0
    for topic in topics.values():
        texts = list(_texts([topic.get(key) for key in ("question", "hint", "lesson")]))
        if not any("image(" in text for text in texts):
            continue
        names = {match[2] for text in texts for match in _QUOTED_FILE.finditer(text)}
        for name in sorted(names - topic.get("images", {}).keys()):
            if (content := _read(folder, name)) is not None:
                topic.setdefault("images", {})[name] = data_url(content, name)
                if (total := total + len(content)) > MOST_COURSE_BYTES:
                    raise TooLargeError(f"The images have over {MOST_COURSE_BYTES:,} bytes in all.")


def _read(folder: Path, name: str) -> bytes | None:
    if not name.isprintable():
        return None
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise KstError(f"The image {name!r} is outside the course's folder. Copy it in.")
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except (OSError, RuntimeError) as error:  # the second is a loop of links
        raise KstError(f"The image {name!r} cannot be read: {error}.") from None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
