"""Before a run, each part says which of its settings can have no effect, and how much memory it needs."""

import subprocess
import sys
import tomllib
import tracemalloc
from pathlib import Path

import pytest

import recloop
from recloop.model.memory_estimate import memory_needs
from recloop.model.memory_limit import control_group_caps
from recloop.presets import presets
from recloop.scenario.design import read_design
from recloop.study.folder.saved_scenario import resolved_scenario
from recloop.study.plan import Plan

SMALL = {"steps": 4, "users.count": 20}
MF = {"catalogue": {"kind": "synthetic", "items": 60, "warm_up": 10}, "recommender.epochs": 3}
RATINGS = {"catalogue": {"path": "r.csv", "truth_epochs": 3}, "recommender.epochs": 3}


class Zealot(recloop.UserAgent):
    def next_opinion(self, proposed):
        return 1.0


@pytest.fixture(autouse=True)
def ratings_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.csv").write_text("user,item,rating\n" + "".join(f"{n % 20},{n % 53},{n % 5 + 1}\n" for n in range(90)))


def notes(scenario):
    return [note for note in Plan(read_design(scenario)).notes if "no effect" in note]


def outcomes(scenario):
    return recloop.run(SMALL | scenario, report=False, quiet=True, jobs=1).outcomes


@pytest.mark.parametrize(
    ("world", "key", "value"),
    [
        ({}, "rewiring.rate", 0.5),
        ({}, "rewiring.tolerance", 0.1),
        ({"network": "random"}, "rewiring.tolerance", 0.1),
        ({"network": "random"}, "rewiring.recommender", "friends_of_friends"),
        ({}, "opinion.social_weight", 0.3),
        (MF, "exposure.factors", 3),
        (MF, "exposure", "popularity"),
        (RATINGS, "opinion.gamma", 0.5),
        (RATINGS, "opinion", "backfire"),
        (RATINGS, "users.prejudice", 0.5),
        (RATINGS | {"response": "confirmation"}, "response.shift", 1),
        ({}, "response.shift", 1),
        ({}, "response.position_bias", 2),
        ({}, "show_again", False),
        ({"users.agents": Zealot, "users.agents.share": 0}, "users.agents.share", 0.01),
    ],
)
def test_a_setting_is_called_idle_and_indeed_changes_nothing(world, key, value):
    scenario = SMALL | world | {key: value}
    assert any(key.removesuffix(".share") in note for note in notes(scenario))
    assert outcomes(scenario).equals(outcomes(world))


@pytest.mark.parametrize(
    "scenario",
    [
        {"network": "random", "rewiring": {"rate": 0.1, "tolerance": 0.1}, "opinion.social_weight": 0.5},
        {"network": "random", "rewiring.tolerance": 0.1, "changes": [{"step": 1, "rewiring.rate": 0.1}]},
        MF | {"exposure.factors": 3, "arms": {"mf": {}, "pear": {"recommender": "pear_mf"}}},
        MF | {"exposure.factors": 3, "changes": [{"step": 1, "recommender": {"kind": "mmr", "inner": "pear_mf"}}]},
        MF | {"response": {"shift": 1, "position_bias": 1}, "show_again": False},
        RATINGS | {"catalogue.stance": "uniform", "opinion.gamma": 0.5},
        RATINGS | {"users.agents": Zealot, "opinion.gamma": 0.5},
    ],
)
def test_a_setting_that_any_arm_uses_at_any_step_is_not(scenario):
    assert notes(SMALL | scenario) == []


def test_a_scenario_stored_by_the_first_release_has_no_idle_default():
    stored = tomllib.loads((Path(__file__).parents[1] / "study/format_1/scenario.toml").read_text(encoding="utf-8"))
    assert notes(stored) == []


def test_an_arm_s_own_value_is_idle_though_another_arm_uses_the_key():
    arms = {"mf": {"exposure.factors": 3}, "pear": {"recommender": "pear_mf"}}
    (note,) = notes(MF | {"arms": arms})
    assert note == "exposure has no effect with a recommender that uses no exposure model (you set exposure.factors)"


@pytest.mark.parametrize("name", sorted(set(presets()) - {"exposure_loop"}))
def test_presets_and_their_resolved_files_have_no_idle_setting(name):
    assert notes(name) == notes(tomllib.loads(resolved_scenario(Plan(read_design(name))))) == []


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"recommender.factors": 1024}, "recommender.factors"),
        ({"recommender": {"kind": "explore", "inner": {"kind": "mf", "factors": 1024}}}, "recommender.inner.factors"),
        ({"recommender": "pear_mf", "exposure.factors": 1024}, "exposure.factors"),
        ({"changes": [{"step": 1, "recommender.factors": 1024}]}, "recommender.factors"),
        (
            {"catalogue": {"kind": "synthetic", "items": 9, "arrivals": 10**6}, "recommender.factors": 1024},
            "recommender.factors",
        ),
    ],
)
def test_factors_that_cannot_fit_are_refused(settings, key, monkeypatch):
    monkeypatch.setattr("recloop.model.memory_limit.shared_limit", lambda: recloop.model.memory_limit.Limit(32e9, "it"))
    huge = {"catalogue": {"kind": "synthetic", "items": 10**7}}
    assert Plan(read_design(huge | {"exposure.factors": 1024}))
    with pytest.raises(recloop.InputError, match=f"{key}: this world"):
        Plan(read_design(huge | settings))


@pytest.mark.parametrize(
    "settings",
    [
        {"recommender.factors": 256},
        {"recommender": "pear_mf", "exposure": {"factors": 256, "iterations": 2}},
        {"recommender": {"kind": "less_popular", "candidates": 1000, "inner": "random"}, "users.count": 500},
    ],
)
def test_the_estimate_is_above_the_measured_peak_but_not_far(settings):
    world = {"steps": 3, "users.count": 20, "catalogue": {"kind": "synthetic", "items": 5000, "warm_up": 5}}
    (condition,) = Plan(read_design(world | {"recommender.epochs": 1}, settings)).conditions
    recloop.LoopModel(condition.scenario).step()  # loads the compiled code
    tracemalloc.start()
    recloop.LoopModel(condition.scenario).run_model()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(memory_needs(condition.scenario, condition.inputs).values()) < 2.5 * peak


@pytest.mark.parametrize(
    ("membership", "files", "caps"),
    [
        ("0::/", {"memory.max": "max"}, []),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "2000"}, [2000]),
        ("5:cpu:/a\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "3000"}, [3000]),
    ],
)
def test_a_container_s_cap_is_found(tmp_path, membership, files, caps):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(control_group_caps(tmp_path)) == caps


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_cap_on_the_process_is_heeded():
    command = f"ulimit -d 1500000; exec '{sys.executable}' -m recloop run bubble --set users.count=13000000"
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "under its ulimit" in done.stderr
