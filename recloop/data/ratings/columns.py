"""Which columns of a log hold the user, the item, the rating or count, and the time; or whether it is a matrix."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.tables.cells import GAP, NUMBER
from recloop.data.tables.column_names import ITEM_NAMES, TIME_NAMES, USER_NAMES, plain
from recloop.data.tables.matrices import ZERO, has_row_labels, holds_only_numbers, read_matrix
from recloop.data.tables.numbers_and_dates import are_times, parse_numbers
from recloop.data.tables.table import CellTable, Roles

NAMES = {
    "user": USER_NAMES,
    "item": ITEM_NAMES,
    "rating": ("rating ratings bookrating", "score stars overall"),
    "count": (
        "count counts playcount playcounts plays listens listencount clicks clickcount views viewcount",
        "weight frequency freq n clicked click isclick isclicked wasclicked label",
    ),
    "time": TIME_NAMES,
}
KEY = "catalogue.columns"
OR_MATRIX = "; if it has a row for each user and a column for each item, set `catalogue.matrix` = true instead"
_WIDEST_LOG = 4  # user, item, rating and time
_HIGHEST_RATING = 100
_NO_CLICK = r"(?i)dislike[ds]?|(thumbs?.?)?down(vote)?|impression|skip(ped)?|false"


def find_roles(table: CellTable, given: Mapping[str, str]) -> tuple[Roles, list[str]]:
    """The roles of the columns, and what was assumed to find them."""
    if given.get("rating") and given.get("count"):
        raise InputError(f"`{KEY}` names both a rating and a count; keep one of them")
    at = table.roles(NAMES, {"count": ""} | dict(given), KEY) if not given.get("count") else {}
    if "rating" not in at:  # a count matters only where there is no rating
        at = table.roles(NAMES, {**given, "rating": ""}, KEY)
    assumed = []
    if table.is_unnamed and len(table.columns) <= _WIDEST_LOG and not {"user", "item"} & set(at):
        table.check_first_row([0])
        at = _by_position(table, at, given)
        assumed.append(f"the columns are, in this order, {', '.join(sorted(at, key=at.__getitem__))}")
    for role in ("user", "item"):
        if role not in at:
            could_be_matrix = len(table.columns) > 2 and holds_only_numbers(table, labelled=True)
            raise table.unsettled(role, KEY, OR_MATRIX if could_be_matrix else "")
    table.check_first_row([at["user"]])
    if not {"rating", "count"} & {*at, *given}:
        _refuse_unused_ratings(table, at)
    return {role: at[role] for role in NAMES if role in at}, assumed


def _by_position(table: CellTable, at: Roles, given: Mapping[str, str]) -> Roles:
    """MovieLens's order, which is safe to assume only for numbered users and items."""
    user, item, *rest = free = table.unused(at)
    roles = ["user", "item"]
    if rest and not {"rating", "count"} & set(given) and not are_times(table.cells(rest[0], "time")):
        roles.append("rating")
    if "time" not in given:
        roles.append("time")
    found = dict(zip(roles, free, strict=False))
    if not all(table.cells(end, "id").matches(rf"{NUMBER}|{GAP}").all() for end in (user, item)):
        raise _user_or_item(table, at | found)
    return at | found


def _user_or_item(table: CellTable, at: Roles) -> InputError:
    def setting(roles: Roles) -> str:
        listed = ", ".join(f'{role} = "{table.names[position]}"' for role, position in roles.items())
        return f"`{KEY}` = {{ {listed} }}"

    swapped = at | {"user": at["item"], "item": at["user"]}
    return InputError(
        f"{table.source}: no header says whether {some([table.first_row()[at['user']]])} is a user or an item; "
        f"set {setting(at)} if it is a user, or {setting(swapped)} if it is an item"
    )


def _refuse_unused_ratings(table: CellTable, at: Roles) -> None:
    """Ratings under an unusual name must not pass for clicks, and nor must dislikes."""
    candidates = [position for position in table.unused(at) if not plain(table.names[position]).endswith("id")]
    for cells in table.numeric_cells(candidates):
        if np.abs(parse_numbers(cells)).max() <= _HIGHEST_RATING:
            raise InputError(
                f'{table.source}: the column "{cells.name}" may hold ratings or counts; in `{KEY}` set '
                f'rating = "{cells.name}" or count = "{cells.name}", or rating = "" if each row is just a click'
            )
    for position in candidates:
        if table.columns[position].type in (pa.string(), pa.large_string(), pa.bool_()):
            cells = table.cells(position, table.names[position])
            advice = f'; if each row is a click, set rating = "" in `{KEY}`'
            cells.refuse(cells.matches(_NO_CLICK), "may mean that this row is no click", True, advice)


def is_rating_matrix(table: CellTable, given: Mapping[str, str], scale: tuple[float, float] | None) -> bool:
    """Whether the table can only be a matrix: too wide for a log, with gaps, and nothing but ratings in it."""
    labelled = has_row_labels(table) if len(table.columns) >= _WIDEST_LOG else False
    if table.header:
        names = {plain(name) for name in table.header[1:]}
        usual = " ".join(tier for tiers in NAMES.values() for tier in tiers).split()
        if any(given.values()) or not labelled or names.intersection(usual):
            return False
    elif len(table.columns) <= _WIDEST_LOG:
        return False
    if not holds_only_numbers(table, labelled):
        return False
    matrix = read_matrix(table, labelled, f"{GAP}|{ZERO}", "rating")
    values = parse_numbers(matrix.cells)
    (low, high) = scale or (0, 5)
    has_gaps = len(values) < len(matrix.row_ids) * len(matrix.column_ids)
    return has_gaps and bool(((low <= values) & (values <= high)).all())
