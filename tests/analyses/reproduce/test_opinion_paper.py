"""`recloop reproduce opinion`, run once at its quick size, and the guarantees of its folder."""

import dataclasses
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.analyses.reproduce.claims import Verdict
from recloop.analyses.reproduce.opinion import reproduce
from recloop.analyses.reproduce.opinion.claims import claims_of
from recloop.analyses.reproduce.opinion.experiments import simplex_points, simulate
from recloop.analyses.reproduce.workspace import Workspace, workspace
from recloop.cli import main
from recloop.core.errors import InputError


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opinion")
    main(["reproduce", "opinion", "--quick", "--jobs", "1", "--out", str(folder)])
    return folder


@pytest.fixture(scope="module")
def runs(out):
    return simulate(Workspace(out, jobs=1), 200)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_every_figure_and_claim_is_written(out):
    expected = {f"figure-{number:02}.{kind}" for number in range(2, 14) for kind in ("pdf", "png")}
    expected |= {"neutral-users.pdf", "neutral-users.png"}
    assert {path.name for path in (out / "figures").iterdir()} == expected
    claims, page = pd.read_csv(out / "claims.csv"), (out / "report.html").read_text(encoding="utf-8")
    assert list(claims) == ["claim", "paper", "measured", "verdict", "rule"]
    assert all(claim in page for claim in claims["claim"])
    assert page.count("<figure") == 13
    assert "--quick results" in page


def test_the_page_defines_its_symbols_and_links_each_claim(out, readable_on_a_phone):
    page = (out / "report.html").read_text(encoding="utf-8")
    assert all(f"<strong>{term}</strong>" in page for term in ("α, β and γ", "ε", "Majority"))
    assert page.count('data-label="See"') == len(re.findall(r'data-label="See"[^>]*><a href="#figure-', page)) == 16
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    assert (out / "tables" / "claims.tex").exists()
    readable_on_a_phone(out / "report.html")


def test_figure_13_reports_the_majorities_that_the_closed_form_leaves_out(out, runs):
    near = runs.simplex.query("prejudice > 0 and gamma * 0.9 < prejudice * alpha")
    most = (near["majority"] == -1).groupby([near["alpha"], near["gamma"]]).mean().max()
    assert most > 0
    assert f"at most in {most:.1%} of runs" in (out / "report.html").read_text(encoding="utf-8")


def test_the_chance_of_a_plus_majority_is_the_reference(runs):
    reference = np.array([0.50, 0.58, 0.66, 0.73, 0.78, 0.86, 0.91, 0.95])  # from 2,000 users each
    plus = runs.even.groupby("prejudice")["plus"].mean().loc[0:0.7]
    assert (np.abs(plus - reference) < 4 * np.sqrt(reference * (1 - reference) * (1 / 200 + 1 / 2000))).all()


def test_each_simulation_is_labelled_with_its_own_weights(runs):
    deaf = runs.simplex[runs.simplex["gamma"] == 0]
    assert len(deaf) == 11 * 2 * 200
    assert np.allclose(deaf["average_opinion"], deaf["prejudice"])
    assert len(set(zip(*simplex_points().values(), strict=True))) == 116


def test_no_claim_replicates_on_noise(runs):
    rng = np.random.default_rng(0)

    def noise(table):
        columns = ("average_opinion", "average_stance", "ctr", "distortion", "gain")
        drawn = {name: rng.uniform(0, 0.3, len(table)) for name in columns}
        return table.assign(**drawn, plus=rng.random(len(table)) < 0.7)

    broken = dataclasses.replace(runs, **{name: noise(table) for name, table in vars(runs).items()})
    assert [claim.claim for claim in claims_of(broken) if claim.verdict == Verdict.REPLICATES] == []


def test_only_a_missing_run_is_repeated(out, runs):
    first, *others = sorted(out.glob("runs/figure-6/runs/*/run.json"))
    stamps = [path.stat().st_mtime_ns for path in others]
    shutil.rmtree(first.parent)
    pd.testing.assert_frame_equal(simulate(Workspace(out, jobs=1), 200).even, runs.even)
    assert first.exists()
    assert [path.stat().st_mtime_ns for path in others] == stamps


def test_quick_and_full_results_never_mix(out):
    before = contents(out)
    with pytest.raises(InputError, match="differs in quick: it has true, not false"):
        reproduce(out)
    assert contents(out) == before


def test_a_foreign_folder_is_refused_even_with_overwrite(tmp_path):
    (tmp_path / "claims.csv").write_text("mine")
    with pytest.raises(InputError, match="not recloop's results"):
        reproduce(tmp_path, overwrite=True)
    assert contents(tmp_path) == {tmp_path / "claims.csv": b"mine"}


def test_a_study_and_a_reproduction_do_not_share_a_folder(out, tmp_path):
    study = {"steps": 1, "users": {"count": 2}}
    recloop.run(study, tmp_path, report=False, quiet=True)
    before = contents(tmp_path), contents(out)
    with pytest.raises(InputError, match="holds the results of `recloop run`"):
        reproduce(tmp_path)
    with pytest.raises(InputError):
        recloop.run(study, out)
    assert (contents(tmp_path), contents(out)) == before


@pytest.mark.parametrize(
    ("change", "cause"), [({"paper": "b"}, 'paper: it has "a"'), ({"inputs": ("2",)}, "its inputs")]
)
def test_other_results_are_kept_until_overwritten(tmp_path, change, cause):
    def stored(value, overwrite=False, **changes):
        options = {"paper": "a", "quick": False, "jobs": 1, "inputs": ("1",)} | changes
        with workspace(tmp_path, overwrite=overwrite, **options) as space:
            return space.table("table", lambda: pd.DataFrame({"value": [value]}))["value"].item()

    assert (stored(1), stored(2)) == (1, 1)
    with pytest.raises(InputError, match=cause):
        stored(3, **change)
    assert stored(4, overwrite=True, **change) == 4
