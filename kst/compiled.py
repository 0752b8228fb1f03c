"""The one way in which hot loops are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache may be written to
        kernel.enable_caching()
    return cast(_Function, kernel)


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
