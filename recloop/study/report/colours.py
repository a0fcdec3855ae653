"""One hue for each arm, in every figure."""

from typing import Any

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255"]
"""Okabe and Ito's palette without its yellow and black, then two of Paul Tol's."""
DASHES = ["-", (0, (3, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (1, 3))]


def shade(colour: str, darkness: float) -> str:
    """The same hue, from pale at 0 through the colour itself at 0.5 to deep at 1."""
    toward, share = (255, 0.5 - darkness) if darkness < 0.5 else (0, darkness - 0.5)
    return "#" + bytes(round(part + 1.15 * share * (toward - part)) for part in bytes.fromhex(colour[1:])).hex()


def pen(number: int, darkness: float = 0.5) -> dict[str, Any]:
    """Past the last colour, lines are dashed."""
    colour = shade(COLOURS[number % len(COLOURS)], darkness)
    return {"color": colour, "linestyle": DASHES[number >= len(COLOURS)]}
