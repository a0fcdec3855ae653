"""An arm runs with the settings that its label shows, however a key was given."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recloop import InputError, LoopModel
from recloop.analyses.frontier.problem import FrontierProblem
from recloop.scenario.design import read_design
from recloop.study.folder.saved_scenario import resolved_scenario
from recloop.study.plan import Plan

WRAPPED = {"kind": "explore", "probability": 0.0, "inner": "epsilon_greedy"}
ARMS = {"plain": {"recommender": "epsilon_greedy"}, "wrapped": {"recommender": WRAPPED}}
MF = {"catalogue": "synthetic", "recommender": {"kind": "mf", "factors": 32, "epochs": 20}}


def conditions(source, overrides=None):
    return Plan(read_design(source, overrides)).conditions


def core(scenario):
    part = scenario.recommender
    while hasattr(part, "inner"):
        part = part.inner
    return part


def test_a_sweep_reaches_inside_a_wrapper():
    found = conditions({"arms": ARMS, "sweep": {"recommender.epsilon": [0.1, 0.4]}})
    assert [(c.arm, c.point["recommender.epsilon"], core(c.scenario).epsilon) for c in found] == [
        (arm, epsilon, epsilon) for arm in ARMS for epsilon in (0.1, 0.4)
    ]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["explore", "quota"]), max_size=3), st.floats(0.06, 0.5))
def test_every_way_of_setting_a_key_reaches_the_same_place(wrappers, epsilon):
    recommender = "epsilon_greedy"
    for kind in wrappers:
        recommender = {"kind": kind, "inner": recommender}
    base, setting = {"steps": 2, "users.count": 3, "recommender": recommender}, {"recommender.epsilon": epsilon}
    model = LoopModel(base)
    model.change(setting)
    search = {"harm": "distortion", "remedies": {"more": {"recommender.epsilon": {"range": [0.05, 0.5]}}}}
    (remedy,) = FrontierProblem(read_design(base | {"frontier": search})).remedies
    scenarios = [
        model.config,
        LoopModel(base, **setting).config,
        LoopModel(base | {"changes": [{"step": 1, **setting}]}).config.over_time()[-1],
        conditions(base, setting)[0].scenario,
        conditions(base | {"arms": {"own": setting}})[0].scenario,
        conditions(base | {"sweep": {"recommender.epsilon": [epsilon]}})[0].scenario,
        LoopModel(remedy.at(setting).table).config,
    ]
    assert {core(scenario).epsilon for scenario in scenarios} == {epsilon}
    assert len({repr(scenario.recommender.as_table()) for scenario in scenarios}) == 1


def test_a_key_that_wrapper_and_inner_both_have_goes_to_the_wrapper():
    twice = {"kind": "explore", "inner": {"kind": "explore", "inner": "random"}}
    outer = LoopModel({"recommender": twice}, **{"recommender.probability": 0.7}).config.recommender
    assert (outer.probability, outer.inner.probability) == (0.7, 0.1)


def test_a_swept_inner_kind_is_set_before_the_keys_that_it_brings():
    sweep = {"recommender.temperature": [2.0], "recommender.inner": ["softmax", "random"]}
    found = conditions({"recommender": WRAPPED, "sweep": sweep})
    assert [getattr(core(c.scenario), "temperature", None) for c in found] == [2.0, None]
    assert "recommender.temperature" not in found[1].point


@pytest.mark.parametrize(
    ("other", "sweep"),
    [
        ({"opinion.gamma": 0.5}, {"opinion.gamma": [0.1, 0.2]}),
        (
            {"recommender": WRAPPED | {"inner": {"kind": "epsilon_greedy", "epsilon": 0.3}}},
            {"recommender.epsilon": [0]},
        ),
        ({"recommender.epsilon": 0.3}, {"recommender": ["ucb", "softmax"]}),
        ({"recommender": "random"}, {"recommender.kind": ["ucb", "softmax"]}),
        ({"users.prejudice": {"kind": "normal", "sd": 0.1}}, {"users.prejudice": [0.1, 0.2]}),
        ({"users.prejudice": 0.3}, {"users.prejudice.low": [0.1, 0.2]}),
        ({"network": "random"}, {"network.path": ["a.csv", "b.csv"]}),
        ({"steps": 5}, {"steps": [10]}),
    ],
)
def test_a_sweep_may_not_erase_what_sets_an_arm_apart(other, sweep):
    with pytest.raises(InputError, match='would replace the different values that the arms "usual" and "other"'):
        read_design({"arms": {"usual": {}, "other": other}, "sweep": sweep})


@pytest.mark.parametrize(
    ("other", "sweep"),
    [
        ({"opinion.gamma": 0.5}, {"opinion.kind": ["linear", "backfire"]}),
        ({"opinion.gamma": 0.15, "recommender": "random"}, {"opinion.gamma": [0.1, 0.2]}),
        ({"recommender.forgetting": 0.3}, {"recommender": ["ucb", "softmax"]}),
        ({"catalogue": "synthetic"}, {"steps": [3, 4]}),
        ({"recommender": WRAPPED}, {"recommender.epsilon": [0.1, 0.2]}),
    ],
)
def test_a_sweep_that_leaves_arms_apart_runs_and_so_does_its_resolved_file(other, sweep):
    plan = Plan(read_design({"arms": {"usual": {}, "other": other}, "sweep": sweep}))
    assert len({repr(c.table) for c in plan.conditions}) == 4
    assert [c.table for c in conditions(tomllib.loads(resolved_scenario(plan)))] == [c.table for c in plan.conditions]


def test_two_swept_keys_may_not_reach_one_setting():
    sweep = {"recommender.epsilon": [0.1], "recommender.inner.epsilon": [0.2]}
    with pytest.raises(InputError, match="also set by another key of the sweep"):
        conditions({"recommender": WRAPPED, "sweep": sweep})
    with pytest.raises(InputError, match="would be replaced by the sweep"):
        read_design({"recommender": WRAPPED, "sweep": {"recommender.epsilon": [0.1]}}, {"recommender.inner.epsilon": 0})


@pytest.mark.parametrize(
    "recommender",
    [
        "pear_mf",
        {"kind": "explore", "inner": "mf"},
        {"kind": "mmr", "inner": {"kind": "explore", "inner": "propensity_mf"}},
    ],
)
def test_settings_of_a_shared_base_class_carry_over(recommender):
    other = {"recommender": recommender}
    scenarios = [
        read_design(MF | {"arms": {"other": other}}).settings_of("other"),
        read_design(MF, other).settings_of("default"),
        read_design(MF | {"changes": [{"step": 1, **other}]}).settings_of("default").over_time()[-1],
    ]
    scenarios.append(scenarios[0].changed({"recommender": "mf"}))
    assert {(core(scenario).factors, core(scenario).epochs) for scenario in scenarios} == {(32, 20)}


def test_a_key_of_the_same_name_but_another_meaning_does_not_carry_over():
    base = {"catalogue": {"kind": "synthetic", "items": 7}, "recommender": {"kind": "mf", "refit_every": 5}}
    table = read_design(base, {"catalogue": "r.csv", "recommender": "implicit"}).base
    assert "items" not in table["catalogue"] and table["recommender"] == {"kind": "implicit"}


def test_one_library_s_model_and_options_mean_nothing_to_another():
    implicit = {"kind": "implicit", "model": "bpr", "options": {"factors": 3}, "refit_every": 5}
    table = read_design({"recommender": implicit}, {"recommender": "cornac"}).base
    assert table["recommender"] == {"kind": "cornac", "refit_every": 5}


def test_an_arm_swaps_a_wrapper_and_a_remedy_adds_one():
    quota = {"recommender": "quota"}
    design = read_design({"recommender": WRAPPED, "arms": {"as_is": {}, "swapped": quota}})
    assert design.settings_of("swapped").recommender.inner.kind == "epsilon_greedy"
    search = {"recommender": WRAPPED, "frontier": {"harm": "distortion", "remedies": {"added": quota}}}
    (remedy,) = FrontierProblem(read_design(search)).remedies
    assert remedy.ends[0].table["recommender"]["inner"]["kind"] == "explore"


def test_advice_on_a_key_comes_from_all_arms_and_wrapped_parts():
    arms = {"random": {"recommender": "random"}, "wrapped": {"recommender": WRAPPED}, "ucb": {"recommender": "ucb"}}
    with pytest.raises(InputError, match='did you mean "epsilon"'):
        read_design({"arms": arms}, {"recommender.epsilom": 0.1})
