"""A scenario's `caveats`, as every report and terminal summary shows them."""

from collections.abc import Sequence

from recloop.study.report.page import Block, Paragraph


def caveat_lines(caveats: Sequence[str]) -> list[str]:
    """One line each, with no control character."""
    return ["Caveat: " + "".join(letter if letter.isprintable() else " " for letter in text) for text in caveats]


def caveat_blocks(caveats: Sequence[str]) -> list[Block]:
    return [Paragraph(line, "warning") for line in caveat_lines(caveats)]
