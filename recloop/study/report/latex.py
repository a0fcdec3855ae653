"""Tables as LaTeX, to `\\input` in a paper. Users' text stays text."""

import re
import unicodedata
from pathlib import Path

from recloop.study.folder.files import FIGURE_MARK, write_text
from recloop.study.folder.ledger import Ledger

_FIRST_LINE = f"% {FIGURE_MARK}. Needs \\usepackage{{booktabs,tabularx}}."
_LONGEST_UNWRAPPED = 28  # letters in a cell

_SYMBOLS = {"±": r"\pm", "−": "-", "×": r"\times", "≥": r"\geq", "≤": r"\leq", "·": r"\cdot", "√": r"\surd"}
_SYMBOLS |= {"→": r"\rightarrow", "<": "<", ">": ">", "|": "|", "⁻": "{}^{-}"}
_SYMBOLS |= {raised: f"{{}}^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_SYMBOLS |= {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {letter: f"{{{letter}}}" for letter in "[*"}  # at the start of a row, LaTeX would take them for options
    | {letter: f"${symbol}$" for letter, symbol in _SYMBOLS.items()}
)


def escaped(text: str) -> str:
    one_line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return re.sub("-(?=-)", "-{}", one_line.translate(_ESCAPES))  # two hyphens would join into a dash


def latex_table(header: list[str], rows: list[list[str]], caption: str, label: str) -> str:
    """Columns of long text share the width that the others leave."""
    lengths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    long = [length for length in lengths if length > _LONGEST_UNWRAPPED]
    columns = "".join(_wrapping(length, long) if length in long else "l" for length in lengths)
    tabular, width = ("tabularx", r"{\linewidth}") if long else ("tabular", "")
    heading, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (header, *rows))
    lines = [_FIRST_LINE, r"\begin{table}", r"\centering\small"]
    if caption:
        lines.append(rf"\caption{{{escaped(caption)}}}\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', label)}}}\smallskip")
    lines += [rf"\begin{{{tabular}}}{width}{{{columns}}}", r"\toprule", heading, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, rf"\end{{{tabular}}}", r"\end{table}", ""])


def _wrapping(length: int, among: list[int]) -> str:
    share = len(among) * length**0.5 / sum(other**0.5 for other in among)  # the shares must sum to their number
    return rf">{{\hsize={share:.3f}\hsize\raggedright\arraybackslash}}X"


def write_tables(out: Path, tables: dict[str, str]) -> None:
    """Write each as tables/NAME.tex, in place of those of an earlier report."""
    Ledger(out).delete(path for path in out.glob("tables/*.tex") if path.stem not in tables)
    for name, table in tables.items():
        (out / "tables").mkdir(exist_ok=True)
        write_text(out / "tables" / f"{name}.tex", table)
