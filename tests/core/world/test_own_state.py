"""Columns, processes, forks and the twin; and what a part cannot do to the world."""

import numpy as np
import pytest
from scipy import stats

import recloop
from recloop import Column, InputError, LoopModel, UserAgent
from recloop.testing import check_part


def table(model):
    return model.datacollector.get_model_vars_dataframe()


class Tiring(recloop.Process):
    phase = "learn"
    fading: float = 0.5
    boredom = Column(float, start=1)
    history = Column(np.float32, shape=2)

    def run(self, world):
        self.boredom = self.fading * self.boredom + world.feedback.clicked.sum(axis=1)
        self.history[:, 1] += 1


class Bored(recloop.Response):
    boredom = Column(float)

    def click_chance(self, shown):
        return self.boredom < 0.2


def test_parts_share_a_column_and_it_reaches_the_results():
    scenario = {"steps": 5, "users.count": 3, "processes": {"tiring": Tiring}, "response": Bored}
    users = recloop.run(scenario, report=False, jobs=1).users
    # It halves from 1 to 1/8, at which the user clicks, and then halves once more.
    assert users.boredom.tolist() == [(1 + 1 / 16) / 2] * 3
    assert [list(cell) for cell in users.history] == [[0, 5]] * 3


def test_a_process_keeps_its_state_through_a_change():
    model = LoopModel(users={"count": 3}, processes={"tiring": Tiring})
    model.step()
    model.change({"processes.tiring.fading": 0.0})
    model.step()
    assert model.user_agents[0].history.tolist() == [0, 2]
    assert np.array_equal(model.users.boredom, model.feedback.clicked[:, 0])
    assert "learn       tiring" in str(model.schedule)
    check_part(Tiring, turnover=True)


class Noisy(recloop.OpinionRule):
    def update(self, influence):
        return np.clip(influence.opinion + 0.01 * influence.normal("noise") * (influence.step >= 1), -1, 1)


def test_a_noisy_rule_is_a_random_walk(finished):
    model = finished(steps=10, users={"count": 4000, "prejudice": 0.9, "opinion": 0.0}, opinion=Noisy)
    assert stats.kstest(model.users.opinion, stats.norm(0, 0.03).cdf).pvalue > 1e-3
    assert (model.users.prejudice == 0.9).all()
    check_part(Noisy, turnover=True)


class Spy(recloop.Scorer):
    wants: str = "opinion"

    def scores(self, view, users):
        assert view.ties.matrix.shape == (view.users, view.users)
        return getattr(view.user_columns, self.wants)[users, None] + np.zeros(view.items)


class Claims(recloop.Scorer):
    boredom = Column(float)


def test_the_platform_sees_ties_and_its_own_columns_alone(small_world):
    LoopModel(small_world, recommender={"kind": Spy, "wants": "clicks"}).step()
    for hidden in ("opinion", "taste", "boredom"):
        with pytest.raises(AttributeError, match="platform cannot see"):
            LoopModel(small_world, recommender={"kind": Spy, "wants": hidden}, processes={"own": Tiring}).step()
    with pytest.raises(InputError, match="hidden from the platform"):
        LoopModel(small_world, recommender=Claims, processes={"own": Tiring})


@pytest.mark.parametrize(
    "meddling",
    [
        "now.users.opinion -= 0.1",
        "now.users.opinion.sort()",
        "now.users.opinion = now.users.prejudice",
        "now.catalogue.stance[:] = 0",
        "now.catalogue.truth.cuts[:] = 0",
        "now.history.ratings.data[:] = 1",
        "now.ties.matrix.indices[:] = 0",
        "now.feedback.clicked[:] = True",
    ],
)
def test_a_metric_cannot_change_the_run(finished, small_world, meddling):
    class Meddles(recloop.Metric):
        of_slates = True

        def measure(self, now):
            exec(meddling)

    with pytest.raises(ValueError, match="read-only"):
        finished(small_world, metrics={"own": Meddles})


class Zeroes(recloop.Response):
    def click_chance(self, shown):
        shown.stance[:] = 0
        return 0.5


class Rescales(recloop.Scorer):
    def scores(self, view, users):
        view.ratings.data[:] = 0.5
        return np.zeros(view.items)


@pytest.mark.parametrize("part", [Zeroes, Rescales])
def test_the_contract_catches_a_part_that_writes_to_what_it_is_given(part):
    with pytest.raises(AssertionError, match="changed an array"):
        check_part(part)


def test_a_class_that_names_a_kind_is_neither_trusted_nor_registered():
    class Mine(recloop.Recommender, kind="mine"):
        def recommend(self, view):
            return np.full((view.users, 1), 7)

    with pytest.raises(InputError, match="an item outside"):
        LoopModel(recommender=Mine).step()
    assert "mine" not in recloop.Recommender.kinds


