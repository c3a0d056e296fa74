import numpy as np
from numpy.typing import NDArray

import qbias


def hysteretic(
    model: qbias.ModelArrays, alpha: float, budgets: NDArray[np.int64], seed: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Q-learning that takes bad news at half the step size. `numba.njit` compiles it as it is."""
    np.random.seed(seed)
    q, total = model.init, np.zeros_like(model.init)
    last, mean = np.zeros((len(budgets),) + q.shape), np.zeros((len(budgets),) + q.shape)
    state, done = -1, 0
    for index, budget in enumerate(budgets):
        for _ in range(budget - done):
            if state < 0:
                state = int(np.searchsorted(model.start.cumsum(), np.random.random()))
            explores = np.random.random() < model.epsilon
            action = np.random.randint(model.actions[state]) if explores else q[state].argmax()
            outcome = np.searchsorted(model.probability[state, action].cumsum(), np.random.random())
            noise = model.noise_scale[state, action, outcome] * np.random.normal()
            following = model.next[state, action, outcome]
            value = 0.0 if following < 0 else q[following].max()
            reward = model.reward[state, action, outcome] + noise
            error = reward + model.discount * value - q[state, action]
            q[state, action] += alpha * error * (1.0 if error > 0 else 0.5)
            total += q
            state = following
        last[index], mean[index], done = q, total / budget, budget
    return last, mean


result = qbias.compare(
    envs="twins",
    algorithms={
        "Q": "q-learning",
        "mix": "formula:0.7*max(q)+0.3*mean(q)",
        "hysteretic": hysteretic,
    },
    alpha=[0.1, 0.2],
    steps=2e4,
    replicas=4,
)
print(result)
