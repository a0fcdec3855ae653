"""The two Gymnasium interfaces to an `Episode`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from recloop.environment.episode import Episode
from recloop.model.loop_model import LoopModel


class _OnEpisode:
    _episode: Episode
    np_random: np.random.Generator

    @property
    def model(self) -> LoopModel:
        """The run, with all that the learner cannot see: for judging it, not for training it."""
        return self._episode.model

    def _new_run(self) -> NDArray[np.float32]:
        return self._episode.start(int(self.np_random.integers(2**48)))


class PlatformEnv(_OnEpisode, gymnasium.Env):
    """An episode is a run. Observations have a row for each user, and actions an entry for each slot of each user."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        super().reset(seed=episode.seed)  # only seeds `np_random`
        self.observation_space = spaces.Box(-1, 1, (episode.places, episode.features), np.float32)
        self.action_space = spaces.MultiDiscrete(np.full(episode.places * episode.slots, episode.choices))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[NDArray, dict]:
        super().reset(seed=seed)
        return self._new_run(), {}

    def step(self, action: Any) -> tuple[NDArray, float, bool, bool, dict]:
        episode = self._episode
        clicks, cost = episode.act(action)
        info = {"clicks": int(clicks.sum()), "harm": episode.harm}
        everyone_left = not episode.present.any()
        observation = episode.observe(is_last=everyone_left or episode.is_over)
        return observation, float(clicks.mean() - cost), everyone_left, episode.is_over, info


class UsersEnv(_OnEpisode, VectorEnv):
    """Each user is an episode, in one shared world. A leaver's episode ends, and a new user takes their place."""

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (Gymnasium's own form)

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self.num_envs = episode.places
        super().reset(seed=episode.seed)  # only seeds `np_random`
        self.single_observation_space = spaces.Box(-1, 1, (episode.features,), np.float32)
        one_slot = spaces.Discrete(episode.choices)
        each_slot = spaces.MultiDiscrete([episode.choices] * episode.slots)
        self.single_action_space = one_slot if episode.slots == 1 else each_slot
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[NDArray, dict]:
        super().reset(seed=seed)
        self._ended = np.zeros(self.num_envs, bool)
        return self._new_run(), {}

    def step(self, actions: Any) -> tuple[NDArray, NDArray, NDArray, NDArray, dict]:
        episode = self._episode
        restarting = self._ended
        if episode.is_over:
            observation, _ = self.reset()
            return observation, np.zeros(self.num_envs), self._ended.copy(), self._ended.copy(), {}
        clicks, cost = episode.act(actions)
        self._ended = ~episode.present & ~restarting
        if not episode.is_over:
            episode.replace(restarting)
        rewards = np.where(restarting, 0, clicks - cost)
        return (
            episode.observe(is_last=episode.is_over),
            rewards,
            self._ended.copy(),
            np.full(self.num_envs, episode.is_over),
            {},
        )
