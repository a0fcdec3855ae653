import pytest
from hypothesis import given
from hypothesis import strategies as st

import recloop
from recloop.study.report.assumptions import assumptions
from recloop.study.report.findings import findings
from recloop.study.report.subject import Subject
from recloop.study.report.wording import value_names, with_margin, without_folders


def test_a_real_difference_is_claimed_and_an_identical_arm_is_not(compared):
    clicks = compared.outcomes.groupby("arm")["ctr"].mean()
    sentence = findings(Subject(compared))[0]
    assert f"higher under greedy (by {clicks['greedy'] - clicks['random']:.3g})" in sentence
    assert sentence.endswith("no clear difference under again.")


def test_only_the_corrected_p_value_supports_a_claim(compared):
    results = recloop.load(compared.folder)
    results.summary = results.summary.assign(p_adjusted=results.summary["p_value"].clip(lower=0.051))
    text = " ".join(findings(Subject(results)))
    assert (results.summary["p_value"] < 0.001).any()
    assert "higher" not in text and "lower" not in text


def test_one_replication_claims_no_interval_and_no_difference(study, two_arms):
    html = study(arms=two_arms)._repr_html_()
    assert "may be luck" in html
    assert not [word for word in ("±", "higher", "lower", "95%", "Corrected p") if word in html]


def test_a_sweep_counts_the_points_that_differ(study, two_arms):
    results = study(arms=two_arms, replications=8, steps=40, sweep={"recommender.epsilon": [0.02, 0.1, 0.5]})
    # At ε = 0.5 the bandit is random.
    assert "greedy was higher at 2 of 3 points" in findings(Subject(results))[0]


def test_assumptions_are_those_of_the_world(study, compared):
    change = {"step": 1, "recommender": {"kind": "explore", "inner": {"kind": "mf", "epochs": 2}}}
    joined = study(
        steps=2,
        catalogue={"kind": "synthetic", "items": 150},
        response={"kind": "confirmation", "shift": 1.5},
        recommender={"kind": "random"},
        changes=[change],
    )
    text, plain = (
        " ".join(assumptions(results.manifest["conditions"], set(results.manifest["metrics"]), opinions=True))
        for results in (joined, compared)
    )
    for phrase in ("shift = 1.5", "never sees a stance", "2^(rating − 5)", "How often explore"):
        assert phrase in text and phrase not in plain
    assert "Ties" not in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/a b/data/u.csv: 5 of 1/2 rows", "u.csv: 5 of 1/2 rows"),
        (r"no file 'C:\Users\me\x.py'", "no file 'x.py'"),
        ("/a/x.csv, line 3: not in /b/y.csv", "x.csv, line 3: not in y.csv"),
        ("clicks / items / step", "clicks / items / step"),
    ],
)
def test_folders_are_left_out(text, expected):
    assert without_folders(text) == expected


def test_swept_files_of_one_name_stay_distinct():
    assert value_names(["a/x.csv", "b/x.csv", "b/y.csv"]) == ["x.csv (1)", "x.csv (2)", "y.csv"]


@given(st.floats(-1e4, 1e4), st.floats(1e-4, 1e3))
def test_rounding_moves_neither_end_of_an_interval_much(mean, margin):
    text = with_margin(mean, mean + margin).replace("−", "-").replace(",", "")
    assert [float(part) for part in text.split(" ± ")] == pytest.approx([mean, margin], abs=margin / 5)


def test_a_metric_with_no_finite_mean_gets_no_sentence(compared):
    results = recloop.load(compared.folder)
    summary = results.summary
    summary.loc[summary["metric"] == "ctr", "mean"] = float("inf")
    assert findings(Subject(results)) == findings(Subject(compared))[1:]
