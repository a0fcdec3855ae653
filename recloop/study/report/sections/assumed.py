"""The assumptions of this study's world."""

from recloop.study.report.assumptions import assumptions
from recloop.study.report.page import Bullets
from recloop.study.report.report_data import Subject
from recloop.study.report.section import Content, Section


def _content(subject: Subject) -> Content:
    return [Bullets(assumptions(subject.manifest["conditions"], set(subject.words), bool(subject.final_opinions)))]


SECTION = Section("Assumptions", 80, _content)
