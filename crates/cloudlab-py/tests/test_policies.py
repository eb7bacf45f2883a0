"""Policies in Python, within one process."""

import functools
import gc
import math
import signal
import traceback
import weakref

import numpy as np
import pandas as pd
import pytest
from rewritten import CLOUD, JOBS, LEASES, REQUESTS, TWINS, VMS, assert_twins

import cloudlab

ROLES = [
    (cloudlab.queue_order, JOBS, "mine+easy"),
    (cloudlab.allocation_score, REQUESTS, "mine"),
    (cloudlab.overload_detector, VMS, "mine-mmt"),
    (cloudlab.lease_admission, LEASES, "mine"),
    (cloudlab.controller, VMS, "mine"),
]


def define(role, answer):
    is_pair = role is cloudlab.lease_admission
    role("mine", (lambda lease, load: answer()) if is_pair else (lambda subject: answer()))


@pytest.mark.parametrize(("scenario", "built_in", "ours"), TWINS)
def test_a_rewritten_policy_gives_the_same_results(scenario, built_in, ours):
    outcome = cloudlab.run(scenario, policies=[built_in, ours])
    assert_twins(outcome, built_in, ours)
    for name in outcome.tables[built_in]:
        assert outcome.table(ours, name).equals(outcome.table(built_in, name))


@pytest.mark.parametrize(("role", "scenario", "label"), ROLES)
def test_an_exception_arrives_with_its_traceback(role, scenario, label):
    class Gone(Exception):
        pass

    def deep():
        raise Gone("no model")

    define(role, deep)
    with pytest.raises(Gone) as caught:
        cloudlab.run(scenario, policies=label)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "deep"
    assert f"under {label}, the policy `mine` failed at " in caught.value.__notes__[0]


@pytest.mark.parametrize(("role", "scenario", "label"), ROLES[:4])
@pytest.mark.parametrize("answer", [math.nan, None, "1", (1, math.nan)])
def test_a_meaningless_answer_is_refused(role, scenario, label, answer):
    define(role, lambda: answer)
    with pytest.raises(cloudlab.PolicyError, match="`mine` failed at .* and must return") as caught:
        cloudlab.run(scenario, policies=label)
    assert f"it returned {answer!r}" in str(caught.value)


@pytest.mark.parametrize(("role", "scenario", "label"), ROLES[:4])
def test_numpy_s_scalars_are_answers(role, scenario, label):
    define(role, lambda: np.True_)
    assert cloudlab.run(scenario, policies=label).labels == [label]


def test_ctrl_c_reaches_a_policy_that_never_returns():
    @cloudlab.queue_order
    def stuck(job):
        signal.raise_signal(signal.SIGINT)
        while True:
            pass

    with pytest.raises(KeyboardInterrupt):
        cloudlab.run(JOBS, policies=[stuck])


def test_an_order_that_takes_the_time_is_asked_again():
    asked = {"once": 0, "again": 0}

    def count(name):
        asked[name] += 1
        return 0

    cloudlab.queue_order("once", lambda job: count("once"))
    cloudlab.queue_order("again", lambda job, now_s: count("again"))
    cloudlab.run(JOBS, policies=["once", "again"])
    assert asked["once"] == 300 < asked["again"]


def test_parameters_are_read_by_their_types():
    seen = []

    @cloudlab.queue_order
    class Mine:
        def __init__(self, seed, size: int = 1, scale=1, on=False, word="", limit=None):
            seen.append((seed, size, scale, on, word, limit))

        def __call__(self, job):
            return 0

    label = "mine:scale=0.5:on=true:word=12:limit=3"
    cloudlab.run(JOBS, policies=label, seed=9, parameters={"mine": {"size": 4}})
    assert seen[-1] == (9, 4, 0.5, True, "12", 3)
    for label, words in [
        ("mine:size=1.5", '`size` cannot be "1.5": it must be a whole number'),
        ("mine:scale=nan", "it must be a number"),
        ("mine:on=maybe", "true or false"),
        ("mine:sise=1", "did you mean `size`"),
        ("mien", "mine"),
    ]:
        with pytest.raises(cloudlab.InputError, match=words):
            cloudlab.run(JOBS, policies=label)


