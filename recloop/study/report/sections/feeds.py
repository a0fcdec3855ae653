"""In a world of posts: what the rankers did to what is shown, and whether they had anything to decide."""

from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section
from recloop.study.report.sections.curves import curves

_METRICS = ("amplification", "reach_gini", "cascade_size", "left_out")
_LITTLE_CHOICE = 0.1


def _content(study: ReportData) -> Content:
    measured = [name for name in _METRICS if name in study.words and name not in study.results.headlines]
    return [curves(study, measured, "feed-curves")] if measured else []


def warnings(study: ReportData) -> list[str]:
    summary = study.results.summary
    most_left_out = summary.loc[summary["metric"] == "left_out", "mean"].max()
    if not most_left_out < _LITTLE_CHOICE:
        return []
    return [
        f"The ranker had little to decide: people were shown at least {1 - most_left_out:.0%} of the posts in their "
        "feeds. To compare rankers, raise catalogue.rate or lower slate_size."
    ]


SECTION = Section("Posts and feeds", 32, _content, warnings)
