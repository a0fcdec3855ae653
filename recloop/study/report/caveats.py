"""A scenario's `caveats`, as every report and terminal summary shows them."""

from collections.abc import Sequence


def caveat_lines(caveats: Sequence[str]) -> list[str]:
    """One line each, with no control character."""
    return ["Caveat: " + "".join(letter if letter.isprintable() else " " for letter in text) for text in caveats]
