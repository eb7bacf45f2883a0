"""Trained agents as policies, and the example that trains one."""

import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cloudlab
from cloudlab.envs import as_policy, evaluate

JOBS = {"kind": "jobs", "procs": 16, "synthetic": {"jobs": 300, "load": 1.1}}
SCENARIOS = [
    {"kind": "allocate", "hosts": 4, "generate": {"requests": 300, "load": 1.1}},
    JOBS,
    {"kind": "consolidate", "generate": {"vms": 12, "duration": "2 h"}},
]


def make(scenario, **keys):
    name = f"cloudlab/{scenario['kind'].title()}-v0"
    return gymnasium.make(name, scenario=scenario, part="all", length="all", **keys)


class Wanderer:
    """Its choices follow from what it is shown, and from how many it has made."""

    steps = 0

    def __call__(self, observation, mask):
        self.steps += 1
        allowed = np.flatnonzero(mask)
        return allowed[(int(observation.sum() * 1000) + self.steps) % len(allowed)]


def shortest(env):
    column = env.unwrapped.features.index("estimate")
    return lambda observation, mask: np.where(mask, observation[:, column], np.inf).argmin()


@pytest.mark.parametrize(
    ("scenario", "keys"),
    [(scenario, {}) for scenario in SCENARIOS]
    + [(JOBS, {"visible_jobs": 3, "final_picks": True, "teacher": "easy"})],
)
def test_a_run_of_an_agent_is_its_episode(scenario, keys):
    env, agent = make(scenario, **keys), Wanderer()
    name = as_policy(agent, env, "wanderer")
    played = evaluate(env, agent, episodes=1)
    metrics = [key for key in played if key not in ("start", "reward")]
    for _ in range(2):
        plain = cloudlab.run(scenario, policies=[name]).metrics.loc[name, metrics]
        np.testing.assert_array_equal([played[key][0] for key in metrics], plain.astype(float))


def test_an_agent_gets_a_paired_verdict_in_a_sweep(tmp_path):
    env = make(JOBS)
    name = as_policy(shortest(env), env, "shortest")
    policies = ["sjf", "fcfs", name, "sjf+easy", f"{name}+easy"]
    study = {"scenario": JOBS, "policies": policies, "seeds": 4}
    summary = cloudlab.sweep(study, out=tmp_path).summary
    waits = summary[summary.metric == "mean_wait_s"].set_index("policy")
    assert (waits.verdict[name], waits.verdict["fcfs"]) == ("identical", "worse")
    assert waits["mean"][f"{name}+easy"] == waits["mean"]["sjf+easy"] != waits["mean"]["sjf"]


def test_on_a_slurm_site_an_agent_takes_the_place_of_the_priority(tmp_path):
    site = {"kind": "jobs", "example_site": True, "synthetic": {"jobs": 150, "load": 3}, "seeds": 2}
    env = make(site)
    check_env(env.unwrapped)
    for teacher in ["slurm", "slurm+wfp3"]:
        plain = cloudlab.run(site, policies=[teacher], seeds=1).metrics.loc[teacher]
        assert evaluate(env, teacher, 1)["mean_wait_s"][0] == plain["mean_wait_s"] > 0

    name = as_policy(shortest(env), make(site, teacher="slurm+fcfs"), "shortest-on-site")
    study = {"scenario": site, "policies": ["slurm+sjf", "slurm+fcfs", name], "seeds": 3}
    summary = cloudlab.sweep(study, out=tmp_path).summary
    waits = summary[summary.metric == "mean_wait_s"].set_index("policy")["mean"]
    assert waits[name] == waits["slurm+sjf"] != waits["slurm+fcfs"]


def test_a_model_with_predict_is_an_agent():
    class Model:
        def predict(self, observation, deterministic=False, action_masks=None):
            assert deterministic
            return np.array(action_masks.argmax()), None

    np.testing.assert_equal(evaluate(make(JOBS), Model(), 1), evaluate(make(JOBS), "fcfs", 1))


@pytest.mark.parametrize("answer", [127, -1, float("nan"), None])
def test_an_illegal_answer_ends_the_run(answer):
    name = as_policy(lambda *_: answer, make(JOBS), "lawless")
    with pytest.raises(cloudlab.PolicyError, match=f"returned {answer}, and must return an action"):
        cloudlab.run(JOBS, policies=[name])


def test_an_agents_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cloudlab.run(JOBS, policies=[as_policy(lambda *_: 1 // 0, make(JOBS), "raising")])


def test_an_agent_keeps_to_its_kind():
    with pytest.raises(cloudlab.InputError, match="one for `jobs`, not `allocate`"):
        cloudlab.run("allocate", policies=[as_policy(Wanderer(), make(JOBS), "misplaced")])
    with pytest.raises(TypeError, match="`agent` must be a function"):
        as_policy(3, make(JOBS))
    with pytest.raises(TypeError, match="`env` must be"):
        as_policy(Wanderer(), "cloudlab/Jobs-v0")


def test_the_example_trains_an_agent_that_beats_arrival_order():
    example = Path(__file__).parents[1] / "examples/train_scheduler.py"
    options = ["--rounds", "3", "--length", "64", "--seeds", "4"]
    lines = subprocess.check_output([sys.executable, example, *options], text=True).splitlines()
    order = [line.split()[0] for line in lines if line.startswith(("agent ", "fcfs "))]
    assert order == ["agent", "fcfs"]
    assert sum("4 pairs" in line for line in lines) == 3
