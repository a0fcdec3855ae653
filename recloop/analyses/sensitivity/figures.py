"""The figures: every finding's shares, and each finding against the assumptions that decide it."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.drivers import DUMMY
from recloop.analyses.sensitivity.sentences import value_text
from recloop.study.report.labels import capitalised, metric_words
from recloop.study.report.panels import labels, panels, shortened
from recloop.study.report.style import COLOURS, FAINT, INK, MUTED, styled
from recloop.study.search_space import Numbers

MOST_ARMS_DRAWN = 8

_COLOUR_OF = {-1: COLOURS[0], 1: COLOURS[1], 0: "#aab2bb"}  # the first two are the pens of the legend
_ASSUMPTIONS_EACH = 2


def _legend(analysis: Analysis) -> list[str]:
    return [f"{direction} than {shortened(analysis.problem.baseline, 24)}" for direction in ("lower", "higher")]


def draw_shares(analysis: Analysis) -> Figure:
    traced = analysis.traced
    worlds = len(analysis.sample.worlds)
    titles = [metric_words(metric, analysis.metrics[metric]).title for metric in traced]
    arms = analysis.problem.rivals
    with styled():
        figure, all_axes = panels(
            titles,
            "Share of the worlds",
            legend=_legend(analysis),
            columns=2,
            same_scale=True,
            left=1.5,
            height=0.25 + 0.28 * len(arms),
        )
        for axes, findings in zip(all_axes, traced.values(), strict=True):
            rows = [arms.index(tested.finding.arm) for tested in findings]
            lower, higher = (np.array([own.spread.count(sign) for own in findings]) / worlds for sign in (-1, 1))
            axes.barh(rows, 1, 0.65, color=FAINT)
            axes.barh(rows, lower, 0.65, color=_COLOUR_OF[-1])
            axes.barh(rows, higher, 0.65, left=1 - higher, color=_COLOUR_OF[1])
            axes.set(xlim=(0, 1), ylim=(len(arms) - 0.5, -0.5))
            axes.set_yticks(range(len(arms)), labels(arms, 18))
            axes.set_xticks([0, 0.5, 1])
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
            axes.set_xlabel("Share of the worlds, %")
            axes.grid(False)
    return figure


def deciding(tested: TestedFinding) -> list[str]:
    """Those that stand out in the sample, then those that tip the finding alone, then the most important."""
    by_importance = [key for key in tested.drivers.importance.index if key != DUMMY]
    tipping = {tip.assumption.key for tip in tested.tips}
    keys = [*tested.drivers.standing_out, *(key for key in by_importance if key in tipping), *by_importance]
    return list(dict.fromkeys(keys))[:_ASSUMPTIONS_EACH]


def draw_drivers(analysis: Analysis, findings: list[TestedFinding]) -> Figure:
    pairs = [(tested, key) for tested in findings[:MOST_ARMS_DRAWN] for key in deciding(tested)]
    titles = [
        f"{shortened(tested.finding.arm, 24)}, by {analysis.problem.assumptions[key].name}" for tested, key in pairs
    ]
    with styled():
        figure, all_axes = panels(
            titles, "", legend=_legend(analysis), columns=2, ylabel="Difference", same_scale=True, left=0.85, height=1.7
        )
        for axes, (tested, key) in zip(all_axes, pairs, strict=True):
            _draw_against(axes, analysis, tested, key)
    return figure


def _draw_against(axes: Axes, analysis: Analysis, tested: TestedFinding, key: str) -> None:
    assumption = analysis.problem.assumptions[key]
    spread = tested.spread
    positions = np.array([dict(world)[key] for world in analysis.sample.worlds], float)
    alone = analysis.alone(tested.finding, key)
    axis = assumption.axis
    if isinstance(axis, Numbers):
        axes.set_xlabel(capitalised(assumption.name))
        if axis.log:
            ticks = sorted({float(f"{axis.at(share):.2g}") for share in (0, 1 / 3, 2 / 3, 1)})
            axes.set_xscale("log")
            axes.set_xticks(ticks, list(map(value_text, ticks)))
            axes.xaxis.set_minor_locator(NullLocator())
    else:
        choices = range(len(assumption.choices))
        letters = max(6, 48 // len(choices))
        names = [str(assumption.label(choice)).replace("_", " ") for choice in choices]
        axes.set_xticks(choices, [textwrap.fill(name, letters, max_lines=2, placeholder="…") for name in names])
        axes.set_xlim(-0.5, len(choices) - 0.5)
        positions += 0.5 * (analysis.sample.points[:, -1] - 0.5)  # spread sideways, so that dots do not hide others
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.scatter(positions, spread.difference, s=11, c=[_COLOUR_OF[sign] for sign in spread.signs], linewidths=0)
    line = "-" if isinstance(axis, Numbers) else ""
    axes.plot(alone.index, alone.to_numpy(), linestyle=line, marker="_", markersize=0 if line else 22, color=INK)
    if assumption.own is not None:
        axes.plot(assumption.own, alone[assumption.own], "o", markerfacecolor="white", color=INK, markersize=6)