def test_a_constructor_s_exception_arrives():
    @cloudlab.queue_order
    class Mine:
        def __init__(self):
            raise FileNotFoundError("weights.npy")

        def __call__(self, job):
            return 0

    with pytest.raises(FileNotFoundError, match="weights.npy"):
        cloudlab.run(JOBS, policies=[Mine])


def test_what_cannot_be_a_policy_is_refused_at_once():
    for name, policy, kind, words in [
        ("sjf", lambda job: 0, cloudlab.InputError, "name of a built-in queue order"),
        ("a b", lambda job: 0, cloudlab.InputError, "only letters"),
        ("mine", lambda: 0, TypeError, r"must take \(job\) or \(job, now_s\)"),
        ("mine", type("Empty", (), {}), TypeError, "its __call__ must take"),
        ("mine", 3, TypeError, "a function or a class"),
    ]:
        with pytest.raises(kind, match=words):
            cloudlab.queue_order(name, policy)


class Counting:
    def __init__(self, report=None):
        self.calls = 0
        self.report = report

    def __call__(self, job):
        self.calls += 1
        return 0

    def metrics(self):
        share = cloudlab.Metric(1 / self.calls, "Share", "fraction", "higher")
        return self.report or {"calls": self.calls, "share": share, "none": None}


@pytest.mark.parametrize("policy", [Counting, Counting()])
def test_each_run_has_its_own_instance_and_metrics(policy):
    cloudlab.queue_order("mine", policy)
    outcome = cloudlab.run(JOBS, policies=["mine", "easy", "mine+easy"])
    assert outcome.metrics["calls"].fillna(-1).tolist() == [300, -1, 300]
    assert list(outcome.definitions.loc["share"]) == ["Share", "fraction", "higher"]
    assert outcome.to_dict()["runs"][0]["undefined"]["none"] == "the policy gave none"
    assert "Share (%)" in repr(outcome)


@pytest.mark.parametrize(
    ("role", "scenario", "label"),
    [
        *ROLES,
        (cloudlab.overload_detector, {"kind": "supply", "hosts": 20, "tasks": 10}, "mine-mmt"),
        (cloudlab.controller, {"kind": "supply", "hosts": 20, "tasks": 10}, "mine"),
    ],
)
def test_every_role_reports_metrics_and_is_let_go(role, scenario, label):
    instances = weakref.WeakSet()

    class Mine:
        def __init__(self):
            instances.add(self)

        def __call__(self, subject):
            return False

        def metrics(self):
            return {"answer": np.int64(42)}

    if role is cloudlab.lease_admission:
        Mine.__call__ = lambda self, lease, load: True
    role(Mine)
    assert cloudlab.run(scenario, policies=label).metrics.loc[label, "answer"] == 42
    gc.collect()
    assert not instances


@pytest.mark.parametrize(
    ("report", "words"),
    [
        ({"mean_wait_s": 0}, "`mean_wait_s`, which is a built-in metric"),
        ({"=cmd": 0}, "cannot be called"),
        ({"mine": "high"}, "must be a number or None"),
        ([1], "must return a dictionary"),
    ],
)
def test_wrong_metrics_are_refused(report, words):
    cloudlab.queue_order("mine", Counting(report))
    with pytest.raises(cloudlab.CloudlabError, match=words):
        cloudlab.run(JOBS, policies="mine")


def test_a_metric_of_several_instances_is_undefined():
    cloudlab.queue_order("mine", Counting)
    busy = {**CLOUD, "hosts": 16, "duration": "12 h"}
    for is_shared, is_undefined in [(True, False), (False, True)]:
        outcome = cloudlab.run(busy, policies="mine", jobs_belong_to_leases=not is_shared)
        assert outcome.metrics["calls"].isna().item() == is_undefined


def test_a_partial_is_a_policy():
    cloudlab.queue_order("mine", functools.partial(lambda job, sign: sign * job.estimate_s, sign=1))
    assert_twins(cloudlab.run(JOBS, policies="sjf,mine"), "sjf", "mine")


