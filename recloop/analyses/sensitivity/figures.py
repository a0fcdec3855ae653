"""The figures: in how many worlds each finding goes each way, and each finding against the assumptions that decide it.

Both colour a direction only if it is one of `Spread.directions`, as the answer names it only then.
"""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from recloop.analyses.sensitivity.analysis import Analysis, TestedFinding
from recloop.analyses.sensitivity.answer import value_text
from recloop.analyses.sensitivity.robustness import Robustness, share_interval
from recloop.study.report.labels import capitalised, metric_words
from recloop.study.report.panels import labels, panels, shortened
from recloop.study.report.style import COLOURS, INK, MUTED, styled
from recloop.study.search_space import Numbers

_MOST_PANELS = 16
_ASSUMPTIONS_EACH = 2
_COLOUR_OF = {1: COLOURS[1], -1: COLOURS[0], 0: "#aab2bb"}
_PENS = [{"color": colour} for colour in _COLOUR_OF.values()]


def _legend(analysis: Analysis) -> list[str]:
    return [*(f"{way} than {shortened(analysis.problem.baseline, 24)}" for way in ("higher", "lower")), "may be chance"]


def _colour(spread: Robustness, sign: int) -> str:
    return _COLOUR_OF[sign if sign in spread.directions else 0]


def draw_counts(analysis: Analysis) -> Figure:
    """For each arm, a bar to the right for the worlds in which it is higher, and one to the left for lower."""
    worlds = len(analysis.sample.worlds)
    arms = analysis.problem.rivals
    with styled():
        figure, all_axes = panels(
            [metric_words(metric, analysis.metrics[metric]).title for metric in analysis.traced],
            "← lower    worlds    higher →",
            legend=_legend(analysis),
            pens=_PENS,
            same_scale=True,
            left=0.35 + 0.075 * max(map(len, labels(arms, 18))),
            height=0.3 + 0.32 * len(arms),
        )
        for axes, findings in zip(all_axes, analysis.traced.values(), strict=True):
            for tested in findings:
                for sign in (1, -1):
                    _draw_count(axes, arms.index(tested.finding.arm), tested.spread, sign)
            axes.axvline(0, color=MUTED, linewidth=0.8)
            axes.set(xlim=(-1.33 * worlds, 1.33 * worlds), ylim=(len(arms) - 0.4, -0.6))
            axes.set_yticks(range(len(arms)), labels(arms, 18), color=INK)
            axes.set_xticks([-worlds, 0, worlds], [f"{worlds:,}", "0", f"{worlds:,}"])
            axes.yaxis.grid(False)
            axes.spines["left"].set_visible(False)
    return figure


def _draw_count(axes: Axes, row: int, spread: Robustness, sign: int) -> None:
    count = spread.count(sign)
    worlds = len(spread.comparisons)
    ends = sign * worlds * np.array(share_interval(count, worlds))
    axes.barh(row, sign * count, 0.6, color=_colour(spread, sign))
    axes.plot(ends, [row, row], color=INK, linewidth=1)
    axes.text(1.16 * sign * worlds, row, f"{count:,}", ha="center", va="center", fontweight="bold")


def deciding(findings: list[TestedFinding]) -> list[tuple[TestedFinding, str]]:
    """For each finding, the keys of the assumptions that stand out in the sample, or else tip it alone."""
    pairs = []
    for tested in findings:
        keys = dict.fromkeys([*tested.drivers.standing_out, *(tip.assumption.key for tip in tested.tips)])
        pairs += [(tested, key) for key in list(keys)[:_ASSUMPTIONS_EACH]]
    return pairs[:_MOST_PANELS]


def draw_drivers(analysis: Analysis, pairs: list[tuple[TestedFinding, str]]) -> Figure:
    with styled():
        figure, all_axes = panels(
            [f"{shortened(own.finding.arm, 24)}, by {analysis.problem.assumptions[key].name}" for own, key in pairs],
            "",
            legend=_legend(analysis),
            pens=_PENS,
            columns=2,
            ylabel="Difference",
            same_scale=True,
            left=0.85,
            height=1.7,
        )
        for axes, (tested, key) in zip(all_axes, pairs, strict=True):
            _draw_against(axes, analysis, tested, key)
    return figure


def _draw_against(axes: Axes, analysis: Analysis, tested: TestedFinding, key: str) -> None:
    assumption = analysis.problem.assumptions[key]
    spread = tested.spread
    positions = np.array([dict(world)[key] for world in analysis.sample.worlds], float)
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
    axes.scatter(positions, spread.difference, s=11, c=[_colour(spread, sign) for sign in spread.signs], linewidths=0)
    marks = [(tip.position, tip.fresh, "x") for tip in tested.tips if tip.assumption is assumption]
    if assumption.own is not None:
        marks.append((assumption.own, tested.finding.own, "o"))
    for position, there, marker in marks:
        axes.errorbar(position, there.difference, there.margin, marker=marker, color=INK, mfc="white", elinewidth=1)
