"""Constant-step Q-learning with linear features, as an expert would write it in Numba: one loop for dense features and one
for sparse ones, with O(1) averaging."""

import numpy as np
from numba import njit
from numba_baseline import ALPHAS, Floats
from numba_general import Integers, epsilon_greedy


@njit(fastmath=True, error_model="numpy", inline="always")
def value(features: Floats, columns: Integers | None, weights: Floats, entry: int) -> float:
    total = 0.0
    for i in range(features.shape[1]):
        total += features[entry, i] * weights[i if columns is None else columns[entry, i]]
    return total


@njit(fastmath=True, error_model="numpy")
def feature_loop(
    successors: Integers,
    cumulative: Floats,
    rewards: Floats,
    noise: float,
    features: Floats,
    columns: Integers | None,
    dimension: int,
    epsilon: float,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """The averaged Φθ for each of ALPHAS, by entry, with γ = 0.9. The model's arrays are by state, action and outcome. Each
    entry's `features` stand in its `columns`, or are dense if there are none."""
    actions = successors.shape[1]
    averages = np.zeros((len(ALPHAS), len(features)))
    row = np.zeros(actions)
    for level, alpha in enumerate(ALPHAS):
        weights = np.zeros(dimension)
        weighted_changes = np.zeros(dimension)
        state = 0
        for step in range(steps):
            if epsilon < 1:
                for action in range(actions):
                    row[action] = value(features, columns, weights, state * actions + action)
                action = epsilon_greedy(row, 0, actions, epsilon, rng)
                own = row[action]
            else:
                action = int(rng.random() * actions)
                own = value(features, columns, weights, state * actions + action)
            entry = state * actions + action
            u = rng.random()
            outcome = 0
            for bound in range(successors.shape[2] - 1):
                outcome += cumulative[state, action, bound] <= u
            reward = rewards[state, action, outcome] + noise * rng.standard_normal()
            state = successors[state, action, outcome]
            top = value(features, columns, weights, state * actions)
            for action in range(1, actions):
                top = max(top, value(features, columns, weights, state * actions + action))
            change = alpha * (reward + 0.9 * top - own)
            for i in range(features.shape[1]):
                column = i if columns is None else columns[entry, i]
                weights[column] += change * features[entry, i]
                weighted_changes[column] += change * (steps - step) * features[entry, i]
        for entry in range(len(features)):
            averages[level, entry] = value(features, columns, weighted_changes, entry) / steps
    return averages
