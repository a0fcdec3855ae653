"""From rows in any order to each user's steps, refusing data from which nothing could be learned."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.read import Unsorted
from recloop.analyses.fit.rows import Rows
from recloop.core.errors import InputError
from recloop.core.world.ties import Ties
from recloop.data.files import counted
from recloop.data.graphs.graph import Graph
from recloop.data.ids import align
from recloop.data.logs.click_rows import join_click_rows

FEWEST_USERS = 10
_MOST_PERIODS = 200
_MOST_STEPS_TO_A_ROW = 50
_WIDEST_SLATE = 1000


def arrange(table: Unsorted, graph: Graph | None) -> tuple[Rows, list[str]]:
    """The rows, and notes on how they were understood."""
    table, on_merging = (table, []) if "opinion" in table.columns else _with_click_rows_joined(table)
    source = table.user_cells.source
    columns = table.columns
    if len(table.ids) < FEWEST_USERS:
        held = counted(len(table.ids), "row" if table.anonymous else "user")
        raise InputError(f"{source}: has {held}; a fit needs at least {FEWEST_USERS}")
    if graph and ("opinion" not in columns or "heard" in columns):
        raise InputError(f"{source}: `--ties` needs a panel of opinions that has no heard column")

    # Sorting by the values too makes every sum, and so every digit of the result, independent of the file's order.
    order = np.lexsort((*(columns[role] for role in sorted(columns, key="slot".__eq__)), table.when, table.user))
    user = table.user[order]
    when = table.when[order]
    starts = np.searchsorted(user, np.arange(len(table.ids) + 1))
    opens_step = np.append(True, (user[1:] != user[:-1]) | (when[1:] != when[:-1]))
    if table.counts_steps or graph:
        step = np.searchsorted(np.unique(when[opens_step]), when).astype(np.int32)
    else:
        step = np.cumsum(opens_step, dtype=np.int32)
    if not graph:
        step -= step[starts[:-1]][user]
    ordered = {role: column[order] for role, column in columns.items()}
    if "opinion" not in columns:
        ordered["period"] = _periods(when)
    rows = Rows(starts, step, ordered, _ties(graph, table), table.anonymous)

    def refuse(bad: NDArray[np.bool_], cause: str) -> None:
        in_file_order = np.empty_like(bad)
        in_file_order[order] = bad
        table.user_cells.refuse(in_file_order, cause)

    if rows.lengths.sum() > _MOST_STEPS_TO_A_ROW * len(rows):
        raise InputError(
            f"{source}: its users are absent from nearly every step; "
            + (
                "with ties, number the waves in a step column"
                if graph
                else "if those are times, use `--column time=NAME`"
            )
        )
    too_many = (step[_WIDEST_SLATE:] == step[:-_WIDEST_SLATE]) & (user[_WIDEST_SLATE:] == user[:-_WIDEST_SLATE])
    refuse(np.pad(too_many, (0, len(step) - len(too_many))), f"has over {_WIDEST_SLATE:,} rows in one step")
    if "opinion" in columns:
        opinion = rows.columns["opinion"]
        firsts = np.flatnonzero(opens_step)
        highest = np.repeat(np.fmax.reduceat(opinion, firsts), np.diff(firsts, append=len(step)))
        refuse(opinion < highest, "has two different opinions in one step")
        return _as_panel(rows, source, np.isfinite(highest))
    if "slot" in columns and table.counts_steps:
        repeated = ~opens_step & (np.diff(rows.columns["slot"], prepend=0) == 0)
        refuse(repeated, "has this slot twice in one step; drop repeated rows, or keep one value of a sweep")
    return rows, _notes_on_log(rows, source, int(opens_step.sum())) + on_merging


def _with_click_rows_joined(table: Unsorted) -> tuple[Unsorted, list[str]]:
    """With a note if any click had a row of its own. Without items, a stance stands for one."""
    item = table.columns.get("item", table.columns.get("stance"))
    if item is None or table.anonymous:
        return table, []
    kept, clicked = join_click_rows(table.user, item, table.when, table.columns["clicked"])
    if kept.all():
        return table, []
    columns = {role: column[kept] for role, column in (table.columns | {"clicked": clicked}).items()}
    joined = replace(
        table, user=table.user[kept], when=table.when[kept], columns=columns, user_cells=table.user_cells.where(kept)
    )
    clicks = counted(int(np.count_nonzero(~kept)), "click")
    return joined, [f"{clicks} had a row of their own, and were merged with their impressions."]


def _periods(when: NDArray) -> NDArray[np.int16]:
    """Each different step or time, or runs of them if there are many."""
    times = np.unique(when)
    firsts = times[:: -(-len(times) // _MOST_PERIODS)]
    return (np.searchsorted(firsts, when, side="right") - 1).astype(np.int16)


def _ties(graph: Graph | None, table: Unsorted) -> Ties | None:
    """Every node must be in the panel, since its opinion is needed. People may have no ties."""
    if graph is None:
        return None
    row = align(graph.node_ids, "the ties", table.ids, table.user_cells.source, allow_extra=True)
    return Ties.between(len(table.ids), row[graph.source], row[graph.target], graph.weight, graph.directed)


def _notes_on_log(rows: Rows, source: str, slates: int) -> list[str]:
    clicks = int(rows.columns["clicked"].sum())
    if clicks in (0, len(rows)):
        raise InputError(f"{source}: {'every' if clicks else 'no'} row is a click; a fit needs all that was shown")
    if rows.anonymous:
        return [f"A log of {counted(len(rows), 'impression')} without users, {clicks / len(rows):.1%} of them clicked."]
    if "stance" in rows.columns and not rows.columns["stance"].any():
        raise InputError(f"{source}: every stance is 0, so the clicks say nothing about opinions")
    if "stance" in rows.columns and rows.lengths.max() < 2:
        raise InputError(f"{source}: nobody has more than one step, so no opinion can be seen to move")
    notes = [
        f"A log of {counted(len(rows), 'impression')} in {counted(slates, 'slate')}, by {counted(rows.users, 'user')}, "
        f"who clicked on {clicks / len(rows):.1%}."
    ]
    if absences := int(rows.lengths.sum()) - slates:
        notes.append(f"In {counted(absences, 'step')} between their first and last, a user was shown nothing.")
    return notes


def _as_panel(rows: Rows, source: str, in_measured_step: NDArray[np.bool_]) -> tuple[Rows, list[str]]:
    opinion = rows.columns["opinion"]
    measured = ~np.isnan(opinion)
    waves = np.unique(rows.user[measured].astype(np.int64) << 32 | rows.step[measured]) >> 32
    if np.count_nonzero(np.bincount(waves) > 1) < FEWEST_USERS:
        raise InputError(f"{source}: fewer than {FEWEST_USERS} people have an opinion at two steps")
    if np.nanmin(opinion) == np.nanmax(opinion):
        raise InputError(f"{source}: every opinion is the same")
    exposures = [column for role, column in rows.columns.items() if role in ("stance", "heard")]

    exposed = np.any(~np.isnan(exposures), axis=0) if exposures else np.zeros(len(rows), bool)
    first, last = (rows.step == rows.step[ends][rows.user] for ends in (rows.starts[:-1], rows.starts[1:] - 1))
    measured_after = not (exposed & first).any() and (exposed & last & in_measured_step).any()
    notes = [
        f"A panel of {counted(len(waves), 'measurement')} of {rows.users:,} people, from {np.nanmin(opinion):.2g} "
        f"to {np.nanmax(opinion):.2g} on a scale of −1 to 1.".replace("-", "−"),
        "Nobody sees or hears anything in their first step, so each opinion is taken to come after the rest of its row."
        if measured_after
        else "Each opinion is taken to come before what was seen or heard in the same step.",
    ]
    return (_exposures_a_step_earlier(rows, exposed) if measured_after else rows), notes


def _exposures_a_step_earlier(rows: Rows, exposed: NDArray[np.bool_]) -> Rows:
    """Each row keeps only its opinion, and the rest goes to a new row in the step before."""
    user = np.append(rows.user[exposed], rows.user)
    step = np.append(rows.step[exposed] - 1, rows.step)
    order = np.lexsort((step, user))
    columns = {}
    for role, column in rows.columns.items():
        blank = np.full_like(column, False if role == "clicked" else np.nan)
        earlier, same = (blank, column) if role == "opinion" else (column, blank)
        columns[role] = np.append(earlier[exposed], same)[order]
    return replace(
        rows, starts=np.searchsorted(user[order], np.arange(rows.users + 1)), step=step[order], columns=columns
    )
