"""What both reproductions end with: figure files, claims.csv, the page, and a table on the terminal."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from recloop.analyses.reproduce.claims import Claim, Verdict
from recloop.study.folder.files import write_csv
from recloop.study.report.first_screen import first_lines, first_screen
from recloop.study.report.formatting import listed
from recloop.study.report.page import Block, Details, Grid, Heading, Link, Paragraph, Picture, write_page
from recloop.study.terminal import print_summary, text_table

_QUICK = "These are --quick results, in which a true claim can fail its test. Quote only a full run."
_VERBS = {
    Verdict.REPLICATES: ("replicates", "replicate"),
    Verdict.DEPENDS: ("holds only in some cases", "hold only in some cases"),
    Verdict.DOES_NOT_REPLICATE: ("does not replicate", "do not replicate"),
}


@dataclass(frozen=True)
class Paper:
    """What a reproduction's page says of its paper, whatever the results."""

    title: str
    authors: str
    central: tuple[str, str]
    """The two claims that the opening names, and that its figure shows."""
    source: str
    method: str
    terms: Mapping[str, str]
    """The paper's words and symbols, each with its meaning."""
    links: Callable[[Claim], list[Link]]
    """To the figures and tables that show a claim."""


def publish(
    out: Path, paper: Paper, claims: list[Claim], figure: Picture, evidence: Sequence[Block], *, quick: bool
) -> None:
    table = pd.DataFrame([asdict(claim) for claim in claims])
    write_csv(table, out / "claims.csv")
    question = f"Do the claims of {paper.authors} hold when their experiments are run again?"
    verdicts = {claim.claim: claim.verdict for claim in claims}
    answer = [_tally(claims), *(f"“{claim}” {_VERBS[verdicts[claim]][0]}." for claim in paper.central)]
    warnings = [_QUICK] * quick
    blocks = [
        *first_screen(question, answer, figure, paper.terms, warnings),
        Heading("Claims"),
        Paragraph(paper.source),
        Grid(_claims_table(claims, paper), "Ranges in brackets, and ±, are 95% intervals.", "claims"),
        Details(
            "The rule behind each verdict",
            [Paragraph(paper.method), Grid(table[["claim", "rule"]].rename(columns=str.capitalize))],
        ),
        *evidence,
    ]
    write_page(out / "report.html", paper.title, blocks)
    print_summary(
        [*first_lines(question, answer, warnings), text_table(["Claim", "Verdict"], verdicts.items()), ""], out
    )


def _claims_table(claims: list[Claim], paper: Paper) -> pd.DataFrame:
    rows = []
    for claim in claims:
        links = [piece for link in paper.links(claim) for piece in (", ", link)][1:]
        rows.append((claim.claim, claim.verdict, claim.paper, claim.measured, links))
    return pd.DataFrame(rows, columns=["Claim", "Verdict", "In the paper", "Measured", "See"])


def _tally(claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    parts = [f"{counts[kind]} {forms[counts[kind] > 1]}" for kind, forms in _VERBS.items() if counts[kind]]
    return f"Of {len(claims)} claims, {listed(parts)}."
