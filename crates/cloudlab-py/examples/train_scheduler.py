"""Trains a job scheduler on a CPU, and says whether it beat the built-in queue orders.

    python train_scheduler.py                   # generated jobs; a few minutes
    python train_scheduler.py --trace LOG.swf   # your own log

The agent gives each waiting job a linear score, and picks the highest. The cross-entropy method
searches for the weights on the first 70 % of the jobs. A sweep then compares the agent with every
order, on jobs that it has never seen. It needs `cloudlab[all]`, and no learning library.
"""

import argparse
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import cloudlab
from cloudlab.envs import VectorEnv, as_policy, evaluate

ORDERS = ["fcfs", "sjf", "f1", "wfp3", "unicep"]
FEATURES = ["fits", "wait", "estimate", "width", "width_share"]
# A logarithm spans a small part of its column, so its weight must be larger to count.
SCALES = np.array([1.0, 8.0, 8.0, 8.0, 1.0])
METRICS = ["mean_bsld_10s", "mean_wait_s", "max_wait_s"]
CANDIDATES, ELITE, EPISODES = 24, 6, 12


@dataclass
class LinearAgent:
    weights: NDArray[np.float32]

    def __call__(self, observation: NDArray[np.float32], mask: NDArray[np.bool_]) -> Any:
        """Takes one observation, or one for each row of the weights."""
        scores = (observation @ self.weights[..., None])[..., 0]
        return np.where(mask, scores, -np.inf).argmax(axis=-1)


def slowdowns(envs: VectorEnv, agent: LinearAgent, seeds: list[int]) -> NDArray[np.float64]:
    """The total slowdown of one episode in each copy."""
    observations, info = envs.reset(seed=seeds)
    totals, running = np.zeros(envs.num_envs), np.ones(envs.num_envs, dtype=bool)
    while running.any():
        observations, rewards, ended, _, info = envs.step(agent(observations, info["action_mask"]))
        totals -= rewards * running
        running &= ~ended
    return totals


def train(envs: VectorEnv, rounds: int, rng: np.random.Generator) -> LinearAgent:
    columns = np.eye(len(envs.single.features))[[envs.single.features.index(f) for f in FEATURES]]
    columns *= SCALES[:, None]
    mean, spread = np.zeros(len(FEATURES)), np.ones(len(FEATURES))
    for round_ in range(1, rounds + 1):
        candidates = rng.normal(mean, spread, (CANDIDATES, len(FEATURES)))
        candidates /= np.linalg.norm(candidates, axis=1, keepdims=True)
        # Every candidate plays the same episodes, so that luck does not choose among them.
        seeds = rng.integers(2**32, size=EPISODES).tolist() * CANDIDATES
        weights = np.repeat(candidates @ columns, EPISODES, axis=0).astype(np.float32)
        costs = slowdowns(envs, LinearAgent(weights), seeds).reshape(CANDIDATES, -1).mean(axis=1)
        elite = candidates[costs.argsort()[:ELITE]]
        mean = 0.6 * mean + 0.4 * elite.mean(axis=0)
        spread = 0.6 * spread + 0.4 * (elite.std(axis=0) + 0.02)
        if round_ % 10 == 0 or round_ == rounds:
            print(f"round {round_}:", dict(zip(FEATURES, (mean * SCALES).round(2).tolist())))
    return LinearAgent((mean @ columns).astype(np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trace", help="a job log; by default jobs are generated")
    parser.add_argument("--backfill", default="easy", help="the mode of the agent and every order")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--length", type=int, default=1024, help="jobs in a training episode")
    parser.add_argument("--seeds", type=int, default=20, help="generated workloads to test on")
    parser.add_argument("--out", help="a folder for the sweep's results and report")
    options = parser.parse_args()

    scenario: dict[str, Any] = {"kind": "jobs", "backfill": options.backfill}
    if options.trace:
        scenario["trace"] = options.trace
    else:
        scenario["synthetic"] = {"jobs": 10 * options.length, "load": 0.9}
    keys = {"scenario": scenario, "length": options.length, "visible_jobs": 64}
    envs = gymnasium.make_vec("cloudlab/Jobs-v0", CANDIDATES * EPISODES, **keys)
    assert isinstance(envs, VectorEnv)
    agent = train(envs, options.rounds, np.random.default_rng(1))

    # The rival is chosen on the training jobs too: one picked after the test would have had luck.
    rival = max(ORDERS, key=lambda order: evaluate(envs, order)["reward"].mean())
    study = {"policies": [*ORDERS, as_policy(agent, envs)], "baseline": rival, "metrics": METRICS}
    if options.trace:
        test = gymnasium.make("cloudlab/Jobs-v0", scenario=scenario, part="test")
        scenario["from"] = f"{test.get_wrapper_attr('start_s')} s"
        unseen: dict[str, Any] = {"repeat": {"every": "week"}}
    else:
        unseen = {"seeds": list(range(1000, 1000 + options.seeds))}
    summary = cloudlab.sweep(study | unseen, scenario=scenario, out=options.out).summary

    means = summary.pivot(index="policy", columns="metric", values="mean")[METRICS]
    print(f"\nOn unseen jobs:\n{means.sort_values(METRICS[0]).round(1)}")
    print(f"\nThe agent against {rival}, the best order in training, with 95 % intervals:")
    for row in summary[summary.policy == "agent"].set_index("metric").loc[METRICS].itertuples():
        interval = f"{row.difference_low:+.1f} to {row.difference_high:+.1f}, {row.pairs:.0f} pairs"
        print(f"  {row.Index}: {row.verdict}, by {row.difference:+.1f} ({interval})")


if __name__ == "__main__":
    main()
