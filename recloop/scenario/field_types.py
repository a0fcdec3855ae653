"""What each setting can hold, read from the type of its field."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic.fields import FieldInfo

from recloop.core.parts.field_markers import IsPath
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Settings, Table, default_part


@dataclass
class FieldType:
    """What one field can hold. One whose type is a union can hold several of these."""

    table: type[Settings] | None = None
    """A table of this class, or a part of this class's family."""
    default: Table = field(default_factory=dict)
    """The part that stands here unless a kind is given."""
    path: IsPath | None = None
    listed: "FieldType | None" = None
    """A list of these."""
    named: "FieldType | None" = None
    """A table of these, under names that the user chooses."""
    plain: bool = False
    """Something else, such as a number or a word."""
    objects: bool = False
    """Anything at all, or an array, which therefore stays an array."""

    @property
    def family(self) -> type[Part] | None:
        return self.table.family if self.table and issubclass(self.table, Part) else None

    def kind_of(self, table: Table) -> Any:
        return table.get("kind", self.default.get("kind"))

    def class_of(self, table: Table) -> type[Settings] | None:
        """The class that this table will be checked by. None if its kind is bad, which that check will say."""
        if not self.family or (kind := self.kind_of(table)) is None:
            return self.table
        try:
            return self.family.named(kind)
        except ValueError:
            return None

    def layers(self, table: Any) -> Iterator[tuple[str, type[Settings], Table]]:
        """This table, then any part that it wraps, and so on inwards: the key's prefix, the class and the table."""
        if isinstance(table, dict) and (cls := self.class_of(table)):
            yield "", cls, table
            if name := wrapped_key(cls):
                inner = field_types_of(cls)[name]
                for prefix, inner_class, inner_table in inner.layers(table.get(name, inner.default or None)):
                    yield f"{name}.{prefix}", inner_class, inner_table


@lru_cache(maxsize=1024)
def field_types_of(cls: type[Settings]) -> dict[str, FieldType]:
    field_types = {name: _field_type(info.annotation, info.metadata) for name, info in cls.model_fields.items()}
    for name, field_type in field_types.items():
        if field_type.table:
            field_type.default = default_part(cls.model_fields[name])
    return field_types


def wrapped_key(cls: type[Settings]) -> str | None:
    """The key under which a wrapper holds another part of its own family."""
    family = getattr(cls, "family", None)
    return next((name for name, held in field_types_of(cls).items() if family and held.family is family), None)


def is_marked(info: FieldInfo, marker: type) -> bool:
    return any(isinstance(note, marker) for note in info.metadata)


def _field_type(annotation: Any, notes: Sequence[Any] = ()) -> FieldType:
    field_type = FieldType()
    for option, own_notes in _options(annotation, notes):
        cls = get_origin(option) or option
        members = get_args(option)
        marker = next((note for note in own_notes if isinstance(note, IsPath)), None)
        field_type.objects |= cls in (Any, object, np.ndarray, NDArray)
        if not isinstance(cls, type):
            field_type.plain = True
        elif marker or issubclass(cls, PurePath):
            field_type.path = marker or IsPath()
        elif issubclass(cls, Settings):
            field_type.table = cls
        elif members and issubclass(cls, Mapping):
            field_type.named = _field_type(members[-1])
        elif len(set(members) - {...}) == 1 and issubclass(cls, Sequence | Set):
            field_type.listed = _field_type(members[0])
        elif cls is not NoneType:
            field_type.plain = True
    return field_type


def _options(annotation: Any, notes: Sequence[Any]) -> Iterator[tuple[Any, Sequence[Any]]]:
    """Each type of a union, with the markers that are attached to it."""
    origin = get_origin(annotation)
    members = get_args(annotation)
    if origin is Annotated:
        yield from _options(members[0], [*notes, *members[1:]])
    elif origin in (Union, UnionType):
        for member in members:
            yield from _options(member, notes)
    else:
        yield annotation, notes
