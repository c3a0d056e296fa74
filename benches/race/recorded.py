"""Models of `qbias.sa` against the same recursions as a loop in NumPy, and as an expert would write them in Numba."""

import time
import warnings
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from numba import njit
from numba_baseline import ALPHAS, Floats

import qbias

ROUNDS = 3
STEPS = 1_000_000
NUMPY_STEPS = 5000

rng = np.random.default_rng(1)
KERNEL = rng.dirichlet(np.ones(10), 10)
CUMULATIVE = KERNEL.cumsum(axis=1)
FEATURES = rng.normal(size=(10, 5)) / 2
LABELS = rng.uniform(0.2, 0.8, 10)
SLOPES = rng.uniform(-0.2, 0.2, (10, 5, 5)) - 0.5 * np.eye(5)
PULLS = np.eye(3) + 0.5 * np.roll(np.eye(3), 1, axis=1)


def linear(theta: Any, x: int, y: int) -> Any:
    return SLOPES[x] @ theta + FEATURES[x]


def logistic(theta: Any, x: int, y: int) -> Any:
    return (LABELS[x] - 1 / (1 + np.exp(-FEATURES[x] @ theta))) * FEATURES[x]


def coupled_kernel(theta: Any, x: int) -> Any:
    weights = np.exp(PULLS[x] + np.array([theta[0], 0 * theta[0], -theta[1]]))
    return weights / weights.sum()


def coupled(theta: Any, x: int, y: int) -> Any:
    return np.array([x - theta[0] - 0.3 * theta[1] ** 2, np.sin(theta[0]) - theta[1] + (y - 1) / 2])


def numpy_loop(drift: Callable[..., Floats], steps: int) -> Floats:
    is_coupled = drift is coupled
    totals = np.zeros((len(ALPHAS), 2 if is_coupled else 5))
    for alpha, total in zip(ALPHAS, totals, strict=True):
        theta, x = np.zeros(len(total)), 0
        for _ in range(steps):
            cumulative = coupled_kernel(theta, x).cumsum() if is_coupled else CUMULATIVE[x]
            y = int(cumulative[:-1].searchsorted(rng.random()))
            theta += alpha * (drift(theta, x, y) + (rng.normal(size=2) if is_coupled else 0))
            total += theta
            x = y
    return totals / steps


@njit(fastmath=True, error_model="numpy")
def data_loop(is_linear: bool, steps: int, rng: np.random.Generator) -> Floats:
    """The step sizes share their trajectory, as in qbias."""
    thetas, totals, change = np.zeros((4, 5)), np.zeros((4, 5)), np.zeros(5)
    x = 0
    for _ in range(steps):
        for level in range(4):
            if is_linear:
                for i in range(5):
                    change[i] = FEATURES[x, i]
                    for j in range(5):
                        change[i] += SLOPES[x, i, j] * thetas[level, j]
            else:
                score = 0.0
                for i in range(5):
                    score += FEATURES[x, i] * thetas[level, i]
                error = LABELS[x] - 1 / (1 + np.exp(-score))
                for i in range(5):
                    change[i] = error * FEATURES[x, i]
            for i in range(5):
                thetas[level, i] += ALPHAS[level] * change[i]
                totals[level, i] += thetas[level, i]
        u, y = rng.random(), 0
        for bound in range(9):
            y += CUMULATIVE[x, bound] <= u
        x = y
    return totals / steps


@njit(fastmath=True, error_model="numpy")
def coupled_loop(steps: int, rng: np.random.Generator) -> Floats:
    """The step sizes share their random numbers, as in qbias."""
    thetas, totals, states = np.zeros((4, 2)), np.zeros((4, 2)), np.zeros(4, np.int64)
    for _ in range(steps):
        u, first_noise, second_noise = rng.random(), rng.standard_normal(), rng.standard_normal()
        for level in range(4):
            x, first, second = states[level], thetas[level, 0], thetas[level, 1]
            left = np.exp(PULLS[x, 0] + first)
            middle = left + np.exp(PULLS[x, 1])
            point = u * (middle + np.exp(PULLS[x, 2] - second))
            y = states[level] = (point >= left) + (point >= middle)
            thetas[level, 0] += ALPHAS[level] * (x - first - 0.3 * second**2 + first_noise)
            thetas[level, 1] += ALPHAS[level] * (
                np.sin(first) - second + (y - 1) / 2 + second_noise
            )
            totals[level, 0] += thetas[level, 0]
            totals[level, 1] += thetas[level, 1]
    return totals / steps


def nanoseconds(work: Callable[[], Any], steps: int) -> tuple[float, Any]:
    """CPU time for each update, and the result."""
    start = time.process_time()
    result = work()
    return 1e9 * (time.process_time() - start) / (len(ALPHAS) * steps), result


def race(
    name: str, model: qbias.sa.Model, drift: Callable[..., Floats], loop: Callable[[int], Floats]
) -> None:
    loop(1)
    options: dict[str, Any] = {
        "alpha": ALPHAS,
        "steps": STEPS,
        "burn_in": 0,
        "threads": 1,
        "no_predict": True,
    }
    rounds = []
    for _ in range(ROUNDS):
        plain, _ = nanoseconds(lambda: numpy_loop(drift, NUMPY_STEPS), NUMPY_STEPS)
        compiled, averages = nanoseconds(lambda: loop(STEPS), STEPS)
        ours, result = nanoseconds(lambda: qbias.sa.run(model, **options), 16 * STEPS)
        # One replica has four times the standard error of 16.
        if (np.abs(averages - result.mean) > 6 * 4 * result.stderr).any():
            raise SystemExit("the two loops do not agree")
        rounds.append([plain, compiled, ours, plain / ours, ours / compiled])
    figures = [f"{median(column):.1f}" for column in zip(*rounds, strict=True)]
    print(f"| {name} | {' | '.join(figures)} |")


def main() -> None:
    warnings.simplefilter("ignore", qbias.QbiasWarning)
    print("| model | NumPy, ns | Numba, ns | qbias, ns | NumPy over qbias | qbias over Numba |")
    print("|---|---|---|---|---|---|")
    model = qbias.sa.Model(dimension=5, kernel=KERNEL, drift=linear)
    race("linear, d = 5", model, linear, lambda steps: data_loop(True, steps, rng))
    model = qbias.sa.Model(dimension=5, kernel=KERNEL, drift=logistic)
    race("logistic, d = 5", model, logistic, lambda steps: data_loop(False, steps, rng))
    model = qbias.sa.Model(dimension=2, states=3, kernel=coupled_kernel, drift=coupled, noise=1)
    race("a kernel that follows θ, d = 2", model, coupled, lambda steps: coupled_loop(steps, rng))


if __name__ == "__main__":
    main()
