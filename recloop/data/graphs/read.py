"""Graphs from files and from NetworkX."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pyarrow as pa

from recloop.core.errors import InputError
from recloop.data.files import Reading, open_text, opening_of, some, unreadable
from recloop.data.graphs.edge_lists import read_tabular_graph
from recloop.data.graphs.graph import Graph, Listing, tidy
from recloop.data.graphs.library_formats import MATRIX_MARKET, NETWORKX_FORMATS, TWO_MODES, read_matrix_market
from recloop.data.graphs.tie_weights import distrust_question, weights_and_distrust
from recloop.data.ids import index_ids
from recloop.data.tables.cells import Cells
from recloop.data.tables.library_formats import PARQUET, WORKBOOKS

# Other XML, a web page, Graphviz, or JSON that is not one object for each tie.
_OTHER_FORMAT = re.compile(r'\s*(<[?!h]|(strict )?(di)?graph\b[^\n]*\{|\[\s*[\[\d"]|\{[^}]*"(nodes|links|edges)"\s*:)')


def read_graph(
    path: Path,
    *,
    directed: bool | None = None,
    columns: Mapping[str, str] | None = None,
    matrix: bool | None = None,
    **options: Any,
) -> Graph:
    """Read a graph in any supported format. `directed=None` follows the file, else means undirected.

    `options` are those of `Reading.from_keys`, such as `encoding`.
    """
    listing = _read_listing(path, columns or {}, matrix, Reading.from_keys("network.", **options))
    listing = replace(listing, repeats=options.get("repeats") or listing.repeats)
    return tidy(listing, directed, str(path), path.name)


def from_networkx(graph: nx.Graph, *, directed: bool | None = None) -> Graph:
    """Take any NetworkX graph, with its node attributes and the `weight` of its edges."""
    origin = "the NetworkX graph"
    return tidy(_list_networkx(graph, {"sign": ""}, origin), directed, origin, "NetworkX graph")


def _read_listing(path: Path, columns: Mapping[str, str], matrix: bool | None, reading: Reading) -> Listing:
    opening = "" if path.suffix.lower() in PARQUET + WORKBOOKS else opening_of(path, reading)
    formats = {"Matrix Market": (MATRIX_MARKET, read_matrix_market), **NETWORKX_FORMATS}
    for kind, (start, parse) in formats.items():
        if re.search(start, opening, re.IGNORECASE | re.MULTILINE):
            if reading.selection and (reading.selection.skip_rows or reading.selection.skip_columns):
                raise InputError(f"{path}: is {kind}, not a table; remove `network.skip_rows` and `skip_columns`")
            with open_text(path, reading) as text:
                content = text.read()
            try:
                parsed = parse(content)
            except Exception as error:  # these parsers meet a malformed file with all kinds of exception
                raise unreadable(path, error, kind) from None
            if not isinstance(parsed, nx.Graph):
                entries, one_way = parsed
                return _list_sparse(entries, one_way, columns, path)
            if len({str(mode) for mode in nx.get_node_attributes(parsed, "bipartite").values()}) == 2:
                raise InputError(f'{path}: {TWO_MODES}; if all are users, remove the nodes\' attribute "bipartite"')
            return _list_networkx(parsed, columns, str(path))
    if _OTHER_FORMAT.match(opening):
        raise InputError(f"{path}: is in no supported format; save it as an edge list, GraphML, GEXF or GML")
    return read_tabular_graph(path, opening, columns, matrix, reading)


def _list_sparse(matrix: Any, one_way: bool, columns: Mapping[str, str], path: Path) -> Listing:
    distrust = matrix.data < 0
    if distrust.any() and not columns.get("sign"):
        raise InputError(f"{path}: the weight of some ties {distrust_question('weight', is_weight=True)}")
    weight = None if columns.get("weight") == "" else matrix.data.astype(np.float64)
    ids = np.arange(1, matrix.shape[0] + 1, dtype=np.int64)
    return Listing(ids, matrix.row.astype(np.int32), matrix.col.astype(np.int32), weight, one_way, {}, "", distrust)


def _list_networkx(graph: nx.Graph, columns: Mapping[str, str], origin: str) -> Listing:
    if not graph.number_of_edges():
        raise InputError(f"{origin}: has no ties")
    names = pa.array([str(node).strip() for node in graph], pa.string())
    ids, (index,) = index_ids(Cells(origin, "id", names, np.arange(1, len(graph) + 1), "node number"))
    if len(ids) < len(graph):
        twice = some(ids[np.bincount(index) > 1])
        raise InputError(f"{origin}: different nodes have ids that read alike ({twice}); rename them")
    position = dict(zip(graph, index.tolist(), strict=True))
    attributes: dict[str, Any] = {}
    for node, data in graph.nodes(data=True):
        for name, value in data.items():
            if str(name) not in attributes:
                attributes[str(name)] = np.full(len(ids), None, object)
            attributes[str(name)][position[node]] = value

    edges = list(graph.edges(data=True))
    source, target = (np.array([position[edge[end]] for edge in edges], np.int32) for end in (0, 1))
    weight, distrust = weights_and_distrust([data for *_, data in edges], columns, origin)
    return Listing(ids, source, target, weight, graph.is_directed(), attributes, "", distrust)
