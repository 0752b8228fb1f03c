"""From a path to text, with errors and warnings that name the file."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from kst.errors import KstError, TooLargeError

PathLike = str | os.PathLike[str]

MAX_BYTES = 1 << 30


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except KstError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise KstError(f"{path}: {error.strerror or error}.") from None


def check_size(path: PathLike) -> None:
    if Path(path).stat().st_size > MAX_BYTES:
        raise TooLargeError(f"The file is larger than the limit of {MAX_BYTES >> 20:,} MiB.")


def read_text(path: PathLike) -> str:
    check_size(path)
    # The threshold is out of reach, since odd-looking names are no reason to refuse a file.
    match = from_bytes(
        Path(path).read_bytes(),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise KstError("This is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def clean(text: str) -> str:
    """One spelling for text that looks the same: no outer spaces, and composed accents."""
    return unicodedata.normalize("NFC", text.strip())
