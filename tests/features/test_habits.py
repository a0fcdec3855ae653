"""Boredom, and tastes that drift."""

import numpy as np
import pytest

import recloop
from recloop import LoopModel

WORLD = {"seed": 1, "users.count": 30, "slate_size": 4, "recommender": "random"}
ITEMS = {"catalogue": {"kind": "synthetic", "items": 80, "warm_up": 0, "stance": [-1, 0, 0.5]}}


class Eager(recloop.Response):
    def click_chance(self, shown):
        return 0.9


@pytest.mark.parametrize("kind", ["side", "genre"])
def test_each_recent_click_on_a_topic_takes_its_share_of_the_chance(kind, files_with_genres):
    catalogue = ITEMS if kind == "side" else {"catalogue": files_with_genres}
    model = LoopModel(WORLD | catalogue, response=Eager, boredom={"kind": kind, "strength": 0.2, "fading": 0.3})
    items = model.catalogue
    topics = items.genres if kind == "genre" else np.column_stack([items.stance < 0, items.stance > 0])
    earlier = []
    for _ in range(4):
        model.step()
        slates = model.feedback
        recent = sum(
            (0.7**age * clicks for age, clicks in enumerate(reversed(earlier))), np.zeros((30, topics.shape[1]))
        )
        own = topics[slates.items]
        appeal = 0.8 ** ((own * recent[:, None]).sum(axis=2) / np.maximum(own.sum(axis=2), 1))
        np.testing.assert_allclose(model.world.chance, 0.9 * appeal, rtol=1e-5)
        earlier.append((own * slates.clicked[..., None]).sum(axis=1))
    assert model.recorder.row["mean_boredom"] == pytest.approx(1 - appeal.mean(), rel=1e-5)
    assert appeal.mean() < 0.8


def tangents(tastes, item):
    along = tastes @ item / np.linalg.norm(item)
    return np.sqrt((tastes**2).sum(axis=1) - along**2) / along


def test_under_one_item_biased_assimilation_shrinks_the_tangent_by_one_plus_eta():
    class Idle(recloop.Response):
        def click_chance(self, shown):
            return 0

    one_item = {"catalogue.items": 1, "response": Idle, "drift": {"kind": "biased_assimilation", "rate": 0.25}}
    model = LoopModel(WORLD | ITEMS, **one_item)
    start, item = model.users.taste.astype(float), model.catalogue.traits[0, :5].astype(float)
    for _ in range(5):
        model.step()
    end = model.users.taste.astype(float)
    np.testing.assert_allclose(tangents(end[:, :5], item), tangents(start[:, :5], item) / 1.25**5, rtol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(end, axis=1), np.linalg.norm(start, axis=1), rtol=1e-5)
    assert np.array_equal(end[:, 5], start[:, 5])


def test_a_click_turns_a_taste_toward_the_item_and_leaves_other_runs_alone():
    model = LoopModel(WORLD | ITEMS, slate_size=1, response=Eager, drift={"rate": 1}, **{"users.count": 200})
    start = model.users.taste[:, :5].copy()
    model.step()
    clicked, item = model.feedback.clicked[:, 0], model.catalogue.traits[model.feedback.items[:, 0], :5]

    def angles(tastes):
        return np.arccos((tastes * item).sum(axis=1) / np.linalg.norm(tastes, axis=1) / np.linalg.norm(item, axis=1))

    # The sum of two unit vectors halves the angle between them.
    np.testing.assert_allclose(angles(model.users.taste[:, :5]), angles(start) / (1 + clicked), atol=1e-4)
    assert 0 < clicked.sum() < 200
    assert np.array_equal(model.prepared.catalogue.truth.factors.users[:, :5], start)
