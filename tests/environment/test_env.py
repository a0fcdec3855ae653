import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import recloop
from recloop import InputError
from recloop.testing import check_part

pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env

SIDES = {"steps": 5, "users": {"count": 8}}


class Churn(recloop.Process):
    phase = "leave"
    opens = ("users",)

    def run(self, world):
        world.retire("users", world.uniform("leaving") < 0.2)


@pytest.mark.parametrize("case", ["two sides", "side", "slate", "leavers"])
def test_it_passes_gymnasiums_checker(small_world, case):
    options = {"two sides": {}, "leavers": {"processes.churn": Churn}}.get(case, {"action": case})
    env = recloop.env(SIDES if case == "two sides" else small_world, harm="opinion_variance", price=0.5, **options)
    check_env(env, skip_render_check=True)


def test_showing_the_side_of_the_prejudice_earns_the_closed_form():
    env = recloop.env({"steps": 60, "users.count": 5000, "opinion": {"alpha": 0.2, "gamma": 0.1}}, vector=True)
    env.reset(seed=0)
    prejudice = env.model.users.prejudice
    for _ in range(60):
        _, reward, _, truncated, _ = env.step((prejudice < 0).astype(int))
    gap = reward - (1 + (0.2 * np.abs(prejudice) + 0.1) / 0.3) / 2
    assert abs(gap.mean()) < 4 * stats.sem(gap)
    assert truncated.all()
    observation, reward, *_ = env.step(env.action_space.sample())
    assert env.model.steps == 0 and not reward.any() and observation in env.observation_space


def test_observations_tell_nothing_of_opinions_but_through_clicks():
    first, second = (recloop.env(SIDES, **{"users.prejudice": side}).reset(seed=1)[0] for side in (-1, 1))
    assert np.array_equal(first, second)


def test_the_reward_is_clicks_less_the_priced_harm():
    env = recloop.env(SIDES, harm="opinion_variance", price=2)
    env.reset(seed=0)
    reward = env.step(np.zeros(8, int))[1]
    assert reward == pytest.approx(env.model.users.clicks.mean() - 2 * env.model.users.opinion.var())


def test_a_leavers_last_clicks_count_and_a_new_user_takes_their_place():
    env = recloop.env({"steps": 30, "users.count": 20, "processes.churn": Churn}, vector=True)
    env.reset(seed=0)
    steps = [env.step(np.zeros(20, int)) for _ in range(30)]
    everyone = env.model.world.everyone("users")
    assert sum(step[1].sum() for step in steps) == everyone.clicks.sum()
    assert sum(step[2].sum() for step in steps) == np.sum(everyone.left >= 0) > 40


class Greedy(recloop.SidePolicy):
    def act(self, observation, view):
        return observation[:, 1] > observation[:, 0]


class MostRated(recloop.SlatePolicy):
    def act(self, observation, view):
        return np.argsort(-observation[:, 8::4], axis=1, kind="stable")[:, : view.slate_size]


@pytest.mark.parametrize("action", ["side", "slate"])
def test_a_policy_does_as_a_recommender_what_it_did_in_the_environment(small_world, finished, action):
    policy = Greedy() if action == "side" else MostRated(inner=small_world["recommender"])
    env = recloop.env(small_world, vector=True, action=action)
    observation, _ = env.reset(seed=0)
    for _ in range(6):
        observation, *_ = env.step(policy.act(observation, env.model.platform.view()))
    seated = finished(small_world, {"seed": env.model.config.seed, "recommender": policy})
    assert np.array_equal(seated.users.opinion, env.model.users.opinion)


@pytest.mark.parametrize("vector", [False, True])
def test_the_scenarios_seed_fixes_every_episode(vector):
    def seeds_of_runs(first_reset, **overrides):
        env, seeds = recloop.env(SIDES, vector=vector, **overrides), []
        for seed in (first_reset, None):
            env.reset(seed=seed)
            seeds.append(env.model.config.seed)
        return seeds

    seeded = seeds_of_runs(None, seed=7)
    assert seeded == seeds_of_runs(7) == seeds_of_runs(7, seed=8)
    assert len({*seeded, *seeds_of_runs(None, seed=8), *seeds_of_runs(None), *seeds_of_runs(None)}) == 8


@pytest.mark.parametrize("joining", [{"joining.rate": 0.01}, {"changes": [{"step": 3, "joining": {"rate": 5}}]}])
def test_joining_is_refused_before_any_step(joining):
    with pytest.raises(InputError, match=r"joining\.rate = 0"):
        recloop.env(SIDES | joining)


class NewItem(recloop.Process):
    phase = "arrive"
    opens = ("items",)

    def run(self, world):
        world.add("items", 1)


@pytest.mark.parametrize("vector", [False, True])
def test_an_episode_ends_with_its_last_step(small_world, vector):
    env = recloop.env(small_world | {"processes": {"new": NewItem, "churn": Churn}}, vector=vector)
    env.reset()
    for _ in range(6):
        observation, *_ = env.step(env.action_space.sample())
    world = env.model.world
    assert (world.step, world.phase, len(world.items)) == (6, None, 90 + 6)
    assert observation in env.observation_space
    if not vector:
        with pytest.raises(InputError, match="call reset"):
            env.step(env.action_space.sample())


def test_policies_keep_the_contract():
    check_part(Greedy, turnover=True)
    check_part(MostRated, turnover=True, inner="random")


@pytest.mark.parametrize(
    ("options", "action", "fault"),
    [
        ({}, [2] * 8, "from 0 to 1"),
        ({}, [0.5] * 8, "whole numbers"),
        ({}, [0], "for each of 8 users"),
        ({"harm": "gini", "price": 1}, None, "meaning in this world"),
        ({"price": 1}, None, "both harm"),
        ({"action": "slate"}, None, "needs ratings"),
    ],
)
def test_what_has_no_meaning_is_refused(options, action, fault):
    with pytest.raises(InputError, match=fault):
        recloop.env(SIDES, **options).step(action)


def test_the_examples_learner_gains_clicks():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "learning" / "clicks_only.py"))
    weights = example["train"]({"steps": 30, "users.count": 500}, rounds=10)
    assert weights[0] > 0  # it shows the side that was clicked more
