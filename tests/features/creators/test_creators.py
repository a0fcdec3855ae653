"""Creators who publish, move and quit."""

import numpy as np
import pytest
from scipy import stats

import recloop
from recloop import Creator, InputError, LoopModel
from recloop.model.result_tables import tables_of

FROZEN = {
    "seed": 1,
    "steps": 40,
    "slate_size": 10,
    "users.count": 400,
    "opinion": {"alpha": 1, "gamma": 0},
    "catalogue": {"kind": "synthetic", "items": 20, "warm_up": 0, "lifetime": 6},
    "recommender": "random",
    "creators": {"count": 60, "rate": 0.7, "stance": [-0.3, 0.3]},
    "record.metrics": ["supply_variance"],
}
CROWD = {"creators.count": 150, "users.count": 1500}


class OwnSide(recloop.Scorer):
    """With prejudices dealt out as [−x, x], it shows each camp random items of its side."""

    def scores(self, view, users):
        side = np.where(view.user_columns.serial[users] % 2, 1, -1)[:, None]
        return np.where(side * view.stance > 0, 0, -np.inf)


def moves(model):
    creators = model.world.populations["creators"]
    return creators.stance - creators.starting_stance, np.sign(creators.starting_stance)


@pytest.mark.parametrize(("prejudice", "sign"), [([0.8, 0.4], 1), ([-0.9, -0.3], -1), ([-0.8, 0.8], 0)])
def test_under_a_random_feed_creators_drift_toward_the_mean_opinion(finished, prejudice, sign):
    moved, side = moves(finished(FROZEN, **CROWD, **{"users.prejudice": prejudice}))
    if sign:
        assert sign * moved.mean() > 4 * stats.sem(moved)
    else:
        assert abs(moved.mean()) < 4 * stats.sem(moved)
        assert abs((moved * side).mean()) < 4 * stats.sem(moved * side)


def test_two_camps_that_are_served_their_own_side_draw_creators_outward(finished):
    moved, side = moves(finished(FROZEN, recommender=OwnSide, **CROWD, **{"users.prejudice": [-0.8, 0.8]}))
    assert (moved * side).mean() > 4 * stats.sem(moved * side)


def test_fixed_creators_publish_around_their_stance_at_their_rate(finished):
    model = finished(FROZEN, creators={"kind": "fixed", "spread": 0.1}, **{"users.count": 5})
    tables = {name: table.to_pandas() for name, table in tables_of(model).items()}
    creators, items = tables["creators"], tables["items"].query("creator >= 0")
    assert creators.stance.tolist() == [-0.3, 0.3] * 30
    assert stats.binomtest(len(items), 60 * 40, 0.7).pvalue > 1e-3
    assert stats.kstest(items.stance - creators.stance[items.creator].to_numpy(), stats.norm(0, 0.1).cdf).pvalue > 1e-3
    assert creators.published.tolist() == items.groupby("creator").size().tolist()
    assert creators.clicks.tolist() == items.groupby("creator").ratings.sum().tolist()
    assert model.recorder.row["supply_variance"] == pytest.approx(items.stance[items.left.isna()].var(ddof=0))


@pytest.mark.parametrize("variety", [0, 0.5])
def test_published_items_lie_near_their_creator_and_are_as_varied_as_the_starting_ones(finished, variety):
    settings = {"creators": {"count": 4000, "rate": 1, "variety": variety}, "catalogue.items": 4000, "users.count": 2}
    model = finished(FROZEN, steps=1, **settings)
    traits, place = model.catalogue.traits[-4000:], model.world.populations["creators"].place
    np.testing.assert_allclose(traits.var(axis=0), 1, atol=4 * np.sqrt(2 / 4000))
    assert np.corrcoef(traits[:, 0], place[:, 0])[0, 1] == pytest.approx(np.sqrt(1 - variety**2), abs=0.02)


def test_an_imitator_moves_toward_the_nearest_hit():
    model = LoopModel(FROZEN, creators={"kind": "imitates", "hits": 4, "speed": 0.25, "rate": 0})
    model.step()
    hits = model.catalogue.stance[np.argsort(-model.world.history.times_clicked, kind="stable")[:4]]
    for creator in model.agents_by_type[Creator]:
        start = creator.starting_stance
        assert creator.stance == pytest.approx(start + 0.25 * (min(hits, key=lambda hit: abs(hit - start)) - start))


def test_creators_without_an_audience_quit_and_newcomers_enter(finished):
    creators = {"count": 10, "floor": 1e6, "patience": 3, "entry": 2}
    model = finished(FROZEN, steps=12, creators=creators, **{"users.count": 5, "record.metrics": None})
    table = tables_of(model)["creators"].to_pandas()
    assert set((table.left - table.joined).dropna()) == {3} and table.left[table.joined < 10].notna().all()
    assert model.recorder.row["active_creators"] == table.left.isna().sum() == len(model.agents_by_type[Creator]) > 0


def test_creators_are_mesa_agents_and_the_twin_has_its_own():
    model = LoopModel(FROZEN, creators={"kind": "fixed", "count": 2, "rate": 1, "spread": 0}, record={"twin": True})
    model.agents_by_type[Creator].select(lambda creator: creator.stance < 0).do("remove")
    Creator(model, stance=0.75)
    model.step()
    for world in (model.world, model.twin.world):
        assert world.items.stance[world.items.creator >= 0].tolist() == pytest.approx([0.3, 0.75])


def test_arrivals_are_the_same_whatever_creators_publish(finished):
    def arrivals(**creators):
        items = finished(FROZEN, steps=4, creators=creators, **{"catalogue.arrivals": 3, "users.count": 5}).catalogue
        chosen = (items.serial >= 20) & (items.creator < 0)
        return np.column_stack([items.stance, items.traits])[chosen]

    assert arrivals(rate=0.1).shape == (12, 7)
    assert np.array_equal(arrivals(rate=0.1), arrivals(rate=0.9))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"creators.count": 3}, "creators: needs tastes"),
        ({"creators.stance": {"attribute": "leaning"}}, "creators.stance: cannot come from a file"),
        ({"drift.rate": 0.1}, "drift: needs tastes"),
        ({"catalogue.arrivals": 3}, "catalogue.arrivals: unknown key"),
        (
            {"boredom": {"kind": "genre", "strength": 0.1}},
            'boredom.kind: genre needs genres, and so a catalogue of kind "ratings"',
        ),
        ({"catalogue": "synthetic", "changes": [{"step": 1, "catalogue.items": 5}]}, "catalogue.items: cannot change"),
    ],
)
def test_what_has_no_meaning_is_refused_in_one_line(settings, message):
    with pytest.raises(InputError, match=message) as refused:
        LoopModel(seed=0, **settings)
    assert "\n" not in str(refused.value)
