"""Compiled kernels on disk, each under a hash of all that went into it.

numba's own cache watches one file: it misses a helper or a constant from another, and it starts
afresh after any edit in that one.
"""

import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry
from numba.extending import _Intrinsic

from recloop.core.fingerprint import Fingerprint

_KNOWN_BY_VERSION = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_COMPILER_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT"


def _is_followed(module: str) -> bool:
    return module.partition(".")[0] not in _KNOWN_BY_VERSION


class _KernelFingerprint(Fingerprint):
    def __init__(self) -> None:
        super().__init__(_is_followed)

    def pieces(self, value: Any) -> Iterable[Any]:
        if isinstance(value, Dispatcher):
            return value.py_func, value.targetoptions, dict(value.locals)
        if isinstance(value, _Intrinsic):
            return [value.__wrapped__]
        if isinstance(value, FunctionType) and _is_followed(value.__module__):
            return *super().pieces(value), _overloads_of(value)
        if isinstance(value, numba.types.BaseNamedTuple):
            return value.instance_class.__module__, str(value), value.fields, tuple(value.types)
        if isinstance(value, numba.types.BaseTuple):
            return value.types
        if isinstance(value, numba.types.Dispatcher):
            raise TypeError("numba tells functions that are passed as arguments apart by their address")
        if isinstance(value, numba.types.Type) and _is_followed(type(value).__module__):
            # No kernel names the layout and the operators of such a type. They are registered in its file.
            return [inspect.getsource(sys.modules[type(value).__module__])]
        if type(value).__module__.startswith(("numba.", "llvmlite.")):
            return [str(value)]
        return super().pieces(value)


def _overloads_of(function: FunctionType) -> list[Any]:
    templates = [each for known, kind in builtin_registry.globals if known is function for each in kind.templates]
    return [template._overload_func for template in templates]


class KernelCache(NullCache):
    """One file for each kernel and signature, which is either whole or absent, so processes need no lock."""

    def __init__(self, kernel: Dispatcher) -> None:
        self._kernel = kernel

    @cached_property
    def _name(self) -> str:
        """Worked out at the first call, since a kernel may stand above its helpers."""
        function = self._kernel.py_func
        digest = _KernelFingerprint().of((function.__module__, self._kernel))
        # Machine code is linked by name, and the kernels that one factory makes would all have the same.
        function.__qualname__ = f"{function.__name__}_{digest[:20]}"
        return function.__qualname__

    def _path(self, signature: Any, codegen: Any) -> Path:
        settings = [repr(getattr(numba.config, name)) for name in _COMPILER_SETTINGS]
        variant = _KernelFingerprint().of((signature, codegen.magic_tuple(), settings, _VERSIONS))
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("recloop")
        return Path(root, "kernels", f"{self._name}_{variant[:20]}.nbc")

    # These two rest on private parts of numba. Whatever goes wrong in them costs a compilation, and nothing else.

    def load_overload(self, *arguments: Any, **options: Any) -> CompileResult | None:
        with suppress(Exception):  # also a file that is absent or damaged, or a kernel that has no fingerprint
            return self._load(*arguments, **options)
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with suppress(Exception):
            self._save(*arguments, **options)

    def _load(self, sig: Any, target_context: Any) -> CompileResult:
        target_context.refresh()
        stored = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
        return CompileResult._rebuild(target_context, *stored)

    def _save(self, sig: Any, cres: CompileResult) -> None:
        if cres.lifted or cres.library.has_dynamic_globals:  # it holds addresses in this process
            return
        content = serialize.dumps(cres._reduce())
        path = self._path(sig, cres.codegen)
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_suffix(f".{uuid.uuid4().hex}")
        scratch.write_bytes(content)
        scratch.replace(path)
