"""Steps a second of the environments, on the set-ups of SPANE and RLScheduler.

    python time_environments.py DIR

DIR is the folder of `cargo xtask conformance`. Each time includes the resets, and choosing the
first action that the mask allows. It exits with 1 if a target is missed.
"""

import csv
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gymnasium

import cloudlab  # noqa: F401, which registers the environments

SPANE_STEPS_PER_SECOND = 16_400
RLSCHEDULER_STEPS_PER_SECOND = 732


def play(env: gymnasium.Env[Any, Any], episodes: Iterable[dict[str, int]]) -> int:
    steps = 0
    for options in episodes:
        _, info = env.reset(options=options)
        is_over = False
        while not is_over:
            _, _, is_over, _, info = env.step(info["action_mask"].argmax())
            steps += 1
    return steps


def play_copies(envs: gymnasium.vector.VectorEnv[Any, Any, Any], rounds: int) -> int:
    """A step that only resets a copy is not counted."""
    _, info = envs.reset(seed=1)
    steps = 0
    for _ in range(rounds):
        _, _, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        steps += envs.num_envs - int(ended.sum())
    return steps


def measure(name: str, work: Callable[[], int], target: int = 0, by_clock: bool = False) -> bool:
    cpu, clock = time.process_time(), time.perf_counter()
    steps = work()
    per_cpu, per_clock = steps / (time.process_time() - cpu), steps / (time.perf_counter() - clock)
    is_met = (per_clock if by_clock else per_cpu) >= target
    verdict = f"; target {target:,}: {'met' if is_met else 'MISSED'}" if target else ""
    print(f"{name}: {per_cpu:,.0f} steps a CPU second, {per_clock:,.0f} by the clock{verdict}")
    return is_met


def main(folder: Path) -> bool:
    def rows(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((folder / "reference" / name).read_text().splitlines()))

    spane: dict[str, Any] = {
        "requests": folder / "data/huawei-east-1/Huawei-East-1-lt.csv.gz",
        "hosts": 5,
        "when_full": "wait",
        "part": "all",
    }
    stretches = [
        {"start": int(row["start_row"]), "length": int(row["vms"])}
        for row in rows("spane/episodes_5_servers.csv")
    ]
    starts = [{"start": int(row["start_row"])} for row in rows("rlscheduler/bounded_slowdown.csv")]
    lublin = folder / "reference/rlscheduler/traces/lublin_256.swf.gz"

    allocate = gymnasium.make("cloudlab/Allocate-v0", **spane)
    jobs = gymnasium.make("cloudlab/Jobs-v0", trace=lublin, part="all", final_picks=True)
    consolidate = gymnasium.make("cloudlab/Consolidate-v0")
    copies = gymnasium.make_vec("cloudlab/Allocate-v0", 256, threads=2, **spane)
    return all(
        [
            measure("Allocate", lambda: play(allocate, stretches), 10 * SPANE_STEPS_PER_SECOND),
            measure("Jobs", lambda: play(jobs, starts * 4), 100 * RLSCHEDULER_STEPS_PER_SECOND),
            measure("Consolidate", lambda: play(consolidate, [{}] * 200)),
            measure("Allocate, 256 copies", lambda: play_copies(copies, 12_000), 10**6, True),
        ]
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
