"""Figure 2, and how it moves with the protocol."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recloop.analyses.reproduce.exposure.experiments import ARMS, PAPER_WEIGHT, Loop
from recloop.analyses.reproduce.figure_layout import legend_below, panels
from recloop.study.report.interval_plot import Estimate, interval_plot
from recloop.study.report.style import COLOURS, INK, MUTED
from recloop.study.statistics import interval

_TITLES = {"epc": "Novelty (EPC)", "epd": "Diversity (EPD)", "gini": "Gini of ratings", "hit_rate": "Hit rate"}
_LOOKS: dict[str, dict[str, Any]] = {
    arm: {"label": label, "color": colour, "marker": marker}
    for (arm, label), colour, marker in zip(
        ARMS.items(), [*COLOURS[:3], COLOURS[5], COLOURS[4], INK], "osD^vx", strict=True
    )
}


def against_mf(loop: Loop) -> Figure:
    estimates = []
    for metric, title in {"epc": _TITLES["epc"], "gini": "Gini; lower is more even", "hit_rate": "Hit rate"}.items():
        outcome = loop.outcome(metric)
        for arm in [arm for arm in ARMS if arm != "mf"]:
            mean, low, high = (float(interval(outcome[arm] - outcome["mf"])[name]) for name in ("mean", "low", "high"))
            estimates.append(Estimate(title, ARMS[arm], mean, low, high, _LOOKS[arm]["color"], not low <= 0 <= high))
    return interval_plot(estimates, "Difference from MF")


def over_rounds(loop: Loop) -> Figure:
    figure, grid = panels(2, 2, 6.2, sharex=True)
    for axes, (metric, title) in zip(grid.flat, _TITLES.items(), strict=True):
        _curves(axes, loop, metric)
        axes.set(title=title)
    for axes in grid[1]:
        axes.set(xlabel="Round")
    legend_below(figure, 6)
    return figure


def coverage(loop: Loop) -> Figure:
    figure, axes = panels(1, 1, 3.6, width=6.0)
    _curves(axes, loop, "coverage")
    axes.set(xlabel="Round", ylabel="Different items shown", ylim=(0, None))
    legend_below(figure, 3)
    return figure


def by_protocol(loops: list[Loop]) -> Figure:
    """Each arm's paired difference from MF, one row for each protocol."""
    figure, row = panels(1, len(_TITLES), 1.4 + 0.5 * len(loops), sharey=True)
    arms = [arm for arm in ARMS if arm != "mf"]
    places = np.arange(len(loops))
    for axes, (metric, title) in zip(row, _TITLES.items(), strict=True):
        outcomes = [loop.outcome(metric) for loop in loops]
        for arm, shift in zip(arms, np.linspace(-0.3, 0.3, len(arms)), strict=True):
            gap = pd.DataFrame([interval(outcome[arm] - outcome["mf"]) for outcome in outcomes], dtype=float)
            margin = gap["high"] - gap["mean"]
            axes.errorbar(gap["mean"], places + shift, xerr=margin, ls="", ms=3.5, elinewidth=1, **_LOOKS[arm])
        axes.axvline(0, color=MUTED, linewidth=1)
        for place in places[::2]:
            axes.axhspan(place - 0.5, place + 0.5, color=MUTED, alpha=0.08, linewidth=0)
        axes.set(title=title, xlabel="Difference from MF")
        axes.yaxis.grid(False)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    row[0].set_yticks(places, [loop.protocol.label for loop in loops])
    row[0].set_ylim(len(loops) - 0.5, -0.5)
    legend_below(figure, 5)
    return figure


def validation(folds: pd.DataFrame) -> Figure:
    figure, pair = panels(1, 2, 2.9)
    for axes, (column, title) in zip(pair, {"rmse": "RMSE (lower is better)", "ndcg": "nDCG@10"}.items(), strict=True):
        table = folds.pivot(index="fold", columns="weight", values=column)
        level = interval(table)
        places = np.arange(table.shape[1])
        axes.errorbar(places, level["mean"], level["high"] - level["mean"], marker="o", markersize=4)
        labels = [f"{weight:g}" + "\n(the paper's)" * (weight == PAPER_WEIGHT) for weight in table.columns]
        axes.set_xticks(places, labels)
        axes.set(title=f"Held-out {title}", xlabel="Exposure penalty λ")
    return figure


def _curves(axes: Axes, loop: Loop, metric: str) -> None:
    for arm, look in _LOOKS.items():
        own = loop.rounds[loop.rounds["arm"] == arm].pivot(index="replication", columns="step", values=metric)
        level = interval(own)
        axes.fill_between(own.columns, level["low"], level["high"], color=look["color"], alpha=0.18, linewidth=0)
        axes.plot(own.columns, level["mean"], ":" if arm == "control" else "-", markersize=3.5, linewidth=1.2, **look)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
