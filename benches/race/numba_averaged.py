"""Q-learning `with averaged-greedy` under ε-greedy on any model, as an expert would write it in Numba: one trajectory feeds all
step sizes, and each state keeps its greedy action."""

import numpy as np
from numba import njit
from numba_baseline import ALPHAS, Floats
from numba_general import Integers, epsilon_greedy


@njit(fastmath=True, error_model="numpy")
def averaged_loop(
    first_entry: Integers,
    first_outcome: Integers,
    cumulative: Floats,
    successors: Integers,
    rewards: Floats,
    noises: Floats,
    starts: Integers,
    epsilon: float,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """The averaged table for each of ALPHAS, by entry, with γ = 0.9."""
    entries, states = len(first_outcome) - 1, len(first_entry) - 1
    q, weighted_changes = np.zeros((entries, len(ALPHAS))), np.zeros((entries, len(ALPHAS)))
    running, updates, copy = np.zeros(entries), np.zeros(entries), np.zeros(entries)
    visits, next_renewal = np.zeros(states, np.int64), np.zeros(states, np.int64)
    # -1 where several actions tie.
    greedy = np.full(states, -1)
    state = starts[int(rng.random() * len(starts))]
    for step in range(steps):
        first, end = first_entry[state], first_entry[state + 1]
        u = rng.random()
        if u < epsilon:
            entry = min(first + int(u / epsilon * (end - first)), end - 1)
        elif greedy[state] >= 0:
            entry = greedy[state]
        else:
            entry = epsilon_greedy(copy, first, end, 0.0, rng)
        # As in general_loop. A function for both made Numba slower, which would flatter qbias.
        low, high = first_outcome[entry], first_outcome[entry + 1] - 1
        if low < high:
            u = rng.random()
            while low < high:
                middle = (low + high) >> 1
                if u < cumulative[middle]:
                    high = middle
                else:
                    low = middle + 1
        reached, reward = successors[low], rewards[low]
        if noises[low] > 0:
            reward += noises[low] * rng.standard_normal()
        best, discount = entry, 0.0
        if reached >= 0:
            best, discount = greedy[reached], 0.9
            if best < 0:
                best = epsilon_greedy(
                    copy, first_entry[reached], first_entry[reached + 1], 0.0, rng
                )
        for level in range(len(ALPHAS)):
            change = ALPHAS[level] * (reward + discount * q[best, level] - q[entry, level])
            q[entry, level] += change
            weighted_changes[entry, level] += change * (steps - step)
        updates[entry] += 1
        running[entry] += 4 / (updates[entry] + 3) * (q[entry, 0] - running[entry])
        visits[state] += 1
        if visits[state] >= next_renewal[state]:
            next_renewal[state] = visits[state] + visits[state] // 16
            row = copy[first:end]
            row[:] = running[first:end]
            greedy[state] = first + row.argmax() if (row == row.max()).sum() == 1 else -1
        state = reached if reached >= 0 else starts[int(rng.random() * len(starts))]
    averages: Floats = weighted_changes.T.copy() / steps
    return averages
