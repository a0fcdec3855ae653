"""The fitted people as a scenario, with their intervals as the ranges for `recloop sensitivity`."""

from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from recloop.analyses.fit.estimates import Estimates
from recloop.analyses.fit.prejudices import SHAPE, candidates
from recloop.analyses.fit.rows import Rows
from recloop.analyses.fit.unknowns import ALPHA, BASE_RATE, BETA, GAMMA, POSITION_BIAS, RATE_SD, Unknowns
from recloop.core.parts.settings import Table
from recloop.scenario.dotted_keys import flatten

_MOST_USERS = 2000
_MOST_STEPS = 1000
_MOST_STANCES = 21
_REPLICATIONS = 5
_HEADING = """\
# Written by `recloop fit`. The people are as fitted. The recommenders, and any generated items or ties, are
# examples to replace with your own. A step is as long as a step of the data.
"""


def fitted_scenario(
    name: str, rows: Rows, unknowns: Unknowns, found: Estimates, ties: Path | None, directed: bool | None
) -> Table:
    steps = int(min(max(np.median(rows.lengths), 2), _MOST_STEPS))
    scenario: Table = {"title": f"People fitted to {name}", "replications": _REPLICATIONS, "steps": steps}
    scenario |= _items(rows, steps)
    says_nothing_of_opinions = not {"stance", "opinion"} & rows.columns.keys()
    scenario["users"] = {} if says_nothing_of_opinions else {"prejudice": _prejudices(found)}
    if ties:
        scenario["network"] = {"path": str(ties.resolve())} | ({} if directed is None else {"directed": directed})
    else:
        scenario["users"]["count"] = min(rows.users, _MOST_USERS)
        if rows.ties or "heard" in rows.columns:
            scenario["network"] = {"kind": "random", "degree": min(_mean_degree(rows), scenario["users"]["count"] // 2)}
    scenario |= {"opinion": {"kind": unknowns.rule.kind}, "response": {"kind": unknowns.response.kind}}
    settings = {key: _rounded(value) for key, value in found.settings.items() if key not in (BETA, RATE_SD)}
    if POSITION_BIAS in found.untold and scenario.get("slate_size", 1) == 1:
        settings.pop(POSITION_BIAS, None)  # or every run would note that it has no effect
    if found.eagerness_differs:
        settings[BASE_RATE] = {
            "kind": "beta_by_mean",
            "mean": settings[BASE_RATE],
            "sd": _rounded(found.settings[RATE_SD]),
        }
    settings[ALPHA] = min(settings[ALPHA], round(1 - settings[GAMMA], 12))  # each was rounded alone
    for key, value in settings.items():
        table, _, field = key.partition(".")
        if table != "users":
            scenario[table][field] = value

    stances = scenario["catalogue"].get("stance", {"values": [-1, 1]})["values"]
    recommenders = ["random", "epsilon_greedy" if min(stances) < 0 < max(stances) else "popularity"]
    scenario["arms"] = {kind: {"recommender": kind} for kind in recommenders}
    scenario["sensitivity"] = _ranges(name, unknowns, found)
    if "stance" in scenario["catalogue"]:
        scenario["sensitivity"]["catalogue.stance"] = "fixed"
    return scenario


def as_toml(scenario: Table, found: Estimates) -> str:
    written = flatten(scenario)
    stand_ins = [key for key in found.untold if key in written and not key.startswith("users.")]
    remark = f"# The data cannot tell {', '.join(stand_ins)}: what stands here is not an estimate.\n"
    return _HEADING + remark * bool(stand_ins) + "\n" + tomli_w.dumps(scenario)


def _rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _mean_degree(rows: Rows) -> int:
    return max(round(float(rows.ties.degree.mean())), 1) if rows.ties else 10


def _items(rows: Rows, steps: int) -> Table:
    """Slates of the usual size, and items whose stances are as common as in the data."""
    stance = rows.columns.get("stance", np.array([-1.0, 1.0]))
    stance = stance[shown := ~np.isnan(stance)]
    size = rows.last_slot
    if "stance" in rows.columns:
        slate = (rows.user.astype(np.int64) << 32 | rows.step)[shown]
        sizes = np.diff(np.flatnonzero(np.diff(slate, prepend=-1, append=-1)))
        size = int(np.bincount(sizes).argmax())
    values, counts = np.unique(stance, return_counts=True)
    if size == 1 and values.tolist() == [-1, 1]:
        return {"catalogue": {"kind": "two_sides"}}
    if len(values) > _MOST_STANCES:
        values = np.quantile(stance, (np.arange(_MOST_STANCES) + 0.5) / _MOST_STANCES)
        counts = np.ones(len(values), int)
    choice = {"kind": "choice", "values": [round(value, 4) for value in values.tolist()]}
    choice["weights"] = [_rounded(share) for share in (counts / counts.sum()).tolist()]
    items = max(1000, 4 * steps * size)  # so that neither side runs out
    return {"slate_size": size, "catalogue": {"kind": "synthetic", "items": items, "stance": choice, "warm_up": 0}}


def _prejudices(found: Estimates) -> Table:
    if found.prejudices.beta_fits:
        return {"kind": "beta"} | {each.name[-1]: _rounded(found.settings[each.name]) for each in SHAPE}
    shares = found.prejudices.shares.round(4)
    values = candidates(len(shares)).round(4)
    return {"kind": "choice", "values": values[shares > 0].tolist(), "weights": shares[shares > 0].tolist()}


def _ranges(name: str, unknowns: Unknowns, found: Estimates) -> Table:
    """What the data cannot tell keeps its usual range."""
    ranges: Table = dict.fromkeys(["opinion.kind", "response.kind", *unknowns.given], "fixed")
    if not found.prejudices.beta_fits or any(each.name in found.intervals for each in SHAPE):
        ranges["users.prejudice"] = "fixed"
    intervals = dict(found.intervals)
    if not found.eagerness_differs:
        intervals.pop(RATE_SD, None)
    elif BASE_RATE in intervals:
        intervals[f"{BASE_RATE}.mean"] = intervals.pop(BASE_RATE)
        ranges[BASE_RATE] = "fixed"
    for key, (low, high) in intervals.items():
        if key != BETA:
            ranges[key] = {"low": _rounded(low), "high": _rounded(high), "why": f"The 95% interval from {name}."}
    return ranges
