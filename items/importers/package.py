"""The files of a bank, in a zip or a folder. Nothing is unpacked, and no path leads outside."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from items.importers.drafts import FindFile
from kst.errors import KstError, TooLargeError
from kst.files import decoded, starts_with

MOST_BYTES = 200 << 20  # of all that is read, once unpacked
MOST_FILES = 50_000
MOST_ELEMENTS = 3_000_000
MOST_DEPTH = 100

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_BOUNDED_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # Python unpacks others all at once
_FILE_BASE = re.compile(r"^(?:\$IMS.CC.FILE.?BASE\$|@@PLUGINFILE@@)/?")


class Package:
    """`names` are the files that may hold questions. Images are read when they are asked for."""

    def __init__(self, path: Path, archive: zipfile.ZipFile | None) -> None:
        self._archive, self._bytes, self._elements = archive, 0, 0
        self._read: dict[str, bytes | None] = {}
        self.is_one_file = not archive and not path.is_dir()
        self.folder = (path if path.is_dir() else path.parent).resolve()
        if archive:
            self._members = {own.filename.replace("\\", "/"): own for own in archive.infolist()}
            names = list(self._members)
        elif path.is_dir():
            paths = islice(path.rglob("*"), MOST_FILES + 1)
            names = [own.relative_to(path).as_posix() for own in paths]
        else:
            names = [path.name]
            self._count(path.stat().st_size)
            self._read[path.name] = path.read_bytes()
        if len(names) > MOST_FILES:
            raise TooLargeError(f"It holds over {MOST_FILES:,} files.")
        self.names = sorted(name for name in names if "__MACOSX/" not in name)

    def _count(self, size: int) -> None:
        self._bytes += size
        self.check_size()

    def check_size(self) -> None:
        if self._bytes > MOST_BYTES:
            raise TooLargeError(f"The bank is larger than the limit of {MOST_BYTES >> 20} MiB.")

    def read(self, name: str) -> bytes | None:
        if name not in self._read:
            self._read[name] = self._unpacked(name) if self._archive else self._from_folder(name)
        return self._read[name]

    def _unpacked(self, name: str) -> bytes | None:
        if not self._archive or not (member := self._members.get(name)):
            return None
        if member.compress_type not in _BOUNDED_METHODS:
            raise KstError(f"{name!r} is packed in an unusual way. Unpack it, and give the folder.")
        self._count(member.file_size)
        try:
            with self._archive.open(member) as file:
                return file.read(member.file_size)
        except (*_DAMAGED, ValueError) as error:
            raise KstError(f"{name!r} cannot be unpacked: {error}.") from None

    def _from_folder(self, name: str) -> bytes | None:
        try:
            path = (self.folder / name).resolve()
            if not path.is_relative_to(self.folder) or not path.is_file():
                return None
            self._count(path.stat().st_size)
            return path.read_bytes()
        except TooLargeError:
            raise
        except (OSError, RuntimeError, ValueError):  # a name that no file can have
            return None

    def finder(self, name: str) -> FindFile:
        """Finds what the file `name` points to: beside it, or in a folder above it."""
        parts = name.split("/")
        folders = ["/".join(parts[:depth]) for depth in reversed(range(len(parts)))]

        def find(address: str) -> bytes | None:
            path = _FILE_BASE.sub("", unquote(address.partition("?")[0]))
            for folder in folders:
                for place in ("", "web_resources"):  # the second is Canvas's
                    if content := self.read(
                        posixpath.normpath(posixpath.join(folder, place, path))
                    ):
                        return content
            return None

        return find

    def text(self, name: str, encoding: str | None) -> str:
        return decoded(self.read(name) or b"", name, encoding)

    def xml(self, name: str) -> Element:
        """The file's tree, without namespaces. No entity is expanded and no DTD is fetched."""
        depth = 0
        try:
            content = BytesIO((self.read(name) or b"").lstrip())
            for event, element in iterparse(content, ("start", "end")):
                if event == "end":
                    depth -= 1
                    continue
                element.tag = element.tag.rpartition("}")[2]
                depth, self._elements = depth + 1, self._elements + 1
                if depth > MOST_DEPTH or self._elements > MOST_ELEMENTS:
                    raise TooLargeError(
                        f"The XML has over {MOST_ELEMENTS:,} elements, "
                        f"or is nested over {MOST_DEPTH} deep."
                    )
        except KstError:
            raise
        except DefusedXmlException:
            raise KstError("The XML defines entities, which are never expanded.") from None
        except (ParseError, ValueError, LookupError) as error:
            raise KstError(f"This is not valid XML: {error}.") from None
        root: Element = element
        return root


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    if not starts_with(path, b"PK\x03\x04", b"PK\x05\x06"):
        yield Package(path, None)
        return
    try:
        archive = zipfile.ZipFile(path)
    except (*_DAMAGED, ValueError) as error:
        raise KstError(f"The zip file is damaged: {error}.") from None
    with archive:
        yield Package(path, archive)
