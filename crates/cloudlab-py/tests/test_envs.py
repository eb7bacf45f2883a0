"""The Gymnasium environments."""

import csv
import os
import pickle
import resource
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import cloudlab
from cloudlab.envs import evaluate

SMALL = {
    "Allocate": {"hosts": 4, "generate": {"requests": 400, "load": 1.1}},
    "Jobs": {"procs": 16, "synthetic": {"jobs": 300, "load": 1.1}},
    "Consolidate": {"generate": {"vms": 12, "duration": "4 h"}},
}
each_kind = pytest.mark.parametrize("name", SMALL)


def make(name, **keys):
    return gymnasium.make(f"cloudlab/{name}-v0", **keys)


def history(env):
    """Every observation and mask of an episode, under the last action that is allowed."""
    (observation, info), seen, is_over = env.reset(seed=0), [], False
    while not is_over:
        seen.append((observation.tobytes(), info["action_mask"].tobytes()))
        action = np.flatnonzero(info["action_mask"])[-1] if len(seen) % 4 else env.teacher_action()
        observation, _, is_over, _, info = env.step(action)
    return seen


@each_kind
@pytest.mark.parametrize("is_default", [True, False])
def test_it_passes_check_env(name, is_default):
    env = make(name) if is_default else make(name, scenario=SMALL[name], part="test")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


@pytest.mark.parametrize(
    ("name", "teacher"),
    [
        ("Allocate", "least-waste"),
        ("Allocate", "best-fit+shift"),
        ("Jobs", "f1"),
        ("Jobs", "wfp3+easy"),
        ("Consolidate", "lr-mmt"),
        ("Consolidate", "forecast"),
    ],
)
def test_an_episode_under_a_built_in_policy_is_the_plain_run(name, teacher):
    played = evaluate(make(name, part="all", length="all", **SMALL[name]), teacher, episodes=1)
    plain = cloudlab.run(name.lower(), policies=[teacher], **SMALL[name]).metrics.loc[teacher]
    keys = [key for key in played if key not in ("start", "reward")]
    assert len(keys) > 10
    np.testing.assert_array_equal([played[key][0] for key in keys], plain[keys].astype(float))


def requests(future):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "arrival": np.arange(60) * 10,
            "lifetime": rng.integers(5, 900, 60),
            "cores": rng.integers(1, 9, 60),
            "memory_gib": rng.integers(1, 30, 60),
        }
    )
    if future:
        frame.loc[frame.arrival + frame.lifetime > 300, "lifetime"] += 5000
        frame.loc[frame.arrival > 300, ["arrival", "cores"]] += 7
        frame = frame[:50]
    return {"requests": frame, "hosts": 8}


def jobs(future):
    run = np.where(np.arange(60) % 2, 4, 2000)
    frame = pd.DataFrame(
        {"id": range(60), "submit": np.arange(60) * 10, "run": run, "estimate": 9000, "width": 1}
    )
    if future:
        frame.loc[frame.run > 300, "run"] += 5000
        frame.loc[frame.submit > 300, ["submit", "width"]] += 7
        frame = frame[:50]
    return {"trace": frame, "procs": 64, "backfill": "easy"}


@pytest.mark.parametrize(("name", "workload"), [("Allocate", requests), ("Jobs", jobs)])
def test_no_observation_changes_with_the_future(name, workload):
    """31 arrive up to 300 s. Later arrivals change, and the ends of all that outlast that time."""
    one, other = (
        history(make(name, part="all", length="all", **workload(future)))
        for future in (False, True)
    )
    assert one[:31] == other[:31]
    assert one[31] != other[31]


def test_no_observation_changes_with_later_loads(tmp_path):
    loads, seen = np.random.default_rng(1).integers(0, 100, (8, 24)), []
    for future in (loads[:, 12:], 100 - loads[:, 12:20]):
        folder = tmp_path / str(len(seen))
        folder.mkdir()
        for vm, samples in enumerate(np.hstack([loads[:, :12], future])):
            np.savetxt(folder / f"vm{vm}", samples, fmt="%d")
        env = make("Consolidate", traces=folder, hosts=8, part="all", teacher="forecast")
        (observation, _), ticks = env.reset(), [[]]
        while len(ticks) <= 12:
            ticks[-1].append(observation.tobytes())
            action = env.teacher_action()
            ticks.extend([[]] if action == 0 else [])
            observation, *_ = env.step(action)
        seen.append(ticks)
    # The first tick is in the second sample.
    assert seen[0][:11] == seen[1][:11]
    assert seen[0][11] != seen[1][11]


