"""Gymnasium environments made from scenarios, and trained agents as policies.

`import cloudlab` registers `cloudlab/Allocate-v0`, `cloudlab/Jobs-v0` and
`cloudlab/Consolidate-v0`, for `gymnasium.make` and `gymnasium.make_vec`.
"""

import gymnasium

from cloudlab.envs._agents import as_policy, evaluate
from cloudlab.envs._single import AllocateEnv, ConsolidateEnv, Env, JobsEnv
from cloudlab.envs._vector import AllocateVectorEnv, ConsolidateVectorEnv, JobsVectorEnv, VectorEnv

__all__ = [
    "AllocateEnv",
    "AllocateVectorEnv",
    "ConsolidateEnv",
    "ConsolidateVectorEnv",
    "Env",
    "JobsEnv",
    "JobsVectorEnv",
    "VectorEnv",
    "as_policy",
    "evaluate",
    "register",
]


def register() -> None:
    """Adds the environments to Gymnasium's registry, unless they are there."""
    for kind in ("Allocate", "Jobs", "Consolidate"):
        name = f"cloudlab/{kind}-v0"
        if name not in gymnasium.registry:
            gymnasium.register(
                name,
                entry_point=f"cloudlab.envs:{kind}Env",
                vector_entry_point=f"cloudlab.envs:{kind}VectorEnv",
                # An environment refuses a step out of order by itself.
                order_enforce=False,
                disable_env_checker=True,
            )
