"""How every report opens: the question, a short answer, one figure, and what the names in them mean."""

from collections.abc import Mapping, Sequence

from recloop.study.report.page import Block, Bullets, Paragraph, Picture, Strong

MOST_SENTENCES = 3


def first_screen(
    question: str,
    answer: Sequence[str],
    figure: Picture | None,
    glossary: Mapping[str, str],
    warnings: Sequence[str] = (),
) -> list[Block]:
    """`answer` is up to three sentences, and `glossary` has a plain line for each name. The `warnings` come first."""
    blocks: list[Block] = [Paragraph(text, "warning") for text in warnings]
    if question:
        blocks.append(Paragraph(question, "question"))
    blocks.append(Bullets(answer[:MOST_SENTENCES], "answer"))
    if figure:
        blocks.append(figure)
    if glossary:
        blocks.append(glossary_block(glossary))
    return blocks


def glossary_block(glossary: Mapping[str, str]) -> Block:
    return Bullets([[Strong(name), f": {line}"] for name, line in glossary.items()], "glossary")


def first_lines(question: str, answer: Sequence[str], warnings: Sequence[str] = ()) -> list[str]:
    """The same opening for a terminal."""
    return [*warnings, *filter(None, [question]), *(f"  {sentence}" for sentence in answer[:MOST_SENTENCES]), ""]
