"""The assumptions of this study's world."""

from recloop.study.report.assumptions import assumptions
from recloop.study.report.page import Bullets
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section


def _content(study: ReportData) -> Content:
    return [Bullets(assumptions(study.manifest["conditions"], set(study.words), bool(study.final_opinions)))]


SECTION = Section("Assumptions", 80, _content)
