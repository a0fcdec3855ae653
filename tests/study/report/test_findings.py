import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import recloop
from recloop.recommenders.epsilon_greedy import EpsilonGreedy
from recloop.study.report import over_time
from recloop.study.report.assumptions import assumptions
from recloop.study.report.findings import finding, lead
from recloop.study.report.formatting import value_names, with_margin, without_folders
from recloop.study.report.headline import headlines
from recloop.study.report.labels import arm_words, key_words
from recloop.study.report.page import plain
from recloop.study.report.report_data import ReportData
from recloop.study.terminal import print_results

SOMETIMES = """
from recloop import Metric

class Sometimes(Metric):
    plain_name, scale_note = "fickleness", "made up"

    def measure(self, now):
        return now.users.opinion.mean() if now.users.prejudice[0] > 0 else float("nan")
"""


def findings(subject):
    return [" ".join(map(plain, finding(subject, headline))) for headline in headlines(subject)]


def leads(results):
    subject = ReportData(results)
    return [plain(lead(subject, headline)) for headline in headlines(subject)]


def test_a_real_difference_is_claimed_and_an_identical_arm_is_not(compared):
    clicks = compared.outcomes.pivot(index="replication", columns="arm", values="ctr")
    gain = clicks["greedy"] - clicks["random"]
    said = with_margin(gain.mean(), stats.ttest_1samp(gain, 0).confidence_interval().high)
    sentence = findings(ReportData(compared))[0]
    assert f"higher under greedy (by {said})" in sentence
    assert "no clear difference under again." in sentence
    assert f"as a running total over 40 steps, was {said} higher under greedy than under random." in leads(compared)[0]


def test_only_the_corrected_p_value_supports_a_claim(compared):
    results = recloop.load(compared.folder)
    results.summary = results.summary.assign(p_adjusted=results.summary["p_value"].clip(lower=0.051))
    text = " ".join(findings(ReportData(results)) + leads(results))
    assert (results.summary["p_value"] < 0.001).any()
    assert "higher" not in text and "lower" not in text


def test_one_replication_claims_no_interval_and_no_difference(study, two_arms):
    html = study(arms=two_arms)._repr_html_()
    assert "may be luck" in html
    assert not [word for word in ("±", "higher", "lower", "95%", "Corrected p") if word in html]


def test_a_sweep_counts_the_points_that_differ(study, two_arms):
    results = study(arms=two_arms, replications=8, steps=40, sweep={"recommender.epsilon": [0.02, 0.1, 0.5]})
    # At ε = 0.5 the bandit is random.
    sentence = findings(ReportData(results))[0]
    assert "greedy was higher at 2 of 3 points" in sentence
    clicks = results.outcomes.pivot_table(index="replication", columns="recommender.epsilon", values="ctr")
    fall = clicks[0.02] - clicks[0.5]
    said = with_margin(fall.mean(), stats.ttest_1samp(fall, 0).confidence_interval().high)
    assert f"As the exploration rate ε went from 0.02 to 0.5, it fell by {said} under greedy" in sentence


def test_a_turn_inside_a_sweep_is_named(study):
    results = study(steps=1, replications=4, sweep={"opinion.gamma": [0.1, 0.2, 0.3]}, record={"metrics": ["ctr"]})
    runs = results.outcomes
    luck = np.random.default_rng(0).normal(0, 0.001, len(runs))
    runs["ctr"] = np.where(runs["opinion.gamma"] == 0.2, 0.9, 0.5) + luck
    assert re.search(
        r"showed no clear change \(.*\), with a peak of 0\.9\d* at 0\.2\.", findings(ReportData(results))[0]
    )


def test_the_start_and_the_last_step_stand_beside_a_pooled_number(study, two_arms):
    switched = two_arms["greedy"] | {"changes": [{"step": 50, "recommender.epsilon": 0.5}]}
    late = two_arms["random"] | {"changes": [{"step": 50, **two_arms["greedy"]}]}
    results = study(arms={"early": switched, "late": late}, steps=60, replications=3, users={"count": 300})
    last = results.metrics.query("step == 60").groupby("arm")["hit_rate"].mean()
    clicks, polarisation = leads(results)[:2]
    assert "lower under late than under early" in clicks
    assert f"In the last step alone, though, it was {last['late']:.3g} under late and {last['early']:.3g}" in clicks
    start = results.metrics.query("step == 0")["opinion_variance"].mean()
    assert f"It started at {start:.3g}, and " in polarisation
    assert "still rising under late; it was still falling under early" in polarisation


