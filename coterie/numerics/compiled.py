"""Loops that Numba turns into machine code."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

from coterie.collector import collector_paused

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on the first call, so that commands which never make one do not import Numba.

    The code is kept on disk until the function's own file changes. So a compiled function calls
    no other, and takes nothing but UNDEFINED from another file.
    """

    @cache
    def machine_code() -> Any:
        with collector_paused():
            from numba import njit

        made = njit(nogil=True, error_model="numpy", fastmath={"reassoc"})(function)
        # With no folder that may be written to, each process compiles for itself.
        with suppress(RuntimeError):
            made.enable_caching()
        return made

    return cast(F, wraps(function)(lambda *arguments: machine_code()(*arguments)))
