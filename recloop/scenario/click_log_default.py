"""The one default that depends on what a file holds: a log of clicks is served by `als`.

`mf` fits only the ratings that it knows. In a log these are all alike, and it then does worse than a random choice.
"""

from recloop.catalogues.ratings_file import RatingsFile
from recloop.core.errors import InputError
from recloop.core.parts.settings import Table, validate
from recloop.data.ratings.locate import locate_ratings
from recloop.data.ratings.movielens_download import NAMED
from recloop.data.ratings.read import read_ratings
from recloop.scenario.schema import Scenario

_holds_clicks: dict[str, bool] = {}
"""By file, its time and size, and how it is read. A sweep asks once for each of its points."""


def with_recommender_for_clicks(table: Table) -> Table:
    """`table`, with `als` named in it if its catalogue is a log of clicks and it says nothing of the recommender."""
    catalogue = table.get("catalogue")
    if "recommender" in table or not (isinstance(catalogue, dict) and "path" in catalogue):
        return table
    named = table | {"recommender": {"kind": "als"}}
    try:
        source = validate(Scenario, named).catalogue
        return named if isinstance(source, RatingsFile) and _is_click_log(source) else table
    except (InputError, OSError):
        # Either a scheduled change sets a key of `mf`, or there is a fault, which its usual check will word.
        return table


def _is_click_log(source: RatingsFile) -> bool:
    if source.path in NAMED:  # they hold ratings, and need not be downloaded to find that out
        return False
    path = locate_ratings(source.path)[0]
    options = source.reading_of_ratings()
    status = path.stat()
    key = repr((path, status.st_mtime_ns, status.st_size, options))
    if key not in _holds_clicks:
        _holds_clicks[key] = read_ratings(path, **options).are_clicks
    return _holds_clicks[key]
