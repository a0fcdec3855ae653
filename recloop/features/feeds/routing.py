"""Which posts reach whom along the ties. The time goes by the ties that posts and shares travel."""

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import kernel, span
from recloop.core.world.candidates import Lists
from recloop.core.world.turnover import GONE
from recloop.core.world.world import World
from recloop.features.feeds.posting import author_rows

_SENDING = np.dtype([("post", "u4"), ("author", "i4"), ("sender", "i4"), ("since", "i4")])
"""One time that a post was written or shared. `since` is the first step in which it could be shown through that.

A post without an author has the sender −1, and goes to everyone.
"""

Pattern = tuple[NDArray, NDArray]
"""The `indptr` and `indices` of a sparse matrix."""
Entries = tuple[NDArray, ...]
"""The `items`, `sender` and `since` of `Lists`."""


def _sendings_in(world: World) -> NDArray:
    """Those of live posts by people who are here, or by nobody: by post, and then in order of time."""
    authors = author_rows(world)
    post = np.arange(len(authors))
    sender = authors
    since = world.items.joined
    is_sent = (sender != GONE) | (world.items.author == GONE)
    if shares := world.populations.get("shares"):
        post = np.concatenate([post, world.items.rows_of(shares.post)])
        sharers = world.users.rows_of(shares.sharer)
        sender = np.concatenate([sender, sharers])
        is_sent = np.concatenate([is_sent, sharers != GONE])
        since = np.concatenate([since, shares.joined + 1])
    order = np.argsort(post, kind="stable")
    order = order[((post != GONE) & is_sent)[order]]
    sendings = np.empty(len(order), _SENDING)
    sendings["post"], sendings["author"] = post[order], authors[post[order]]
    sendings["sender"], sendings["since"] = sender[order], since[order]
    return sendings


@kernel
def _count_arrivals(heard: Pattern, sent_by: NDArray, sent_to_all: int, starts: NDArray) -> None:
    (first_arcs, speakers) = heard
    total = 0
    for user in range(len(starts) - 1):
        total += sent_to_all
        for arc in span(first_arcs[user], first_arcs[user + 1]):
            total += sent_by[np.uint32(speakers[arc])]
        starts[user + 1] = total


@kernel
def _deliver(sendings: NDArray, audiences: Pattern, next_place: NDArray, arrivals: NDArray) -> None:
    first_arcs, listeners = audiences
    for number in range(len(sendings)):
        sender = sendings[number]["sender"]
        if sender == GONE:
            for user in range(len(next_place)):
                arrivals[next_place[user]] = number
                next_place[user] += 1
            continue
        for arc in span(first_arcs[sender], first_arcs[sender + 1]):
            listener = np.uint32(listeners[arc])
            place = next_place[listener]
            next_place[listener] = place + 1
            arrivals[np.uint64(place)] = number


@kernel
def _open(sendings: NDArray, arrivals: NDArray, starts: NDArray, barred: Pattern, posts: int, entries: Entries) -> None:
    """Write out each arrival. One is struck out if its post has come before, is the user's own, or is barred."""
    (barred_starts, barred_posts) = barred
    (items, senders, since) = entries
    barred_for = np.full(posts, GONE, np.int32)
    for user in range(len(starts) - 1):
        for pair in span(barred_starts[user], barred_starts[user + 1]):
            barred_for[np.uint32(barred_posts[pair])] = user
        last_post = np.uint32(posts)
        for place in span(starts[user], starts[user + 1]):
            sending = sendings[arrivals[place]]
            post = sending["post"]
            struck_out = (post == last_post) | (sending["author"] == user) | (barred_for[post] == user)
            items[place] = np.int32(post) | -np.int32(struck_out)  # −1, with no branch to mispredict
            senders[place], since[place], last_post = sending["sender"], sending["since"], post


@kernel
def _close_ranks(starts: NDArray, entries: Entries) -> None:
    """Drop the entries that are struck out, in place. In one pass with `_open`, each would wait for the last."""
    (items, senders, since) = entries
    first = 0
    count = np.uint64(0)
    for user in range(len(starts) - 1):
        for place in span(first, starts[user + 1]):
            item = items[place]
            items[count], senders[count], since[count] = item, senders[place], since[place]
            count += np.uint64(item != GONE)
        first, starts[user + 1] = starts[user + 1], count


def feeds_in(world: World) -> Lists:
    """For each user, the eligible posts that those whom they listen to have written or shared.

    Posts without an author are in every feed.
    """
    assert world.ties is not None
    matrices = world.ties.matrix, world.ties.listeners, world.history.ineligible
    heard, audiences, barred = ((matrix.indptr, matrix.indices) for matrix in matrices)
    sendings = _sendings_in(world)
    starts = np.zeros(len(world.users) + 1, np.int64)
    by_nobody_and_users = np.bincount(sendings["sender"] + 1, minlength=len(world.users) + 1).astype(np.int32)
    _count_arrivals(heard, by_nobody_and_users[1:], by_nobody_and_users[0], starts)
    # Posts are delivered in order, so each user's list comes out sorted.
    arrivals = np.empty(starts[-1], np.uint32)
    _deliver(sendings, audiences, starts[:-1].copy(), arrivals)
    entries = tuple(np.empty((3, len(arrivals)), np.int32))
    _open(sendings, arrivals, starts, barred, len(world.items), entries)
    _close_ranks(starts, entries)
    return Lists(starts, *(column[: starts[-1]] for column in entries))
