"""The users who are drawn: everyone in a small world, and a steady sample of a large one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from recloop.core.world.random_streams import RandomStreams
from recloop.core.world.ties import Ties
from recloop.core.world.world import World

_MOST_USERS = 2_100
_MOST_SLOTS = 12_000  # users × slate size, kept in every frame
_WHOLE_NETWORK = 1_500
_PIECE_OF_NETWORK = 600
_MOST_TIES = 6_000


@dataclass(frozen=True)
class UserSample:
    """Users are known by their serial numbers, since rows shift as they come and go."""

    serials: NDArray[np.int32]
    """In order: those picked at random, and those whom the network view needs."""
    is_dot: NDArray[np.bool_]
    is_node: NDArray[np.bool_]
    rows: NDArray[np.intp]
    membership: tuple[int, int]
    """How many users there have been, and how many there are. While these stay, so do the rows."""

    @classmethod
    def of(cls, world: World, slate_size: int, earlier: Self | None = None) -> Self:
        users = world.users
        membership = users.ever, len(users)
        if earlier and earlier.membership == membership:
            return earlier
        dots = steady_sample(world, users.serial, min(_MOST_USERS, _MOST_SLOTS // slate_size))
        nodes = dots[:0]
        if world.ties:
            known = users.rows_of(earlier.serials[earlier.is_node]) if earlier else nodes
            nodes = _neighbourhood(world.ties.matrix, known[known >= 0], dots)
        rows = np.union1d(dots, nodes)
        return cls(users.serial[rows].astype(np.int32), np.isin(rows, dots), np.isin(rows, nodes), rows, membership)


def steady_sample(world: World, serials: NDArray, most: int) -> NDArray[np.intp]:
    """The places of a fair sample. Each member keeps one random key, so the sample changes as little as it can."""
    if len(serials) <= most:
        return np.arange(len(serials))
    draws = RandomStreams(world.draws, 0, len(serials), serials.astype(np.int64)).uniform("drawn users")
    return np.sort(np.argpartition(draws, most)[:most])


def at_one_rate(world: World, held: list[NDArray], totals: list[int], most: float) -> list[NDArray]:
    """For each arm, the places to draw among the serial numbers `held`, a steady sample of that arm's total.

    Every arm draws the same share of its members, so that more dots mean more members.
    """
    arms = list(zip(held, totals, strict=True))
    rate = min((min(len(serials), most) / total for serials, total in arms if total), default=1)
    return [steady_sample(world, serials, round(rate * total)) for serials, total in arms]


def pairs_among(rows: NDArray, serials: NDArray, ties: Ties) -> tuple[NDArray[np.uint16], bool]:
    """The ties to draw, shape (ties, 2), as places in `rows`; and whether these are all of them."""
    source, target = ties.matrix[rows][:, rows].nonzero()
    pairs = np.column_stack([source, target])[ties.directed | (source < target)]
    if len(pairs) <= _MOST_TIES:
        return pairs.astype(np.uint16), True
    # Chosen by who they join, so that one new tie does not change which others are drawn.
    draws = (serials[pairs].astype(np.int64) @ [7919, 104_729]) % 997 / 997
    return pairs[draws < _MOST_TIES / len(pairs)].astype(np.uint16), False


def _neighbourhood(matrix: csr_array, known: NDArray, starts: NDArray) -> NDArray:
    """A random sample of a large network has hardly a tie in it, so take users who are near each other."""
    if matrix.shape[0] <= _WHOLE_NETWORK:
        return np.arange(matrix.shape[0])
    if len(known):
        # The latest to have joined next to them take the places of those who left.
        next_to_them = np.setdiff1d(matrix[known].indices, known)[::-1]
        return np.concatenate([known, next_to_them[: max(_PIECE_OF_NETWORK - len(known), 0)]])
    pieces = (breadth_first_order(matrix, start, directed=False, return_predecessors=False) for start in starts[:3])
    return max(pieces, key=len)[:_PIECE_OF_NETWORK]
