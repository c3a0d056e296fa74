"""Two variants of Q-learning with a number of their own for each entry, as a researcher would write them in Numba."""

import numpy as np
from numba import njit
from numba_baseline import ALPHAS, Floats
from numba_general import Integers, epsilon_greedy

SPELLINGS = {
    "momentum": "q-learning with state m = 0.8*m + 0.2*delta with step m",
    "variance": "q-learning with state v = v + 0.1*(delta^2 - v) with step delta/sqrt(1 + v) with acting q + 2*sqrt(v)",
}


@njit(fastmath=True, error_model="numpy")
def own_state_loop(
    successors: Integers,
    cumulative: Floats,
    rewards: Floats,
    noise: float,
    has_variance: bool,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """The averaged table for each of ALPHAS, with ε = 0.3 and γ = 0.9. The model's arrays are by state, action and outcome."""
    states, actions, outcomes = successors.shape
    averages = np.zeros((len(ALPHAS), states * actions))
    for level, alpha in enumerate(ALPHAS):
        q, own, acting = np.zeros((3, states * actions))
        state = 0
        for step in range(steps):
            first = state * actions
            entry = epsilon_greedy(acting, first, first + actions, 0.3, rng)
            action = entry - first
            u = rng.random()
            outcome = 0
            for bound in range(outcomes - 1):
                outcome += cumulative[state, action, bound] <= u
            reward = rewards[state, action, outcome] + noise * rng.standard_normal()
            state = successors[state, action, outcome]
            top = q[state * actions]
            for other in range(1, actions):
                top = max(top, q[state * actions + other])
            delta = reward + 0.9 * top - q[entry]
            if has_variance:
                own[entry] += 0.1 * (delta * delta - own[entry])
                change = alpha * delta / np.sqrt(1 + own[entry])
            else:
                own[entry] = 0.8 * own[entry] + 0.2 * delta
                change = alpha * own[entry]
            q[entry] += change
            acting[entry] = q[entry] + 2 * np.sqrt(own[entry]) if has_variance else q[entry]
            averages[level, entry] += change * (steps - step)
    return averages / steps
