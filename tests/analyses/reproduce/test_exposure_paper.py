"""`recloop reproduce exposure`, on a small made-up data set in MovieLens 1M's layout."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import recloop
from recloop.analyses.reproduce.claims import Verdict
from recloop.analyses.reproduce.exposure.auc import auc, batches, compare_exposure_models, negatives
from recloop.analyses.reproduce.exposure.cross_validation import cross_validate, ndcg
from recloop.analyses.reproduce.exposure.data import read_data
from recloop.analyses.reproduce.exposure.experiments import ARMS, QUICK, run_loops
from recloop.analyses.reproduce.workspace import Workspace
from recloop.cli import main

USERS, ITEMS, EACH = 80, 120, 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each user rates only the items of their own third, at random times; the ratings are noise."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("ml-1m")
    lines = [
        f"{user + 1}::{item + 1}::{rng.integers(1, 6)}::{rng.integers(9 * 10**8, 10**9)}\n"
        for user in range(USERS)
        for item in rng.choice(np.arange(user % 3, ITEMS, 3), EACH, replace=False)
    ]
    (path / "ratings.dat").write_text("".join(lines))
    films = [f"{item + 1}::Café {item} (1999)::{['Drama', 'Comedy|Drama', 'War'][item % 3]}\n" for item in range(ITEMS)]
    (path / "movies.dat").write_text("".join(films), encoding="latin-1")
    return path


@pytest.fixture(scope="module")
def ratings(folder):
    return read_data(folder).ratings


@pytest.fixture(scope="module")
def out(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("exposure")
    main(["reproduce", "exposure", "--data", str(folder), "--quick", "--jobs", "1", "--out", str(path)])
    return path


def test_the_page_has_every_claim_and_figure(out):
    claims, page = pd.read_csv(out / "claims.csv"), (out / "report.html").read_text(encoding="utf-8")
    assert list(claims) == ["claim", "paper", "measured", "verdict", "rule"]
    assert len(claims) == 14
    assert set(claims["verdict"]) <= set(Verdict)
    assert "nan" not in " ".join(claims["measured"])
    assert page.count("<figure") == len(list(out.glob("figures/*.pdf"))) == 5
    assert "movies.dat" in page
    assert set(recloop.load(out / "runs" / "figure-2").manifest["arms"]) == set(ARMS)


def test_the_page_links_each_claim_and_is_readable_on_a_phone(out, readable_on_a_phone):
    page = (out / "report.html").read_text(encoding="utf-8")
    assert len(re.findall(r'data-label="See"[^>]*><a href="#', page)) == 14
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    readable_on_a_phone(out / "report.html")


def test_each_variation_changes_the_arms_that_it_should(out, folder):
    default, weight, *others = run_loops(Workspace(out, jobs=1), read_data(folder).catalogue, QUICK)

    def changed(loop):
        same = (loop.outcome("epc") == default.outcome("epc")).all()
        return set(same.index[~same])

    assert changed(weight) == {"pear_mf", "explore_pear_mf", "control"}
    assert [changed(loop) for loop in others] == [set(ARMS)] * 2


def test_a_file_is_read_with_the_items_beside_it(folder):
    assert read_data(folder / "ratings.dat").catalogue == read_data(folder).catalogue


def grid(users, items, time="\t5"):
    return "".join(f"{user}\t{item}\t3{time}\n" for user in range(users) for item in range(items))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "data"),
        ({}, "is a folder with none of"),
        ({"u.data": "1\t1\t660\t5\n"}, "660"),
        ({"u.data": grid(3, 3, time="")}, "no timestamps"),
        ({"u.data": grid(3, 3)}, "too small"),
        ({"u.data": grid(40, 40)}, "over half"),
        ({"u.data": grid(40, 40) + grid(1, 100), "u.item": ""}, "u.item"),
    ],
)
def test_bad_data_gives_one_line_and_leaves_nothing(tmp_path, capsys, files, cause):
    data = tmp_path / "data"
    if files is not None:
        data.mkdir()
        for name, text in files.items():
            (data / name).write_text(text)
    with pytest.raises(SystemExit, match="1"):
        main(["reproduce", "exposure", "--data", str(data), "--out", str(tmp_path / "out")])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("per_user", [False, True])
def test_batches_are_equal_quarters_in_time_order(ratings, per_user):
    batch = batches(ratings, per_user, np.random.default_rng(0))
    table = pd.DataFrame({"group": ratings.user * per_user, "time": ratings.time, "batch": batch})
    for _, own in table.sort_values("time").groupby("group"):
        assert own["batch"].tolist() == np.repeat(range(4), len(own) // 4).tolist()


def test_negatives_are_unseen_items_of_users_who_have_any():
    seen = csr_array(np.array([[1, 1, 0, 0], [1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 0, 0]]))
    users, items = negatives(np.repeat([0, 1, 2], 50), seen, np.random.default_rng(0))
    assert len(users) == 150
    assert set(zip(users, items, strict=True)) == {(0, 2), (0, 3), (2, 0)}


def test_auc_counts_pairs_and_halves_ties():
    positive, negative = np.random.default_rng(0).integers(5, size=(2, 40))
    assert auc(positive, negative) == pytest.approx((np.sign(positive[:, None] - negative).mean() + 1) / 2)


def test_only_the_personal_model_finds_planted_communities(out):
    scores = pd.read_parquet(out / "runs" / "table-1.parquet").query("training == 'all earlier batches'")
    # Popularity is blind to them, and falls a little below chance: an item rated already is left to fewer users.
    assert scores["popularity"].max() < 0.55
    assert scores["poisson"].min() > 0.65


def test_ndcg_worked_by_hand():
    users, actual, predicted = np.array([0, 0, 1, 1]), np.array([5.0, 1, 2, 4]), np.array([0.1, 0.9, 0.1, 0.9])
    assert ndcg(users, actual, predicted) == pytest.approx(((1 + 5 / np.log2(3)) / (5 + 1 / np.log2(3)) + 1) / 2)


def test_cross_validation_cannot_predict_noise(ratings):
    # The trainer fits these ratings closely, so any leak of a held-out fold would beat their own spread.
    assert cross_validate(ratings, (0.0,))["rmse"].min() > ratings.rating.std()


def test_table_1_on_movielens_is_the_reference(real_data):
    scores = compare_exposure_models(read_data(real_data / "ml-100k").ratings, repeats=1)
    measured = scores.query("training == 'all earlier batches'")[["poisson", "popularity"]].to_numpy()
    assert measured == pytest.approx(np.array([[0.779, 0.832], [0.826, 0.806]]), abs=0.015)
