"""The scenarios behind the findings on remedies run, at a small size."""

from pathlib import Path

import pytest

import recloop

EXAMPLES = Path(__file__).parents[2] / "examples"
BRIEF = {"steps": 2, "replications": 1, "jobs": 1, "report": False}


def test_every_recommender_runs_in_the_joined_world():
    for extra in ("implicit", "cornac"):
        pytest.importorskip(extra, reason=f'needs pip install ".[{extra}]"')
    small = {"users.count": 50, "catalogue.items": 200}
    assert recloop.run(EXAMPLES / "audit_recommenders.toml", **BRIEF, **small).outcomes.coverage.count() == 19


def test_the_exposure_remedies_run_on_any_ratings(tmp_path):
    ratings = tmp_path / "ratings.csv"
    ratings.write_text("user,item,rating\n" + "".join(f"{n % 11},{n % 97},{n % 5 + 1}\n" for n in range(300)))
    assert (
        recloop.run(EXAMPLES / "audit_exposure.toml", **BRIEF, **{"catalogue.path": ratings}).outcomes.gini.count() == 9
    )