@each_kind
def test_episodes_follow_the_seed_and_keep_to_their_part(name):
    train, test = (make(name, part=part, length=6, **SMALL[name]) for part in ("train", "test"))
    assert (train.rows.start, train.rows.stop) == (0, test.rows.start)
    assert train.start_s < test.start_s
    for env in (train, test, pickle.loads(pickle.dumps(test))):
        starts = [env.reset(seed=seed)[1]["start"] for seed in range(40)]
        assert len(set(starts)) > 5
        assert all(start in env.rows and start + 5 in env.rows for start in starts)
        assert env.reset(seed=3)[1]["start"] == starts[3]


def test_rewards_add_up_to_the_weighted_costs():
    env = make("Jobs", reward={"wait_h": 2, "slowdown": 0.5}, length=50, **SMALL["Jobs"])
    played = evaluate(env, lambda _, mask: mask.sum() - 1, episodes=3)
    costs = 2 * played["total_wait_s"] / 3600 + 0.5 * 50 * played["mean_bsld_10s"]
    np.testing.assert_allclose(played["reward"], -costs)


@each_kind
def test_the_vector_form_is_gymnasiums_own_of_single_ones(name):
    native, plain = (
        gymnasium.make_vec(f"cloudlab/{name}-v0", 5, mode, length=5, **SMALL[name])
        for mode in (None, "sync")
    )
    assert isinstance(native, cloudlab.envs.VectorEnv)
    np.testing.assert_array_equal(native.reset(seed=4)[0], plain.reset(seed=4)[0])
    native.action_space.seed(1)
    ends = 0
    for step in range(60):
        actions = native.action_space.sample() if step % 3 == 0 else native.teacher_actions()
        (*ours, info), (*theirs, their_info) = native.step(actions), plain.step(actions)
        for own, other in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(own, other, strict=True)
        np.testing.assert_array_equal(info["action_mask"], their_info["action_mask"])
        assert ours[0] in native.observation_space
        ends += ours[2].sum()
    assert ends


@each_kind
def test_an_illegal_action_raises_and_changes_nothing(name):
    env, twin = make(name, **SMALL[name]), make(name, **SMALL[name])
    with pytest.raises(cloudlab.InputError, match="reset first"):
        env.step(0)
    env.reset(seed=1), twin.reset(seed=1)
    while env.action_masks().all():
        env.step(0), twin.step(0)
    masked = np.flatnonzero(~env.unwrapped.action_masks())[0]
    for action in (masked, -1, env.action_space.n):
        with pytest.raises(cloudlab.InputError, match=f"{action} is not allowed now"):
            env.step(action)
    for action in (0.5, float("nan"), "0", None, [0], np.zeros(2, dtype=int)):
        with pytest.raises(TypeError):
            env.step(action)
    action = twin.teacher_action()
    np.testing.assert_array_equal(env.step(action)[0], twin.step(action)[0])


@pytest.mark.parametrize(
    "keys",
    [{"reward": "carbon_kg"}, {"teacher": "first-fit+shift"}, {"energy": {"power_cap": "2.4 kW"}}],
)
def test_the_vector_form_meters_power_where_that_matters(keys):
    keys = keys | SMALL["Allocate"] | {"length": 200}
    envs, total, ended = gymnasium.make_vec("cloudlab/Allocate-v0", **keys), 0.0, [False]
    envs.reset(seed=0)
    while not ended[0]:
        _, rewards, ended, _, _ = envs.step(envs.teacher_actions())
        total += rewards[0]
    env = make("Allocate", **keys)
    assert 0 > total == evaluate(env, lambda *_: env.teacher_action(), 1)["reward"][0]


