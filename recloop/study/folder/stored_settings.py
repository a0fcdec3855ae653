"""Settings in the forms that a result folder keeps them in: labels, a scenario file, a graph file."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
from pydantic_core import to_jsonable_python

from recloop.core.parts.settings import Table
from recloop.data.graphs.read import from_networkx


def map_values(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested tables and lists with `change` applied to all else."""
    if isinstance(value, dict):
        return {key: map_values(member, change) for key, member in value.items()}
    return [map_values(member, change) for member in value] if isinstance(value, list) else change(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    map_values(value, found.append)
    return found


def labels_of(values: list[Any]) -> list[Any]:
    """What stands for each swept value in the tables: all numbers, all booleans or all text."""
    kinds = {type(value) for value in values}
    if kinds in ({int}, {bool}):
        return values
    if kinds <= {int, float}:
        return [float(value) for value in values]
    folders = [Path(leaf).parent for leaf in leaves(values) if isinstance(leaf, str) and Path(leaf).is_absolute()]
    shared = os.path.commonpath(folders) + os.sep if folders else ""

    def label(value: Any) -> str:
        if isinstance(value, dict):
            return " ".join(label(value[key]) if key == "kind" else f"{key}={label(value[key])}" for key in value)
        return value.removeprefix(shared) if isinstance(value, str) else json.dumps(value, default=str)

    return [label(value) for value in values]


def shared_settings(tables: list[Table]) -> Table:
    """What all these tables agree on. Parts of different kinds agree on nothing."""
    first = tables[0]
    shared = {}
    for key, value in first.items():
        values: list[Any] = [table.get(key) for table in tables]
        if all(other == value for other in values):
            shared[key] = value
        elif all(isinstance(other, dict) and other.get("kind") == value.get("kind") for other in values):
            shared[key] = shared_settings(values)
    return shared


def beyond(table: Table, base: Table) -> Table:
    """The override that turns `base`, a part of `table`, into the whole of it."""
    differing = {key: value for key, value in table.items() if base.get(key) != value}
    return {key: beyond(value, base[key]) if key in base else value for key, value in differing.items()}


def storable(value: Any) -> Any:
    """Settings as JSON and TOML can hold them: keys as text, sets as sorted lists, and other objects as their data."""
    if isinstance(value, dict):
        return {str(to_jsonable_python(key)): storable(member) for key, member in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(storable, value), key=lambda member: (type(member).__name__, repr(member)))
    if isinstance(value, list):
        return [storable(member) for member in value]
    return value if isinstance(value, float) else to_jsonable_python(value, fallback=str)


def for_toml(value: Any) -> Any:
    """`storable`, without unset options, and with each graph from Python as the file that is kept beside it."""
    if isinstance(value, list):
        return [for_toml(member) for member in value]
    if not isinstance(value, dict):
        return storable(value)
    if value.get("kind") == "networkx":
        value = value | {"kind": "file", "path": value.get("graph"), "graph": None}
    return storable({key: for_toml(member) for key, member in value.items() if member is not None})


def to_graphml(given: nx.Graph) -> bytes:
    """The graph as recloop reads it. GraphML holds only scalars, so node attributes go as text."""
    graph = from_networkx(given)
    plain = nx.DiGraph() if graph.directed else nx.Graph()
    names = graph.node_ids.astype(str).astype(object)
    for row, name in enumerate(names):
        known = {key: str(values[row]) for key, values in graph.attributes.items() if values[row] is not None}
        plain.add_nodes_from([(name, known)])
    plain.add_weighted_edges_from(zip(names[graph.source], names[graph.target], graph.weight.tolist(), strict=True))
    return "\n".join(nx.generate_graphml(plain)).encode()
