"""Compile kernels with numba, and keep the machine code between runs."""

import logging
import os
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

log = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])
_numba: Any = numba  # its type stubs lack the settings and options used here
_PACKAGES = ("text", "tag", "learn")  # a kernel calls only those of its own package and of earlier ones


@cache
def _cache_folder(package: str) -> str:
    """Name the folder after the kernels' source: numba itself misses an edit to a callee in another file."""
    root = Path(__file__).parent.parent
    callees = _PACKAGES[: _PACKAGES.index(package) + 1] if package in _PACKAGES else (*_PACKAGES[:2], package)
    sources = [path.read_bytes() for name in callees for path in sorted((root / name).glob("*.py"))]
    version = zlib.crc32(b"".join(source for source in sources if b"webner.text.jit" in source))
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("webner") / "kernels"
    return str(Path(base) / f"{package}-{version:08x}{'-checked' if _numba.config.BOUNDSCHECK else ''}")


def _compiled(function: Function, **options: object) -> Function:
    previous, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, _cache_folder(function.__module__.split(".")[1])
    try:
        return cast(Function, _numba.njit(function, cache=True, nogil=True, error_model="numpy", **options))
    except RuntimeError:  # no folder is writable
        return cast(Function, _numba.njit(function, nogil=True, error_model="numpy", **options))
    finally:
        _numba.config.CACHE_DIR = previous


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compiled(function)


def step(function: Function) -> Function:
    """Compile an inner step that allocates nothing, without the reference counting that would dominate it."""
    return _compiled(function, _nrt=False, forceinline=True)


class _Notice(event.Listener):
    """Say once why the first run pauses."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("webner."):
            self.told = True
            log.warning("Compiling webner's kernels. This takes up to a minute, the first time only.")

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())