def test_a_change_keeps_edits_to_the_weights_that_it_does_not_name():
    model = LoopModel(users={"count": 2})
    model.users.alpha, model.users.beta = [0.5, 0.0], [0.35, 0.85]
    model.change({"recommender.epsilon": 0.3})
    model.change({"opinion.gamma": 0.25})
    assert (model.users.alpha.tolist(), model.users.beta.tolist()) == ([0.5, 0], [0.25, 0.75])
    model.change({"opinion.alpha": 0.15})
    assert (model.users.alpha.tolist(), model.users.beta.tolist()) == ([0.15] * 2, [0.6] * 2)


class Pusher(UserAgent):
    def step(self):
        self.opinion = min(self.opinion + 0.05 * self.random.random(), 1)


@pytest.mark.parametrize(
    "intervene",
    [
        lambda model: model.agents_by_type[UserAgent].set("prejudice", 0.9),
        lambda model: model.users.opinion[:10].fill(-1),
        lambda model: setattr(model.users, "gamma", 0.05),
        lambda model: model.user_agents[3].remove(),
        lambda model: (UserAgent(model).remove(), Pusher(model, prejudice=0.3)),
        lambda model: model.world.add("users", 3, opinion=1),
        lambda model: model.change({"opinion.gamma": 0.4}),
    ],
)
def test_the_twin_shares_every_intervention(small_world, intervene):
    model = LoopModel(small_world, recommender="random", record={"twin": True})
    model.step()
    intervene(model)
    model.run_model()
    assert not table(model).distortion.any()
    assert np.array_equal(model.users.opinion, model.twin.world.users.opinion)


def test_a_refused_step_can_be_taken_again_and_leaves_the_twin_level(finished, small_world):
    model = LoopModel(small_world, record={"twin": True}, **{"recommender.learning_rate": 9})
    for _ in range(3):
        with pytest.raises(InputError, match="diverged"):
            model.step()
    model.change({"recommender.learning_rate": 0.01})
    model.run_model()
    assert model.steps == 6
    assert table(model).equals(table(finished(small_world, record={"twin": True})))


def test_a_step_that_fails_halfway_ends_the_run():
    class Spoils(recloop.Process):
        def run(self, world):
            world.users.opinion[0] = 7

    model = LoopModel(processes={"own": Spoils})
    with pytest.raises(InputError, match="opinion must be a number between -1 and 1, not 7"):
        model.step()
    with pytest.raises(InputError, match="cannot go on, since step 0 failed halfway, in own"):
        model.step()


def test_a_fork_is_independent_goes_on_identically_and_shares_what_cannot_change(small_world):
    model = LoopModel(small_world, processes={"own": Tiring}, record={"twin": True}, **{"users.agents": Pusher})
    model.step()
    same, changed = model.fork(), model.fork()
    assert np.shares_memory(same.users.taste, model.users.taste) and same.world.history is model.world.history
    changed.user_agents[0].remove()
    changed.change({"recommender": "random"})
    for run in (changed, model, same):
        run.run_model()
    assert table(same).equals(table(model))
    assert np.array_equal(same.users.boredom, model.users.boredom)
    assert (len(changed.users), len(model.users)) == (59, 60)


def test_a_step_can_pause_for_the_callers_slates(finished):
    model = LoopModel(seed=0, steps=2, users={"count": 5, "prejudice": 0.0})
    for _ in range(2):
        model.begin_step()
        model.platform.show(np.zeros((5, 1), int))
        model.step()
    assert model.steps == 2
    np.testing.assert_allclose(model.users.opinion, 0.7 * 0.15 + 0.15)


def test_a_metric_of_ones_own_takes_the_place_of_a_built_in_one_of_its_name(finished):
    class Clickers(recloop.Metric):
        def measure(self, now):
            return np.count_nonzero(now.users.clicks)

    model = finished(steps=9, metrics={"active_users": Clickers})
    assert table(model).active_users.iloc[[0, -1]].tolist() == [0, np.count_nonzero(model.users.clicks)]


@pytest.mark.parametrize("world", [{}, {"network": "random", "record.twin": True}], ids=["fused", "staged"])
def test_a_shared_weight_is_an_array_to_its_reader_and_one_number_until_then(world):
    read, unread = (recloop.LoopModel(world, seed=0, steps=3, **{"users.count": 20}) for _ in range(2))
    assert read.users.alpha.tolist() == [read.config.opinion.alpha] * 20
    for model in (read, unread):
        model.run_model()
    assert read.users.opinion == pytest.approx(unread.users.opinion, abs=1e-12)
    assert all(isinstance(weight, float) for weight in unread.users.compact_weights)

    users = unread.users
    users.alpha[0] = 1
    users.beta[0] = users.gamma[0] = 0
    unread.step()
    assert users.opinion[0] == users.prejudice[0]
