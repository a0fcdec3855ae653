"""The assumptions of this study's world."""

from recloop.study.report.assumptions import sentences_of
from recloop.study.report.page import Bullets
from recloop.study.report.section import Section

SECTION = Section("Assumptions", 80, lambda study: [Bullets(sentences_of(study.parts))])
