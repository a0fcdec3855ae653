"""A recommender outside the loop, on a fixed set of ratings."""

from scipy.sparse import csr_array

from recloop.core.kernels.keyed_draws import Draws
from recloop.core.world.catalogue import Catalogue
from recloop.core.world.clock import Clock
from recloop.core.world.history import History
from recloop.core.world.items import Items
from recloop.core.world.users import Users
from recloop.core.world.world import World
from recloop.recommenders.base import ExposureModel, PlatformView, Recommender


def world_of_ratings(ratings: csr_array, catalogue: Catalogue, draws: Draws) -> World:
    """A world in which only the ratings and the items are known."""
    users = Users(range(ratings.shape[0]), Clock())
    items = Items(catalogue, users)
    items.rated = True
    return World(draws, users, items, None, History.starting_with(ratings))


def start_offline(recommender: Recommender, world: World, slate_size: int, exposure: ExposureModel) -> PlatformView:
    """Start a recommender in this world, and return its view."""
    view = PlatformView.of(world, slate_size, exposure)
    for part in reversed(list(recommender.find(Recommender))):
        world.give_columns(part)
        part.start(view)
    return view
