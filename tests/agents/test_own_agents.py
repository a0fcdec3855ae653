"""What a Mesa user types."""

import warnings
from collections import UserList

import mesa
import numpy as np
import pytest
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid

import recloop
from recloop import Column, InputError, LoopModel, UserAgent


class Restless(UserAgent):
    pace = 0.1
    walked = Column(float)

    def __init__(self, model, label="plain"):
        super().__init__(model)
        self.label = label

    def step(self):
        self.model.calls = [*getattr(self.model, "calls", []), self.unique_id]
        self.walked += self.pace * self.random.random()


class Bot(mesa.Agent):
    def step(self):
        self.model.user_agents[0].opinion = 1.0


def with_restless(seed=0, **settings):
    return LoopModel(seed=seed, steps=3, users={"count": 40, "agents": [{"kind": Restless, "share": 0.5, **settings}]})


def test_step_runs_once_a_step_in_a_seeded_order():
    first, again, other = with_restless(), with_restless(), with_restless(seed=1)
    for model in (first, again, other):
        model.run_model()
    orders = np.reshape(first.calls, (3, 20))
    assert (np.sort(orders) == first.agents_by_type[Restless].get("unique_id")).all()
    assert len({tuple(order) for order in orders}) == 3
    assert first.calls == again.calls != other.calls
    assert first.users.walked.tolist() == again.users.walked.tolist()
    assert np.count_nonzero(first.users.walked) == 20


def test_a_class_takes_settings_from_the_scenario():
    agents = with_restless(pace=0.5, label="quick").agents_by_type[Restless]
    assert agents.get(["pace", "label"]) == [[0.5, "quick"]] * 20
    with pytest.raises(InputError, match='did you mean "pace"'):
        with_restless(pase=1)
    with pytest.raises(InputError, match="pace: should be like its default"):
        with_restless(pace="fast")


def test_an_agents_column_reaches_metrics_and_tables():
    class Distance(recloop.Metric):
        def measure(self, now):
            return now.users.walked.sum()

    scenario = {"steps": 3, "users": {"count": 9, "agents": Restless}, "metrics": {"distance": Distance}}
    results = recloop.run(scenario, report=False, jobs=1)
    assert results.outcomes.distance[0] == pytest.approx(results.users.walked.sum()) != 0


def test_ids_stay_unique_whenever_agents_are_made():
    model = LoopModel(users={"count": 5})
    bot = Bot(model)
    model.world.add("users", 2)
    later = [Bot(model), UserAgent(model), Bot(model)]
    assert [agent.unique_id for agent in (bot, *later)] == [6, 9, 10, 11]
    assert sorted(model.agents.get("unique_id")) == list(range(12))
    model.step()
    assert model.users.opinion[0] == 1


class Mortal(UserAgent):
    def step(self):
        if self.shown == 2:
            self.remove()
            if self.serial % 2:
                Mortal(self.model, prejudice=self.prejudice)


def test_agents_can_leave_and_create_others_in_their_step(finished):
    model = finished(steps=4, users={"count": 8, "agents": Mortal}, record={"twin": True})
    assert model.datacollector.model_vars["active_users"] == [8, 8, 4, 4, 2]
    assert model.recorder.row["opinion_mean"] == pytest.approx(np.mean(model.agents_by_type[Mortal].get("opinion")))


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_collector_of_ones_own_gets_one_row_a_step(by_hand):
    model = LoopModel(steps=3, users={"count": 4})
    reporters = {"opinion": "opinion", "size": lambda agent: abs(agent.opinion)}
    model.datacollector = mesa.DataCollector({"clicks": lambda model: model.users.clicks.sum()}, reporters)
    for _ in range(3):
        if by_hand:
            model.datacollector.collect(model)
        model.step()
    if by_hand:
        model.datacollector.collect(model)
    assert model.datacollector.model_vars["clicks"][::3] == [0, model.users.clicks.sum()]
    agents = model.datacollector.get_agent_vars_dataframe().dropna()
    assert len(agents) == 16
    assert agents.loc[0].opinion.tolist() == model.users.prejudice.tolist()
    assert agents.loc[3].opinion.tolist() == model.users.opinion.tolist()


def test_batch_run_iterations_differ():
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        rows = mesa.batch_run(LoopModel, {"scenario": "bubble", "steps": 3}, iterations=3, display_progress=False)
    assert len({row["opinion_mean"] for row in rows}) == 3


