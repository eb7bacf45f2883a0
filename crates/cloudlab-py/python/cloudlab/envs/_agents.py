"""Agents and built-in policies on the same episodes, and an agent as a policy."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudlab import _policies
from cloudlab._errors import InputError
from cloudlab.envs._single import Env
from cloudlab.envs._spaces import Mask, Observation, next_allowed
from cloudlab.envs._vector import VectorEnv

Agent = Callable[[Observation, Mask], Any]


def evaluate(
    env: Any, agent: Any, episodes: int = 20, seed: int = 0
) -> dict[str, NDArray[np.float64]]:
    """Plays episodes, and gives each one's `start` row, total `reward` and metrics.

    The same `seed` gives every agent the same episodes. An undefined metric is NaN.

    Args:
        env: One of cloudlab's environments. Its wrappers are not used.
        agent: A built-in policy's name, a function of an observation and its mask that gives an
            action, or a model of Stable-Baselines3.
    """
    if episodes < 1:
        raise InputError(f"`episodes`: it is {episodes}, but must be at least 1")
    single = _single(env)
    is_built_in = isinstance(agent, str)
    act = (lambda *_: single.teacher_action()) if is_built_in else _function(agent)
    options = {"teacher": agent} if is_built_in else None
    played = []
    for episode in range(episodes):
        observation, info = single.reset(seed=None if episode else seed, options=options)
        start, total, is_over = info["start"], 0.0, False
        while not is_over:
            action = act(observation, info["action_mask"])
            observation, reward, is_over, _, info = single.step(action)
            total += reward
        played.append({"start": start, "reward": total, **info["metrics"]})
    keys = dict.fromkeys(key for row in played for key in row)
    return {key: np.array([row.get(key) for row in played], dtype=np.float64) for key in keys}


def as_policy(
    agent: Any, env: Any, name: str = "agent", *, files: Iterable[str | PathLike[str]] = ()
) -> str:
    """Defines a policy that `agent` decides for, and returns its name, for runs and sweeps.

    It is shown what `env` would show it, under the same teacher and rules. Each run has its own
    copy of the agent as it is now, so that no run depends on another.

    Args:
        agent: A function of an observation and its mask, or a model of Stable-Baselines3.
        env: The environment that it was trained in. Its wrappers are not used.
        name: The policy's name.
        files: Those that the agent reads as it runs. A sweep starts afresh if one changes.
    """
    single, trained = _single(env), copy.deepcopy(_function(agent))
    trained_on, trained_under = single.kind, dict(single._rules)
    takes_next = single._on_masked == "next"

    class Trained:
        """A trained agent"""

        kind, rules = trained_on, trained_under

        def __init__(self) -> None:
            self.act = copy.deepcopy(trained)

        def __call__(self, observation: Observation, mask: Mask) -> Any:
            action = self.act(observation, mask)
            if takes_next and action in range(len(mask)):
                return next_allowed(action, mask)
            return action

    _policies.define("agent", name, Trained, files=files)
    return name


def _single(env: Any) -> Env:
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, VectorEnv):
        return inner.single
    if not isinstance(inner, Env):
        raise TypeError(f"`env` must be one of cloudlab's environments, not {type(env).__name__}")
    return inner


def _function(agent: Any) -> Agent:
    if hasattr(agent, "predict"):
        # A model's `policy` is the part that decides, and holds no environment.
        model = getattr(agent, "policy", agent)
        return partial(
            _predict, model, "action_masks" in inspect.signature(model.predict).parameters
        )
    if not callable(agent):
        wanted = "a function of an observation and its mask, or have a `predict` method"
        raise TypeError(f"`agent` must be {wanted}; it is of type {type(agent).__name__}")
    function: Agent = agent
    return function


def _predict(model: Any, takes_masks: bool, observation: Observation, mask: Mask) -> Any:
    masks = {"action_masks": mask} if takes_masks else {}
    return model.predict(observation, deterministic=True, **masks)[0]
