"""The package as a whole: its command, stubs and docstrings."""

import inspect
import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import cloudlab


def test_the_command_has_the_executable_s_statuses(python):
    command = ["-m", "cloudlab"]
    assert python(*command, "--version").stdout == f"cloudlab {cloudlab.__version__}\n"
    assert "--python FILE" in python(*command, "--help").stdout
    assert "Usage: cloudlab jobs" in python(*command, "jobs", "--nope", status=2).stderr
    assert "error: gone.py" in python(*command, "jobs", "--python=gone.py", status=2).stderr


def test_the_command_takes_policies_from_a_file(python):
    Path("mine.py").write_text(
        "import cloudlab\n"
        "@cloudlab.queue_order\n"
        "def mine(job, divisor=1):\n"
        "    'Prints, and divides'\n"
        "    print(job)\n"
        "    return job.estimate_s / divisor\n"
    )
    command = ["-m", "cloudlab", "--python", "mine.py"]
    assert "Prints, and divides" in python(*command, "policies", "jobs").stdout
    ended = python(*command, "jobs", "--policy", "sjf,mine", "--json")
    built_in, ours = json.loads(ended.stdout)["runs"]
    assert built_in["metrics"] == ours["metrics"] and "Job(estimate_s=" in ended.stderr
    ended = python(*command, "jobs", "--policy", "mine:divisor=0", status=1)
    assert "return job.estimate_s / divisor" in ended.stderr


def test_it_runs_without_frames_until_one_is_wanted(python):
    script = (
        "import sys; sys.modules['pandas'] = sys.modules['polars'] = None\n"
        "import cloudlab; outcome = cloudlab.run('jobs'); print(outcome); outcome.metrics"
    )
    ended = python("-c", script, status=1)
    assert "Mean wait" in ended.stdout and "pip install pandas" in ended.stderr


def test_no_key_is_hidden_by_an_option(python):
    def keys(*arguments):
        return json.loads(python("-m", "cloudlab", "schema", *arguments).stdout)

    of_kinds = {key for case in keys()["allOf"] for key in case["then"]["properties"]}
    assert "policies" in of_kinds
    assert of_kinds.isdisjoint(cloudlab.run.__kwdefaults__)
    assert keys("study")["properties"].keys() & cloudlab.sweep.__kwdefaults__.keys() == {"slurm"}


def test_the_stubs_match_the_engine(python):
    Path("allowed.txt").write_text(r"cloudlab\._native\.__all__")
    python("-m", "mypy.stubtest", "--allowlist", "allowed.txt", "cloudlab._native")


def test_all_that_is_public_has_a_docstring():
    for name in set(cloudlab.__all__) - {"__version__"}:
        item = getattr(cloudlab, name)
        members = vars(item).items() if inspect.isclass(item) else []
        for member, value in [(name, item), *members]:
            is_code = callable(value) or inspect.isdatadescriptor(value)
            assert value.__doc__ or member.startswith("_") or not is_code, f"{name}.{member}"


def test_a_long_command_shows_the_time_left_on_a_terminal_and_ends_on_ctrl_c():
    screen, terminal = pty.openpty()
    arguments = "consolidate --vms 4000 --memory-overcommit 8 --set generate.duration=30d --out day"
    command = [sys.executable, "-m", "cloudlab", *arguments.split()]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stderr=terminal, env=environment) as child:
        os.close(terminal)
        shown = b""
        while not re.search(rb"[1-9] %, \w+ left", shown):
            shown += os.read(screen, 4096)
        child.send_signal(signal.SIGINT)
        while b"written" not in shown:
            shown += os.read(screen, 4096)
    # The bar's line is erased before the message.
    assert b"\x1b[2KInterrupted. Nothing was written" in shown
    assert child.returncode == -signal.SIGINT
    assert not os.path.exists("day")
