"""Built-in policies, written again in Python."""

import math

import cloudlab


@cloudlab.queue_order("py-sjf")
def shortest_first(job):
    return job.estimate_s


@cloudlab.queue_order("py-p-backfill")
def by_class(job, now_s):
    return job.priority, job.submit_s - now_s


@cloudlab.allocation_score("py-dot-product")
def dot_product(offer):
    most_cores, most_gpus = max(offer.largest.cores, 128), max(offer.largest.gpus, 8)
    cores = offer.free.cores / most_cores * (offer.request.cores / most_cores)
    gpus = offer.free.gpus / most_gpus * (offer.request.gpus / most_gpus)
    return math.trunc(100 * (1 - (cores + gpus) / 2))


@cloudlab.allocation_score("py-best-fit")
class BestFit:
    def __call__(self, offer):
        free = offer.free
        return -(round(free.gpus * 1000) << 38 | round(free.cores * 1000) << 20 | free.memory_mib)

    def tie_break(self, offer):
        return -sum(offer.free_by_numa[numa].cores for numa in offer.numa_nodes)


@cloudlab.overload_detector("py-thr")
class Threshold:
    def __init__(self, threshold=0.8):
        self.threshold = threshold

    def __call__(self, host):
        return host.load > self.threshold


@cloudlab.controller("py-npa")
class FirstFitAtPeak:
    power_mode = "always-peak"

    def supply(self, datacenter, vms):
        for vm in vms:
            for host in datacenter.hosts:
                if host.reserved_mips + vm.mips <= host.mips and datacenter.can_place(vm, host):
                    datacenter.place(vm, host)
                    break


@cloudlab.lease_admission("py-queue-limit")
def queue_limit(lease, load, length=10):
    return lease.kind != "best-effort" or load.queued < length


JOBS = {"kind": "jobs", "synthetic": {"jobs": 300}}
VMS = {"kind": "consolidate", "generate": {"vms": 30, "duration": "3 h"}, "hosts": 24}
REQUESTS = {"kind": "allocate", "generate": {"requests": 400}}
LEASES = {"kind": "lease", "synthetic": {"leases": 120}}
CLOUD = {"kind": "cloud", "hosts": 8, "duration": "8 h"}

TWINS = [
    (JOBS, "sjf+easy", "py-sjf+easy"),
    (JOBS, "p-backfill+conservative", "py-p-backfill+conservative"),
    (REQUESTS, "best-fit", "py-best-fit"),
    (REQUESTS, "dot-product", "py-dot-product"),
    (VMS, "thr-mmt:threshold=0.6", "py-thr-mmt:threshold=0.6"),
    ({**VMS, "rules": "cloudsim"}, "thr-mu", "py-thr-mu"),
    (CLOUD, "sjf+queue-limit:length=1", "py-sjf+py-queue-limit:length=1"),
    (VMS, "npa", "py-npa"),
    (LEASES, "queue-limit:length=1", "py-queue-limit:length=1"),
]
"""A scenario, a built-in policy, and the same in Python."""


def assert_twins(results, built_in, ours):
    runs = results.to_dict()["runs"]
    metrics = [[r["metrics"] for r in runs if r["label"] == label] for label in (built_in, ours)]
    assert metrics[0] and metrics[0] == metrics[1]
