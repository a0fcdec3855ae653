"""`recloop reproduce exposure`."""

from pathlib import Path

from recloop.analyses.reproduce.exposure.auc import compare_exposure_models
from recloop.analyses.reproduce.exposure.claims import LOOP_CLAIMS, auc_claim, validation_claim
from recloop.analyses.reproduce.exposure.cross_validation import QUICK_WEIGHTS, WEIGHTS, cross_validate
from recloop.analyses.reproduce.exposure.data import read_data
from recloop.analyses.reproduce.exposure.experiments import FULL, QUICK, run_loops
from recloop.analyses.reproduce.exposure.report import evidence, opening_figure, paper_on
from recloop.analyses.reproduce.publish import publish
from recloop.analyses.reproduce.workspace import workspace
from recloop.study.terminal import console


def reproduce(
    data: str | Path, out: str | Path, *, quick: bool = False, jobs: int | None = None, overwrite: bool = False
) -> None:
    """Write the figures, claims.csv and report.html in `out`. The same call resumes."""
    out = Path(out)
    sizes = QUICK if quick else FULL
    read = read_data(data)
    with workspace(out, "exposure", quick=quick, jobs=jobs, overwrite=overwrite, inputs=read.hashes) as space:
        console.print(*read.notes, sep="\n")
        scores = space.table("table-1", lambda: compare_exposure_models(read.ratings, sizes.repeats))
        folds = space.table("folds", lambda: cross_validate(read.ratings, QUICK_WEIGHTS if quick else WEIGHTS))
        loops = run_loops(space, read.catalogue, sizes)
        claims = [auc_claim(scores), validation_claim(folds), *(claim.judged(loops) for claim in LOOP_CLAIMS)]
        figure = opening_figure(out, loops[0])
        publish(out, paper_on(read.notes), claims, figure, evidence(out, sizes, loops, scores, folds), quick=quick)
