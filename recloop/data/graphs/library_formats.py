"""Graph formats that NetworkX and SciPy read, and what real files need before those will take them."""

import io
import re
from collections.abc import Callable
from typing import Any

import networkx as nx

TWO_MODES = "it has two modes (it is bipartite), such as people and clubs, but ties must join users to users"


def _gml(text: str) -> nx.Graph:
    # NetworkX refuses repeated ties, which published files have, unless told to expect them.
    declared = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # It also reads 1e-05, as igraph writes it, as a 1 and another key.
    declared = re.sub(r'"[^"]*"|(?<=\s)([-+]?\d+)([eE][-+]?\d+)', _with_point, declared)
    graph = nx.parse_gml(declared, label="id")
    labels = nx.get_node_attributes(graph, "label")
    # NetworkX itself writes positions as ids, and the user's ids as labels.
    positional = text.startswith("graph [") and list(graph) == list(range(len(graph)))
    return nx.relabel_nodes(graph, labels) if positional and len(set(labels.values())) == len(graph) else graph


def _with_point(found: re.Match[str]) -> str:
    return f"{found[1]}.0{found[2]}" if found[1] else found[0]


def _graphml(text: str) -> nx.Graph:
    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise ValueError("it holds several graphs, or groups of nodes; ungroup them and save one graph")
    return _with_defaults(nx.parse_graphml(text, force_multigraph=True))


def _gexf(text: str) -> nx.Graph:
    if len(re.findall(r"<nodes[\s>]", text)) > 1 or re.search(r"<node\s[^>]*\bpid=|<parents>", text):
        raise ValueError("it holds groups of nodes; ungroup them and save one graph")
    # Each version has a namespace, in several spellings. What is read here is the same in all of them.
    text = re.sub(r"""\sxmlns=["'][^"']*["']""", "", text, count=1)
    text = text.replace("<gexf", '<gexf xmlns="http://www.gexf.net/1.2draft"', 1)
    return _with_defaults(nx.read_gexf(io.StringIO(text)))


def _with_defaults(graph: nx.Graph) -> nx.Graph:
    """NetworkX keeps the declared defaults of attributes aside."""
    for _, data in graph.nodes(data=True):
        data.update(graph.graph.get("node_default", {}) | data)
    for *_, data in graph.edges(data=True):
        data.update(graph.graph.get("edge_default", {}) | data)
    return graph


def _pajek(text: str) -> nx.Graph:
    """NetworkX takes no comments and one section of ties, so it is given each section in turn."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("%")]
    sections = [part.splitlines() for part in re.split(r"(?m)^(?=\*)", "\n".join(lines)) if part]
    vertices, *sections = (part for part in sections if not part[0].lower().startswith("*network"))
    count, *first_mode = map(int, re.findall(r"\d+", vertices[0]))
    if first_mode and 0 < first_mode[0] < count:
        raise ValueError(TWO_MODES)
    listed = {line.split()[0]: line for line in vertices[1:] if len(line.split()) > 1}
    nodes = [f"*vertices {count}", *(listed.get(str(n), f"{n} {n}") for n in range(1, count + 1))]
    parts = []
    for section in (part for part in sections if len(part) > 1):
        heading, *ties = _tie_by_tie(section, count)
        for tie in ties:  # NetworkX passes over these faults in silence
            if not re.fullmatch(r"\d+\s+\d+(\s+[-+]?[\d.]+([eE][-+]?\d+)?(\s.*)?)?", tie):
                raise ValueError(f"{tie!r} is not two vertex numbers and a weight")
        parts.append(nx.parse_pajek([*nodes, heading, *ties]))
        if len(parts[-1]) != count:
            raise ValueError(f"it declares {count} vertices, but {len(parts[-1])} different ones are named")
    graph = nx.MultiDiGraph() if any(part.is_directed() for part in parts) else nx.MultiGraph()
    for part in parts:
        graph.add_nodes_from(part.nodes(data=True))
        graph.add_edges_from((part.to_directed() if graph.is_directed() else part).edges(data=True))
    return graph


def _tie_by_tie(section: list[str], count: int) -> list[str]:
    """A section of a Pajek file as *Edges or *Arcs, a tie to a line."""
    kind = section[0].split()[0].lower()
    rows = [line.split() for line in section[1:]]
    if kind in ("*edges", "*arcs"):
        return section
    if kind in ("*edgeslist", "*arcslist"):
        return [kind.removesuffix("list"), *(f"{row[0]} {other}" for row in rows for other in row[1:])]
    entries = [entry for row in rows for entry in row]
    if kind != "*matrix" or len(entries) != count**2:
        raise ValueError(f"its {section[0]} section is neither ties nor a matrix of {count} by {count}")
    return [
        "*arcs",
        *(f"{at // count + 1} {at % count + 1} {entry}" for at, entry in enumerate(entries) if float(entry)),
    ]


def read_matrix_market(text: str) -> tuple[Any, bool]:
    """The entries as SciPy's COO array, each tie of a symmetric matrix once, and whether it is directed."""
    from scipy import io as matrix_io
    from scipy import sparse

    text = "%%" + text.strip().lstrip("%") + "\n"  # Network Repository's banners have one %
    if re.search(r"(?m)^[^%\n]*,", text):
        raise ValueError("its entries hold commas; write decimal points")
    matrix = sparse.coo_array(matrix_io.mmread(io.StringIO(text), spmatrix=False))
    if matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
        raise ValueError("ties need a square matrix of real numbers")
    symmetric = text.partition("\n")[0].lower().split()[-1] == "symmetric"
    return (sparse.tril(matrix) if symmetric else matrix), not symmetric


MATRIX_MARKET = r"\A\s*%+MatrixMarket"
# Each format is known by how its text starts, as extensions are often missing or wrong.
NETWORKX_FORMATS: dict[str, tuple[str, Callable[[str], nx.Graph]]] = {
    "GraphML": (r"<graphml\b", _graphml),
    "GEXF": (r"<gexf\b", _gexf),
    "GML": (r"^\s*graph\s*\[", _gml),
    "Pajek": (r"^\s*\*vertices\b", _pajek),
}
