"""A scenario as a Gymnasium environment, in which the learner is the platform."""

from typing import Any, Literal

from recloop.core.errors import InputError
from recloop.scenario.design import Source


def env(
    scenario: Source = None,
    *,
    vector: bool = False,
    action: Literal["side", "slate"] | None = None,
    candidates: int = 20,
    harm: str | None = None,
    price: float | None = None,
    arm: str | None = None,
    **overrides: Any,
) -> Any:
    """A `gymnasium.Env` whose episode is one run; with `vector`, a `VectorEnv` in which each user is an episode.

    An `action` is a "side" for each slot, or a "slate" from the `candidates` that the scenario's recommender lists.
    The reward is the clicks per user, less `price` times the metric `harm`.
    A `seed` in the scenario or the `overrides` stands for that of the first `reset`.
    """
    try:
        from recloop.environment.gymnasium_envs import PlatformEnv, UsersEnv
    except ImportError as error:
        raise InputError('recloop.env needs Gymnasium: in the checkout, run pip install ".[gymnasium]"') from error
    from recloop.environment.episode import Episode

    episode = Episode(scenario, arm, overrides, action, candidates, harm, price)
    return UsersEnv(episode) if vector else PlatformEnv(episode)
