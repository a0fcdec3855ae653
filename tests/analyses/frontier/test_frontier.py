import copy
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import recloop
from recloop.analyses.frontier.command import find_frontier
from recloop.analyses.frontier.pareto_front import non_dominated
from recloop.analyses.frontier.problem import FrontierProblem
from recloop.scenario.design import read_design
from recloop.study.options import RunOptions
from recloop.study.search_space import Choices, Numbers
from recloop.theory import click_gain_from_distortion

EPSILON = {"recommender": {"epsilon": {"range": [0.05, 0.5]}}}
SCENARIO = {
    "steps": 60,
    "users": {"count": 400},
    "record": {"every": 60},
    "frontier": {
        "harm": "distortion",
        "trials": 8,
        "points": 4,
        "fresh_replications": 3,
        "remedies": {
            "=<b>explore": EPSILON,
            "quota": {"recommender": {"kind": "quota", "share": {"range": [0, 0.5]}}},
        },
    },
}
TABLES = ("frontier.csv", "remeasured.csv", "trials.csv", "best.toml")


def scenario(**frontier):
    return copy.deepcopy(SCENARIO | {"frontier": SCENARIO["frontier"] | frontier})


def find(source, out, overrides=None, **options):
    return find_frontier(read_design(source, overrides), out, RunOptions(**{"jobs": 1, "quiet": True} | options))


def written(folder):
    return [(folder / name).read_text(encoding="utf-8") for name in TABLES]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("frontier")
    return find(SCENARIO, out), out


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_the_front_is_what_nothing_beats(points):
    expected = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)}
    assert sorted(map(tuple, np.array(points)[non_dominated(np.array(points))])) == sorted(expected)


def test_epsilon_greedys_front_is_equation_24(tmp_path):
    overrides = {"users.count": 200, "frontier.trials": 8, "frontier.fresh_replications": 2}
    find("examples/audit_equation.toml", tmp_path, overrides)
    front = pd.read_csv(tmp_path / "frontier.csv")
    assert len(front) >= 6 and np.ptp(front["harm"]) > 0.4
    assert np.abs(front["benefit"] - click_gain_from_distortion(front["harm"], 0, 0.15, 0.15)).max() < 0.01


def test_the_answer_is_the_least_harm_within_the_budget_and_close_to_its_edge(finished):
    front, out = finished
    rows = pd.read_csv(out / "remeasured.csv")
    allowed = rows[rows["benefit"] >= 0.95 * rows["benefit"][0]]
    assert front.ranking["tied"][allowed["harm"].idxmin()] and front.ranking["tied"].iloc[0]
    assert allowed["benefit"].min() < 0.97 * rows["benefit"][0]


def test_the_answers_scenario_gives_the_reported_numbers_on_unseen_seeds(finished):
    front, out = finished
    results, best = recloop.run(out / "best.toml", report=False, quiet=True), front.ranking.iloc[0]
    row = results.summary.set_index(["arm", "metric"]).loc[best["remedy"], "distortion"]
    ours = best[["harm", "harm_low", "harm_high", "harm_change", "harm_change_low"]]
    assert ours.tolist() == pytest.approx(row[["mean", "low", "high", "difference", "difference_low"]].tolist())
    assert front.trials["harm"][0] not in results.outcomes["distortion"].tolist()


def test_names_stay_text(finished):
    _, out = finished
    assert "<b>" not in (out / "report.html").read_text(encoding="utf-8")
    assert "'=<b>explore" in pd.read_csv(out / "trials.csv")["remedy"].tolist()


def test_a_killed_search_resumes_to_the_same_files_with_any_number_of_jobs(finished, tmp_path):
    file, out = tmp_path / "search.toml", tmp_path / "out"
    file.write_text(tomli_w.dumps(SCENARIO), encoding="utf-8")
    with subprocess.Popen([sys.executable, "-m", "recloop", "frontier", file, "--out", out, "--jobs", "1"]) as process:
        while len(list(out.glob("runs/[!.]*"))) < 9 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    kept = {path: path.stat().st_mtime_ns for path in out.glob("runs/[!.]*/run.json")}
    assert kept and not (out / "frontier.csv").exists()
    find(file, out, jobs=2)
    assert written(out) == written(finished[1])
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.parametrize(("key", "value"), [("users.count", 50), ("frontier.max_loss", 0.1), ("replications", 2)])
def test_another_search_is_refused_and_nothing_changes(finished, key, value):
    _, out = finished
    before = written(out)
    with pytest.raises(recloop.InputError, match=f"stored search differs in {key}"):
        find(SCENARIO, out, {key: value})
    assert written(out) == before


