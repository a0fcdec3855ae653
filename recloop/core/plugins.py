"""Classes that a scenario names as "my_file.py:MyClass" or "my_package:MyClass"."""

import hashlib
import importlib
import inspect
import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType

from recloop.core.errors import InputError

_MODULE_PREFIX = "recloop_plugin_"
_shipped: ContextVar[Mapping[str, str] | None] = ContextVar("shipped", default=None)
_defined: dict[str, type] = {}


def name_of(cls: type) -> str:
    """The name by which `load_class` finds `cls`, even one made in a notebook or a function."""
    from_file = cls.__module__.startswith(_MODULE_PREFIX)
    name = f"{sys.modules[cls.__module__].__file__ if from_file else cls.__module__}:{cls.__qualname__}"
    if not from_file:
        _defined[name] = cls
    return name


def load_class(name: str) -> type:
    """Import or run what is before the last colon, and return the class that is after it."""
    if name in _defined:
        return _defined[name]
    place, _, class_name = name.rpartition(":")
    if not place:
        raise InputError(f'"{name}" should read "my_file.py:MyClass" or "my_package:MyClass"')
    try:
        module = _run_file(place) if place.endswith(".py") else importlib.import_module(place)
    except Exception as error:
        raise InputError(f"{place} cannot be loaded: {explain(error)}") from error
    found = getattr(module, class_name, None)
    if not isinstance(found, type):
        raise InputError(f"{place} has no class {class_name}")
    return found


def importable(name: str) -> bool:
    """Whether another process could find this class by its name."""
    return not name.startswith("__main__:") and "<locals>" not in name


def source_of(name: str) -> str:
    """The code behind a class's name: its whole module where there is one, else its methods."""
    cls = load_class(name)
    try:
        return inspect.getsource(sys.modules[cls.__module__])
    except (KeyError, OSError, TypeError):
        codes = (member.__code__ for member in vars(cls).values() if inspect.isfunction(member))
        return repr([(code.co_code, code.co_names, [*filter(_is_literal, code.co_consts)]) for code in codes])


@contextmanager
def shipped(sources: Mapping[str, str]) -> Iterator[None]:
    """Take these files' code from memory: a worker may not have them, and the user may edit them."""
    token = _shipped.set(sources)
    try:
        yield
    finally:
        _shipped.reset(token)


def explain(error: BaseException) -> str:
    """One line on an error, with the place in the user's own file if it passed through one."""
    if isinstance(error, InputError):
        return str(error)
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    return " ".join(f"{type(error).__name__}: {error}{''.join(places[-1:])}".split())


def _is_literal(constant: object) -> bool:
    return not inspect.iscode(constant)


def _run_file(path: str) -> ModuleType:
    source = (_shipped.get() or {}).get(path) or Path(path).read_text(encoding="utf-8-sig")
    name = _MODULE_PREFIX + hashlib.sha256(f"{path}\n{source}".encode()).hexdigest()[:16]
    # Tracebacks and `inspect` then show the code that ran, whatever is on disk.
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
