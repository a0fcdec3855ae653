"""How a metric moves along a swept key, in each arm."""

import pandas as pd

from recloop.study.report.formatting import cell_text, size_with_margin, with_margin
from recloop.study.report.headline import LEVEL
from recloop.study.report.report_data import MOST_LINES, ReportData, is_numeric
from recloop.study.statistics import interval


def trends(study: ReportData, metric: str) -> list[str]:
    """A sentence for each numeric key."""
    keys = [key for key, values in study.sweep.items() if is_numeric(values) and key != "seed"]
    arms = study.arms[:MOST_LINES]
    level = LEVEL / max(len(keys) * len(arms) * len(study.results.headlines), 1)  # Bonferroni's correction
    sentences = []
    for key in keys:
        clauses = []
        for arm in arms:
            outcomes = study.along(arm, key, [metric]).dropna(subset=key)
            # Where some runs gave no value, the rest are not typical, so such points are left out.
            runs = outcomes.pivot(index="replication", columns=key, values=metric).dropna(axis="columns")
            if runs.shape[1] > 1:
                clauses.append(_trend(runs, level, len(study.sweep[key])) + study.under(arm * (len(arms) > 1)))
        if clauses:
            ends = f"from {cell_text(min(study.sweep[key]))} to {cell_text(max(study.sweep[key]))}"
            others = ", averaged over the other swept settings" * (len(study.sweep) > 1)
            sentences.append(f"As the {study.key_names[key]} went {ends}{others}, it {'; it '.join(clauses)}.")
    return sentences


def _trend(runs: pd.DataFrame, level: float, points: int) -> str:
    """`runs` is replications by the key's values, in order."""
    means = runs.mean()
    first = runs.columns[0]
    last = runs.columns[-1]
    if len(runs) == 1:
        words = f"went from {cell_text(means[first])} to {cell_text(means[last])}"
    elif (change := interval(runs[last] - runs[first]))["p"] < level:
        words = f"{'rose' if change['mean'] > 0 else 'fell'} by {size_with_margin(change['mean'], change['high'])}"
    else:
        words = f"showed no clear change ({with_margin(change['mean'], change['high'], signed=True)})"
    if runs.shape[1] < points:
        words += f" between {cell_text(first)} and {cell_text(last)}"
    for turn, value in (("peak", means.idxmax()), ("dip", means.idxmin())):
        # The turn is picked from all the points, so it needs stronger evidence.
        if all(interval(runs[value] - runs[end])["p"] < level / points for end in (first, last)):
            words += f", with a {turn} of {cell_text(means[value])} at {cell_text(value)}"
    return words
