"""What would this policy do to my data centre?

`run` runs a scenario, and `sweep` a study of many. `kinds`, `template` and `policies` say what can
be run. The decorators, such as `queue_order`, add policies of your own.

>>> outcome = run("consolidate", policies=["lr-mmt", "forecast"], hosts=400)
>>> outcome.metrics["energy_kwh"]
"""

from cloudlab._arrays import Fit, Placement, Ranking, fit_lifetimes, place, topsis
from cloudlab._catalogue import kinds, policies
from cloudlab._errors import CloudlabError, InputError, PolicyError, Refusal
from cloudlab._native import (
    AllocationEvent,
    Amount,
    Datacenter,
    Host,
    HostLoad,
    Job,
    Lease,
    Offer,
    SiteLoad,
    Vm,
    __version__,
    template,
)
from cloudlab._outcome import Chart, Outcome
from cloudlab._policies import (
    Metric,
    allocation_score,
    controller,
    lease_admission,
    overload_detector,
    queue_order,
)
from cloudlab._run import run
from cloudlab._scenario import Scenario
from cloudlab._sweep import SweepResults, sweep

__all__ = [
    "AllocationEvent",
    "Amount",
    "Chart",
    "CloudlabError",
    "Datacenter",
    "Fit",
    "Host",
    "HostLoad",
    "InputError",
    "Job",
    "Lease",
    "Metric",
    "Offer",
    "Outcome",
    "Placement",
    "PolicyError",
    "Ranking",
    "Refusal",
    "Scenario",
    "SiteLoad",
    "SweepResults",
    "Vm",
    "__version__",
    "allocation_score",
    "controller",
    "fit_lifetimes",
    "kinds",
    "lease_admission",
    "overload_detector",
    "place",
    "policies",
    "queue_order",
    "run",
    "sweep",
    "template",
    "topsis",
]


def _register_environments() -> None:
    import warnings
    from importlib.util import find_spec

    if find_spec("gymnasium"):
        try:
            from cloudlab import envs
        except ImportError as error:
            warnings.warn(f"cloudlab's environments need Gymnasium 1.1 or later: {error}")
        else:
            envs.register()


_register_environments()
