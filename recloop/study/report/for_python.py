"""The report's figures and tables, for use from Python."""

from matplotlib.figure import Figure

from recloop.core.errors import InputError
from recloop.core.parts.settings import nearest
from recloop.study.report.panels import View
from recloop.study.report.report_data import Subject
from recloop.study.report.sections import all_sections
from recloop.study.report.sections.comparison import metric_table, side_by_side
from recloop.study.report.sections.curves import curves
from recloop.study.report.sections.sweeps import sweep_lines
from recloop.study.report.style import styled
from recloop.study.stored_study import StoredStudy


def figures(results: StoredStudy) -> dict[str, Figure]:
    subject = Subject(results)
    with styled():
        content = [item for section in all_sections() for item in section.content(subject)]
    return {view.name: view.figure for view in content if isinstance(view, View)}


def plot(results: StoredStudy, metric: str, against: str) -> Figure:
    subject = Subject(results)
    _require(subject, metric)
    if against not in (keys := ["step", *subject.sweep]):
        raise InputError(f'against: "{against}" does not vary in this study; {nearest(against, keys)}')
    with styled():
        view = curves(subject, [metric]) if against == "step" else sweep_lines(subject, against, [metric])
    if view is None:
        raise InputError("this study has 0 steps, so nothing can be plotted over time")
    return view.figure


def latex(results: StoredStudy, metric: str | None) -> str:
    subject = Subject(results)
    if metric is None:
        return side_by_side(subject, most_rows=None).as_latex()
    _require(subject, metric)
    return metric_table(subject, metric, most_rows=None).as_latex()


def _require(subject: Subject, metric: str) -> None:
    if metric not in subject.titles:
        advice = nearest(metric, subject.titles) if subject.titles else "it has none"
        raise InputError(f'this study has no metric "{metric}"; {advice}')
