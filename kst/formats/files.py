"""From a path to text and back, with errors that name the file."""

import os
import shutil
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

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
    size = Path(path).stat().st_size
    if Path(path).is_file() and zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            size = max(size, sum(member.file_size for member in archive.infolist()))
    if size > MAX_BYTES:
        raise TooLargeError(f"The content is larger than the limit of {MAX_BYTES >> 20:,} MiB.")


def read_text(path: PathLike) -> str:
    check_size(path)
    # The threshold is out of reach, since odd-looking names are no reason to refuse a file.
    matches = from_bytes(
        Path(path).read_bytes(),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=100,
        preemptive_behaviour=False,
    )
    # Nearly all bytes are also Windows-1252, which must not win for looking more like a language.
    match = min(matches, key=lambda own: "utf_8" not in own.could_be_from_charset, default=None)
    if match is None:
        raise KstError("This is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def clean(text: str) -> str:
    """One spelling for text that looks the same: no outer spaces, and composed accents."""
    return unicodedata.normalize("NFC", text.strip().strip("\u200b\ufeff").strip())


def starts_with(path: PathLike, *starts: bytes) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(16).startswith(starts)


def is_database(path: PathLike) -> bool:
    with naming(path):
        return starts_with(path, b"SQLite format 3\0")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only once it is whole."""
    if is_database(path):
        raise KstError(f"{path} is a database, and is never overwritten. Choose another name.")
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    target = Path(path).resolve()
    with naming(path), TemporaryDirectory(dir=target.parent, prefix=".kst-") as folder:
        yield (draft := Path(folder, target.name))
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
