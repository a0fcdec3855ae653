"""What was on offer, beside what people thought."""

import numpy as np

from recloop.study.report.depletion_warning import run_dry
from recloop.study.report.panels import CaptionedFigure
from recloop.study.report.report_data import ReportData, Samples
from recloop.study.report.section import Content, Section
from recloop.study.report.sections.curves import curves
from recloop.study.report.sections.opinions import BINS, SCALE, facets
from recloop.study.report.style import MUTED

_MOST_REPLICATIONS = 5
_MOST_DOTS = 2000


def _samples(study: ReportData, table: str, columns: list[str]) -> Samples:
    """The rows of the first few replications, for each drawn condition that has any."""
    samples = []
    for number, condition in enumerate(study.drawn):
        rows = study.rows(
            table, condition, columns, only_present=True, replication=condition.replications[:_MOST_REPLICATIONS]
        )
        if len(rows):
            samples.append((number, condition, rows))
    return samples


def stances_and_opinions(study: ReportData) -> CaptionedFigure | None:
    if not (samples := _samples(study, "items", ["stance"])):
        return None
    opinions = {number: users["opinion"] for number, _, users in study.final_opinions}
    figure, all_axes = facets(samples, "Stance or opinion", "Share")
    for axes, (number, _, items) in zip(all_axes, samples, strict=True):
        stances = np.histogram(items["stance"], BINS)[0] / len(items)
        axes.stairs(stances, BINS, fill=True, color=study.pens[number]["color"], alpha=0.8)
        if number in opinions:
            axes.stairs(np.histogram(opinions[number], BINS)[0] / len(opinions[number]), BINS, color=MUTED, linewidth=1)
        axes.set(xlim=SCALE, xticks=[-1, 0, 1])
    caption = "At the end: the stances of the items on offer (filled), and the users' opinions (outline)."
    return CaptionedFigure(
        figure, caption, "Histograms of the items' stances and the users' opinions.", "supply-distribution"
    )


def creators(study: ReportData) -> CaptionedFigure | None:
    if "active_creators" not in study.words:
        return None
    if not (samples := _samples(study, "creators", ["starting_stance", "stance"])):
        return None
    figure, all_axes = facets(samples, "Starting stance", "Final stance")
    for axes, (number, _, rows) in zip(all_axes, samples, strict=True):
        dots = rows.sample(min(len(rows), _MOST_DOTS), random_state=0)
        colour = study.pens[number]["color"]
        axes.plot(
            dots["starting_stance"], dots["stance"], "o", color=colour, alpha=0.6, markersize=3, markeredgewidth=0
        )
        axes.plot(SCALE, SCALE, "--", color=MUTED, linewidth=1)
        axes.set(xlim=SCALE, ylim=SCALE, xticks=[-1, 0, 1])
    caption = "A dot for each creator who is still active. Those on the dashed line ended where they began."
    return CaptionedFigure(
        figure, caption, "Scatter plots of the creators' final against their starting stance.", "creators"
    )


def _content(study: ReportData) -> Content:
    if "supply_variance" not in study.words:
        return []
    variances: list[str] = [name for name in ("supply_variance", "opinion_variance") if name in study.words]
    return [curves(study, variances, "supply-curves"), stances_and_opinions(study), creators(study)]


def warnings(study: ReportData) -> list[str]:
    return run_dry({condition.name: condition.used_up for condition in study.conditions})


SECTION = Section("Supply beside opinions", 33, _content, warnings)
