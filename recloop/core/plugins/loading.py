"""Classes that a scenario names as "my_file.py:MyClass" or "my_package:MyClass"."""

import importlib
import pickle
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from recloop.core.errors import InputError
from recloop.core.fingerprint import Fingerprint
from recloop.core.plugins.code_for_workers import UserCode, job_code, pickled
from recloop.core.plugins.import_scan import is_stdlib_or_recloop, root_of
from recloop.core.plugins.importer import MODULE_PREFIX, run_file

_defined: dict[str, type] = {}


class NotAClassError(InputError):
    """A function was named where a class belongs."""


def is_function(value: Any) -> bool:
    """Whether it can be called, but is neither a class nor settings."""
    return callable(value) and not isinstance(value, type | BaseModel)


def name_of(cls: type) -> str:
    """The name by which `load_class` finds `cls`, even one made in a notebook or a function."""
    if cls.__module__.startswith(MODULE_PREFIX) and "<locals>" not in cls.__qualname__:
        return f"{sys.modules[cls.__module__].__file__}:{cls.__qualname__}"
    if known := next((name for name, other in _defined.items() if other is cls), None):
        return known
    name = f"{cls.__module__}:{cls.__qualname__}"
    while "<locals>" in name and name in _defined:
        name += "'"  # a function can make many classes of one name
    _defined[name] = cls
    return name


def load_class(name: str) -> type:
    """Import or run what is before the last colon, and return the class that is after it."""
    if name not in _defined and (code := job_code.get()) and (whole := code.classes.get(name)):
        if isinstance(whole, InputError):
            raise whole
        _defined[name] = pickle.loads(whole)
    if name in _defined:
        return _defined[name]
    place, _, class_name = name.rpartition(":")
    if not place:
        raise InputError(f'"{name}" should read "my_file.py:MyClass" or "my_package:MyClass"')
    try:
        module = run_file(place) if place.endswith(".py") else importlib.import_module(place)
    except Exception as error:
        raise InputError(f"{place} cannot be loaded: {explain(error)}") from error
    found: object = module
    for inner in class_name.split("."):
        found = getattr(found, inner, None)
    if is_function(found):
        raise NotAClassError(f"{class_name} is a function, not a class")
    if not isinstance(found, type):
        raise InputError(f"{place} has no class {class_name}")
    return found


def importable(name: str) -> bool:
    """Whether another process could find this class by its name."""
    place = name.rpartition(":")[0]
    return "<locals>" not in name and (place.endswith(".py") or not _has_no_file(place))


def _has_no_file(module: str) -> bool:
    """True of a notebook, and of a script, which no other process can import."""
    top = module.partition(".")[0]
    return top == "__main__" or not (is_stdlib_or_recloop(top) or top.startswith(MODULE_PREFIX) or root_of(top))


def code_of(name: str) -> UserCode:
    """All that a worker needs in order to run this class."""
    cls = load_class(name)
    place = name.rpartition(":")[0]
    code = UserCode()
    if importable(name):
        code.add_module(run_file(place).__name__ if place.endswith(".py") else place, even_if_installed=True)
        return code
    try:
        whole, code = pickled(cls)
        code.classes[name] = whole
    except InputError as error:
        code.classes[name] = InputError(f"{cls.__name__} runs only with jobs=1 or from a file, since {error}")
    return code


class UserFingerprint(Fingerprint):
    """Reads the code that no file accounts for: that of a notebook or a script, and what a function has made."""

    def __init__(self) -> None:
        super().__init__(_has_no_file)

    def reads(self, code: Any) -> bool:
        return "<" in code.__qualname__ or super().reads(code)

    def pieces(self, value: Any) -> Iterable[Any]:
        try:
            pieces = list(super().pieces(value))
        except (TypeError, pickle.PicklingError):  # such as a lock or a connection
            return [type(value)]
        if isinstance(value, type) and issubclass(value, BaseModel) and self.reads(value):
            pieces += [
                (name, held.default, held.default_factory) for name, held in value.__private_attributes__.items()
            ]
        return pieces


def explain(error: BaseException) -> str:
    """One line on an error, with the place in the user's own file if it passed through one."""
    if isinstance(error, InputError):
        return str(error)
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(MODULE_PREFIX)
    ]
    return " ".join(f"{type(error).__name__}: {error}{''.join(places[-1:])}".split())
