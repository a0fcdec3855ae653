"""The conditions against each assumption that the study checked."""

import pandas as pd

from recloop.study.report.checked_assumptions import CheckedAssumption
from recloop.study.report.first_screen import MOST_SENTENCES
from recloop.study.report.formatting import cell_text
from recloop.study.report.labels import capitalised
from recloop.study.report.panels import CaptionedFigure, draw_band, panels, shortened
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section
from recloop.study.statistics import interval


def _against(study: ReportData, assumption: CheckedAssumption, name: str) -> CaptionedFigure:
    metrics = study.results.headlines[:MOST_SENTENCES]
    titles = [study.titles[metric] for metric in metrics]
    legend = [condition.name for condition in study.drawn]
    figure, all_axes = panels(titles, shortened(capitalised(assumption.name), 36), legend=legend, pens=study.pens)
    for axes, metric in zip(all_axes, metrics, strict=True):
        runs_at = study.outcomes_across(assumption, metric)
        for condition, pen in zip(legend, study.pens, strict=True):
            level = pd.DataFrame([interval(runs.get(condition, [])) for runs in runs_at.values()]).astype(float)
            draw_band(axes, list(runs_at), level, **pen | {"marker": "o", "markersize": 4.5})
        axes.set_xticks(list(runs_at), map(cell_text, runs_at))
    caption = (
        f"Outcomes against the {assumption.name} ({assumption.about['key']}), with 95% intervals. "
        f"Every other figure and number is at {cell_text(assumption.about['own'])}."
    )
    return CaptionedFigure(figure, caption, f"Charts against the {assumption.name} of: {', '.join(titles)}.", name)


def _content(study: ReportData) -> Content:
    checked = study.checked if study.results.headlines else []
    return [_against(study, assumption, f"range-ends-{number}") for number, assumption in enumerate(checked, 1)]


SECTION = Section("Does the answer rest on an assumption?", 5, _content)
