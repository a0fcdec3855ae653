import numpy as np
import pytest

import recloop
from recloop import LoopModel


@pytest.fixture
def files_with_genres(tmp_path):
    """A catalogue of 30 users' ratings of 60 items, some of which have several genres."""
    rng = np.random.default_rng(0)
    pairs = [(user, item) for user in range(30) for item in range(60) if (user + item) % 4 == 0]
    ratings = "".join(f"u{user},film {item},{rng.integers(1, 6)}\n" for user, item in pairs)
    (tmp_path / "ratings.csv").write_text("user,item,rating\n" + ratings)
    genres = ["Drama", "Comedy", "Drama|War", "Comedy|War|Drama"]
    (tmp_path / "items.csv").write_text("id,genres\n" + "".join(f"film {n},{genres[n % 4]}\n" for n in range(60)))
    return {"path": str(tmp_path / "ratings.csv"), "items": str(tmp_path / "items.csv"), "stance": [-1, 1]}


class Obliging(recloop.Response):
    """Clicks on every item whose stance is not negative."""

    def click_chance(self, shown):
        return 1.0 * (shown.stance >= 0)


@pytest.fixture
def tiny_world():
    def call(stances, users=4, slate_size=2, **settings):
        catalogue = {"kind": "synthetic", "items": len(stances), "stance": stances, "warm_up": 0, "rank": 2}
        plain = {"seed": 0, "users.count": users, "recommender": "random", "show_again": True, "response": Obliging}
        return LoopModel(plain | {"catalogue": catalogue, "slate_size": slate_size}, **settings)

    return call


@pytest.fixture
def show():
    def call(model, *slates):
        """One step, in which the first users are shown these slates, and the others nothing."""
        model.begin_step()
        given = np.full((len(model.users), model.config.slate_size), -1)
        for user, slate in enumerate(slates):
            given[user, : len(slate)] = slate
        model.platform.show(given)
        model.step()

    return call
