"""Every recommender keeps to the candidates that a process sets, and ranks them as it would rank all items."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

import recloop
from recloop.core.world.candidates import Lists
from recloop.core.world.turnover import Turnover

WORLD = {"seed": 3, "users.count": 60, "slate_size": 4, "catalogue": {"kind": "synthetic", "items": 50, "warm_up": 15}}
QUICK_MF = {"kind": "mf", "epochs": 5}


class Shelf(recloop.Process):
    phase = "candidates"
    share: float = 0.15

    def run(self, world):
        self._offered = world.uniform("shelf", len(world.items)) < self.share
        self._allowed = self._offered & (world.history.ineligible.toarray() == 0)
        world.candidates = csr_array(self._offered)


class ByRows(recloop.Scorer):
    def scores(self, view, users):
        return np.sin(np.arange(users.start, users.stop)[:, None] + 7.0 * np.arange(view.items))


class ByPairs(recloop.Scorer):
    def score_pairs(self, view, users, items):
        return np.sin(users + 7.0 * items)


def stepped(recommender, share=None, **settings):
    processes = {} if share is None else {"processes.shelf": Shelf(share=share)}
    model = recloop.LoopModel(WORLD | processes | settings, recommender=recommender)
    model.step()
    return model


@pytest.mark.parametrize(
    "recommender",
    [
        *("random", "popularity", "als", "epsilon_greedy", QUICK_MF, ByRows, ByPairs),
        *({"kind": kind, "inner": "popularity"} for kind in ("less_popular", "quota", "mmr", "exposure_aware")),
    ],
    ids=str,
)
def test_slates_hold_as_many_candidates_as_fit_and_nothing_else(recommender):
    model = stepped(recommender, 0.15)
    for slate, allowed in zip(model.feedback.items, model.rules.processes["shelf"]._allowed, strict=True):
        count = min(4, allowed.sum())
        assert len(set(slate[:count]) & set(np.flatnonzero(allowed))) == count
        assert (slate[count:] == -1).all()


@pytest.mark.parametrize(
    "recommender",
    [QUICK_MF, QUICK_MF | {"kind": "pear_mf"}, QUICK_MF | {"kind": "propensity_mf"}, ByRows, ByPairs],
    ids=str,
)
def test_listing_every_item_changes_no_ranking(recommender):
    assert np.array_equal(stepped(recommender, 1.0).feedback.items, stepped(recommender).feedback.items)


@pytest.mark.parametrize(("library", "model"), [("implicit", "als"), ("implicit", "item_knn"), ("cornac", "MF")])
def test_listing_every_item_leaves_a_library_its_first_choice(library, model):
    pytest.importorskip(library)
    adapter = {"kind": library, "model": model, "options": {"factors": 4} if model == "als" else {}}
    listed, whole = (stepped(adapter, share, **{"catalogue.warm_up": 30}) for share in (1.0, None))
    known = np.diff(whole.world.history.start.indptr) > 0
    assert np.array_equal(listed.feedback.items[known, 0], whole.feedback.items[known, 0])


def test_random_picks_are_even_over_a_list():
    class Five(recloop.Process):
        phase = "candidates"

        def run(self, world):
            world.candidates = np.tile([7, 3, -1, 3, 40, 11, 12], (len(world.users), 1))

    settings = {"users.count": 4000, "catalogue.warm_up": 0, "slate_size": 2, "processes.five": Five}
    first, second = stepped("random", **settings).feedback.items.T
    pairs, counts = np.unique(first * 100 + second, return_counts=True)
    assert len(pairs) == 5 * 4 and set(first) == {3, 7, 11, 12, 40}
    assert stats.chisquare(counts).pvalue > 1e-3


def test_a_bandit_on_the_two_sides_keeps_to_the_lists():
    class OnlyMinus(recloop.Process):
        phase = "candidates"

        def run(self, world):
            world.candidates = np.ones((len(world.users), 1), int)

    model = recloop.LoopModel(seed=0, steps=5, processes={"only": OnlyMinus})
    model.run_model()
    assert (model.users.average_stance() == -1).all()


def test_a_slate_from_outside_the_lists_is_refused():
    class Stubborn(recloop.Recommender):
        def recommend(self, view):
            return np.tile(np.arange(view.slate_size), (view.users, 1))

    with pytest.raises(recloop.InputError, match=r"not among view\.candidates"):
        stepped(Stubborn, 0.15)


@pytest.mark.parametrize("given", [np.zeros((60, 3)), np.full((60, 3), 50), np.zeros((59, 3), int), csr_array((60, 9))])
def test_candidates_that_do_not_fit_the_world_are_refused(given):
    with pytest.raises(recloop.InputError, match="candidates should be"):
        Lists.from_given(given, (60, 50))


@pytest.mark.parametrize("population", ["users", "items"])
@pytest.mark.parametrize("change", [{"kept": np.array([0, 2, 3, 7])}, {"added": 2}])
def test_lists_follow_turnover_as_a_matrix_does(population, change):
    mask, turnover = np.random.default_rng(0).random((9, 9)) < 0.4, Turnover(population, 9, **change)
    lists, matrix = Lists.from_given(mask, (9, 9)).after_turnover(turnover), turnover.of_pairs(csr_array(mask * 1.0))
    assert np.array_equal(lists.starts, matrix.indptr) and np.array_equal(lists.items, matrix.indices)
