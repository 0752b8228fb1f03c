"""The one way in which hot loops are compiled."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from ((?:kst|engine)[\w.]*) import (.*)", re.MULTILINE)
_HAS_KERNELS = re.compile(rb"^from (numba|kst\.compiled)\b", re.MULTILINE)


def compiled(function: _Function, makes_arrays: bool = True) -> _Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    # Left unsaid, the first two would be taken over from whichever kernel first calls this one.
    options = {"_nrt": makes_arrays, "forceinline": False, "no_cfunc_wrapper": True}
    kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache may be written to
        kernel.enable_caching()
        # Numba would notice a change only in this kernel's own file, not in those that it calls.
        kernel._cache._cache_file._source_stamp = _digest(Path(function.__code__.co_filename))
    return cast(_Function, kernel)


def in_place(function: _Function) -> _Function:
    """The same for a kernel that makes no arrays. It compiles sooner, and counts no references."""
    return compiled(function, makes_arrays=False)


def inlined(function: _Function) -> _Function:
    """A small step of other kernels. It may not make arrays, so none is reference-counted in it."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


@cache
def _digest(module: Path) -> str:
    """Of a module with kernels, those that it imports, and so on wherever there are kernels."""
    sources, waiting = {}, [module, Path(__file__)]
    while waiting:
        if (path := waiting.pop()) in sources or not path.is_file():
            continue
        sources[path] = source = path.read_bytes()
        for package, names in _IMPORT.findall(source) if _HAS_KERNELS.search(source) else ():
            folder = _ROOT.joinpath(*package.decode().split("."))
            waiting += [folder / f"{name.decode()}.py" for name in re.findall(rb"\w+", names)]
            waiting.append(folder.with_suffix(".py"))
    return hashlib.sha256(b"".join(sorted(sources.values()))).hexdigest()


class _Announcer(event.Listener):
    """Says once why there is a wait. Loading from disk is no compilation, and stays silent."""

    is_said = False

    def on_start(self, started: Any) -> None:
        if not self.is_said and started.data["dispatcher"].__module__.startswith(
            ("kst.", "engine.")
        ):
            self.is_said = True
            logging.getLogger("kst").info("Compiling for this machine. That happens only once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
