"""`recloop reproduce opinion`."""

from pathlib import Path

from recloop.analyses.reproduce.opinion.claims import claims_of
from recloop.analyses.reproduce.opinion.experiments import simulate
from recloop.analyses.reproduce.opinion.report import PAPER, evidence, opening_figure
from recloop.analyses.reproduce.publish import publish
from recloop.analyses.reproduce.workspace import workspace


def reproduce(out: str | Path, *, quick: bool = False, jobs: int | None = None, overwrite: bool = False) -> None:
    """Write the figures, claims.csv and report.html in `out`. The same call resumes."""
    out = Path(out)
    each = 200 if quick else 1000
    with workspace(out, "opinion", quick=quick, jobs=jobs, overwrite=overwrite) as space:
        runs = simulate(space, each)
        publish(out, PAPER, claims_of(runs), opening_figure(out, runs), evidence(out, runs, each), quick=quick)
