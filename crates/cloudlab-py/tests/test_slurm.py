"""Python policies on a real Slurm: `.ci/slurm pytest -m slurm`."""

import os
import signal
from pathlib import Path

import pytest
from rewritten import JOBS, assert_twins

import cloudlab

pytestmark = pytest.mark.slurm


@pytest.fixture(autouse=True)
def private_cluster():
    assert "ClusterName=loopback" in Path(os.environ["SLURM_CONF"]).read_text()


def test_a_rewritten_policy_gives_the_same_on_slurm(capsys):
    study = {"scenario": JOBS, "policies": ["sjf+easy", "py-sjf+easy"], "seeds": 4}
    slurm = {"runs_per_task": 4, "cpus_per_task": 2}
    results = cloudlab.sweep(study, out="out", slurm=slurm)
    assert "Submitted job" in capsys.readouterr().err
    assert_twins(results, "sjf+easy", "py-sjf+easy")
    assert results.to_json() == cloudlab.sweep(study).to_json()


def test_ctrl_c_leaves_the_tasks_and_the_same_call_collects_them():
    study = {"scenario": JOBS, "policies": ["fcfs", "easy"]}
    options = {"out": "out", "slurm": {"runs_per_task": 2, "options": ["--begin=now+4"]}}

    def interrupt(label, share):
        if "waiting" in label:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        cloudlab.sweep(study, progress=interrupt, **options)
    assert list(cloudlab.sweep(study, **options).runs["status"]) == ["done", "done"]


def test_a_task_runs_the_policy_as_submitted_and_sends_its_traceback(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("divisor.py").write_text("def divide():\n    return 1 / 0\n")

    @cloudlab.queue_order
    def frail(job):
        import divisor

        return divisor.divide()

    def mend(label, share):
        if "waiting" in label:
            Path("divisor.py").write_text("def divide():\n    return 1 / 1\n")

    slurm = {"runs_per_task": 1, "options": ["--begin=now+3"]}
    with pytest.raises(cloudlab.CloudlabError, match="ZeroDivisionError") as caught:
        cloudlab.sweep(scenario="jobs", policies=[frail], out="out", slurm=slurm, progress=mend)
    assert "1 / 1" in Path("divisor.py").read_text()
    assert "return divisor.divide()" in str(caught.value.__cause__)
