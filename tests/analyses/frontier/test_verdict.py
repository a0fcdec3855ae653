"""What a search recommends, and how it judges a state."""

import numpy as np
import pandas as pd
import pytest
from recloop.analyses.frontier.sentences import answer, doubts, ties

import recloop
from recloop.analyses.frontier.command import find_frontier
from recloop.analyses.frontier.figures import draw_front
from recloop.analyses.frontier.pareto_front import ParetoFront, table_of
from recloop.analyses.frontier.problem import FrontierProblem
from recloop.scenario.design import read_design
from recloop.study.evaluator import Evaluation
from recloop.study.options import RunOptions

REMEDIES = {"explore": {"recommender.epsilon": 0.2}, "quota": {"recommender": "quota"}}
SCENARIO = {"frontier": {"harm": "distortion", "remedies": REMEDIES}}


@pytest.mark.parametrize(
    ("gaps", "recommended", "tied"),
    [([-0.02, 0.02, 0.06], "quota", 2), ([0.004, 0.005, 0.006], "quota", 2), ([0.04, 0.05, 0.06], "explore", 1)],
    ids=["may be chance", "negligible", "clear"],
)
def test_of_remedies_that_tie_the_one_without_a_drawback_is_recommended(gaps, recommended, tied):
    problem, noise = FrontierProblem(read_design(SCENARIO)), np.array([-0.01, 0, 0.01])
    polarising, calm = (remedy.ends[1] for remedy in problem.remedies)
    outcomes = {problem.baseline: (0.5, 0.4), polarising: (0.3, 0.5), calm: (0.3 + np.array(gaps), 0.3)}
    runs = {
        point: pd.DataFrame({"ctr": 0.7 + noise, "distortion": distortion, "opinion_variance": variance})
        for point, (distortion, variance) in outcomes.items()
    }
    fresh = {point: [Evaluation(row, None, {}) for row in own.to_dict("records")] for point, own in runs.items()}
    front = ParetoFront(problem, table_of(problem, runs), fresh, {"ctr": {}, "distortion": {}}, {})
    assert (front.best.remedy, front.ranking["tied"].sum()) == (recommended, tied)
    assert f"use {recommended}" in answer(front)
    assert f"Recommended: {recommended}" in [text.get_text() for text in draw_front(front).axes[0].texts]
    (warning,) = ties(front) if tied > 1 else doubts(front)
    assert "explore" in warning and "raises the variance of opinions from 0.4 to 0.5" in warning


def test_a_state_is_judged_by_its_mean_over_the_closing_steps_whatever_is_recorded(tmp_path):
    world, quota = {"steps": 100, "users.count": 200}, {"kind": "quota", "share": 0.1, "inner": "epsilon_greedy"}
    search = {"harm": "opinion_variance", "fresh_replications": 2, "remedies": {"quota": {"recommender": quota}}}
    design = read_design(world | {"record.every": 100, "frontier": search})
    judged = find_frontier(design, tmp_path, RunOptions(jobs=1, report=False, quiet=True)).trials["harm"][1]
    steps = recloop.run(world, recommender=quota, report=False, quiet=True).metrics["opinion_variance"]
    assert judged == pytest.approx(steps[-20:].mean())
    assert abs(judged - steps.iloc[-1]) > 0.02  # the sawtooth
    summary = recloop.run(tmp_path / "best.toml", report=False, quiet=True).summary.set_index("metric")
    assert set(summary.loc[["opinion_variance"], "over"]) == {"mean of the last 20 steps"}
    assert set(summary.loc[["ctr"], "over"]) == {"last step"}  # it is a running total already