def test_a_masked_action_can_stand_for_the_next():
    env = make("Jobs", on_masked="next", length=20, **SMALL["Jobs"])
    np.testing.assert_equal(evaluate(env, lambda *_: 127, 2), evaluate(env, "fcfs", 2))
    with pytest.raises(cloudlab.InputError, match="reset first"):
        env.step(0)
    envs = gymnasium.make_vec("cloudlab/Jobs-v0", 2, on_masked="next")
    envs.reset()
    envs.step([127, 0])
    with pytest.raises(cloudlab.InputError, match="in copy 1, 128 is not allowed"):
        envs.step([0, 128])


def test_the_vector_form_refuses_wrong_actions():
    envs = gymnasium.make_vec("cloudlab/Jobs-v0", 2)
    with pytest.raises(cloudlab.InputError, match="reset first"):
        envs.step([0, 0])
    envs.reset()
    for actions, error in [([0, 9], "in copy 1"), ([0], "shape"), ([0.0, np.nan], "whole")]:
        with pytest.raises((cloudlab.InputError, TypeError), match=error):
            envs.step(actions)
    for keys in ({"num_envs": 0}, {"num_envs": 10**6}, {"threads": 0}):
        with pytest.raises(cloudlab.InputError, match=next(iter(keys))):
            gymnasium.make_vec("cloudlab/Jobs-v0", **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"part": "validation"}, "`part`"),
        ({"length": -1}, "`length`"),
        ({"length": 10**6}, "7000 jobs"),
        ({"test_share": "half"}, "`test_share`"),
        ({"reward": "slowdwn"}, "did you mean `slowdown`"),
        ({"reward": {"slowdown": float("nan")}}, "NaN"),
        ({"teacher": len}, "`teacher`"),
        ({"policies": ["sjf"]}, "`teacher`"),
        ({"visible_jobs": 0}, "`visible_jobs`"),
        ({"on_masked": "ignore"}, "`on_masked`"),
        ({"scenario": "allocate"}, "for jobs, not allocate"),
        ({"trace": "missing.swf"}, "missing.swf"),
        ({"warm_up": "1 d", "length": 4}, "`warm_up`: it covers all"),
        ({"prcs": 4}, "prcs"),
    ],
)
def test_a_wrong_argument_is_named(keys, message):
    with pytest.raises(cloudlab.InputError, match=message):
        make("Jobs", **keys)


def test_a_wrong_option_is_named():
    for options in ({"start": 7000}, {"strat": 0}, {"teacher": "best"}, {"length": 0}):
        with pytest.raises(cloudlab.InputError, match=next(iter(options))):
            make("Jobs").reset(options=options)


def resets(name):
    env = make(name, length=2, **SMALL[name] | ({"hosts": 12} if name == "Consolidate" else {}))
    peaks = []
    for count in (2_000, 100_000):
        for _ in range(count):
            env.reset()
            env.step(env.teacher_action())
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(peaks[1] - peaks[0])


@each_kind
@pytest.mark.skipif(sys.platform != "linux", reason="the unit of the peak differs")
def test_memory_stays_flat_over_100000_resets(name):
    """In a process of its own, whose peak no other test has raised."""
    code = f"import runpy; runpy.run_path({__file__!r})['resets']({name!r})"
    growth_kib = int(subprocess.check_output([sys.executable, "-c", code]))
    assert growth_kib < 1024


@pytest.mark.skipif("CLOUDLAB_DATA" not in os.environ, reason="needs the recorded results")
@pytest.mark.parametrize("trace", ["lublin_256.swf", "lublin_256_new2"])
def test_the_heuristics_give_rlschedulers_slowdowns(trace):
    folder = Path(os.environ["CLOUDLAB_DATA"], "reference/rlscheduler")
    rows = csv.DictReader((folder / "bounded_slowdown.csv").read_text().splitlines())
    rows = [row for row in rows if (row["trace"], row["backfill"]) == (trace, "0")]
    assert len(rows) == 10
    env = make("Jobs", trace=folder / f"traces/{trace}.gz", part="all", final_picks=True)
    for row in rows:
        for column in ("fcfs", "sjf", "f1", "wfp3_true_wait", "unicep_true_wait"):
            env.reset(options={"start": int(row["start_row"]), "teacher": column.split("_")[0]})
            total = sum(env.step(env.teacher_action())[1] for _ in range(1024))
            assert -total / 1024 == pytest.approx(float(row[column]), rel=1e-11)
