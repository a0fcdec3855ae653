"""How one table of settings overrides another. Both are expanded already.

Keys merge. A key that a wrapper lacks goes to the part inside it. A part of another kind replaces the table, but
keeps the settings that both kinds inherit from one base class.
"""

from typing import Any

from recloop.core.parts.field_markers import OwnToKind
from recloop.core.parts.settings import Settings, Table
from recloop.scenario.dotted_keys import nest, overlaid
from recloop.scenario.field_types import FieldType, field_types_of, is_marked, wrapped_key


def merge(field: FieldType, old: Any, new: Any, *, wrap: bool = False) -> Any:
    """`old` overridden by `new`. With `wrap`, a new wrapper that names nothing to wrap takes the part it replaces."""
    if not isinstance(new, dict):
        return new
    if field.listed and isinstance(old, list):
        return [merge(field.listed, entry, new) for entry in old]
    old = old if isinstance(old, dict) else {}
    if field.named and field.named.table:
        return old | {name: merge(field.named, old.get(name), entry) for name, entry in new.items()}
    if not field.table:
        return overlaid(old, new)
    if new.get("kind", field.kind_of(old)) != field.kind_of(old):
        old = _carried_over(field, old, new, wrap)
    cls = field.class_of(old | new)
    fields = field_types_of(cls) if cls else {}
    merged = dict(old)
    for key, value in new.items():
        if key in fields:
            merged[key] = merge(fields[key], old.get(key), value, wrap=wrap)
    for key in [key for key in new if key not in fields]:
        prefix = next((prefix for prefix, inner, _ in field.layers(merged) if key in inner.model_fields), "")
        merged = merge(field, merged, nest(prefix + key, new[key])) if prefix else overlaid(merged, {key: new[key]})
    return merged


def _carried_over(field: FieldType, old: Table, new: Table, wrap: bool) -> Table:
    """What a part of the kind that `new` names takes from the part that it replaces, or from one inside that."""
    cls = field.class_of(new)
    donors = [(own, inherited_by_both(cls, donor), donor is cls) for _, donor, own in field.layers(old) if cls]
    if not cls or not donors or not field.family:
        return {}
    donor, keys, _ = max(donors, key=lambda found: (found[2], len(found[1])))
    kept = {"kind": new["kind"]} | {key: value for key, value in donor.items() if key in keys}
    if (inner := wrapped_key(cls)) and field.kind_of(old):
        names_its_own = isinstance(new.get(inner), dict) and "kind" in new[inner]
        if wrap or names_its_own:
            kept[inner] = {"kind": field.kind_of(old)} | old
    return kept


def inherited_by_both(first: type[Settings], second: type[Settings]) -> set[str]:
    """The keys that outlive a change from one kind to the other."""
    bases = [base for base in first.mro() if issubclass(base, Settings) and issubclass(second, base)]
    fields = [pair for base in bases for pair in base.model_fields.items()]
    own = {key for key, info in fields if is_marked(info, OwnToKind) and first is not second}
    return {key for key, _ in fields} - own - {"kind"}