def test_a_drawn_seed_is_shown_and_repeats_the_run():
    drawn = LoopModel()
    assert np.array_equal(LoopModel(seed=drawn.config.seed).users.prejudice, drawn.users.prejudice)
    assert LoopModel(replication=0).config.seed == 0
    assert LoopModel({"seed": 0}).config.seed == 0
    assert LoopModel({"seed": 5}, rng=7).config.seed == 7


def test_rng_may_be_a_generator_but_does_not_override_a_seed():
    shared = np.random.default_rng(1)
    first, second = LoopModel(rng=shared).config.seed, LoopModel(rng=shared).config.seed
    assert LoopModel(rng=np.random.default_rng(1)).config.seed == first != second
    with pytest.raises(InputError, match="not both"):
        LoopModel(seed=1, rng=7)


def test_setting_a_weight_keeps_the_sum():
    agent = LoopModel(users={"count": 2}).user_agents[0]
    agent.alpha = 0.5
    assert agent.model.users.beta.tolist() == pytest.approx([0.35, 0.7])


def test_users_can_be_created_after_a_fused_step():
    model = LoopModel(seed=0, steps=3, users={"count": 4})
    model.step()
    model.remove_all_agents()
    created = UserAgent.create_agents(model, 3, prejudice=[-1, 0, 1])
    model.run_model()
    assert created.get(["prejudice", "shown"]) == [[-1, 2], [0, 2], [1, 2]]


def test_a_step_that_never_steps_is_refused_and_does_not_hang():
    class Stuck(LoopModel):
        def step(self):
            self.agents.shuffle_do("step")

    with pytest.raises(InputError, match=r"Stuck.step must call super\(\).step"):
        Stuck(seed=0, users={"count": 4}).run_model()


class Follower(UserAgent):
    def step(self):
        self.diary.append(self.opinion)
        self.model.visits.append(self)
        self.opinion = self.model.target * self.model.lobby.power * self.random.random() * self.rng.random()


class Led(LoopModel):
    def __init__(self, twin):
        users = {"count": 5, "agents": Follower}
        super().__init__(seed=0, steps=4, recommender="random", users=users, record={"twin": twin})
        self.target, self.visits, self.lobby, self.progress = 0.5, [], mesa.Agent(self), (n for n in range(4))
        self.lobby.power = 1
        for agent in self.user_agents:
            agent.diary = []

    def step(self):
        super().step()
        self.target, self.lobby.power = self.random.random(), self.rng.random()


def test_the_twin_has_its_own_copy_of_what_is_kept_on_the_model_and_its_agents():
    alone, twinned = Led(twin=False), Led(twin=True)
    alone.run_model()
    twinned.run_model()
    assert [agent.diary for agent in twinned.user_agents] == [agent.diary for agent in alone.user_agents]
    assert len(twinned.visits) == 20
    assert twinned.twin.world.users.opinion.tolist() == twinned.users.opinion.tolist()


def test_an_onlooker_is_not_copied_for_the_twin():
    class Watched(LoopModel):
        report = None

    model = Watched(seed=0, users={"count": 4}, record={"twin": True})
    model.report = UserList().append
    model.step()
    assert model.twin.model.report is None


class Walker(UserAgent, CellAgent):
    def step(self):
        self.cell = self.cell.neighborhood.select_random_cell()
        self.opinion = self.cell.coordinate[0] / 4


def test_the_twin_walks_on_a_grid_of_its_own():
    users = {"count": 5, "agents": Walker}
    model = LoopModel(seed=0, steps=5, recommender="random", users=users, record={"twin": True})
    model.grid = OrthogonalMooreGrid((4, 4), random=model.random)
    model.agents_by_type[Walker].set("cell", model.grid[0, 0])
    model.step()
    Walker(model).cell = model.user_agents[0].cell = model.grid[3, 3]
    model.run_model()
    assert len(model.grid.agents) == len(model.twin.model.grid.agents) == 6
    assert model.twin.world.users.opinion.tolist() == model.users.opinion.tolist()


@pytest.mark.skipif(not hasattr(mesa.Model, "run_for"), reason="needs Mesa 3.5")
def test_a_scheduled_event_is_an_intervention_between_two_steps():
    class Shocked(LoopModel):
        def shock(self):
            self.users.prejudice[:] = 0.9

    timed, by_hand = (Shocked(seed=0, steps=6, users={"count": 4}) for _ in range(2))
    timed.schedule_event(timed.shock, at=3.5)
    fork = timed.fork()
    timed.run_for(6)
    fork.run_model()
    by_hand.run_for(3)
    by_hand.shock()
    by_hand.run_model()
    assert timed.users.opinion.tolist() == fork.users.opinion.tolist() == by_hand.users.opinion.tolist()
