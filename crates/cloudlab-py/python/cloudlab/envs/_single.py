"""One scenario as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from cloudlab import _native
from cloudlab._errors import InputError
from cloudlab._scenario import Scenario
from cloudlab.envs._spaces import Mask, MaskedDiscrete, Observation, next_allowed


class Env(gymnasium.Env[Observation, np.int64], EzPickle):
    """Episodes cut from a scenario's trace. An observation has a row for each action.

    Args:
        scenario: A `Scenario`, a file's path or a dictionary. Other keywords set its keys.
            With no workload in either, it is a small generated one.
        part: `"train"`, the trace's first rows; `"test"`, its last; or `"all"`.
        test_share: The share of the rows that is the test part.
        length: The rows in an episode, or `"all"` of the part.
        reward: A cost's name, or names with weights. A reward is the fall in their sum.
        teacher: The built-in policy behind `teacher_action()`. It also does what the agent does
            not: it shifts work in time, sets the backfilling mode, or places new VMs.
        on_masked: Whether an action that the mask forbids is to `"raise"`, or to stand for the
            `"next"` that it allows, for a learner that knows nothing of masks.

    Attributes:
        scenario: The scenario.
        features: The names of an observation's columns.
        reward: The costs in the reward, with their weights.
        rows: The rows of the trace that episodes are cut from.
        start_s: The seconds from the scenario's start to the first of those.
    """

    kind: ClassVar[str]
    _example: ClassVar[Mapping[str, Any]]
    """The keys of the small workload, which give way to any of `_workload_keys`."""
    _workload_keys: ClassVar[tuple[str, ...]]
    _own_rules: ClassVar[tuple[str, ...]] = ()

    action_space: MaskedDiscrete

    def __init__(
        self,
        scenario: Any = None,
        *,
        part: Literal["train", "test", "all"] = "train",
        test_share: float = 0.3,
        length: int | Literal["all"] | None = None,
        reward: str | Mapping[str, float] | None = None,
        teacher: str | None = None,
        on_masked: Literal["raise", "next"] = "raise",
        render_mode: None = None,
        **keys: Any,
    ) -> None:
        weights = dict(reward) if isinstance(reward, Mapping) else reward
        settings = {"part": part, "test_share": test_share, "length": length, "reward": weights}
        EzPickle.__init__(self, scenario, teacher=teacher, on_masked=on_masked, **settings, **keys)
        if on_masked not in ("raise", "next"):
            raise InputError(f"`on_masked`: it is {on_masked!r}, but must be 'raise' or 'next'")
        if render_mode is not None:
            raise TypeError("`render_mode`: these environments draw nothing")
        if "policies" in keys:
            raise InputError("`policies`: the agent decides; name a built-in policy as `teacher`")
        self._on_masked = on_masked
        self._rules = {"teacher": teacher} | {key: keys.pop(key, None) for key in self._own_rules}
        self.scenario = self._scenario(scenario, keys)
        self._engine = _native.Environment(self.scenario.native, settings | self._rules)

        self.features = tuple(self._engine.features)
        self.reward = dict(self._engine.reward)
        first, end, self.start_s = self._engine.window
        self.rows = range(first, end)
        shape = (self._engine.actions, len(self.features))
        self.observation_space = gymnasium.spaces.Box(0.0, 4.0, shape, np.float32)
        self.action_space = MaskedDiscrete(self._engine.actions)

    def _scenario(self, source: Any, keys: dict[str, Any]) -> Scenario:
        if source is None:
            has_workload = any(key.split(".")[0] in self._workload_keys for key in keys)
            return Scenario(self.kind, **(keys if has_workload else {**self._example, **keys}))
        if isinstance(source, Mapping):
            source = {"kind": self.kind, **source}
        scenario = Scenario(source, **keys)
        if scenario.kind != self.kind:
            raise InputError(f"`kind`: this environment is for {self.kind}, not {scenario.kind}")
        return scenario

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts an episode, at a row drawn from the seed.

        `options` may give this one its own `start` row, `length` or `teacher`.
        """
        is_first = self._np_random is None
        super().reset(seed=seed)
        if seed is None and is_first:
            seed = self.np_random_seed
        (observation, mask), start, length = self._engine.reset(
            None if seed is None else seed % 2**64, options
        )
        self.action_space.allowed = mask
        return observation, {"action_mask": mask, "start": start, "length": length}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes an action. The last step's `info["metrics"]` has those of a run."""
        try:
            (observation, mask), reward, is_over = self._engine.step(action)
        except InputError:
            space = self.action_space
            # A sample may have been drawn before the reset, under another mask.
            stands_for_next = self._on_masked == "next" or action is space.latest
            if not stands_for_next or space.allowed is None or not 0 <= action < space.n:
                raise
            action = next_allowed(action, space.allowed)
            (observation, mask), reward, is_over = self._engine.step(action)
        self.action_space.allowed = mask
        info: dict[str, Any] = {"action_mask": mask}
        if is_over:
            info["metrics"] = dict(self._engine.finish())
        return observation, reward, is_over, False, info

    def action_masks(self) -> Mask:
        """Whether each action is allowed now. Before the first reset, all are."""
        allowed = self.action_space.allowed
        return np.ones(self._engine.actions, dtype=bool) if allowed is None else allowed.copy()

    def teacher_action(self) -> int:
        """The action that the teacher would take now."""
        action = self._engine.advice()
        if action is None:
            raise InputError("no episode is under way; reset first")
        return action


class AllocateEnv(Env):
    """The agent chooses a host, NUMA node and GPU for each request. See `Env`."""

    kind = "allocate"
    _example: ClassVar = {"hosts": 8}
    _workload_keys = ("requests", "host_list", "topology", "fleet")


class JobsEnv(Env):
    """The agent picks the waiting job that goes next. See `Env`, and also:

    Args:
        visible_jobs: How many waiting jobs are shown, the oldest first. By default 128.
        final_picks: Whether a pick that does not fit holds the head of the queue until it starts,
            as in RLScheduler. By default the agent picks afresh whenever a job could start,
            and on a Slurm site it always does.
    """

    kind = "jobs"
    _example: ClassVar = {"synthetic": {"jobs": 10_000, "load": 0.9}}
    _workload_keys = ("trace", "synthetic")
    _own_rules = ("visible_jobs", "final_picks")


class ConsolidateEnv(Env):
    """At each tick the agent orders migrations: a source, a VM, then a target. See `Env`."""

    kind = "consolidate"
    _example: ClassVar = {"generate": {"vms": 40, "duration": "4 d"}}
    _workload_keys = ("traces", "inventory", "generate")
