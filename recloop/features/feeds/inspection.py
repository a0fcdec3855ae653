"""One person's feed, and one post's spread, for display. People and posts are given by their serial numbers.

Both describe the step in progress, once its clicks are known, or between steps the last one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.step_state import EMPTY
from recloop.core.world.turnover import GONE
from recloop.core.world.world import World


class FeedEntry(NamedTuple):
    post: int
    stance: float
    author: int
    sharer: int
    """Through whose share it came; −1 if straight from the author, or from outside."""
    age: int
    """Steps since it was written."""
    slot: int | None
    """From 0; None if the ranker left it out."""
    clicked: bool
    outside: bool
    """Whether it was shown without being one of the user's candidates."""


class Shares(NamedTuple):
    """The shares of one post, in order of time."""

    sharer: NDArray[np.int64]
    source: NDArray[np.int64]
    """Through whom it had come to the sharer; −1 for a slot from outside."""
    step: NDArray[np.int32]


def feed_of(world: World, user: int) -> list[FeedEntry]:
    """What the user in this row was shown, in order, and then the candidates that were left out, newest first."""
    feeds = world.step_state.candidates
    feedback = world.feedback
    items = world.items
    if feeds is None or feedback is None:
        return []
    slot_of = {int(post): slot for slot, post in enumerate(feedback.items[user]) if post != EMPTY}
    posts = np.array([*slot_of, *(post for post in feeds.of(user)[::-1].tolist() if post not in slot_of)], np.int64)
    senders = feeds.senders_of(user, posts)
    authors = items.author[posts]
    sender_serials = np.where(senders == GONE, GONE, world.users.serial[senders])
    slots = [slot_of.get(post) for post in posts.tolist()]
    step_shown = world.step - (world.phase is None)
    columns = (
        items.serial[posts].tolist(),
        items.stance[posts].tolist(),
        authors.tolist(),
        np.where(sender_serials == authors, GONE, sender_serials).tolist(),
        (step_shown - items.joined[posts]).tolist(),
        slots,
        [slot is not None and bool(feedback.clicked[user, slot]) for slot in slots],
        (~feeds.allow(user, posts)).tolist(),
    )
    return [FeedEntry(*values) for values in zip(*columns, strict=True)]


def spread_of(world: World, post: int) -> Shares:
    """Empty for a post that nobody has shared, or that has been retired."""
    if not (shares := world.populations.get("shares")):
        return Shares(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))
    of_post = shares.post == post
    return Shares(shares.sharer[of_post], shares.source[of_post], shares.joined[of_post])
