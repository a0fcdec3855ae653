"""The figures of a fit: its estimates, its calibration, and the prejudices."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from recloop.analyses.fit.likelihood import Forecasts
from recloop.analyses.fit.prejudices import SHAPE, candidates
from recloop.analyses.fit.result import Fit
from recloop.analyses.fit.unknowns import BETA, RATE_SD
from recloop.study.report.formatting import cell_text
from recloop.study.report.interval_plot import Estimate, interval_plot
from recloop.study.report.labels import capitalised, key_words
from recloop.study.report.style import COLOURS, MUTED, styled

_BINS = 10
_WORDS = {
    "users.prejudice.a": "prejudices, beta shape a",
    "users.prejudice.b": "prejudices, beta shape b",
    RATE_SD: "spread of base click rates",
}


def parameter_words(key: str) -> str:
    return capitalised(_WORDS.get(key) or key_words(key))


def draw_estimates(fit: Fit) -> Figure | None:
    """None if the data tell nothing. β follows from α and γ, and the prejudices have a figure of their own."""
    estimates = [
        Estimate("Estimates", parameter_words(key), value, low, high, note=cell_text(round(value, 6)))
        for key, value, low, high in fit.estimates.dropna().itertuples(index=False)
        if not key.startswith(("users.prejudice", BETA))
    ]
    with styled():
        return interval_plot(estimates, "") if estimates else None


def calibration(forecasts: Forecasts) -> pd.DataFrame:
    """Mean forecast and outcome in each tenth of the forecasts. The margin allows for a user's rows being alike."""
    user, expected, observed = forecasts
    edges = np.unique(np.quantile(expected, np.linspace(0, 1, _BINS + 1)[1:-1]))
    rows = pd.DataFrame({"bin": np.searchsorted(edges, expected), "expected": expected, "observed": observed * 1.0})
    bins = rows.groupby("bin")
    misses = rows.observed - rows.expected
    by_user = (misses - misses.groupby(rows.bin).transform("mean")).groupby([rows.bin, user]).sum()
    return bins.mean().assign(margin=1.96 * (by_user**2).groupby(level=0).sum() ** 0.5 / bins.size())


def draw_calibration(fit: Fit) -> Figure:
    with styled():
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        for axes, (name, forecasts), colour in zip(panels, fit.validation.forecasts.items(), COLOURS, strict=False):
            bins = calibration(forecasts)
            axes.errorbar(
                bins.expected, bins.observed, bins.margin, ls="", marker="o", ms=4, color=colour, elinewidth=1
            )
            middle = float(bins.expected.mean())
            axes.axline((middle, middle), slope=1, color=MUTED, linewidth=0.8, zorder=1)
            axes.set_title(f"The {name} rule" if name == fit.rule else name.capitalize())
            axes.set_xlabel("Forecast change in opinion" if fit.is_panel else "Forecast chance of a click")
        panels[0].set_ylabel("Measured change" if fit.is_panel else "Share clicked")
    return figure


def draw_prejudices(fit: Fit) -> Figure:
    """Free shares come out as a few spikes, so they are drawn as a running total, which is well determined."""
    prejudices = fit.found.prejudices
    with styled():
        figure = Figure(figsize=(6, 3.4), layout="constrained")
        axes = figure.subplots()
        positions = candidates(len(prejudices.shares))
        axes.step(np.append(-1, positions), np.append(0, prejudices.shares.cumsum()), where="post", label="Free shares")
        smooth = candidates(201)
        shape = [fit.found.settings[each.name] for each in SHAPE]
        axes.plot(smooth, stats.beta.cdf((smooth + 1) / 2, *shape), label="Nearest beta distribution")
        axes.set(xlabel="Prejudice", ylabel="Share of users at or below it", xticks=[-1, -0.5, 0, 0.5, 1])
        figure.legend(loc="outside upper center", ncols=2)
    return figure