def test_a_score_observes_and_breaks_ties():
    @cloudlab.allocation_score
    class RoundRobin:
        last = -1

        def __call__(self, offer):
            return -((offer.host - self.last - 1) % 3)

        def tie_break(self, offer):
            return offer.numa_nodes[0]

        def observe(self, event):
            if event.kind == "placed":
                self.last = event.host
            return event.kind == "placed"

    offers = []
    requests = pd.DataFrame({"cores": [1] * 6, "memory (GiB)": [2] * 6})
    host = {"cores": 8, "memory": "16 GiB", "numa_nodes": 2}
    outcome = cloudlab.run("allocate", requests=requests, hosts=3, host=host, policies=[RoundRobin])
    hosts = list(outcome.table("requests")["host"])
    assert hosts[:3] == hosts[3:] and len(set(hosts)) == 3

    RoundRobin.__call__ = lambda self, offer: offers.append(offer) or -offer.host
    cloudlab.run("allocate", requests=requests[:2], hosts=1, host=host, policies=[RoundRobin])
    assert [numa.cores for numa in offers[-1].free_by_numa] == [4, 3]
    assert (offers[-1].left.cores, offers[-1].left.memory_mib) == (6, 12288)


def test_a_controller_migrates_at_each_tick():
    ticks, moved = [], []

    @cloudlab.controller
    def shuffle(datacenter):
        ticks.append(datacenter.now_s)
        vm = next(vm for host in datacenter.hosts for vm in host.vms if not vm.migrating_to)
        target = next(host for host in datacenter.hosts if datacenter.can_migrate(vm, host))
        with pytest.raises(cloudlab.Refusal, match="is there already"):
            datacenter.migrate(vm, vm.host)
        datacenter.migrate(vm, target)
        assert vm.migrating_to == target and vm in target.incoming
        assert vm.history[0] * vm.mips == pytest.approx(vm.demand_mips)
        moved.append(vm)

    outcome = cloudlab.run(VMS, policies=[shuffle])
    assert ticks[:2] == [300, 600]
    assert outcome.metrics.loc["shuffle", "migrations"] == len(moved)
    with pytest.raises(cloudlab.CloudlabError, match="only while their controller"):
        _ = moved[0].host

    cloudlab.controller("stray", lambda dc: dc.migrate(moved[0], dc.hosts[0]))
    with pytest.raises(cloudlab.InputError, match="another run"):
        cloudlab.run(VMS, policies="stray")


def test_a_controller_hears_of_outages():
    @cloudlab.controller
    class Listener:
        def __init__(self):
            self.states = []

        def tick(self, datacenter):
            pass

        def host_failed(self, datacenter, host):
            self.states.append(host.state)

        host_repaired = host_failed

        def metrics(self):
            return {"downs": self.states.count("down"), "all": len(self.states)}

    uptime, repair = ({"distribution": "exponential", "mean": mean} for mean in ("5 h", "5 min"))
    failures = [{"uptime": uptime, "repair": repair}]
    outcome = cloudlab.run("supply", hosts=20, tasks=10, failures=failures, policies=[Listener])
    assert 0 < outcome.metrics.loc["listener", "downs"] < outcome.metrics.loc["listener", "all"]


def test_the_interpreter_survives_what_a_policy_does(python):
    script = """
import cloudlab, sys, threading

def endless(job):
    return endless(job)

for policy, raised in [(endless, RecursionError), (lambda job: sys.exit(3), SystemExit)]:
    try:
        cloudlab.run("jobs", policies=[cloudlab.queue_order("mine", policy)])
    except raised:
        print("caught")

asked = threading.Event()
cloudlab.queue_order("mine", lambda job, now_s: asked.set() or 0)
settings = {"policies": "mine", "synthetic": {"jobs": 100_000}}
threading.Thread(target=cloudlab.run, args=["jobs"], kwargs=settings, daemon=True).start()
asked.wait()
"""
    assert python("-c", script).stdout.split() == ["caught", "caught"]
