"""How every figure looks, and how it is saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

from recloop.study.report.colours import COLOURS
from recloop.study.report.font import font_families

INK = "#1f2933"
MUTED = "#616e7c"
FAINT = "#e4e7eb"
DPI = 150

_RC: dict[Any, Any] = {
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.dpi": 100,
    "font.size": 9,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 3,  # long enough to show a pattern of dashes
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": DPI,
    "text.color": INK,
    "text.parse_math": False,  # names come from users, and "$" is only a character
    "xtick.bottom": False,  # the grid already marks the ticks, and each mark takes time to draw
    "xtick.color": MUTED,
    "xtick.major.size": 1,
    "ytick.color": MUTED,
    "ytick.left": False,
    "ytick.major.size": 1,
}


@contextmanager
def styled() -> Iterator[None]:
    """Build and draw figures inside this. The caller's own matplotlib settings neither apply nor change.

    Mathtext is off, so a logarithmic axis needs a plain formatter, such as `"{x:g}"`.
    """
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith(("backend", "interac"))}
    with mpl.rc_context(defaults | _RC | {"font.family": font_families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield
