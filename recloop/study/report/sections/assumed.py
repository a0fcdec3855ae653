"""The assumptions of this study's world, and its methods."""

from recloop.study.report.assumptions import sentences_of
from recloop.study.report.methods import methods
from recloop.study.report.page import Block, Bullets, Details, Heading, Paragraph
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section


def _content(study: ReportData) -> Content:
    text: list[Block] = [Paragraph("The result folder has this text as methods.md.", "note")]
    for heading, paragraphs in methods(study).items():
        text += [Heading(heading, 3), *map(Paragraph, paragraphs)]
    return [Bullets(sentences_of(study.parts)), Details("Methods, for a paper", text)]


SECTION = Section("Assumptions and methods", 80, _content)
