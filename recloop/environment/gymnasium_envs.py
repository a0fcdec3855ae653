"""The two Gymnasium faces of a `Seat`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from recloop.environment.episode import Seat
from recloop.model.loop_model import LoopModel


class _OnSeat:
    _seat: Seat
    np_random: np.random.Generator

    @property
    def model(self) -> LoopModel:
        """The run, with all that the learner cannot see: for judging it, not for training it."""
        return self._seat.model

    def _new_run(self) -> NDArray[np.float32]:
        return self._seat.start(int(self.np_random.integers(2**48)))


class PlatformEnv(_OnSeat, gymnasium.Env):
    """An episode is a run. Observations have a row for each user, and actions an entry for each slot of each user."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        super().reset(seed=seat.seed)  # only seeds `np_random`
        self.observation_space = spaces.Box(-1, 1, (seat.places, seat.features), np.float32)
        self.action_space = spaces.MultiDiscrete(np.full(seat.places * seat.slots, seat.choices))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[NDArray, dict]:
        super().reset(seed=seed)
        return self._new_run(), {}

    def step(self, action: Any) -> tuple[NDArray, float, bool, bool, dict]:
        seat = self._seat
        clicks, cost = seat.act(action)
        info = {"clicks": int(clicks.sum()), "harm": seat.harm}
        everyone_left = not seat.present.any()
        observation = seat.observe(is_last=everyone_left or seat.is_over)
        return observation, float(clicks.mean() - cost), everyone_left, seat.is_over, info


class UsersEnv(_OnSeat, VectorEnv):
    """Each user is an episode, in one shared world. A leaver's episode ends, and a new user takes their place."""

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (Gymnasium's own form)

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self.num_envs = seat.places
        super().reset(seed=seat.seed)  # only seeds `np_random`
        self.single_observation_space = spaces.Box(-1, 1, (seat.features,), np.float32)
        one_slot = spaces.Discrete(seat.choices)
        each_slot = spaces.MultiDiscrete([seat.choices] * seat.slots)
        self.single_action_space = one_slot if seat.slots == 1 else each_slot
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[NDArray, dict]:
        super().reset(seed=seed)
        self._ended = np.zeros(self.num_envs, bool)
        return self._new_run(), {}

    def step(self, actions: Any) -> tuple[NDArray, NDArray, NDArray, NDArray, dict]:
        seat = self._seat
        restarting = self._ended
        if seat.is_over:
            observation, _ = self.reset()
            return observation, np.zeros(self.num_envs), self._ended.copy(), self._ended.copy(), {}
        clicks, cost = seat.act(actions)
        self._ended = ~seat.present & ~restarting
        if not seat.is_over:
            seat.replace(restarting)
        rewards = np.where(restarting, 0, clicks - cost)
        return seat.observe(is_last=seat.is_over), rewards, self._ended.copy(), np.full(self.num_envs, seat.is_over), {}
