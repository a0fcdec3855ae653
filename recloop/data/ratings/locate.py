"""Finds the files behind `catalogue.path`: a file, an unzipped folder of MovieLens or MIND, or a data set's name."""

from pathlib import Path

from recloop.core.errors import InputError
from recloop.data.ratings.movielens_download import NAMED, fetch_dataset

_LAYOUTS = {"u.data": "u.item", "ratings.dat": "movies.dat", "ratings.csv": "movies.csv", "behaviors.tsv": ""}


def locate_ratings(place: str) -> tuple[Path, Path | None]:
    """The ratings file, and the item file if one comes with it."""
    if place in NAMED:
        return fetch_dataset(place)
    path = Path(place)
    if not path.is_dir():
        return path, None
    for ratings, items in _LAYOUTS.items():
        if (path / ratings).is_file():
            return path / ratings, path / items if (path / items).is_file() else None
    raise InputError(f"{path}: is a folder with none of {', '.join(_LAYOUTS)} in it; name the ratings file itself")
