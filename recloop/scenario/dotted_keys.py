"""Nested tables and the dotted keys that lead into them."""

from collections.abc import Mapping
from typing import Any

from recloop.core.parts.settings import Table


def nest(key: str, value: Any) -> Table:
    """{"a": {"b": value}} from "a.b"."""
    first, _, rest = key.partition(".")
    return {first: nest(rest, value) if rest else value}


def flatten(table: Table) -> Table:
    """The reverse of `nest`, for every value that is not a table with something in it."""
    flat: Table = {}
    for key, value in table.items():
        inner = flatten(value) if isinstance(value, dict) else {}
        flat |= {f"{key}.{name}": member for name, member in inner.items()} or {key: value}
    return flat


def overlaid(under: Any, over: Any) -> Any:
    """Tables merge key by key, unless they are of two kinds. Anything else is replaced."""
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    if "kind" in under and over.get("kind", under["kind"]) != under["kind"]:
        return over
    return {**under, **{key: overlaid(under.get(key), value) for key, value in over.items()}}
