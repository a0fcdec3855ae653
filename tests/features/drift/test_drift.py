"""Tastes that drift, against calculations by hand."""

import numpy as np
import pytest

import recloop
from recloop import LoopModel

WORLD = {"seed": 1, "users.count": 30, "slate_size": 4, "recommender": "random"}
ITEMS = {"catalogue": {"kind": "synthetic", "items": 80, "warm_up": 0, "stance": [-1, 0, 0.5]}}


class Eager(recloop.Response):
    def click_chance(self, shown):
        return 0.9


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


@pytest.mark.parametrize(
    ("kind", "stance", "direction"),
    [
        ("toward_clicks", 1, (1 + 0.5 * 0.6, 0.5 * 0.8)),
        ("toward_clicks", -1, (1, 0)),
        ("biased_assimilation", -1, (1 + 0.5 * 0.6 * 0.6, 0.5 * 0.6 * 0.8)),
    ],
)
def test_one_item_turns_a_taste_and_an_empty_slot_does_not(tiny_world, show, kind, stance, direction):
    model = tiny_world([stance], users=1, drift={"kind": kind, "rate": 0.5})
    model.users.taste = [[2, 0, 0.7]]
    model.catalogue.traits = [[3, 4, 1]]
    show(model, [0])
    assert model.users.taste[0] == pytest.approx([*(2 * np.array(direction) / np.hypot(*direction)), 0.7])
