import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import recloop
from recloop import InputError, UserAgent
from recloop.scenario.design import read_design
from recloop.study.plan import Plan
from recloop.testing import check_part

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    "path", [EXAMPLES / "networkx_graph.py", *sorted(EXAMPLES.glob("own_*.py"))], ids=lambda path: path.name
)
def test_every_script_runs(path, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # a script may write a result folder
    # The report has tests of its own, and takes longer than these runs.
    monkeypatch.setattr("recloop.study.command.write_report", lambda results: None)
    runpy.run_path(str(path), run_name="__main__")
    printed = capsys.readouterr().out
    assert "0." in printed


def test_examples_are_short():
    files = [*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.toml")]
    lines = {path.name: len(path.read_text(encoding="utf-8").splitlines()) for path in files}
    assert lines.pop("own_views.py") < 60  # a rule, a sentence and two charts
    assert max(lines.values()) <= 30


def test_own_parts_work_in_sweeps_and_on_workers():
    one, two = (recloop.run(EXAMPLES / "own_parts.toml", jobs=jobs, report=False) for jobs in (1, 2))
    assert one.metrics.equals(two.metrics)
    assert one.outcomes.ctr.nunique() == 9


def test_the_large_study_runs_at_a_small_size():
    assert len(Plan(read_design(EXAMPLES / "large_study.toml")).runs) == 100
    small = {"users.count": 100, "catalogue.items": 200, "steps": 6, "replications": 2}
    summary = recloop.run(EXAMPLES / "large_study.toml", jobs=1, report=False, **small).summary
    wanted = summary[summary.metric.isin(["opinion_variance", "echo_chamber", "ctr", "gini", "epc"])]
    assert wanted.low.count() == 25


@pytest.mark.parametrize(
    "name",
    [
        "own_recommender.py:SameSide",
        "own_exposure_model.py:ActivityTimesPopularity",
        "own_response.py:Outrage",
        "own_opinion_rule.py:Hardening",
        "own_metric.py:Extremists",
        "own_agents.py:Zealot",
    ],
)
def test_the_examples_keep_the_contract(name):
    check_part(str(EXAMPLES / name))


@pytest.mark.parametrize("kind", ["random", "popularity", "epsilon_greedy", "mf", "pear_mf", "propensity_mf"])
def test_built_in_recommenders_keep_the_contract(kind):
    check_part(kind)


class Unseeded(recloop.Scorer):
    def scores(self, view, users):
        return np.random.default_rng().random(view.items)


class Repeats(recloop.Recommender):
    def recommend(self, view):
        return np.zeros((view.users, view.slate_size), int)


class IgnoresHistory(recloop.Recommender):
    def recommend(self, view):
        return np.tile(np.arange(view.slate_size), (view.users, 1))


class OutOfRange(recloop.Recommender):
    def recommend(self, view):
        return np.full((view.users, view.slate_size), view.items)


class Meddles(recloop.OpinionRule):
    def update(self, influence):
        influence.prejudice[:] *= 0.5
        return influence.opinion


class Explodes(recloop.OpinionRule):
    def update(self, influence):
        return influence.opinion * np.nan


class Certain(recloop.Response):
    def click_chance(self, shown):
        return 2


class Transposed(recloop.ExposureModel):
    def estimate(self, view, users):
        return np.zeros((view.items, 2))


@pytest.mark.parametrize(
    ("part", "fault"),
    [
        (Unseeded, "same seed gave another result"),
        (Repeats, "same item twice"),
        (IgnoresHistory, "no longer eligible"),
        (OutOfRange, "an item outside"),
        (Meddles, "changed an array"),
        (Explodes, "between −1 and 1"),
        (Certain, "numbers from 0 to 1"),
        (Transposed, "of shape"),
    ],
)
def test_the_contract_catches_broken_parts(part, fault):
    with pytest.raises((AssertionError, InputError), match=fault):
        check_part(part)


class Stubborn(UserAgent):
    def next_opinion(self, proposed):
        return self.prejudice

    def click_chance(self, stance, proposed):
        return 1.0


class Ordinary(UserAgent):
    def next_opinion(self, proposed):
        return proposed


def test_a_subclass_changes_its_own_users_and_no_others(finished):
    plain = finished(steps=9, users={"count": 40, "prejudice": [0.5, -0.5], "group": "side"})
    agents = [{"kind": Stubborn, "share": 0.25, "group": "plus"}, {"kind": Ordinary}]
    model = finished(plain.config.as_table(), **{"users.agents": agents})
    assert len(finished(steps=1, users={"agents": Stubborn}).agents_by_type[Stubborn]) == 1000
    rows = model.agents_by_type[Stubborn].get("row")
    assert (len(rows), len(model.agents_by_type[Ordinary]), len(model.agents_by_type[UserAgent])) == (5, 35, 40)
    assert model.agents_by_type[Stubborn].get(["opinion", "ctr"]) == [[0.5, 1.0]] * 5
    assert np.array_equal(np.delete(model.users.opinion, rows), np.delete(plain.users.opinion, rows))


class Noisy(UserAgent):
    def next_opinion(self, proposed):
        return self.random.uniform(-1, 1)


class InPlace(recloop.OpinionRule):
    def update(self, influence):
        influence.opinion[:] = super().update(influence)
        return influence.opinion


class Indifferent(recloop.Scorer):
    def scores(self, view, users):
        return np.zeros(view.items)


class Dice(recloop.Scorer):
    def scores(self, view, users):
        return view.generator("dice").random((users.stop - users.start, view.items))


def clicking(chance):
    class Steady(recloop.Response):
        def click_chance(self, shown):
            return np.full(len(shown.opinion), chance)

    return Steady


def outcomes(out=None, **scenario):
    return recloop.run({"steps": 3, "users.count": 30, **scenario}, out, report=False, jobs=1).outcomes


def test_mesa_s_own_random_numbers_differ_between_replications():
    assert outcomes(replications=5, **{"users.agents": Noisy}).opinion_mean.nunique() == 5


def test_a_rule_that_updates_in_place_is_measured_like_any_other():
    assert outcomes(opinion=InPlace).equals(outcomes())


@pytest.mark.parametrize("scorer", [Indifferent, Dice])
def test_neither_ties_nor_blocks_of_users_favour_any_item(finished, scorer):
    catalogue = {"kind": "synthetic", "items": 500, "warm_up": 0}
    model = finished(steps=1, slate_size=1, users={"count": 5000}, catalogue=catalogue, recommender=scorer)
    assert stats.chisquare(model.platform.history.times_shown).pvalue > 1e-3


def test_classes_of_one_name_stay_apart():
    assert outcomes(arms={"never": {"response": clicking(0)}, "always": {"response": clicking(1)}}).ctr.tolist() == [
        0,
        1,
    ]


def test_what_a_class_refers_to_is_part_of_a_run_s_identity(tmp_path):
    chance = 0

    class Steady(recloop.Response):
        def click_chance(self, shown):
            return chance

    outcomes(tmp_path, response=Steady)
    assert len(outcomes(tmp_path, response=Steady, replications=2)) == 2
    chance = 1
    with pytest.raises(InputError, match="differs in its plug-ins"):
        outcomes(tmp_path, response=Steady, replications=3)


def test_a_model_with_parts_from_files_unpickles_in_another_process():
    model = recloop.LoopModel(EXAMPLES / "own_parts.toml", arm="own")
    model.step()
    resume = "import pickle, sys; m = pickle.load(sys.stdin.buffer); m.step(); print(m.users.opinion.sum())"
    printed = subprocess.check_output([sys.executable, "-c", resume], input=pickle.dumps(model))
    model.step()
    assert float(printed) == model.users.opinion.sum()
