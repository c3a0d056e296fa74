"""Constant-step Q-learning on any model, as an expert would write it in Numba: ragged rows, a binary search for the
outcome, and O(1) averaging."""

import numpy as np
from numba import njit
from numba_baseline import ALPHAS, Floats
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@njit(fastmath=True, error_model="numpy", inline="always")
def epsilon_greedy(
    q: Floats, first: int, end: int, epsilon: float, rng: np.random.Generator
) -> int:
    u = rng.random()
    if u < epsilon:
        return min(first + int(u / epsilon * (end - first)), end - 1)
    best, top, ties = first, q[first], 1
    for entry in range(first + 1, end):
        if q[entry] > top:
            best, top, ties = entry, q[entry], 1
        elif q[entry] == top:
            ties += 1
    if ties > 1:
        skip = int(rng.random() * ties)
        for entry in range(best, end):
            if q[entry] == top:
                if skip == 0:
                    return entry
                skip -= 1
    return best


@njit(fastmath=True, error_model="numpy", inline="always")
def row_maximum(q: Floats, first: int, end: int) -> float:
    top: float = q[first]
    for entry in range(first + 1, end):
        top = max(top, q[entry])
    return top


@njit(fastmath=True, error_model="numpy", inline="always")
def softmax(
    q: Floats, first: int, end: int, temperature: float, sums: Floats, rng: np.random.Generator
) -> int:
    top = row_maximum(q, first, end)
    total = 0.0
    for entry in range(first, end):
        total += np.exp((q[entry] - top) / temperature)
        sums[entry] = total
    u = rng.random() * total
    chosen = first
    for entry in range(first, end - 1):
        chosen += sums[entry] <= u
    return chosen


@njit(fastmath=True, error_model="numpy")
def general_loop(
    first_entry: Integers,
    first_outcome: Integers,
    cumulative: Floats,
    successors: Integers,
    rewards: Floats,
    noises: Floats,
    starts: Integers,
    epsilon: float,
    temperature: float,
    time_limit: int,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """The averaged table for each of ALPHAS, by entry, with γ = 0.9. A positive temperature chooses softmax, and a time
    limit of 0 is none."""
    entries = len(first_outcome) - 1
    averages, sums = np.zeros((len(ALPHAS), entries)), np.zeros(entries)
    for level, alpha in enumerate(ALPHAS):
        q, weighted_changes = np.zeros(entries), averages[level]
        state, age = starts[int(rng.random() * len(starts))], 0
        for step in range(steps):
            first, end = first_entry[state], first_entry[state + 1]
            if temperature > 0:
                entry = softmax(q, first, end, temperature, sums, rng)
            else:
                entry = epsilon_greedy(q, first, end, epsilon, rng)
            low, high = first_outcome[entry], first_outcome[entry + 1] - 1
            if low < high:
                u = rng.random()
                while low < high:
                    middle = (low + high) >> 1
                    if u < cumulative[middle]:
                        high = middle
                    else:
                        low = middle + 1
            state, target = successors[low], rewards[low]
            if noises[low] > 0:
                target += noises[low] * rng.standard_normal()
            if state >= 0:
                target += 0.9 * row_maximum(q, first_entry[state], first_entry[state + 1])
            change = alpha * (target - q[entry])
            q[entry] += change
            weighted_changes[entry] += change * (steps - step)
            age += 1
            if state < 0 or age == time_limit:
                age = 0
                state = starts[int(rng.random() * len(starts))] if len(starts) > 1 else starts[0]
    return averages / steps
