"""An author's own pictures. They are shown only through <img>, where an SVG runs nothing."""

import re
from collections.abc import Mapping
from html import escape, unescape
from typing import Any

from items.content import Content
from items.figures.canvas import said, whole
from kst.errors import KstError, TooLargeError, suggestion
from kst.formats.images import is_data_url

MOST_CHARACTERS = 14_000_000  # of data URLs in one text, which is 10 MB of images

_SOURCE = re.compile(r'<img src="([^"]*)"')


def image(file: str, alt: Any, width: int | None = None) -> Content:
    """It holds only the file's name until `with_images` puts the picture in."""
    if not (words := said(alt)):
        raise KstError(f"Describe the image {file!r} for a student who cannot see it.")
    size = "" if width is None else f' width="{whole(width, "The width", 2000)}"'
    return Content(f'<img src="{escape(file)}" alt="{escape(words)}"{size}>', f"[{words}]")


def with_images(content: Content, images: Mapping[str, str]) -> Content:
    def source(match: re.Match[str]) -> str:
        if not is_data_url(images.get(name := unescape(match[1]))):
            raise KstError(
                f"There is no image {name!r}. Put a PNG, JPEG, GIF or SVG file in the course's "
                f"folder, and write its whole name in quotes.{suggestion(name, images)}"
            )
        return f'<img src="{images[name]}"'

    if "<img" not in content.html:
        return content
    names = map(unescape, _SOURCE.findall(content.html))
    if sum(len(images.get(name, "")) for name in names) > MOST_CHARACTERS:
        raise TooLargeError("One text shows over 10 MB of images. Use smaller or fewer.")
    return Content(_SOURCE.sub(source, content.html), content.text)


FIGURES = (image,)