def test_a_late_first_value_is_not_called_the_start(study, two_arms):
    def starts(every):
        subject = ReportData(study(arms=two_arms, steps=20, record={"every": every}))
        return [over_time.start(subject, headline) for headline in headlines(subject)[:2]]

    clicks, polarisation = starts(every=20)
    assert clicks == "" and polarisation.startswith("It started at")
    assert starts(every=10)[0].startswith("When first recorded, at step 10, it was")


def test_higher_is_not_read_as_rose(study, two_arms, compared):
    # Two camps at the extremes have the greatest variance that there is.
    said = leads(study(arms=two_arms, replications=6, users={"count": 100, "prejudice": [-1, 1]}))[1]
    assert "higher under greedy" in said and "It started at 1, and every arm ended at or below its start." in said
    assert "ended above its start under greedy." in leads(compared)[1]


def test_a_short_run_cannot_tell_whether_it_settled(study):
    assert "Too few steps were recorded to tell whether it had settled." in leads(study(steps=5))[0]


def test_runs_without_a_value_are_not_counted_in_a_mean(study, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(SOMETIMES)
    results = study(replications=4, metrics={"some": f"{tmp_path / 'mine.py'}:Sometimes"}, record={"metrics": []})
    assert 0 < (runs := results.outcomes["some"].count()) < 4
    print_results(results)
    printed = capsys.readouterr().out
    assert f"({runs} of 4 runs)" in printed and "Means of 4" not in printed
    assert f"recloop sensitivity {results.folder}" in printed and "luck only" in printed
    assert f"a value in only {runs} of 4 runs" in leads(results)[0]
    assert re.match(r"Fickleness, at step 12, .* It is made up\.", leads(results)[0])
    assert f"{runs} of 4" in results.latex("some")


def test_a_part_declares_its_own_assumption(compared, monkeypatch):
    monkeypatch.setattr(EpsilonGreedy, "assumption_note", "It explores with chance {epsilon}.")
    conditions = compared.manifest["conditions"]
    assert "It explores with chance 0.05." in assumptions(conditions, set(), opinions=True)
    assert "It explores" not in " ".join(assumptions(conditions[:1], set(), opinions=True))


def test_an_arm_is_described_by_what_sets_it_apart():
    greedy = {"recommender": {"kind": "epsilon_greedy", "epsilon": 0.05}, "opinion": {"social_weight": 0.3}}
    arms = {"a": greedy, "b": greedy | {"opinion": {"social_weight": 0.6}}, "c": greedy}
    assert arm_words(arms) == {
        "a": "Weight of friends = 0.3.",
        "b": "Weight of friends = 0.6.",
        "c": "The same settings as a.",
    }
    phrases = arm_words({"a": greedy, "b": greedy | {"recommender": {"kind": "/secret/mine.py:Own", "x": 1}}})
    assert phrases == {"a": EpsilonGreedy.summary(), "b": "mine.py:Own, the author’s own."}


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("recommender.inner.epsilon", "exploration rate ε"),
        ("opinion.kind", "opinion rule"),
        ("users.prejudice.sd", "spread of the prejudice"),
        ("recommender.own_setting", "own setting"),
        ("seed", "seed"),
    ],
)
def test_keys_in_words(key, words):
    assert key_words(key) == words


def test_assumptions_are_those_of_the_world(study, compared):
    change = {"step": 1, "recommender": {"kind": "explore", "inner": {"kind": "mf", "epochs": 2}}}
    joined = study(
        steps=2,
        catalogue={"kind": "synthetic", "items": 150},
        response={"kind": "confirmation", "shift": 1.5},
        recommender={"kind": "random"},
        changes=[change],
    )
    text, simple = (
        " ".join(assumptions(results.manifest["conditions"], set(results.manifest["metrics"]), opinions=True))
        for results in (joined, compared)
    )
    for phrase in ("adds 1.5 stars", "Novelty discounts", "never sees a stance", "2^(rating − 5)", "How often explore"):
        assert phrase in text and phrase not in simple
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
    assert findings(ReportData(results)) == findings(ReportData(compared))[1:]


def test_a_plug_ins_key_does_not_borrow_the_words_of_a_built_in_one():
    assert key_words("recommender.weight", [{"recommender": {"kind": "less_popular"}}]) == "penalty on popularity"
    assert key_words("recommender.weight", [{"recommender": {"kind": "mine.py:Own"}}]) == "weight"
