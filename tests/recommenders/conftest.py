import numpy as np
import pytest
from scipy.sparse import csr_array

from recloop.core.kernels.keyed_draws import Draws
from recloop.core.world.catalogue import Catalogue
from recloop.core.world.step_state import Feedback
from recloop.recommenders.base import Recommender
from recloop.recommenders.baselines import Random
from recloop.recommenders.exposure_models import FairExposure
from recloop.recommenders.offline import start_offline, world_of_ratings


class Listed(Recommender):
    """Gives everyone the same list, and has no scores."""

    items: list[int]

    def recommend(self, view):
        return np.tile((self.items + [-1] * view.slate_size)[: view.slate_size], (view.users, 1))


@pytest.fixture
def listed():
    return lambda items: Listed(items=list(items))


@pytest.fixture
def view_of():
    def build(ratings, slate_size, stance=0, genres=None, step=0, recommender=None):
        ratings = csr_array(np.asarray(ratings, np.float32))
        catalogue = Catalogue(range(ratings.shape[1]), np.full(ratings.shape[1], stance, np.float32), None, genres)
        world = world_of_ratings(ratings, catalogue, Draws(0))
        world.clock.step = step
        return start_offline(recommender or Random(), world, slate_size, FairExposure())

    return build


@pytest.fixture
def feedback_on():
    def build(view, items, clicked):
        clicked = np.broadcast_to(clicked, items.shape) & (items >= 0)
        return Feedback(items, view.stance[items] * (items >= 0), clicked, clicked * np.float32(5))

    return build