def test_the_report_states_the_baseline_and_the_assumptions(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert "400 users and 60 steps" in page
    assert "These are simulated people" in page


def test_a_remedy_that_starts_mid_run_adds_to_the_baseline_s_changes():
    later = [[{"step": 20, "recommender": {"epsilon": epsilon}}] for epsilon in (0.1, 0.4)]
    source = scenario(remedies={"late": {"changes": {"choices": later}}}) | {
        "changes": [{"step": 5, "opinion.gamma": 0.2}]
    }
    ends = FrontierProblem(read_design(source)).remedies[0].ends
    assert [point.table["changes"] for point in ends] == [
        [{"step": 5, "opinion": {"gamma": 0.2}}, *own] for own in later
    ]


def test_a_study_is_replaced_only_on_request(finished, tmp_path):
    recloop.run({"steps": 2}, tmp_path, report=False, quiet=True)
    with pytest.raises(recloop.InputError, match="holds the results of `recloop run`"):
        find(SCENARIO, tmp_path)
    assert len(recloop.load(tmp_path).metrics) == 3
    find(SCENARIO, tmp_path, overwrite=True)
    assert written(tmp_path) == written(finished[1])


OWN = """
import recloop

class Calm(recloop.Metric):
    def measure(self, now):
        return -now.users.opinion.var()

class Fragile(recloop.Wrapper):
    strain: float = 0.0

    def recommend(self, view):
        assert self.strain < 0.6, "it broke"
        return self.inner.recommend(view)
"""


def test_own_metric_with_its_direction_and_own_remedy_that_sometimes_fails(tmp_path):
    fragile = {"recommender": {"kind": "own.py:Fragile", "strain": {"range": [0, 1]}}}
    own = scenario(harm={"metric": "calm", "better": "higher"}, remedies={"explore": EPSILON, "fragile": fragile})
    (tmp_path / "own.py").write_text(OWN)
    (file := tmp_path / "search.toml").write_text(tomli_w.dumps(own | {"metrics": {"calm": "own.py:Calm"}}))
    front = find(file, tmp_path / "out")
    assert front.best.remedy == "explore" and front.ranking["harm_change_low"].iloc[0] > 0
    assert front.table["harm"].is_monotonic_increasing and front.table["benefit"].is_monotonic_decreasing
    assert "it broke" in front.failures["fragile (strain = 1.0)"]

    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    (tmp_path / "own.py").write_text(OWN.replace("0.6", "0.7"))
    with pytest.raises(recloop.InputError, match=r"own\.py has changed"):
        find(file, tmp_path / "copy")


def test_the_baseline_is_the_answer_when_nothing_helps(tmp_path):
    front = find(scenario(remedies={"random": {"recommender": "random"}}), tmp_path)
    assert front.best.remedy == "baseline" and len(front.trials) == 2
    assert "No remedy" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_less_distortion_with_more_variance_gets_a_warning(finished, tmp_path):
    ucb = {"recommender": {"kind": "ucb", "exploration": 2.0}}
    front = find(scenario(remedies={"ucb": ucb}), tmp_path, {"steps": 400})
    variance = front.fresh["mean_opinion_variance"]
    assert front.best.remedy == "ucb" and variance[1] > variance[0]
    assert "raises the variance" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "raises the variance" not in (finished[1] / "report.html").read_text(encoding="utf-8")


def test_the_report_can_be_read_on_a_phone(finished, readable_on_a_phone):
    readable_on_a_phone(finished[1] / "report.html")


def test_ranges_take_the_type_of_their_setting():
    inner = {"choices": ["random", {"kind": "softmax", "temperature": 2}]}
    mixed = {"kind": "mmr", "candidates": {"range": [5, 9]}, "diversity": {"range": [0, 1]}, "inner": inner}
    world = scenario(remedies={"mixed": {"recommender": mixed}}) | {"catalogue": "synthetic"}
    (remedy,) = FrontierProblem(read_design(world)).remedies
    assert list(remedy.space.values()) == [Numbers(5, 9, whole=True), Numbers(0, 1), Choices(2)]
    point = remedy.at(dict(zip(remedy.space, (6, 0.5, 1), strict=True)))
    assert point.table["recommender"]["inner"] == inner["choices"][1]


def test_the_preset_is_a_valid_search():
    assert len(FrontierProblem(read_design("remedies")).remedies) > 1


def with_epsilon(value):
    return scenario(remedies={"x": {"recommender": {"epsilon": value}}})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"steps": 5}, r"no \[frontier\] table"),
        (scenario(harm="distorsion"), 'frontier.harm: unknown metric .* did you mean "distortion"'),
        (scenario(harm="gini"), "gini has no meaning in this world"),
        (scenario(harm="ctr"), "another metric"),
        (scenario(trails=3), 'did you mean "trials"'),
        (scenario(baseline="mf"), 'no arm "mf"'),
        (scenario(remedies={}), "at least one"),
        (scenario(remedies={"x": {"seed": 3}}), "same luck"),
        (with_epsilon({"range": [0.5, 0.1]}), r"remedies.x.recommender.epsilon.range: should be \[low, high\]"),
        (with_epsilon({"range": [0, 2]}), "remedies.x.recommender.epsilon: should be less than or equal to 1"),
        (with_epsilon({"range": [0, 1], "log": True}), "needs a range above 0"),
        (SCENARIO | {"changes": [{"step": 1, "recommender.epsilon": 0.01}]}, "replaced by the change at step 1"),
        (SCENARIO | {"changes": [{"step": 2, "recommender": "ucb"}]}, "replaced by the change at step 2"),
        (SCENARIO | {"sweep": {"seed": [1, 2]}}, "--set seed=VALUE"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(tmp_path, source, message):
    with pytest.raises(recloop.InputError, match=message):
        find(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
