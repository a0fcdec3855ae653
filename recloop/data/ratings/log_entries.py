"""The user–item pairs that a log lists, and its impressions if it also lists what was not clicked."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import counted
from recloop.data.ids import index_ids
from recloop.data.logs.click_rows import join_click_rows
from recloop.data.logs.impressions import SLOT_NAMES, Impressions, slots_in, without_copies
from recloop.data.logs.slates import earlier_clicks, one_item_to_a_row
from recloop.data.ratings.columns import KEY, NAMES, OR_MATRIX, find_roles
from recloop.data.ratings.entries import Entries, Missing, Scale
from recloop.data.ratings.rating_scale import truths_as_counts
from recloop.data.tables.cells import Cells
from recloop.data.tables.column_names import plain
from recloop.data.tables.lists import ListCells
from recloop.data.tables.matrices import holds_only_numbers
from recloop.data.tables.numbers_and_dates import parse_times
from recloop.data.tables.table import CellTable, Roles, holds_lists


def log_entries(
    table: CellTable, given: Mapping[str, str], scale: Scale, missing: Missing, keep_unclicked: bool
) -> Entries:
    """With `keep_unclicked`, the users and items of unclicked rows are among the ids, and the rows are impressions."""
    log = one_item_to_a_row(table, _renamed(given, "count", "clicked") if given.get("count") else given, KEY)
    table = log.table
    given = _renamed(log.given, "clicked", "count")
    named_slot = {"slot": given.pop("slot")} if "slot" in given else {}
    at, assumed = find_roles(table, given)
    if holds_lists(table.columns[at["user"]].type):
        raise InputError(f"{table.source}: the user column holds lists; give each user a row of their own")
    cells = {role: table.cells(position, role) for role, position in at.items()}
    role = "rating" if "rating" in at else "count"
    kept = np.ones(len(table.lines), bool)
    unclicked = ~kept
    if role == "count" and role in cells:
        cells["count"] = truths_as_counts(cells["count"])
        unclicked = cells["count"].mean_any_of([0])
    if role in cells:
        kept = ~cells[role].mean_any_of(missing or ())
        if not (kept & ~unclicked).any():
            raise InputError(f"{table.source}: every {role} is 0 or missing")
    has_impressions = keep_unclicked and (unclicked & kept).any() and _tells_of_clicks(cells["count"].where(kept))
    if has_impressions:
        at |= table.roles({"slot": SLOT_NAMES}, named_slot, KEY)
        cells |= {"slot": table.cells(at["slot"], "slot")} if "slot" in at else {}
    else:
        kept &= ~unclicked
    cells = {name: column.where(kept) for name, column in cells.items()}

    history = earlier_clicks(log, table.names[at["user"]]) if role == "count" else None
    users = [cells["user"], history[0]] if history else [cells["user"]]
    items = [cells["item"], history[1].members] if history else [cells["item"]]
    user_ids, user = index_ids(*users, otherwise=_other_user_column(table, at, given))
    item_ids, item = index_ids(*items)
    time = None
    if "time" in cells and not cells["time"].matches("").all():
        time = parse_times(cells["time"], f'set time = "" in `{KEY}` to go by row order')
    account = table.account(at, *log.assumed, *assumed)
    entries = Entries(user_ids, item_ids, user[0], item[0], cells.get(role), time, int((~kept).sum()), account)
    if has_impressions:
        entries = _with_impressions(entries, ~unclicked[kept], cells.get("slot"))
    if history:
        entries = _with_history(entries, user[1], item[1], history[1])
    return entries if role == "count" else _with_advice(entries, table, table.names[at["rating"]], given, scale)


def _renamed(given: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """Whether a row was clicked is its count."""
    return {new if role == old else role: name for role, name in given.items()}


def _tells_of_clicks(counts: Cells) -> bool:
    """Whether a count of 0 is an item that was shown and not clicked. Among play counts it need not be."""
    return "click" in plain(counts.column or "") or bool(counts.mean_any_of([0, 1]).all())


def _with_impressions(entries: Entries, clicked: NDArray[np.bool_], slots: Cells | None) -> Entries:
    """Every row becomes an impression, and only the clicked ones stay as entries."""
    time = entries.time
    when = np.zeros(len(clicked)) if time is None else time
    shown, joined = join_click_rows(entries.user, entries.item, when, clicked)
    listed = Impressions(
        entries.user[shown],
        entries.item[shown],
        joined[shown],
        None if slots is None else slots_in(slots.where(shown), f'; set slot = "" in `{KEY}` to do without slots'),
        None if time is None else time[shown],
    )
    impressions = without_copies(listed)
    count = len(impressions)
    clicks = impressions.clicked.sum()
    remarks = [f"{counted(count, 'impression')}, {clicks:,} of them clicked ({clicks / count:.1%})"]
    if count < len(listed):
        remarks.append(f"each was listed {len(listed) // count} times, and counts once")
    if not shown.all():
        remarks.append(f"{counted((~shown).sum(), 'click')} on a row of their own joined to their impressions")
    return replace(
        entries,
        user=entries.user[clicked],
        item=entries.item[clicked],
        values=entries.values and entries.values.where(clicked),
        time=None if time is None else time[clicked],
        impressions=impressions,
        remarks=tuple(remarks),
    )


def _with_history(entries: Entries, user: NDArray[np.int32], item: NDArray[np.int32], history: ListCells) -> Entries:
    """The earlier clicks come before every other row, in the order of their lists."""
    time = np.zeros(len(entries.user)) if entries.time is None else entries.time
    values = entries.values
    if values:
        ones = pa.chunked_array([pa.repeat("1", len(user))])
        text = pa.chunked_array([*ones.chunks, *values.text.chunks])
        values = replace(values, text=text, places=np.append(history.members.places, values.places))
    return replace(
        entries,
        user=np.append(user, entries.user),
        item=np.append(item, entries.item),
        values=values,
        time=np.append(time.min() - history.lengths.max() + history.positions(), time),
        remarks=(*entries.remarks, f"{counted(len(user), 'earlier click')} in the histories"),
    )


def _with_advice(entries: Entries, table: CellTable, name: str, given: Mapping[str, str], scale: Scale) -> Entries:
    """What else the column of ratings that has this name may hold."""
    advice = f'; if these are counts, set count = "{name}" in `{KEY}`{" in place of rating" * ("rating" in given)}'
    if table.is_unnamed and not given:
        advice += f', and if times, rating = "" and time = "{name}"'
        advice += OR_MATRIX if len(entries.user) < 1000 and holds_only_numbers(table, labelled=False) else ""
    called_rating = plain(name) in " ".join(NAMES["rating"]).split()
    return replace(entries, advice=advice, may_be_counts="count" not in given and (bool(scale) or not called_rating))


def _other_user_column(table: CellTable, at: Roles, given: Mapping[str, str]) -> str:
    """Advice for a log with anonymous rows, in which a session may stand for a user."""
    unused = [table.names[position] for position in table.unused(at)]
    sessions = [name for name in unused if re.search("session|visit|cookie|device", plain(name))]
    if not sessions or table.reading.selection is None:
        return ""
    setting = table.reading.selection.setting("columns", {**given, "user": sessions[0]})
    return f"; to take each {sessions[0]} as a user, set {setting}"
