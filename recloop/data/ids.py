"""The ids of users, items and nodes: their type, their order, and joining by them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import counted, some
from recloop.data.tables.cells import Cells

Ids = NDArray[Any]
"""int64 where every id is a canonical integer, else objects that are str."""

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?")
# Among whole numbers these are gaps, totals, notes, or long ids that a spreadsheet has rounded.
_STRAY = r"(?i)n/?a|nan|null|none|-+|=+|\?|#.*|(grand )?total:?|sum|\d+\s+#.*|\d(\.\d+)?e\+\d+"
_NO_VALUE = r"NA|#?N/A|NaN|nan|NULL|null|None"  # as programs write it


def index_ids(*columns: Cells, otherwise: str = "") -> tuple[Ids, list[NDArray[np.int32]]]:
    """The distinct ids of these columns in natural order, and each cell's position among them.

    `otherwise` ends the message about cells that hold no id.
    """
    distinct = pc.unique(pa.chunked_array([pc.unique(cells.text) for cells in columns]))
    names = distinct.to_pylist()
    stray = np.asarray(pc.match_substring_regex(distinct, f"^(?:{_STRAY}|)$"))
    if stray.any():
        others = [name for name, odd in zip(names, stray, strict=True) if not odd]
        numeric = bool(others) and all(map(_WHOLE.fullmatch, others))
        for cells in columns:
            cells.refuse(cells.matches(f"{_STRAY}|" if numeric else ""), "is not an id", True, otherwise)
            _ask_about_anonymous_rows(cells, otherwise)
    ids, rank = _in_order(names)
    return ids, [rank[np.asarray(pc.index_in(cells.text, distinct))] for cells in columns]


def _ask_about_anonymous_rows(cells: Cells, otherwise: str) -> None:
    """Among text ids, NA may be a name. If it is on more rows than any other id, it more likely stands for nobody."""
    selection = cells.selection
    if selection is None or cells.column is None or selection.has_decided_rows_of(cells.column):
        return
    anonymous = cells.matches(_NO_VALUE)
    others = np.asarray(pc.value_counts(cells.text.filter(~anonymous)).field("counts"))
    if anonymous.sum() > others.max(initial=1):
        none_here = {**selection.skip_rows, cells.column: []} if selection.skip_rows else {}
        keep = f"; if it is an id, set {selection.setting('skip_rows', none_here)}"
        cells.refuse(anonymous, "may mean that there is none", True, otherwise + keep)


def _in_order(names: Sequence[str]) -> tuple[Ids, NDArray[np.int32]]:
    if all(_WHOLE.fullmatch(name) for name in names):
        names = [name.partition(".")[0] for name in names]  # a column of floats writes 7 as 7.0
        numbers = [int(name) for name in names]
        if max(map(abs, numbers)) < 2**63:
            ids, rank = np.unique(np.array(numbers, np.int64), return_inverse=True)
            return ids, rank.astype(np.int32)
    names = [unicodedata.normalize("NFC", name) for name in names]
    position = {name: at for at, name in enumerate(sorted(set(names), key=_natural))}
    return np.array(list(position), object), np.array([position[name] for name in names], np.int32)


def _natural(name: str) -> str:
    """A sort key that puts u2 before u10, by writing each number's length in front of it."""

    def with_length(number: re.Match[str]) -> str:
        return f"0{chr(len(number[1]))}{number[1]}"

    return re.sub(r"0*([0-9]+)", with_length, name) + "\0" + name


def positions_in(found: Ids, wanted: Ids) -> NDArray[np.intp]:
    """The position in `found`, whose ids are distinct, of every wanted id; -1 where it is not there."""
    ours = pa.array(wanted)
    theirs = pa.array(found)
    if ours.type != theirs.type:
        ours = ours.cast(pa.string())
        theirs = theirs.cast(pa.string())
    return np.asarray(pc.index_in(ours, theirs).fill_null(-1)).astype(np.intp)


def align(
    wanted: Ids, wanted_from: str, found: Ids, found_in: str, *, allow_extra: bool = False, advice: str = ""
) -> NDArray[np.intp]:
    """`positions_in`, where every wanted id must be found. `advice` ends the message if the ids differ."""
    positions = positions_in(found, wanted)
    missing = wanted[positions < 0]
    extra = np.delete(found, positions[positions >= 0])
    faults = []
    if len(missing):
        faults.append(f"lacks {len(missing):,} of the {len(wanted):,} ids of {wanted_from} ({some(missing)})")
    # Beside missing ids, the spare ones often show the cause: 007 for 7, say.
    if len(extra) and (faults or not allow_extra):
        faults.append(f"has {counted(len(extra), 'id')} not in {wanted_from} ({some(extra)})")
    if faults:
        raise InputError(f"{found_in}: {' and '.join(faults)}; ids are matched as written, never by position{advice}")
    return positions
