"""Feeds in a report and in an environment."""

import numpy as np
import pytest

import recloop

SMALL = {"steps": 5, "users.count": 40, "network": {"kind": "random", "degree": 4}, "catalogue": "posts"}


def test_a_report_leads_with_sorting_and_says_when_the_ranker_had_no_choice(tmp_path):
    class Half(recloop.Response):
        def click_chance(self, shown):
            return 0.5

    results = recloop.run(SMALL | {"slate_size": 20, "response": Half}, out=tmp_path / "out", jobs=1)
    assert results.headlines == ["ctr", "opinion_variance", "feed_sorting", "amplification"]
    assert "little to decide: people were shown at least 100%" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("action", ["side", "slate"])
def test_a_learner_chooses_among_each_users_candidates(action):
    pytest.importorskip("gymnasium")
    env = recloop.env(SMALL, action=action)
    env.reset(seed=0)
    world = env.unwrapped.model.world
    candidates = world.candidates
    env.step(np.zeros(env.action_space.shape, int))
    assert np.array_equal(world.users.shown > 0, np.diff(candidates.starts) > 0)
    while env.model.running:
        observation, *_ = env.step(np.zeros(env.action_space.shape, int))
    assert observation in env.observation_space and world.phase is None
