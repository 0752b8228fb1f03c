"""From a path to text and back, with errors that name the file."""

import os
import re
import shutil
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kst.errors import KstError, TooLargeError, quoted, warn

PathLike = str | os.PathLike[str]

MAX_BYTES = 1 << 30

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]  # what Excel saves on Windows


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


def read_text(path: PathLike, encoding: str | None = None) -> str:
    check_size(path)
    return decoded(Path(path).read_bytes(), path, encoding)


def decoded(data: bytes, path: PathLike, encoding: str | None = None) -> str:
    from chardet import detect  # not for `kst --help`

    name = detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    is_unicode = name.lower().startswith("utf")  # one command may read files of both kinds
    try:
        text = data.decode(name if is_unicode else encoding or name).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise KstError(
            f"This is not a text file, or it needs another `encoding=`: {error}."
        ) from None
    if not (encoding or is_unicode or text.isascii()):
        words = dict.fromkeys(word for word in re.split(r"[\0-@]", text) if not word.isascii())
        warn(f"{path} was read as {name}: {quoted(words, 3)}. If that is wrong, give `encoding=`.")
    return text


def clean(text: str) -> str:
    """One spelling for text that looks the same: plain spaces, none outside, composed accents."""
    spaced = re.sub("[\xa0\u2007\u202f]", " ", text)
    return unicodedata.normalize("NFC", spaced.strip().strip("\u200b\ufeff").strip())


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
