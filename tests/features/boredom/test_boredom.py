"""Boredom, against calculations by hand."""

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


def test_boredom_fades_and_is_averaged_over_filled_slots(tiny_world, show):
    model = tiny_world([1.0, 1.0, 0.0, 1.0], users=1, slate_size=3, boredom={"strength": 0.36, "fading": 0.75})
    show(model, [0, 1])
    show(model)
    show(model, [3, 2])
    # Two clicks have faded to half a click, and √0.64 is 0.8. The neutral item bores nobody.
    assert model.world.chance[0, :2] == pytest.approx([0.8, 1])
    assert model.recorder.row["mean_boredom"] == pytest.approx(0.1)
