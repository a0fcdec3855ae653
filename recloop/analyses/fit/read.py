"""Files of impressions or of measured opinions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.analyses.fit.columns import COLUMN_OPTION, clicks_in, opinions_in, slots_in, stances_in, stances_of_items
from recloop.analyses.fit.wide import ADVICE, in_long_form
from recloop.core.errors import InputError
from recloop.data.files import Reading
from recloop.data.ids import Ids, index_ids
from recloop.data.tables.cells import Cells
from recloop.data.tables.column_names import ITEM_NAMES, TIME_NAMES, USER_NAMES, known_names
from recloop.data.tables.numbers_and_dates import parse_amounts, parse_times
from recloop.data.tables.read import read_table
from recloop.data.tables.table import CellTable

_NAMES = {
    "user": (*USER_NAMES, "subjectid subject participantid participant respondentid respondent"),
    "step": ("step", "wave round"),
    "time": TIME_NAMES,
    "stance": ("stance",),
    "item": ITEM_NAMES,
    "clicked": ("clicked", "click isclick isclicked wasclicked"),
    "slot": ("slot", "position pos rank"),
    "opinion": ("opinion", "attitude"),
    "heard": ("heard",),
    "arm": ("arm",),
    "replication": ("replication",),
}


@dataclass(frozen=True)
class Unsorted:
    """A file's rows, in its own order."""

    ids: Ids
    user: NDArray[np.int32]
    when: NDArray[np.float64]
    counts_steps: bool
    """Whether `when` numbers steps that all users share, rather than giving times."""
    columns: dict[str, NDArray]
    user_cells: Cells
    """To name a row in a message."""
    account: str
    """How the file was understood."""


def read_rows(
    data: Path | pd.DataFrame,
    *,
    items: Path | None = None,
    columns: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
    **options: Any,
) -> Unsorted:
    """A table with an opinion column is a panel, and may have blanks. `options` are those of `Reading`."""
    given = dict(columns or {})
    of_items = {"stance": given.pop("stance")} if items and "stance" in given else {}
    cells, account = _cells(data, given, Reading("--", **options))
    source = cells["user"].source
    is_panel = "opinion" in cells
    if not is_panel and "clicked" not in cells:
        raise InputError(
            f"{source}: has no clicked or opinion column; name one, as in `--column clicked=NAME`; {ADVICE}"
        )
    if scale and not is_panel:
        raise InputError(f"{source}: has no opinions for `--scale` to apply to")
    if "step" not in cells and "time" not in cells:
        raise InputError(
            f"{source}: has no step or time column; name one, as in `--column step=NAME`" + f"; {ADVICE}" * is_panel
        )
    when = parse_amounts(cells["step"]) if "step" in cells else parse_times(cells["time"], "give a step column")

    found: dict[str, NDArray] = {}
    if items:
        if "item" not in cells:
            raise InputError(f"{source}: has no item column to look up in {items}; name it, as in `--column item=NAME`")
        found["stance"] = stances_of_items(cells["item"], items, of_items, options.get("encoding"), is_panel)
    elif "stance" in cells:
        found["stance"] = stances_in(cells["stance"], is_panel)
    elif not is_panel or "item" in cells:
        raise InputError(
            f"{source}: has no stance column; name it, as in `--column stance=NAME`, or give `--items FILE`"
        )
    if "clicked" in cells:
        found["clicked"] = clicks_in(cells["clicked"], is_panel)
    if is_panel:
        found |= {role: opinions_in(cells[role], scale) for role in ("opinion", "heard") if role in cells}
    elif "slot" in cells:
        found["slot"] = slots_in(cells["slot"])
    found = {role: column for role, column in found.items() if role == "opinion" or not np.isnan(column).all()}

    ids, (user,) = index_ids(_within_runs(cells))
    return Unsorted(ids, user, when, "step" in cells, found, cells["user"], account)


def _cells(data: Path | pd.DataFrame, given: dict[str, str], reading: Reading) -> tuple[dict[str, Cells], str]:
    if isinstance(data, pd.DataFrame):
        try:
            typed = pa.Table.from_pandas(data)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"the table: {error.args[-1]}") from None
        table = CellTable("the table", typed.column_names, typed.columns, np.arange(1, len(data) + 1), "row", reading)
        if not len(data):
            raise InputError("the table: has no rows")
    else:
        table = read_table(data, known_names(_NAMES, given), reading)
    as_written = table
    table = in_long_form(as_written, _NAMES, given)
    assumed = [] if table is as_written else ["the numbers in the columns' names count waves"]
    if assumed:
        given = {role: name for role, name in given.items() if role != "step"}
    if given.get("time"):
        given = {"step": ""} | given
    roles = table.roles(_NAMES, given, COLUMN_OPTION, ("user",))
    if "step" in roles:
        roles.pop("time", None)
    if "replication" not in roles:
        roles.pop("arm", None)
    return {role: table.cells(at, role) for role, at in roles.items()}, table.account(roles, *assumed)


def _within_runs(cells: dict[str, Cells]) -> Cells:
    """A study's own log numbers the users of each run anew."""
    if "replication" not in cells:
        return cells["user"]
    cells["user"].refuse(cells["user"].matches(""), "is blank")
    names = [cells[role].text for role in ("arm", "replication", "user") if role in cells]
    return replace(cells["user"], text=pc.binary_join_element_wise(*names, "/"))
