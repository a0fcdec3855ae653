"""A second file, of ratings of items that were shown at random."""

from pathlib import Path

from numpy.typing import NDArray

from recloop.catalogues.held_out_rows import Responses, is_rated
from recloop.core.errors import InputError
from recloop.data.files import counted
from recloop.data.ids import positions_in
from recloop.data.ratings.rated_items import RatedItems
from recloop.data.ratings.read import Ratings

FEWEST_RATINGS = 30


def matched_sample(path: Path, sample: Ratings, user_ids: NDArray, read: RatedItems) -> tuple[Responses, str]:
    """The rows of `sample` that can be used, with a line that says how many these are.

    A pair that is also in the main file is left out, since the signals have seen its rating.
    """
    if sample.are_clicks:
        raise InputError(f"{path}: holds clicks or counts, but `catalogue.random_sample` needs ratings")
    users = positions_in(user_ids, sample.user_ids)[sample.user]
    items = positions_in(read.ids, sample.item_ids)[sample.item]
    known = Responses(users, items, sample.rating).take((users >= 0) & (items >= 0))
    usable = known.take(~is_rated(read.ratings, known.user, known.item))
    left_out = (
        f"left out are {len(users) - len(known):,} whose user or item is not in the main file, "
        f"and {len(known) - len(usable):,} whose pair is in it"
    )
    if len(usable) < FEWEST_RATINGS:
        raise InputError(
            f"{path}: has {counted(len(usable), 'usable rating')}, but `catalogue.random_sample` needs "
            f"{FEWEST_RATINGS}; {left_out} (ids are matched as written)"
        )
    return usable, f"{path.name}: {counted(len(usable), 'rating')} of random items fix the weight and level; {left_out}"
