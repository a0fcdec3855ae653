"""Figures 6–13: the simulations, with the closed forms drawn over them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recloop import theory
from recloop.analyses.reproduce.figure_layout import legend_below, panels
from recloop.analyses.reproduce.opinion.experiments import EPSILON, LEANING, RANDOM, STUBBORN, Simulations
from recloop.analyses.reproduce.opinion.trajectories import SIDES
from recloop.study.report.formatting import cell_text
from recloop.study.report.interval_plot import Estimate, interval_plot
from recloop.study.report.style import COLOURS, FAINT, INK, MUTED
from recloop.study.statistics import interval

_ENDS = np.array([-1.0, 1.0])
_SINGLE = {"height": 4.0, "width": 6.0}
_THEORY: dict[str, Any] = {"color": INK, "linewidth": 1.0, "linestyle": "--"}


def neutral_users(runs: Simulations) -> Figure:
    random, personal = (table[np.isclose(table["prejudice"], 0, atol=1e-6)] for table in (runs.random, runs.even))
    groups = [("Random", MUTED, random)]
    groups += [
        (f"Personalised, mostly {name}", colour, personal[personal["majority"] == side])
        for side, (name, colour) in SIDES.items()
    ]
    measures = {"Average opinion": ("average_opinion", "limit_opinion"), "Click-through rate": ("ctr", "limit_ctr")}
    estimates = []
    for title, (measured, predicted) in measures.items():
        for label, colour, own in groups:
            mean, low, high = (float(interval(own[measured])[name]) for name in ("mean", "low", "high"))
            closed_form = cell_text(round(own[predicted].mean(), 3))
            estimates.append(Estimate(title, label, mean, low, high, colour, note=closed_form))
    return interval_plot(estimates, "", "theory", zero_line=False)


def split(runs: Simulations) -> Figure:
    figure, (left, right) = panels(1, 2, 3.8, sharey=True)
    left.plot(runs.random["prejudice"], runs.random["average_opinion"], ".", color=MUTED, ms=3, rasterized=True)
    _limits(left, runs.random)
    _opinions(right, runs.even)
    left.set(title=f"Random, exploration rate ε = {RANDOM}", xlabel="Prejudice", ylabel="Average opinion")
    right.set(title=f"Personalised, ε = {EPSILON}", ylabel="")
    legend_below(figure, 3)
    return figure


def thresholds(runs: Simulations) -> Figure:
    figure, (left, right) = panels(1, 2, 3.8)
    _opinions(left, runs.stubborn)
    plus = runs.stubborn.groupby("prejudice")["plus"].mean()
    for side, share in ((1, plus), (-1, 1 - plus)):
        right.plot(share, "o-", color=SIDES[side][1], markersize=3.5)
    for axes in (left, right):
        for place in _ENDS * theory.prejudice_threshold(epsilon=EPSILON, **STUBBORN):
            axes.axvline(place, color=INK, linewidth=1.0, linestyle=":", label="Equations 19 and 20")
    right.set(xlabel="Prejudice", ylabel="Chance of each majority")
    legend_below(figure, 4)
    return figure


def extremity(runs: Simulations) -> Figure:
    figure, axes = panels(1, 1, **_SINGLE)
    axes.fill_between(_ENDS, -_ENDS, _ENDS, color=FAINT, label="Milder than the prejudice")
    _opinions(axes, runs.population)
    legend_below(figure, 2)
    return figure


def clicks(runs: Simulations) -> Figure:
    figure, axes = panels(1, 1, **_SINGLE)
    _dots(axes, runs.stubborn, "average_opinion", "ctr")
    for side in SIDES:
        line = theory.click_probability(_ENDS, theory.limit_stance(EPSILON, side))
        axes.plot(_ENDS, line, label="Equations 17 and 18", **_THEORY)
    axes.set(xlabel="Average opinion", ylabel="Click-through rate", ylim=(0.3, 1))
    legend_below(figure, 3)
    return figure


def clicks_by_discrepancy(runs: Simulations) -> Figure:
    figure, axes = panels(1, 1, **_SINGLE)
    for prejudice, marker, colour in ((0.0, "x", COLOURS[2]), (LEANING, "+", COLOURS[3])):
        points = runs.by_weights(prejudice).query("alpha + gamma > 0")
        axes.plot(points["discrepancy"], points["ctr"], marker, color=colour, label=f"Prejudice {prejudice:g}")
    reach = np.array([0, theory.discrepancy(0, 1, EPSILON)])
    axes.plot(reach, theory.ctr_from_discrepancy(reach, EPSILON), label="Equation 21", **_THEORY)
    axes.set(xlabel="Discrepancy", ylabel="Mean click-through rate")
    legend_below(figure, 3)
    return figure


def trade_off(runs: Simulations) -> Figure:
    figure, axes = panels(1, 1, **_SINGLE)
    _dots(axes, runs.exploration, "distortion", "gain")
    reach = np.linspace(*theory.opinion_distortion(epsilon=0, majority=_ENDS, **STUBBORN))
    axes.plot(reach, theory.click_gain_from_distortion(reach, LEANING, **STUBBORN), label="Equation 24", **_THEORY)
    axes.set(xlabel="Opinion distortion", ylabel="Click-through rate gain")
    legend_below(figure, 3)
    return figure


def simplex(runs: Simulations, prejudice: float) -> Figure:
    figure, pair = panels(1, 2, 3.6)
    points = runs.by_weights(prejudice)
    x = points["gamma"] + (1 - points["alpha"] - points["gamma"]) / 2
    y = 1 - points["alpha"] - points["gamma"]
    titles = {"plus": "Chance of a +1 majority", "ctr": "Mean click-through rate"}
    levels = np.arange(0.375, 1.05, 0.05)  # 0.5 is in the middle of a band, so noise around it draws no contours
    for axes, (column, title) in zip(pair, titles.items(), strict=True):
        field = axes.tricontourf(x, y, points[column], levels, cmap="viridis")
        axes.plot(x, y, ".", color="white", markersize=1.5)
        for corner, place in {"α = 1": (0, -0.06), "γ = 1": (1, -0.06), "β = 1": (0.5, 1.05)}.items():
            axes.text(*place, corner, ha="center", va="center")
        axes.set(title=title, aspect=3**0.5 / 2, xlim=(-0.08, 1.08), ylim=(-0.1, 1.1))
        axes.set_axis_off()
        figure.colorbar(field, shrink=0.75, ticks=np.arange(4, 11) / 10)
    if prejudice:
        # Equation 20's boundary is a straight line from the apex to this γ on the edge β = 0.
        foot = prejudice / (prejudice + theory.prejudice_threshold(1, 1, EPSILON))
        pair[0].plot([0.5, foot], [1, 0], **_THEORY)
    return figure


def _dots(axes: Axes, runs: pd.DataFrame, x: str, y: str) -> None:
    for side, (name, colour) in SIDES.items():
        own = runs[runs["majority"] == side]
        axes.plot(own[x], own[y], ".", color=colour, ms=3.5, alpha=0.5, label=f"{name} majority", rasterized=True)


def _opinions(axes: Axes, runs: pd.DataFrame) -> None:
    _dots(axes, runs, "prejudice", "average_opinion")
    _limits(axes, runs)
    axes.set(xlabel="Prejudice", ylabel="Average opinion", ylim=(-1.02, 1.02))


def _limits(axes: Axes, runs: pd.DataFrame) -> None:
    alpha, gamma, epsilon = runs[["alpha", "gamma", "epsilon"]].iloc[0]
    for side in SIDES:
        line = theory.limit_opinion(_ENDS, alpha, gamma, epsilon, side)
        axes.plot(_ENDS, line, label="Equations 10 and 11", **_THEORY)
