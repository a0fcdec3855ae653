"""A hash of a value and of all the code and data that it refers to, the same in every process."""

import copyreg
import hashlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


class Fingerprint:
    """Code is followed into the modules for which `is_followed` holds. Any other code counts by its name.

    Comments, docstrings, line numbers and paths do not count. A pickle would not do instead:
    it names code without reading it, and its bytes vary with the order of sets.
    """

    def __init__(self, is_followed: Callable[[str], bool]) -> None:
        self._is_followed = is_followed
        self._digests: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id is not used again

    def of(self, value: Any) -> str:
        if value is None or value is ... or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) not in self._digests:
            self._digests[id(value)] = value, "a value that holds itself"
            digest = hashlib.sha256(type(value).__name__.encode())
            if isinstance(value, bytes | bytearray):
                digest.update(value)
            elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
                digest.update(f"{value.dtype}{value.shape}".encode())
                digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            else:
                for piece in self.pieces(value):
                    digest.update(f"{self.of(piece)},".encode())
            self._digests[id(value)] = value, digest.hexdigest()
        return self._digests[id(value)][1]

    def reads(self, code: FunctionType | type) -> bool:
        return self._is_followed(code.__module__ or "")

    def pieces(self, value: Any) -> Iterable[Any]:
        """The smaller values that say what this one is."""
        if type(value) in (tuple, list):
            return value
        if type(value) is dict:
            return value.items()
        if isinstance(value, set | frozenset):
            return sorted(map(self.of, value))
        if isinstance(value, CodeType):
            return _code_pieces(value)
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            if not self.reads(value):
                return value.__module__, value.__qualname__
            return _class_pieces(value) if isinstance(value, type) else self._function_pieces(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, cached_property):
            return [value.func]
        if "__wrapped__" in getattr(value, "__dict__", ()):  # a function that is cached or compiled
            return [value.__wrapped__]
        return _pickled_pieces(value)

    def _function_pieces(self, function: FunctionType) -> Iterator[Any]:
        code = function.__code__
        names = sorted(_names_in(function.__code__))
        if function.__doc__:
            code = code.replace(co_consts=(None, *code.co_consts[1:]))
        yield from (code, function.__defaults__, function.__kwdefaults__)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                used.append(cell.cell_contents)
        for value in used:  # grows, to take in `module.name` and `package.module.name`
            yield value
            if isinstance(value, ModuleType) and self._is_followed(value.__name__):
                members = [vars(value)[name] for name in names if name in vars(value)]
                used += [member for member in members if not (isinstance(member, ModuleType) and _is_in(used, member))]


def _is_in(values: list[Any], wanted: Any) -> bool:
    return any(value is wanted for value in values)


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _code_pieces(code: CodeType) -> Iterable[Any]:
    return code.co_name, code.co_code, code.co_consts, code.co_names, code.co_varnames, code.co_exceptiontable


def _class_pieces(cls: type) -> Iterator[Any]:
    yield from (cls.__name__, cls.__bases__)
    for name, member in sorted(vars(cls).items()):
        is_bookkeeping = name.startswith(("__", "_abc")) and not inspect.isfunction(member)
        is_slot = inspect.isdatadescriptor(member) and type(member).__module__ in ("builtins", "_collections")
        if isinstance(member, property) or not (is_bookkeeping or is_slot):
            yield name, member


def _pickled_pieces(value: Any) -> Iterable[Any]:
    """What pickle would store. Raises TypeError for a value, such as an open file, that cannot be stored."""
    reducer = copyreg.dispatch_table.get(type(value))
    recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(recipe, str):  # pickle would look it up by name
        return [recipe]
    return [list(step) if isinstance(step, Iterator) else step for step in recipe]
