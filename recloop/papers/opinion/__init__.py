"""`recloop reproduce opinion`."""

from pathlib import Path

from recloop.papers.folder import workspace
from recloop.papers.opinion.claims import claims_of
from recloop.papers.opinion.experiments import simulate
from recloop.papers.opinion.page import evidence
from recloop.papers.opinion.rules import METHOD
from recloop.papers.publish import publish

_SOURCE = (
    "Figures 2–13 of Rossi, Polderman and Frasca, “The closed loop between opinion formation and personalised "
    "recommendations”, simulated with recloop. Dashed lines are the paper's closed forms; none is fitted."
)


def reproduce(out: str | Path, *, quick: bool = False, jobs: int | None = None, overwrite: bool = False) -> None:
    """Write the figures, claims.csv and report.html in `out`. The same call resumes."""
    out, each = Path(out), 200 if quick else 1000
    with workspace(out, "opinion", quick=quick, jobs=jobs, overwrite=overwrite) as space:
        runs = simulate(space, each)
        publish(
            out,
            title="The opinion paper, reproduced",
            source=_SOURCE,
            method=METHOD,
            claims=claims_of(runs),
            evidence=evidence(out, runs, each),
            quick=quick,
        )
