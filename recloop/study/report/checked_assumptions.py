"""A study's outcomes at the ends of the ranges that it checked, and which of its verdicts hold there."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from recloop.core.parts.settings import Table
from recloop.study.report.formatting import cell_text, listed, without_folders
from recloop.study.report.ranking import LEVEL, Ranking
from recloop.study.statistics import summarise
from recloop.study.stored_study import StoredStudy


class CheckedAssumption(NamedTuple):
    about: Table
    """Its entry under `range_ends` in the manifest."""
    outcomes: dict[float, pd.DataFrame]
    """At each end, a row for every run, with NaN for one that failed."""

    @property
    def name(self) -> str:
        return self.about["name"]


def checked_assumptions(results: StoredStudy) -> list[CheckedAssumption]:
    checked = []
    for about in results.manifest.get("range_ends", []):
        rows = results.table("range_ends", filters=[("assumption", "==", about["key"])])
        rows = rows.reindex(columns=["value", *results.outcomes.columns])
        checked.append(CheckedAssumption(about, {end: rows[rows["value"] == end] for end in about["ends"]}))
    return checked


def holds_at_the_ends(summary: pd.DataFrame, manifest: Table, assumption: CheckedAssumption) -> np.ndarray:
    """For each row of the study's summary: whether its difference is clear, and has the same sign, at each end.

    The ends need no correction for the number of tests, as they can only take a verdict away.
    """
    conditions = [(condition["arm"], condition["point"]) for condition in manifest["conditions"]]
    metrics = manifest["metrics"]
    keys = ["arm", *manifest["sweep"], "metric"]
    holds = np.ones(len(summary), bool)
    for outcomes in assumption.outcomes.values():
        values = outcomes[list(metrics)].to_numpy(float).reshape(manifest["replications"], len(conditions), -1)
        there = summary[keys].merge(summarise(conditions, values, metrics, list(manifest["sweep"])), "left", keys)
        same_sign = there["difference"].to_numpy(float) * summary["difference"].to_numpy(float) > 0
        holds &= same_sign & (there["p_value"].to_numpy(float) < LEVEL)
    return holds


def dependence(name: str, leaders: Mapping[float, Sequence[str]], own: float, only_reversals: bool = False) -> str:
    """Such as "depends on the weight: mf if that is 0.25; als if that is 0.6 or 0.9". Empty if the answer holds.

    `leaders` has those that nothing clearly beats, at each value of the assumption. The answer, at its `own` value,
    holds if no others lead anywhere, and the lead does not pass from some of them to others.
    """
    reverses = any(set(one).isdisjoint(other) for one, other in combinations(leaders.values(), 2))
    others_lead = any(set(there).difference(leaders[own]) for there in leaders.values())
    if not reverses and (only_reversals or not others_lead):
        return ""
    values_of: dict[str, list[str]] = {}
    for value, there in sorted(leaders.items()):
        values_of.setdefault(str(Ranking(sorted(there))) if there else "none", []).append(cell_text(value))
    cases = "; ".join(f"{who} if that is {' or '.join(values)}" for who, values in values_of.items())
    return f"{'depends' if reverses and all(leaders.values()) else 'may depend'} on the {name}: {cases}"


def what_was_checked(about: Table) -> str:
    """`about` is an assumption as the manifest has it."""
    line = (
        f"{about['why']} The {about['name']} is assumed to be {cell_text(about['own'])}, and a winner is named only if "
        f"it also wins at {listed(list(map(cell_text, about['ends'])))}. To settle it, give {about['settled_by']}."
    )
    for end, cause in about.get("failures", [])[:1]:
        line += f" At {cell_text(end)}, a run failed: {without_folders(cause)}"
    return line
