"""Users and items that come and go."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

import recloop
from recloop import Column, InputError, LoopModel, UserAgent
from recloop.core.world.turnover import Turnover
from recloop.model.result_tables import tables_of


@given(st.lists(st.booleans(), min_size=1, max_size=12), st.sampled_from([("a", "b"), ("b", "a"), ("a", "a")]))
def test_a_sparse_matrix_follows_as_a_dense_one_would(stays, axes):
    size, kept = len(stays), np.flatnonzero(stays)
    dense = np.random.default_rng(size).integers(3, size=(size, size)).astype(np.float32)
    rows, columns = (kept if axis == "a" else np.arange(size) for axis in axes)
    assert np.array_equal(
        Turnover("a", size, kept).of_pairs(csr_array(dense), *axes).toarray(), dense[rows][:, columns]
    )
    padded = np.pad(dense, [(0, 2 * (axis == "a")) for axis in axes])
    assert np.array_equal(Turnover("a", size, added=2).of_pairs(csr_array(dense), *axes).toarray(), padded)


@pytest.mark.parametrize(
    "recommender", ["random", "epsilon_greedy", "softmax", "ucb", {"kind": "quota", "inner": "ucb"}]
)
def test_in_the_opinion_loop_nobody_elses_path_changes(recommender):
    whole, thinned = (LoopModel(seed=3, steps=30, users={"count": 50}, recommender=recommender) for _ in range(2))
    for step in range(30):
        if step in (0, 7, 8):
            thinned.user_agents[step + 2].remove()
        if step == 12:
            UserAgent(thinned)
        whole.step(), thinned.step()
    stayed = thinned.users.serial[:-1]
    assert len(stayed) == 47
    assert np.array_equal(thinned.users.opinion[:-1], whole.users.opinion[stayed])
    assert np.array_equal(thinned.users.clicks[:-1], whole.users.clicks[stayed])


def test_a_removed_user_leaves_the_metrics_ties_and_agent_sets(small_world):
    model = LoopModel(small_world)
    model.step()
    leaver = max(model.user_agents, key=lambda agent: len(agent.neighbours))
    friends, last = leaver.neighbours, (leaver.opinion, leaver.shown, leaver.average_opinion)
    leaver.remove()
    leaver.remove()
    assert all(leaver not in friend.neighbours for friend in friends)
    model.run_model()
    assert leaver not in model.agents and len(model.agents_by_type[UserAgent]) == model.ties.matrix.shape[0] == 59
    assert (leaver.opinion, leaver.shown, leaver.average_opinion) == last
    assert model.recorder.row["opinion_variance"] == pytest.approx(np.var([a.opinion for a in model.user_agents]))
    users = tables_of(model)["users"].to_pandas()
    assert users.user.tolist() == list(range(60))
    assert users.left.dropna().to_dict() == {leaver.serial: 1}


def test_a_created_user_is_simulated_from_their_first_step():
    model = LoopModel(seed=0, steps=12, users={"count": 3}, opinion={"alpha": 0.2, "gamma": 0.1})
    for _ in range(10):
        model.step()
    newcomers = UserAgent.create_agents(model, 40, prejudice=0.5)
    model.step()
    first = np.array([agent.slate[0]["stance"] for agent in newcomers])
    np.testing.assert_allclose(newcomers.get("opinion"), 0.9 * 0.5 + 0.1 * first)
    model.step()
    assert [agent.slate[0]["stance"] for agent in newcomers] == list(-first)  # both sides, as for the starting users
    np.testing.assert_allclose(newcomers.get("average_opinion"), (0.5 + 0.45 + 0.1 * first) / 2)


def test_newcomers_are_drawn_like_the_starting_users(small_world):
    model = LoopModel(small_world, **{"users.prejudice": [-0.5, 0.5], "users.group": "side"})
    for _ in range(200):
        model.world.add("users")
    users, truth = model.users, model.catalogue.truth
    assert stats.binomtest(int((users.prejudice[60:] == 0.5).sum()), 200).pvalue > 1e-3
    assert np.array_equal(users.group == "plus", users.prejudice > 0)
    ratings = truth.unrated(np.arange(60, 260)[:, None], np.arange(90))
    assert (np.sort(ratings, axis=1) == np.repeat([1, 2, 3, 4, 5], 18)).all()


def test_a_refused_newcomer_leaves_no_row():
    model = LoopModel(users={"count": 3})
    for values in ({"opinion": 2}, {"opnion": 0}, {"alpha": 0.99}):
        with pytest.raises(InputError):
            UserAgent(model, **values)
    assert len(model.users) == len(model.user_agents) == 3


@pytest.mark.parametrize("ids", [[7, 3, 9], ["a", "new-1", "c"]])
def test_a_newcomer_gets_an_id_of_their_own(tmp_path, ids):
    (tmp_path / "people.csv").write_text("id,leaning\n" + "".join(f"{each},0.5\n" for each in ids))
    model = LoopModel(**{"users.prejudice": {"path": tmp_path / "people.csv", "column": "leaning"}})
    assert UserAgent(model).prejudice == UserAgent(model).prejudice == 0.5
    assert len({agent.user_id for agent in model.user_agents}) == 5


@pytest.mark.parametrize("two_sides", [True, False])
def test_a_run_goes_on_when_everyone_has_left_and_someone_comes(small_world, two_sides):
    model = LoopModel({"steps": 6} if two_sides else small_world, **{"record.twin": True, "users.group": "side"})
    model.agents_by_type[UserAgent].do("remove")
    model.step()
    assert np.isnan(model.recorder.row["opinion_mean"])
    newcomer = UserAgent(model)
    model.run_model()
    assert model.recorder.row["opinion_mean"] == newcomer.opinion


class Remembers(recloop.Scorer):
    def start(self, view):
        self._serial = np.arange(view.users)

    def scores(self, view, users):
        assert np.array_equal(self._serial, view.user_columns.serial)
        return np.zeros(view.items)


def test_an_undeclared_array_follows_leavers_and_is_refused_for_newcomers():
    model = LoopModel(users={"count": 9}, recommender=Remembers)
    model.user_agents[4].remove()
    model.step()
    model.user_agents[0].remove()
    UserAgent(model)
    with pytest.raises(InputError, match=r"Remembers._serial was made for other users.*recloop.Column"):
        model.step()


class Turnstile(recloop.Process):
    """Whoever clicked leaves, and one item goes and one comes, in the phase that the test picks."""

    opens = ("users", "items")
    when: str = "leave"
    label = Column(int, start=lambda self, new: new.serial)

    def work(self):
        return {self.when: self.run}

    def run(self, world):
        world.retire("users", [0, 3])
        world.retire("items", 5)
        world.add("users", 1)
        world.add("items", 2, stance=0.25)


@pytest.mark.parametrize("when", ["arrive", "consider", "respond", "influence", "measure", "learn", "leave"])
def test_members_can_come_and_go_in_any_phase(finished, small_world, when):
    model = finished(small_world, processes={"own": {"kind": Turnstile, "when": when}})
    users, items, history = model.users, model.catalogue, model.world.history
    assert model.datacollector.model_vars["active_users"] == [60, 59, 58, 57, 56, 55, 54]
    assert np.array_equal(users.label, users.serial)
    assert history.ratings.shape == (len(users), len(items)) == (54, 96)
    assert np.array_equal(history.times_rated, (history.ratings > 0).sum(axis=0))
    tables = tables_of(model)
    assert (len(tables["users"]), len(tables["items"])) == (66, 102)
    assert tables["items"]["stance"].to_pylist()[90:] == [0.25] * 12
