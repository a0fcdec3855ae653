"""Outcomes against the swept keys: lines for one key at a time, and heat maps for two."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from recloop.study.report.colours import pen
from recloop.study.report.formatting import cell_text
from recloop.study.report.labels import capitalised
from recloop.study.report.panels import CaptionedFigure, draw_band, key_to, labels, panels, shortened
from recloop.study.report.report_data import MOST_HEADLINES, MOST_LINES, ReportData, is_numeric, thinned
from recloop.study.report.section import Content, Section
from recloop.study.report.style import INK
from recloop.study.statistics import over_replications

_SLATE = LinearSegmentedColormap.from_list("slate", ["#f2f4f6", INK])  # hues are kept for the arms
_MARKERS = "osD^vP"
_MOST_VALUES_ACROSS = 6
_MOST_VALUES_UP = 12


def _ordered(values: list[Any]) -> list[Any]:
    return sorted(values) if is_numeric(values) else values


def _axis_label(study: ReportData, key: str) -> str:
    return shortened(capitalised(study.key_names[key]), 36)


def _name_ticks(axis: Axis, study: ReportData, key: str, letters: int, most: int) -> None:
    names = labels([study.value_names[key][value] for value in _ordered(study.sweep[key])], letters)
    places = np.arange(0, len(names), -(-len(names) // most))
    axis.set_ticks(places, [names[place] for place in places])


def sweep_lines(study: ReportData, key: str, metrics: list[str]) -> CaptionedFigure:
    values = _ordered(study.sweep[key])
    arms = study.arms[:MOST_LINES]
    titles = [study.titles[metric] for metric in metrics]
    legend = arms if len(study.arms) > 1 else []
    columns = 3 if is_numeric(values) and len(metrics) != 4 else 2
    pens = [pen(number) | {"marker": _MARKERS[number % len(_MARKERS)]} for number in range(len(arms))]
    figure, all_axes = panels(titles, _axis_label(study, key), legend=legend, pens=pens, columns=columns)
    flat = False
    for number, arm in enumerate(arms):
        levels = over_replications(study.along(arm, key, metrics), [key], metrics)
        colour = pen(number)["color"]
        for axes, metric in zip(all_axes, metrics, strict=True):
            level = levels[levels["metric"] == metric]
            if level[key].isna().any():
                flat = True
                ends = [values[0], values[-1]] if is_numeric(values) else [-0.5, len(values) - 0.5]
                draw_band(axes, ends, level.iloc[[0, 0]], color=colour, linestyle="--")
            elif is_numeric(values):
                level = level.iloc[thinned(len(level))]
                marker = pens[number]["marker"] if len(values) <= 25 else ""
                draw_band(axes, level[key], level, marker=marker, markersize=4.5, **pen(number))
            else:
                x = np.array([values.index(value) for value in level[key]]) + (number - (len(arms) - 1) / 2) * min(
                    0.12, 0.7 / len(arms)
                )
                axes.plot(x, level["mean"], pens[number]["marker"], color=colour, markersize=5)
                axes.vlines(x, level["low"], level["high"], color=colour)
    letters = 50 // min(len(values), 8) - 1
    for axes in all_axes:
        if not is_numeric(values):
            _name_ticks(axes.xaxis, study, key, letters, most=8)
            axes.set_xlim(-0.5, len(values) - 0.5)
        elif values[0] > 0 and values[-1] >= 50 * values[0] and np.median(values) < values[-1] / 4:
            axes.set_xscale("log")
            axes.xaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator())
            axes.xaxis.set_major_formatter("{x:g}")
    caption = f"Outcomes against the {study.key_names[key]}"
    caption += ", averaged over the other swept settings" * (len(study.sweep) > 1)
    caption += ", with 95% intervals." if study.replicated else ", from one replication."
    caption += " A dashed line is an arm that does not have this setting." * flat
    caption += "" if is_numeric(values) else key_to(list(study.value_names[key].values()), letters)
    return CaptionedFigure(figure, caption, f"Charts against the {study.key_names[key]} of: {', '.join(titles)}.")


def heat_maps(study: ReportData, metric: str) -> CaptionedFigure:
    (across, xs), (up, ys) = ((key, _ordered(values)) for key, values in study.sweep.items())
    summary = study.results.summary
    grids = {}
    for arm, level in summary[summary["metric"] == metric].groupby("arm", sort=False):
        grids[arm] = np.full((len(ys), len(xs)), np.nan)
        for y, x, mean in zip(level[up], level[across], level["mean"], strict=True):
            grids[arm][slice(None) if pd.isna(y) else ys.index(y), slice(None) if pd.isna(x) else xs.index(x)] = mean
    arms = list(grids)[:MOST_LINES]
    title = study.titles[metric]
    means = np.ma.masked_invalid([grids[arm] for arm in arms])
    left = 0.5 + 0.075 * min(18, max(map(len, study.value_names[up].values())))
    layout: dict[str, Any] = {"same_scale": True, "left": left, "right": 1.15, "columns": 2, "height": 2.6}
    figure, all_axes = panels(
        arms if len(study.arms) > 1 else [title],
        _axis_label(study, across),
        ylabel=_axis_label(study, up),
        **layout,
    )
    ticks = min(len(xs), 6 if is_numeric(xs) else 3)
    letters = max(10, int(all_axes[0].get_position().width * figure.get_figwidth() / ticks / 0.07))
    for axes, grid in zip(all_axes, means, strict=True):
        mesh = axes.pcolormesh(range(len(xs)), range(len(ys)), grid, vmin=means.min(), vmax=means.max(), cmap=_SLATE)
        _write_values(axes, grid, np.asarray(mesh.norm(grid)))
        _name_ticks(axes.xaxis, study, across, letters, most=ticks)
        _name_ticks(axes.yaxis, study, up, 18, most=7)
        axes.grid(False)
    width = figure.get_figwidth()
    box = all_axes[0].get_position()
    bar = figure.add_axes((1 - 1 / width, box.y0, 0.14 / width, box.height))
    figure.colorbar(mesh, bar, ticks=MaxNLocator(5), label=labels([title], 34)[0] if len(study.arms) > 1 else "")
    both = f"{study.key_names[across]} and {study.key_names[up]}"
    caption = f"{title}: {'the mean' if study.replicated else 'one run'} at each {both}."
    caption += " An arm that lacks a setting is the same all along it." * any(
        len(c.point) < 2 for c in study.conditions
    )
    return CaptionedFigure(figure, caption, f"Heat map of {title} by {both}.")


def _write_values(axes: Axes, grid: np.ma.MaskedArray, darkness: np.ndarray) -> None:
    """In every cell, or in evenly spaced ones where cells are too small for a number."""
    up, across = (
        -(-size // most) for size, most in zip(grid.shape, (_MOST_VALUES_UP, _MOST_VALUES_ACROSS), strict=True)
    )
    for y, x in np.argwhere(~np.ma.getmaskarray(grid)):
        if y % up == up // 2 and x % across == across // 2:
            colour = "white" if darkness[y, x] > 0.55 else "black"
            axes.text(x, y, cell_text(grid[y, x]), color=colour, ha="center", va="center")


def _content(study: ReportData) -> Content:
    metrics = study.results.headlines[:MOST_HEADLINES]
    if len(study.sweep) == 2:
        figures = [heat_maps(study, metric) for metric in metrics]
    else:
        figures = [sweep_lines(study, key, metrics) for key in study.sweep if metrics]
    return [replace(captioned, name=f"sweep-{number}") for number, captioned in enumerate(figures, 1)]


SECTION = Section("Across the sweep", 10, _content)
