"""What both reproductions end with: figure files, claims.csv, the page, and a table on the terminal."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from recloop.analyses.reproduce.claims import Claim, Verdict
from recloop.study.folder.files import write_csv
from recloop.study.report.page import Block, Bullets, Details, Grid, Heading, Link, Paragraph, Strong, write_page
from recloop.study.terminal import print_summary, text_table

_PLURAL = dict(zip(Verdict, ("replicate", "depend", "do not replicate"), strict=True))
_QUICK = (
    "These are --quick results. In experiments this small a true claim can fail its test, "
    "so quote only the verdicts of a full run."
)


@dataclass(frozen=True)
class Paper:
    """What a reproduction's page says of its paper, whatever the results."""

    title: str
    source: str
    method: str
    terms: Mapping[str, str]
    """The paper's words and symbols, each with its meaning."""
    links: Callable[[Claim], list[Link]]
    """To the figures and tables that show a claim."""


def publish(out: Path, paper: Paper, claims: list[Claim], evidence: Sequence[Block], *, quick: bool) -> None:
    table = pd.DataFrame([asdict(claim) for claim in claims])
    write_csv(table, out / "claims.csv")
    blocks = [
        Paragraph(tally(claims), "lead"),
        *[Paragraph(_QUICK, "warning")] * quick,
        Paragraph(paper.source),
        Heading("Words and symbols"),
        Bullets([[Strong(term), f": {meaning}"] for term, meaning in paper.terms.items()]),
        Heading("Claims"),
        Paragraph(paper.method),
        Grid(_claims_table(claims, paper), "Each claim of the paper, and what was measured.", "claims"),
        Details("The rule behind each verdict", [Grid(table[["claim", "rule"]].rename(columns=str.capitalize))]),
        *evidence,
    ]
    write_page(out / "report.html", paper.title, blocks)

    verdicts = text_table(["claim", "verdict"], [(claim.claim, claim.verdict) for claim in claims])
    print_summary([verdicts, "", tally(claims), *[_QUICK] * quick], out)


def _claims_table(claims: list[Claim], paper: Paper) -> pd.DataFrame:
    rows = []
    for claim in claims:
        links = [piece for link in paper.links(claim) for piece in (", ", link)][1:]
        rows.append((claim.claim, claim.verdict, claim.paper, claim.measured, links))
    return pd.DataFrame(rows, columns=["Claim", "Verdict", "In the paper", "Measured", "See"])


def tally(claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    parts = [
        f"{counts[kind]} {kind if counts[kind] == 1 else words}" for kind, words in _PLURAL.items() if counts[kind]
    ]
    if len(counts) == 1:
        return f"All {len(claims)} claims {_PLURAL[claims[0].verdict]}."
    return f"Of {len(claims)} claims, {', '.join(parts)}."
