"""Objects that are handed in from Python, such as a trained model, as they stand in a table of settings."""

import copy
import datetime
import pickle
import re
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

import networkx as nx
import numpy as np

from recloop.core.errors import InputError
from recloop.core.plugins.code_for_workers import UserCode, pickled
from recloop.core.plugins.loading import UserFingerprint

_PLAIN = (
    *(str, float, int, type(None), set, frozenset, range, np.generic, Decimal, Enum, PurePath),
    *(datetime.date, datetime.time, datetime.timedelta, nx.Graph),
)
_LABEL = re.compile(r"<\S+ from Python, [0-9a-f]{16}>")
NONE_LABEL = f"<None from Python, {0:016}>"
"""Stands for None in a scenario file, where it is refused like any other label."""


class PackedObject(str):
    """A copy of an object. It reads as a label with a hash, so it compares, prints and is stored like any setting."""

    _original: list[Any]
    """The copy. It is empty in another process until the code that the object needs is at hand."""

    @classmethod
    def of(cls, value: Any, name: str = "") -> Self:
        name = name or type(value).__name__
        try:
            original = copy.deepcopy(value)
        except (TypeError, RuntimeError, copy.Error) as error:
            raise InputError(f"every run starts from a copy, and this {name} cannot be copied: {error}") from error
        packed = cls(f"<{name} from Python, {UserFingerprint().of(value)[:16]}>")
        packed._original = [original]
        return packed

    def fresh_copy(self) -> Any:
        return copy.deepcopy(self._original[0]) if self._original else pickle.loads(self._pickled[0])

    @cached_property
    def _pickled(self) -> tuple[bytes, UserCode]:
        return pickled(self._original[0])

    @property
    def code(self) -> UserCode:
        """What a worker needs in order to unpack it."""
        return self._pickled[1]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (str(self),), {"_original": [], "_pickled": (self._pickled[0], UserCode())}

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def _each_leaf(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: _each_leaf(member, change) for key, member in value.items()}
    return (
        type(value)(_each_leaf(member, change) for member in value) if type(value) in (list, tuple) else change(value)
    )


def _any_leaf(value: Any, test: Callable[[Any], bool]) -> bool:
    if type(value) in (dict, list, tuple):
        members = value.values() if type(value) is dict else value
        return any(_any_leaf(member, test) for member in members if type(member) is not float)
    return test(value)


def holds_objects(value: Any) -> bool:
    return _any_leaf(value, lambda leaf: not isinstance(leaf, _PLAIN))


def pack_objects(value: Any) -> Any:
    """`value`, with each object that is not plain data replaced by a `PackedObject`."""
    return _each_leaf(value, lambda leaf: leaf if isinstance(leaf, _PLAIN) else PackedObject.of(leaf))


def holds_labels(value: Any) -> bool:
    return _any_leaf(value, lambda leaf: isinstance(leaf, str) and bool(_LABEL.fullmatch(leaf)))


def unpack_objects(value: Any) -> Any:
    """The reverse of `pack_objects`. A label that was read back from a file has no object behind it."""

    def unpack(leaf: Any) -> Any:
        if isinstance(leaf, PackedObject):
            return leaf.fresh_copy()
        if holds_labels(leaf):
            raise ValueError(f"{leaf} is not kept in a file; hand the object in from Python again")
        return leaf

    return _each_leaf(value, unpack)
