"""Action spaces whose samples obey the mask."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray

Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]

if TYPE_CHECKING:
    _Discrete = Discrete[np.int64]
else:
    # It takes no parameter in earlier releases of Gymnasium.
    _Discrete = Discrete


class MaskedDiscrete(_Discrete):
    """Actions, of which `sample()` draws one that is allowed now."""

    allowed: Mask | None = None
    latest: object = None
    """The object that `sample()` last gave."""

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        if mask is not None or probability is not None or self.allowed is None:
            action = super().sample(mask, probability)
        else:
            choices = np.flatnonzero(self.allowed)
            action = choices[self.np_random.integers(len(choices))]
        self.latest = action
        return action


class MaskedMultiDiscrete(MultiDiscrete):
    """An action for each copy, of which `sample()` draws those that are allowed now."""

    allowed: Mask | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> NDArray[np.int64]:
        if mask is not None or probability is not None or self.allowed is None:
            return super().sample(mask, probability)
        scores = np.where(self.allowed, self.np_random.random(self.allowed.shape), -1.0)
        return np.asarray(scores.argmax(axis=1), dtype=np.int64)


def next_allowed(actions: Any, masks: Mask) -> Any:
    """Each action if it is allowed, or else the next that is, going round."""
    count = masks.shape[-1]
    distances = (np.arange(count) - np.expand_dims(actions, -1)) % count
    return np.where(masks, distances, count).argmin(axis=-1)
