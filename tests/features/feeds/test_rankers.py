"""What each ranker puts first, and the measures of a feed."""

import numpy as np
import pytest

import recloop
from recloop.testing import check_part

CAMPS = {
    "users.count": 200,
    "users.prejudice": np.tile([-0.9, 0.9, -0.9, 0.9, 0.0], 40),
    "opinion": {"alpha": 1.0, "gamma": 0.0},
    "network.degree": 25,
}


class Unranked(recloop.Wrapper):
    """Shows random posts, from which the inner recommender learns."""

    def recommend(self, view):
        return recloop.Recommender.model_validate("random").recommend(view)


def test_newest_shows_what_came_last(feed):
    world = feed(**{"network.degree": 12}).world
    lists = world.candidates
    for user, slate in enumerate(world.feedback.items):
        came = lists.since[lists.entries(user, slate[slate >= 0])]
        assert list(came) == sorted(lists.since[lists.users == user], reverse=True)[:3]


def test_engagement_learns_each_users_chance_of_a_click(feed):
    watching = {"kind": Unranked, "inner": {"kind": "engagement", "forgetting": 0}}
    model = feed(40, slate_size=10, recommender=watching, **CAMPS)
    neutral, lean = model.platform.recommender.inner.lines()
    # The truth is (1 + opinion × stance)/2, and 400 showings leave a standard error of about 0.03.
    assert np.sqrt(np.mean((neutral - 0.5) ** 2)) < 0.04
    assert np.sqrt(np.mean((lean - model.users.opinion / 2) ** 2)) < 0.04


def test_bridging_finds_the_camps(feed):
    model = feed(30, recommender={"kind": Unranked, "inner": "bridging"}, **CAMPS)
    agreement = np.sign(model.platform.recommender.inner._camp * model.users.opinion)
    assert abs(agreement[model.users.opinion != 0].mean()) > 0.9


def test_bridging_favours_those_whom_both_camps_like(feed):
    model = feed(30, recommender="bridging", **CAMPS)
    opinion, reach = model.users.opinion, model.users.reach
    assert reach[opinion == 0].mean() > 2 * reach[opinion != 0].mean()


def test_bridging_reads_no_stance_and_no_rating(feed):
    class ByAuthor(recloop.Response):
        def click_chance(self, shown):
            return 0.2 + 0.6 * ((shown.catalogue.author[shown.items] + shown.users.serial[:, None]) % 2)

        def revealed_rating(self, shown):
            return 3 + 2 * shown.stance

    one, other = (
        feed(8, recommender="bridging", response=ByAuthor, **{"users.prejudice": prejudice}).feedback
        for prejudice in (0.5, {"kind": "uniform"})
    )
    assert np.array_equal(one.items, other.items) and not np.array_equal(one.stance, other.stance)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("pear_mf", {"epochs": 2}),
        ("propensity_mf", {"epochs": 2}),
        ("ucb", {}),
        ("quota", {"inner": "engagement"}),
        ("exposure_aware", {"inner": "newest"}),
        ("mmr", {"inner": "bridging"}),
        ("first_showings", {"inner": "popularity"}),
    ],
)
def test_other_recommenders_keep_the_contract_on_a_feed(kind, settings):
    check_part(kind, posts=True, turnover=True, **settings)


def test_a_scorer_with_a_plain_array_runs_where_there_are_as_many_posts_as_users(feed):
    class Contrary(recloop.Scorer):
        def start(self, view):
            self._sign = np.where(np.arange(view.users) % 2, 1, -1)

        def scores(self, view, users):
            return self._sign[users, None] * view.stance

    world = feed(3, {"rate": 1, "lifetime": 1}, recommender=Contrary).world
    for user, slate in enumerate(world.feedback.items):
        stances = sorted(world.items.stance[world.candidates.of(user)], reverse=bool(user % 2))
        assert list(world.items.stance[slate[slate >= 0]]) == stances[:3]


def test_the_measures_of_a_feed_are_what_they_say(feed):
    model = feed(recommender="engagement")
    world, row = model.world, model.recorder.row
    users, slots = np.nonzero(world.shown.filled)
    shown, reach = world.shown.stance[users, slots], world.users.reach
    assert row["amplification"] == pytest.approx(np.abs(shown).mean() - np.abs(world.items.stance).mean(), abs=1e-6)
    assert row["feed_sorting"] == pytest.approx(np.cov(world.shown.opinion[users], shown, bias=True)[0, 1])
    assert row["left_out"] == pytest.approx(1 - len(shown) / len(world.candidates.items))
    assert row["reach_gini"] == pytest.approx(np.abs(reach[:, None] - reach).mean() / (2 * reach.mean()))


def sorting(**settings):
    model = recloop.LoopModel({"seed": 1, "steps": 60, "users.count": 2000, "network": "blocks"}, **settings)
    model.run_model()
    return model.recorder.row


def test_sorting_is_0_where_echo_chamber_misleads():
    unsorted = sorting(recommender="random")
    assert unsorted["echo_chamber"] > 0.5 and abs(unsorted["feed_sorting"]) < 4 * np.sqrt(1 / 3 / 2000)
    agreed = sorting(opinion={"alpha": 0.0, "gamma": 0.0, "social_weight": 1.0})
    assert agreed["echo_chamber"] > 0.9 and abs(agreed["tie_sorting"]) < 1e-3 and abs(agreed["feed_sorting"]) < 1e-3


def test_sorting_is_1_for_closed_camps_at_the_extremes():
    camps = {"users.prejudice": np.tile([-1.0, 1.0], 1000), "network.homophily": 1, "recommender.epsilon": 0}
    row = sorting(opinion={"alpha": 1.0, "gamma": 0.0}, **camps)
    assert row["feed_sorting"] == pytest.approx(1) and row["tie_sorting"] == pytest.approx(1, abs=1e-3)
