"""The ratings behind `--data`, read and checked before anything is written."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.errors import InputError
from recloop.core.kernels.sparse import from_pairs
from recloop.core.parts.settings import Table
from recloop.data.item_file import read_items
from recloop.data.ratings.locate import locate_ratings
from recloop.data.ratings.read import Ratings, read_ratings
from recloop.scenario.design import read_design
from recloop.study.plan import Plan

_FEWEST_RATINGS = 1000


@dataclass(frozen=True)
class Data:
    ratings: Ratings
    catalogue: Table
    """The scenario's table for these files."""
    hashes: tuple[str, ...]
    notes: list[str]


def read_data(place: str | Path) -> Data:
    """A data set's name, its folder, or its ratings file."""
    path, items = locate_ratings(str(place))
    ratings = read_ratings(path)
    if ratings.are_clicks:
        raise InputError(f"{path}: holds clicks or counts, but the paper's experiments need ratings")
    if ratings.time is None:
        raise InputError(f"{path}: has no timestamps, which the paper's Table 1 needs")
    count = len(ratings.user)
    pairs = len(ratings.user_ids) * len(ratings.item_ids)
    if count < _FEWEST_RATINGS or np.bincount(ratings.user).max() < 4:
        raise InputError(f"{path}: is too small to split: it needs {_FEWEST_RATINGS:,} ratings, and a user with 4")
    if count > pairs / 2:
        raise InputError(f"{path}: rates over half of all user–item pairs, which leaves too little to recommend")
    catalogue = {"kind": "ratings", "path": str(path.resolve()), "truth": "quintiles"}
    notes = [ratings.note]
    if items := items or _items_beside(path):
        catalogue["items"] = str(items.resolve())
        notes.append(read_items(items).note)
    plan = Plan(read_design({"catalogue": catalogue}))
    return Data(ratings, catalogue, tuple(map(plan.file_hash, plan.conditions[0].inputs.files)), notes)


def _items_beside(path: Path) -> Path | None:
    """Naming u.data should give the same genres, and so the same EPD, as naming its folder."""
    try:
        found, items = locate_ratings(str(path.absolute().parent))
    except InputError:
        return None
    return items if found.name == path.name else None


def matrix_of(ratings: Ratings, rows: NDArray[np.bool_]) -> csr_array:
    """Some of the ratings, in a matrix of all users by all items."""
    shape = len(ratings.user_ids), len(ratings.item_ids)
    return from_pairs(ratings.user[rows], ratings.item[rows], ratings.rating[rows], shape)
