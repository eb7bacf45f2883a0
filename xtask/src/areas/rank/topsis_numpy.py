"""Times TOPSIS in plain numpy on the matrix that arrives on standard input as raw doubles.

Arguments: the number of columns, the normalisation and the number of calls. Even columns are costs.
Prints the median CPU seconds of a call, and the sum of the scores.
"""

import statistics
import sys
import time

import numpy as np
from numpy.typing import NDArray


def closeness(x: NDArray[np.float64], normalization: str) -> NDArray[np.float64]:
    columns = x.shape[1]
    cost = np.arange(columns) % 2 == 0
    divisor = np.sqrt((x * x).sum(axis=0)) if normalization == "vector" else np.ptp(x, axis=0)
    v = x * (1 / columns / divisor)
    high, low = v.max(axis=0), v.min(axis=0)
    ideal = np.sqrt(((v - np.where(cost, low, high)) ** 2).sum(axis=1))
    anti_ideal = np.sqrt(((v - np.where(cost, high, low)) ** 2).sum(axis=1))
    scores: NDArray[np.float64] = anti_ideal / (ideal + anti_ideal)
    return scores


def main() -> None:
    columns, normalization, calls = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    x = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, columns).copy()
    seconds: list[float] = []
    for _ in range(calls):
        start = time.process_time()
        scores = closeness(x, normalization)
        seconds.append(time.process_time() - start)
    print(statistics.median(seconds), scores.sum())


main()
