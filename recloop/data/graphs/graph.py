"""The graph that every reader gives: ties without loops or repeats, in a fixed order."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import counted, some
from recloop.data.ids import Ids
from recloop.data.tables.selection import Repeats, Selection, combine_repeats, describe_repeats, disagreeing


@dataclass(frozen=True)
class Graph:
    """Ties sorted by (source, target), which index `node_ids`. An undirected tie has source < target."""

    node_ids: Ids
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    directed: bool
    attributes: dict[str, NDArray[np.object_]]
    note: str
    account: str = ""  # how the file was understood


@dataclass(frozen=True)
class Listing:
    """Ties as a file lists them."""

    node_ids: Ids
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64] | None
    one_way: NDArray[np.bool_] | bool | None  # as declared for each tie, for all, or not at all
    attributes: dict[str, NDArray[np.object_]]
    account: str = ""
    distrust: NDArray[np.bool_] | None = None
    repeats: Repeats | None = None  # None if a repeated tie must have the same weight


def tidy(listing: Listing, directed: bool | None, origin: str, name: str) -> Graph:
    """Settle the direction and drop what is no tie. Errors cite `origin`, and the note `name`."""
    ids = listing.node_ids
    source = listing.source
    target = listing.target
    weight = np.ones(len(source)) if listing.weight is None else listing.weight

    def refuse(bad: NDArray[np.bool_], cause: str) -> None:
        if bad.any():
            at = bad.argmax()
            ends = f"{some([ids[source[at]]])} and {some([ids[target[at]]])}"
            raise InputError(f"{origin}: the tie between {ends} has weight {weight[at]:g}, {cause}")

    refuse(~np.isfinite(weight), "which is not a finite number")
    distrust = np.zeros(len(source), bool) if listing.distrust is None else listing.distrust
    refuse((weight < 0) & ~distrust, "but a negative weight is not allowed")
    if directed is None:
        directed = listing.one_way is not None and bool(np.any(listing.one_way))
    loop = (source == target) & ~distrust
    weightless = (weight == 0) & ~loop & ~distrust
    real = ~(loop | weightless | distrust)
    source = source[real]
    target = target[real]
    weight = weight[real]
    backwards = source > target
    row = np.arange(len(source))
    if not len(source):
        raise InputError(f"{origin}: has no ties between two different nodes")
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    elif listing.one_way is not None:
        mutual = ~np.broadcast_to(listing.one_way, real.shape)[real]
        source, target = np.append(source, target[mutual]), np.append(target, source[mutual])
        weight = np.append(weight, weight[mutual])
        row = np.append(row, row[mutual])

    pair = source.astype(np.int64) * len(ids) + target
    if listing.repeats is None and (differs := disagreeing(pair, weight)).any():
        combining = Selection("network.").combining("sum", "mean", "first", "last")
        fix = f'set {combining}, or weight = "" in `network.columns` to leave the weights out'
        if not directed and not disagreeing(2 * pair + backwards, weight).any():
            fix = f"set `network.directed` = true if each way has its own weight, or {fix}"
        at = differs.argmax()
        raise InputError(
            f"{origin}: lists {counted(len(np.unique(pair[differs])), 'tie')} again with another weight, such as "
            f"that between {some([ids[source[at]]])} and {some([ids[target[at]]])}; {fix}"
        )
    kept, weight = combine_repeats(pair, weight, listing.repeats or "first", row)

    repeats = counted(len(pair) - len(kept), "repeat")
    loops = counted(loop.sum(), "loop")
    if listing.repeats:
        repeats += f" {describe_repeats(listing.repeats)}"
    dropped = f"{repeats} and {loops} dropped"
    for unwanted, kind in ((weightless, "weight 0"), (distrust, "distrust")):
        if unwanted.any():
            dropped += f", and {counted(unwanted.sum(), 'tie')} of {kind}"
    graph = Graph(ids, source[kept], target[kept], weight, directed, listing.attributes, "", listing.account)
    return replace(graph, note=f"{name}: {_size(graph)}; {dropped}")


def connected_sample(graph: Graph, size: int, rng: np.random.Generator) -> Graph:
    """The first `size` nodes met breadth-first from a random node of the largest weak component."""
    from scipy.sparse import csgraph, csr_array

    count = len(graph.node_ids)
    ties = csr_array((graph.weight, (graph.source, graph.target)), shape=(count, count))
    component = csgraph.connected_components(ties, directed=False)[1]
    largest = np.flatnonzero(component == np.bincount(component).argmax())
    if not 1 <= size <= len(largest):
        raise InputError(
            f"cannot take a connected sample of {counted(size, 'node')}: the largest connected part "
            f"has {len(largest):,} of the graph's {count:,}; ask for 1 to {len(largest):,}"
        )
    met = csgraph.breadth_first_order(ties, rng.choice(largest), directed=False, return_predecessors=False)
    return subgraph(graph, np.sort(met[:size]), "cut to a connected sample of")


def subgraph(graph: Graph, nodes: NDArray[np.integer], how: str) -> Graph:
    """These nodes, given in order, with the ties among them. The note gains `how` and the new size."""
    position = np.full(len(graph.node_ids), -1, np.int32)
    position[nodes] = np.arange(len(nodes))
    source = position[graph.source]
    target = position[graph.target]
    kept = (source >= 0) & (target >= 0)
    part = replace(
        graph,
        node_ids=graph.node_ids[nodes],
        source=source[kept],
        target=target[kept],
        weight=graph.weight[kept],
        attributes={name: values[nodes] for name, values in graph.attributes.items()},
    )
    return replace(part, note=f"{graph.note}; {how} {_size(part)}")


def _size(graph: Graph) -> str:
    ties, way = ("arc", "directed") if graph.directed else ("tie", "undirected")
    weighted = "weighted" if (graph.weight != 1).any() else "unweighted"
    return f"{counted(len(graph.node_ids), 'node')}, {counted(len(graph.source), ties)}, {way}, {weighted}"
