"""The report of a study."""

from recloop.study.folder import write_text
from recloop.study.results import Results


def write_report(results: Results) -> None:
    write_text(results.folder / "report.html", results.summary.to_html())
