"""How inner loops are compiled."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}

_edited: dict[str, float] = {}
"""Per module with kernels, when it or any such module that it imports from was last changed."""


def kernel(function: F) -> F:
    """Compile a function on first use, and keep the machine code where a folder is writable.

    Kernels check no bounds.
    """
    return _compile(function, _OPTIONS)


def inner(function: F) -> F:
    """A `kernel` that only other kernels call. It compiles sooner, and is cached with them."""
    _note_edits(function.__module__)
    return register_jitable(**_OPTIONS)(function)


def leaf(function: F) -> F:
    """A `kernel` that neither creates nor returns an array, and is inlined into its callers.

    It counts no references to its arrays, which in a small function costs more than the work:
    with counting, `camf-ics` takes over twice as long to fit and `dcw` five times. Numba has no
    public option for this, so pyproject.toml bounds its version to one on which `_nrt` is tested.
    """
    return _compile(function, _OPTIONS | {"_nrt": False, "forceinline": True})


def _compile(function: F, options: dict[str, Any]) -> F:
    _note_edits(function.__module__)
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return cast(F, numba.njit(**options)(function))
    if compiled is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        _drop_outdated(function.__module__, compiled.stats.cache_path)
    return cast(F, compiled)


def _note_edits(name: str) -> None:
    if name not in _edited:
        module = sys.modules[name]
        imported = (inspect.getmodule(value) for value in vars(module).values())
        times = [_edited.get(other.__name__, 0) for other in imported if other]
        _edited[name] = max([Path(inspect.getfile(module)).stat().st_mtime, *times])


@cache
def _drop_outdated(name: str, folder: str) -> None:
    """Delete a module's cache indexes if it, or a module whose kernels it calls, is newer.

    Numba watches only the kernel's own file. It also unpickles an index before it checks its age,
    and fails if that names a class that is gone.
    """
    for index in Path(folder).glob(f"{name.rpartition('.')[2]}.*.nbi"):
        with suppress(OSError):
            if index.stat().st_mtime < _edited[name]:
                index.unlink()
