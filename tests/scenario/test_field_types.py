"""A field's type says how its value is read and stored, never its name."""

import pytest
import tomli_w

import recloop
from recloop.scenario.design import read_design
from recloop.study.plan import Plan

PLUG_INS = """
from datetime import date
from pathlib import Path

import recloop


class Named(recloop.Response):
    items: str = ""
    response: str = ""
    path: str = ""
    notes: dict[str, str] = {}
    weights: Path | None = None
    more: list[Path] = []

    def click_chance(self, shown):
        return float(self.weights.read_text()) if self.weights else 0.5


class Keyed(recloop.Response):
    topics: set[str] = {"sport", "news", "art"}
    by_slot: dict[int, float] = {0: 1.0}
    since: date = date(2020, 1, 1)
    limit: int | None = 5

    def click_chance(self, shown):
        assert type(self.topics) is set and self.since.year == 2020
        return self.by_slot[0] * ("news" in self.topics)


class Passes(recloop.Response):
    chance: float = 0.0

    def __init__(self, **settings):
        super().__init__(**settings)
        self._chance = self.chance

    def click_chance(self, shown):
        return self._chance


class Names(Passes):
    def __init__(self, chance=0.0):
        super().__init__(chance=chance)


class Bare(recloop.Response):
    def __init__(self):
        super().__init__()
        self._chance = 1.0

    def click_chance(self, shown):
        return self._chance


class Forgets(Bare):
    def __init__(self):
        self._chance = 1.0


class Needs(Bare):
    def __init__(self, model):
        self._model = model


class Assigns(Bare):
    def __init__(self, chance=1.0):
        super().__init__()
        self.chance = chance


class Zealot(recloop.UserAgent):
    zeal = 1.0


class Nudge(recloop.Process):
    size: float = 0.0
    source: Path | None = None

    def run(self, world):
        pass
"""


@pytest.fixture
def save(tmp_path):
    (tmp_path / "own.py").write_text(PLUG_INS)
    (tmp_path / "never.txt").write_text("0")
    (tmp_path / "always.txt").write_text("1")

    def saved(**scenario):
        (tmp_path / "s.toml").write_text(tomli_w.dumps({"steps": 2, "users": {"count": 5}} | scenario))
        return tmp_path / "s.toml"

    return saved


def ctr(*arguments, **options):
    return recloop.run(*arguments, **{"report": False, "quiet": True, "jobs": 1} | options).outcomes["ctr"].tolist()


def test_text_stays_text_and_paths_start_at_the_scenario(save, tmp_path):
    text = {"items": "news", "response": "slow", "path": "up", "notes": {"a.b": "c", "kind": "d.py:E"}}
    file = save(response={"kind": "own.py:Named", **text, "weights": "never.txt", "more": ["always.txt"]})
    part = read_design(file).settings_of("default").response
    assert {key: getattr(part, key) for key in text} == text
    assert (part.weights, part.more) == (tmp_path / "never.txt", [tmp_path / "always.txt"])


def test_a_path_is_found_in_arms_sweeps_and_changes_that_do_not_repeat_the_kind(save, tmp_path):
    named, files = "own.py:Named", ["never.txt", "always.txt"]
    assert ctr(save(response=named, arms={name[0]: {"response.weights": name} for name in files})) == [0, 1]
    assert ctr(save(sweep={"response.weights": files, "response": [named]}), tmp_path / "out") == [0, 1]
    assert ctr(tmp_path / "out" / "scenario.toml") == [0, 1]
    changes = [{"step": step, "response.weights": name} for step, name in enumerate(files)]
    assert ctr(save(changes=changes, arms={"own": {"response": named}})) == [0.5]


def test_sets_whole_number_keys_and_own_constructors_work_on_workers_and_in_folders(save, tmp_path):
    responses = {
        "keyed": "own.py:Keyed",
        "no_news": {"kind": "own.py:Keyed", "topics": ["art"]},
        "zero": {"kind": "own.py:Keyed", "by_slot": {"0": 0.0}},
        "passes": {"kind": "own.py:Passes", "chance": 1.0},
        "names": {"kind": "own.py:Names", "chance": 1.0},
        "bare": {"kind": "own.py:Bare", "position_bias": 1.0},
        "forgets": "own.py:Forgets",
    }
    file, out = save(arms={arm: {"response": own} for arm, own in responses.items()}), tmp_path / "out"
    assert ctr(file, out, jobs=2) == ctr(file, out) == ctr(out / "scenario.toml") == [1, 0, 0, 1, 1, 1, 1]
    assert read_design(file).settings_of("bare").response.position_bias == 1


def test_sets_and_whole_number_keys_can_be_swept_from_python(save):
    sweep = {"response.topics": [{"news"}, {"art", "sport"}], "response.by_slot": [{0: 1.0, 1: 0.5}]}
    assert ctr(save(response="own.py:Keyed"), sweep=sweep) == [1, 0]


def test_none_is_kept_where_it_is_not_the_default(save):
    scenario = read_design(save(response="own.py:Keyed"), {"response.limit": None}).settings_of("default")
    assert scenario.changed({"opinion.gamma": 0.2}).response.limit is None


@pytest.mark.parametrize(("name", "advice"), [("Needs", "missing 1 required"), ("Assigns", "underscore")])
def test_a_constructor_that_cannot_work_gets_advice(save, name, advice):
    with pytest.raises(recloop.InputError, match=f"response: .*{advice}"):
        ctr(save(response=f"own.py:{name}"))


def test_a_sweep_reaches_an_agent_s_own_setting_and_a_process_where_there_is_one(save, tmp_path):
    some = {"users.agents": "own.py:Zealot", "processes.nudge": "own.py:Nudge"}
    sweep = {"users.agents.zeal": [0.5], "processes.nudge.source": ["never.txt"]}
    none, own = Plan(read_design(save(arms={"none": {}, "some": some}, sweep=sweep))).conditions
    assert not none.point and own.scenario.users.agents[0].settings == {"zeal": 0.5}
    assert own.scenario.processes["nudge"].source == tmp_path / "never.txt"


def test_a_key_reaches_the_entries_of_a_list_and_skips_arms_without_any(save):
    file = save(arms={"none": {}, "some": {"users.agents": "own.py:Zealot"}})
    design = read_design(file, {"users.agents.share": 0.2})
    assert [[entry.share for entry in design.settings_of(arm).users.agents] for arm in design.arms] == [[], [0.2]]
