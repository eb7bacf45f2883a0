"""Copies of an environment, stepped together in the engine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from cloudlab import _native
from cloudlab._errors import InputError
from cloudlab.envs._single import AllocateEnv, ConsolidateEnv, Env, JobsEnv
from cloudlab.envs._spaces import Mask, MaskedMultiDiscrete, Observation, next_allowed


class VectorEnv(gymnasium.vector.VectorEnv[Observation, NDArray[np.int64], NDArray[Any]]):
    """What `gymnasium.make_vec` gives. The copies share one reading of the trace, and are stepped
    on threads without the interpreter. One whose episode is over takes its next step to reset.

    Args:
        num_envs: How many copies.
        threads: The most threads to use. By default one for each core. No result depends on it.
        keys: The arguments of each copy, which are those of `Env`.

    Attributes:
        single: An environment like each copy, for `features`, `evaluate` and `as_policy`.
    """

    _single: ClassVar[type[Env]]

    action_space: MaskedMultiDiscrete

    def __init__(self, num_envs: int = 1, *, threads: int | None = None, **keys: Any) -> None:
        for key, count in (("num_envs", num_envs), ("threads", 1 if threads is None else threads)):
            if not isinstance(count, int | np.integer) or count < 1:
                raise InputError(f"`{key}`: it is {count!r}, but must be a whole number from 1")
        self.single = self._single(**keys)
        self._engine = _native.VectorEnvironment(self.single._engine, num_envs, threads)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = num_envs
        self.single_observation_space = self.single.observation_space
        self.single_action_space = self.single.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = MaskedMultiDiscrete(np.full(num_envs, self.single.action_space.n))

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts an episode in each copy. Copy `i` has the seed `seed + i`, or `seed[i]`."""
        if seed is None and self.action_space.allowed is None:
            seed = int(self.np_random.integers(2**63))
        seeds: Sequence[int | None]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = [(int(seed) + copy) % 2**64 for copy in range(self.num_envs)]
        else:
            seeds = [None] * self.num_envs if seed is None else seed
        (observations, masks), _, _ = self._engine.reset(seeds, options)
        return observations, self._info(masks)

    def step(
        self, actions: Any
    ) -> tuple[Observation, NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        """Takes an action in each copy. If any is refused, no copy changes."""
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions must be whole numbers, not {actions.dtype}")
        if actions.shape != (self.num_envs,):
            raise InputError(f"actions must have the shape ({self.num_envs},), not {actions.shape}")
        allowed = self.action_space.allowed
        if self.single._on_masked == "next" and allowed is not None:
            exists = (actions >= 0) & (actions < allowed.shape[1])
            actions = np.where(exists, next_allowed(actions, allowed), actions)
        (observations, masks), rewards, ended = self._engine.step(
            actions.astype(np.int64, copy=False).tobytes()
        )
        return observations, rewards, ended, np.zeros_like(ended), self._info(masks)

    def action_masks(self) -> Mask:
        """Whether each action is allowed now, in a row for each copy."""
        if self.action_space.allowed is None:
            return np.tile(self.single.action_masks(), (self.num_envs, 1))
        return self.action_space.allowed.copy()

    def teacher_actions(self) -> NDArray[np.int64]:
        """The action that the teacher would take in each copy."""
        return np.array(self._engine.advice(), dtype=np.int64)

    def _info(self, masks: Mask) -> dict[str, Any]:
        self.action_space.allowed = masks
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, dtype=bool)}


class AllocateVectorEnv(VectorEnv):
    """Copies of `AllocateEnv`."""

    _single = AllocateEnv


class JobsVectorEnv(VectorEnv):
    """Copies of `JobsEnv`."""

    _single = JobsEnv


class ConsolidateVectorEnv(VectorEnv):
    """Copies of `ConsolidateEnv`."""

    _single = ConsolidateEnv
