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
    """Make a Gymnasium environment of a scenario, in which the learner is the platform.

    Args:
        scenario: The path of a TOML file, the name of a preset, or a dict. Users must not join in it.
        vector: False for a `gymnasium.Env` whose episode is one run. True for a `VectorEnv` in which each user is an
            episode, all in one world.
        action: What is chosen for each slot: a "side", as by `SidePolicy`, or for a "slate" one of the candidates,
            as by `SlatePolicy`. By default, "side" with the two_sides catalogue and "slate" with any other.
        candidates: How many items the scenario's recommender lists for each user, to choose a slate from.
        harm: The name of a metric to charge for, such as "opinion_variance".
        price: What one unit of `harm` costs in each step, in clicks per user. Give both or neither.
        arm: The arm of the scenario to use.
        **overrides: Keys of the scenario, dotted where nested. A `seed` stands for that of the first `reset`.

    Returns:
        The environment. An observation has shape (users, features), and an action has a whole number for each slot
        of each user. The reward is the clicks per user, less `price` times `harm`; with `vector`, each user has
        their own. Its `model` is the `LoopModel` of the current run.

    Example:
        ```python
        env = recloop.env("opinion_loop", steps=50)
        observation, info = env.reset(seed=0)
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        ```
    """
    try:
        from recloop.environment.gymnasium_envs import PlatformEnv, UsersEnv
    except ImportError as error:
        raise InputError('recloop.env needs Gymnasium: in the checkout, run pip install ".[gymnasium]"') from error
    from recloop.environment.episode import Episode

    episode = Episode(scenario, arm, overrides, action, candidates, harm, price)
    return UsersEnv(episode) if vector else PlatformEnv(episode)
