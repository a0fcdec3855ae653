"""Each metric over time."""

from matplotlib.axes import Axes

from recloop.study.report.labels import capitalised
from recloop.study.report.panels import View, draw_band, panels
from recloop.study.report.report_data import MOST_HEADLINES, Subject, thinned
from recloop.study.report.section import Content, Section
from recloop.study.report.style import MUTED
from recloop.study.statistics import over_replications


def mark_changes(axes: Axes, steps: set[int]) -> None:
    for step in sorted(steps):
        axes.axvline(step, color=MUTED, linestyle=":", linewidth=1)


def curves(subject: Subject, metrics: list[str], name: str = "curves", fold: str = "") -> View | None:
    cases = subject.drawn
    if not metrics or not any(case.settings["steps"] for case in cases):
        return None
    titles = [subject.titles[metric] for metric in metrics]
    names = [case.name for case in cases]
    figure, all_axes = panels(titles, "Step", legend=names, pens=subject.pens, columns=2 if len(metrics) == 4 else 3)
    for number, case in enumerate(cases):
        levels = over_replications(subject.rows("metrics", case, ["replication", "step", *metrics]), ["step"], metrics)
        for axes, metric in zip(all_axes, metrics, strict=True):
            level = levels[levels["metric"] == metric]
            level = level.iloc[thinned(len(level))]
            draw_band(axes, level["step"], level, **subject.pens[number])
    changes = set().union(*(case.change_steps for case in cases))
    for axes in all_axes:
        mark_changes(axes, changes)
        axes.update_datalim([(0, 0), (max(case.settings["steps"] for case in cases), 0)], updatey=False)
    caption = "Means over the replications, with 95% bands." if subject.replicated else "Single runs, so no bands."
    emptied = subject.replicated and any(case.empty_since for case in cases)
    caption += " Each mean is of the runs that had a value at that step." * emptied
    caption += " Dotted lines mark scheduled changes." * bool(changes)
    unexplained = [subject.words[metric] for metric in metrics if metric not in subject.results.headlines]
    caption += "".join(f" {capitalised(words.name)} is {words.scale}." for words in unexplained if words.scale)
    return View(figure, caption, f"Line charts over time of: {', '.join(titles)}.", name, fold)


def _content(subject: Subject) -> Content:
    first = subject.results.headlines[:MOST_HEADLINES]
    others = [metric for metric in subject.titles if metric not in first]
    return [curves(subject, first), curves(subject, others, "more-curves", "The other metrics over time")]


SECTION = Section("Over time", 20, _content)
