"""The order of the report, and its short form for a notebook."""

from recloop.study.folder.ledger import Ledger
from recloop.study.report import findings
from recloop.study.report.caveats import caveat_blocks
from recloop.study.report.failures import failures
from recloop.study.report.headline import headlines
from recloop.study.report.labels import arm_words, capitalised
from recloop.study.report.page import Block, Bullets, Details, Heading, Paragraph, Strong, render_blocks, write_page
from recloop.study.report.panels import CaptionedFigure
from recloop.study.report.pictures import picture
from recloop.study.report.report_data import ReportData
from recloop.study.report.sections import all_sections
from recloop.study.report.sections.comparison import comparison
from recloop.study.report.style import styled
from recloop.study.stored_study import StoredStudy

_MOST_LEADS = 2


def write_document(results: StoredStudy) -> None:
    study = ReportData(results)
    drawn = set[str]()

    def block_of(item: CaptionedFigure | Block) -> Block:
        if not isinstance(item, CaptionedFigure):
            return item
        drawn.add(item.name)
        shown = picture(item.figure, results.folder, item.name, item.caption, item.alt)
        return Details(item.fold, [shown]) if item.fold else shown

    blocks = _opening(study)
    if len(study.drawn) < len(study.conditions):
        blocks.append(Paragraph(_selection(study), "note"))
    with styled():
        for section in all_sections():
            if content := [block_of(item) for item in section.content(study) if item]:
                blocks += [Heading(section.heading), *content] if section.heading else content
    Ledger(results.folder).delete(path for path in results.folder.glob("figures/*") if path.stem not in drawn)
    write_page(results.folder / "report.html", results.manifest["title"], blocks)


def notebook_html(results: StoredStudy) -> str:
    study = ReportData(results)
    hint = "Tables: .summary, .metrics, .users. Figures: .plot(metric), .figures()."
    blocks = [Heading(results.manifest["title"], 3), *_opening(study, 4), *comparison(study)]
    return f"<div>{render_blocks([*blocks, Paragraph(hint, 'note')])}</div>"


def _opening(study: ReportData, level: int = 2) -> list[Block]:
    found = headlines(study)
    blocks: list[Block] = [Paragraph(text, "warning") for text in study.first_warnings]
    blocks += caveat_blocks(study.manifest.get("caveats", []))
    blocks += [Paragraph(findings.lead(study, headline), "lead") for headline in found[:_MOST_LEADS]]
    blocks.append(Paragraph(findings.what_intervals_cover(study) if found else "No metric has a value."))
    blocks += [Paragraph(text, "warning") for section in all_sections() for text in section.warnings(study)]
    blocks += [*failures(study), Heading("What was simulated", level), Paragraph(findings.overview(study))]
    if len(study.arms) > 1:
        phrases = arm_words(study.settings_of, ignore=study.sweep)
        blocks.append(Bullets([[Strong(arm), f": {phrase}"] for arm, phrase in phrases.items()]))
    if found:
        blocks.append(Heading("Findings", level))
        for headline in found:
            blocks.append(Heading(capitalised(headline.words.name), level + 1))
            blocks += map(Paragraph, findings.finding(study, headline))
        blocks.append(Paragraph(findings.method(study), "note"))
    return blocks


def _selection(study: ReportData) -> str:
    return (
        f"Figures with a line or a panel for each condition show {len(study.drawn)} of the {len(study.conditions):,}"
        f"{', spread evenly through the sweep' * bool(study.sweep)}. The tables in the result folder have them all."
    )
