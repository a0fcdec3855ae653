import shutil
import string
import subprocess

import pytest

from recloop.study.report.latex import escaped, latex_table, write_tables

AWKWARD = [r"\errmessage{ran}", "[1]", "*", "a\n\nb", "^^5cerrmessage{ran}", string.punctuation, "ε = −0.1 ± 10⁻⁶ × λ"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("50% of a_b & c", r"50\% of a\_b \& c"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("--quick", "-{}-quick"),
        ("λ < 1", r"$\lambda$ $<$ 1"),
    ],
)
def test_text_stays_text(text, expected):
    assert escaped(text) == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_awkward_text_compiles(tmp_path):
    table = latex_table(["#", "$"], [[text, text] for text in AWKWARD], " ".join(AWKWARD), "a_b")
    paper = rf"\documentclass{{article}}\usepackage{{booktabs,tabularx}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_stale_tables_go_and_the_users_own_stay(study):
    out = study(steps=0).folder
    table = latex_table(["a"], [["b"]], "", "")
    write_tables(out, {"old": table})
    (out / "tables" / "mine.tex").write_text("mine")
    write_tables(out, {"new": table})
    assert {path.name for path in (out / "tables").iterdir()} == {"mine.tex", "new.tex"}
