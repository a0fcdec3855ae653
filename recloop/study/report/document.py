"""The order of the report, and its short form for a notebook."""

from recloop.study.folder.ledger import Ledger
from recloop.study.report import findings
from recloop.study.report.caveats import caveat_blocks
from recloop.study.report.failures import failures
from recloop.study.report.headline import headlines
from recloop.study.report.labels import arm_words, capitalised
from recloop.study.report.page import Block, Bullets, Details, Heading, Paragraph, Strong, render_blocks, write_page
from recloop.study.report.panels import View
from recloop.study.report.pictures import picture
from recloop.study.report.report_data import Subject
from recloop.study.report.sections import all_sections
from recloop.study.report.sections.comparison import comparison
from recloop.study.report.style import styled
from recloop.study.stored_study import StoredStudy

_MOST_LEADS = 2


def write_document(results: StoredStudy) -> None:
    subject = Subject(results)
    drawn = set[str]()

    def block_of(item: View | Block) -> Block:
        if not isinstance(item, View):
            return item
        drawn.add(item.name)
        shown = picture(item.figure, results.folder, item.name, item.caption, item.alt)
        return Details(item.fold, [shown]) if item.fold else shown

    blocks = _opening(subject)
    if len(subject.drawn) < len(subject.cases):
        blocks.append(Paragraph(_selection(subject), "note"))
    with styled():
        for section in all_sections():
            if content := [block_of(item) for item in section.content(subject) if item]:
                blocks += [Heading(section.heading), *content]
    Ledger(results.folder).delete(path for path in results.folder.glob("figures/*") if path.stem not in drawn)
    write_page(results.folder / "report.html", results.manifest["title"], blocks)


def notebook_html(results: StoredStudy) -> str:
    subject = Subject(results)
    hint = "Tables: .summary, .metrics, .users. Figures: .plot(metric), .figures()."
    blocks = [Heading(results.manifest["title"], 3), *_opening(subject, 4), *comparison(subject)]
    return f"<div>{render_blocks([*blocks, Paragraph(hint, 'note')])}</div>"


def _opening(subject: Subject, level: int = 2) -> list[Block]:
    found = headlines(subject)
    blocks: list[Block] = [Paragraph(text, "warning") for text in subject.first_warnings]
    blocks += caveat_blocks(subject.manifest.get("caveats", []))
    blocks += [Paragraph(findings.lead(subject, headline), "lead") for headline in found[:_MOST_LEADS]]
    blocks.append(Paragraph(findings.luck_only(subject) if found else "No metric has a value."))
    blocks += [Paragraph(text, "warning") for section in all_sections() for text in section.warnings(subject)]
    blocks += [*failures(subject), Heading("What was simulated", level), Paragraph(findings.overview(subject))]
    if len(subject.arms) > 1:
        phrases = arm_words(subject.settings_of, ignore=subject.sweep)
        blocks.append(Bullets([[Strong(arm), f": {phrase}"] for arm, phrase in phrases.items()]))
    if found:
        blocks.append(Heading("Findings", level))
        for headline in found:
            blocks.append(Heading(capitalised(headline.words.name), level + 1))
            blocks += map(Paragraph, findings.finding(subject, headline))
        blocks.append(Paragraph(findings.method(subject), "note"))
    return blocks


def _selection(subject: Subject) -> str:
    return (
        f"Figures with a line or a panel for each condition show {len(subject.drawn)} of the {len(subject.cases):,}"
        f"{', spread evenly through the sweep' * bool(subject.sweep)}. The tables in the result folder have them all."
    )
