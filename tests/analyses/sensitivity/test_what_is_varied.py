"""Against the simulation itself: an assumption is varied exactly when changing it changes some table of results."""

from pathlib import Path

import pytest

import recloop
from recloop.analyses.sensitivity.assumptions import with_value
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.scenario_fields import fields_in
from recloop.model.outline import outline_of
from recloop.model.result_tables import tables_of
from recloop.scenario.design import read_design
from recloop.scenario.overrides import merged

SMALL = {"steps": 6, "users.count": 30}
MF = {"kind": "mf", "epochs": 2}
SYNTHETIC = {"catalogue": {"kind": "synthetic", "items": 80, "warm_up": 10}}
RATINGS = {"catalogue": {"path": "ratings.csv", "truth_epochs": 3}, "slate_size": 3}
POSTS = {"catalogue": "posts", "network": "random", "slate_size": 2}
CREATORS = {"creators": {"kind": "fixed", "count": 10}}

WORLDS = {
    "two sides": ({}, "epsilon_greedy"),
    "rewiring": ({"network": "small_world", "rewiring.rate": 0.2, "boredom.strength": 0.2}, "epsilon_greedy"),
    "ratings are only counted": (SYNTHETIC, "popularity"),
    "ratings are factorised": (SYNTHETIC, MF),
    "diversity reads ratings": (SYNTHETIC | {"sensitivity.metrics": ["epd"]}, "popularity"),
    "no stances": (RATINGS | {"response": "confirmation", "boredom.strength": 0.2}, MF),
    "an item file without stances": (RATINGS | {"catalogue.items": "genres.csv"}, "popularity"),
    "clicks": (RATINGS | {"catalogue.path": "clicks.csv"}, "popularity"),
    "creators bring stances": (RATINGS | CREATORS, "random"),
    "creators come later": (RATINGS | {"changes": [{"step": 1, **CREATORS}], "creators": "fixed"}, "random"),
    "posts by time": (POSTS, "newest"),
    "posts under mf": (POSTS, MF),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [f"{n % 20},{n % 53}" for n in range(200)]
    Path("clicks.csv").write_text("\n".join(["user,item", *pairs]))
    Path("ratings.csv").write_text("\n".join(["user,item,rating", *(f"{p},{n % 3 + 2}" for n, p in enumerate(pairs))]))
    Path("genres.csv").write_text("\n".join(["item,genres", *(f"{n},{'ab'[n % 2]}" for n in range(53))]))


def results(scenario):
    model = recloop.LoopModel(scenario)
    model.run_model()
    return {name: table.to_pandas().to_csv() for name, table in tables_of(model).items()}


def other_values(place):
    """The ends of the declared range, or each choice."""
    mark = place.plausible
    if mark.choices:
        return mark.choices
    scale = place.value if mark.relative else 1
    ends = [place.allowed(scale * end) for end in (mark.low, mark.high)]
    return [round(end) for end in ends] if place.whole else ends


@pytest.mark.parametrize("name", WORLDS)
def test_an_assumption_is_varied_exactly_if_it_changes_the_results(name):
    world, recommender = WORLDS[name]
    arms = {"random": {"recommender": "random"}, "rival": {"recommender": recommender}}
    problem = SensitivityProblem(read_design(SMALL | {"arms": arms}, world))
    design = problem.design
    table = merged(design.arms["rival"], problem.recording("rival"))
    own_results = results(design.scenario(table))
    places = fields_in(design.scenario(table))

    def changes_results(key):
        changed = (with_value(table, key, value, design.folder) for value in other_values(places[key]))
        return any(results(design.scenario(other)) != own_results for other in changed)

    varied = {key for key, assumption in problem.assumptions.items() if assumption.own is not None}
    idle = {key for key, reason in problem.held.items() if reason.startswith("it has no effect")}
    assert {key for key in varied | idle if changes_results(key)} == varied
    assert {key for key, place in places.items() if place.plausible} <= {*problem.assumptions, *problem.held}


@pytest.mark.parametrize("name", [name for name in WORLDS if name != "creators come later"])
def test_the_outline_foretells_whether_opinions_are_recorded(name):
    world, _ = WORLDS[name]
    condition = SensitivityProblem(read_design(SMALL, world)).plan.conditions[0]
    outline = outline_of(condition.scenario, condition.inputs)
    assert outline.opinions_matter == recloop.LoopModel(condition.scenario).recorder.has_opinions
