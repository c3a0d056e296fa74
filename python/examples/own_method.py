import numpy as np
from numpy.typing import NDArray

import qbias

Floats = NDArray[np.float64]


def draw(weights: Floats, rng: np.random.Generator) -> int:
    """An index, with a chance in proportion to its weight."""
    cumulative = weights.cumsum()
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))


def act(model: qbias.ModelArrays, row: Floats, rng: np.random.Generator) -> int:
    """Softmax, or ε-greedy with ties broken at random."""
    if model.temperature > 0:
        return draw(np.exp((row - row.max()) / model.temperature), rng)
    if rng.random() < model.epsilon:
        return int(rng.integers(0, len(row)))
    return draw((row == row.max()).astype(np.float64), rng)


def noise(shape: int, rng: np.random.Generator) -> float:
    if shape == 0:
        return rng.normal()
    return rng.uniform(-1, 1) if shape == 1 else 2.0 * int(rng.integers(0, 2)) - 1


def hysteretic(
    model: qbias.ModelArrays, alpha: float, budgets: NDArray[np.int64], seed: int
) -> tuple[Floats, Floats]:
    """Q-learning that takes bad news at half the step size."""
    rng = np.random.default_rng(seed)
    q, total = model.init, np.zeros_like(model.init)
    last, mean = np.zeros((len(budgets), *q.shape)), np.zeros((len(budgets), *q.shape))
    state, age, done = -1, 0, 0
    for index, budget in enumerate(budgets):
        for _ in range(budget - done):
            if state < 0 or 0 < model.time_limit == age:
                state, age = draw(model.start, rng), 0
            action = act(model, q[state, : model.actions[state]], rng)
            outcome = (state, action, draw(model.probability[state, action], rng))
            reward = model.reward[outcome]
            reward += model.noise_scale[outcome] * noise(model.noise_shape[outcome], rng)
            following = model.next[outcome]
            value = 0.0 if following < 0 else q[following].max()
            error = reward + model.discount * value - q[state, action]
            q[state, action] += alpha * error * (1.0 if error > 0 else 0.5)
            total += q
            state, age = following, age + 1
        last[index], mean[index], done = q, total / budget, budget
    return last, mean


result = qbias.compare(
    envs="twins",
    algorithms={
        "Q": "q-learning",
        "mix": "formula:0.7*max(q)+0.3*mean(q)",
        "hysteretic": qbias.Method(hysteretic, policies=["softmax"]),
    },
    alpha=[0.1, 0.2],
    steps=2e4,
    replicas=4,
)
print(result)
