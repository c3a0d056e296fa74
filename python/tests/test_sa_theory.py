"""`qbias.sa` against known answers."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from qbias import sa

ROOT = Path(__file__).parents[2]


def sticky_kernel(theta, x):
    stay = np.sin(theta[0]) ** 2
    return [stay, 1 - stay] if x == 0 else [1 - stay, stay]


def sticky(goal, noise):
    return sa.Model(
        dimension=1,
        states=2,
        kernel=sticky_kernel,
        drift=lambda theta, x, y: 2 * goal(x, y) - theta,
        noise=noise,
    )


def coupled():
    def kernel(theta, x):
        y = np.arange(3)
        weights = np.exp(
            (y == x) + (y == (x + 1) % 3) / 2 + theta[0] * (y == 0) - theta[1] * (y == 2)
        )
        return weights / weights.sum()

    def drift(theta, x, y):
        return [x - theta[0] - 0.3 * theta[1] ** 2, np.sin(theta[0]) - theta[1] + (y - 1) / 2]

    return sa.Model(dimension=2, states=3, kernel=kernel, drift=drift, noise=[0.5, 1])


def exponential():
    return sa.Model(dimension=1, drift=lambda theta, x, y: 1 - np.exp(theta), noise=1)


def levin():
    """Levin, Naumov and Samsonov, arXiv:2508.05570."""
    A = -np.array([[[4, 0], [-2, 4]], [[-2, 0], [2, -2]]])
    return sa.Model.linear([[0.3, 0.7], [0.7, 0.3]], A, [[0, 0], [2, 2]])


KNOWN = {
    "A.2 as printed": (lambda: sticky(lambda x, y: x, 1), 1, 2.22011402, 1.71275941),
    "A.2 as drawn": (lambda: sticky(lambda x, y: y, (4 / 3) ** 0.5), 1, 5.33492947, 1.87942608),
    "A.3": (
        lambda: sa.Model(
            dimension=1, kernel=np.full((2, 2), 0.5), drift=lambda theta, x, y: 1 - (1 + theta) * x
        ),
        1,
        0,
        1,
    ),
    "A.4": (
        lambda: sa.Model(
            dimension=1, kernel=[[0, 1], [1, 0]], drift=lambda theta, x, y: 2 * x - theta
        ),
        1,
        0,
        0,
    ),
    "exponential": (exponential, 0, -0.25, 0.5),
    "coupled": (
        coupled,
        [0.583494924, 0.362390445],
        [-0.068225154, -0.106469398],
        [[0.359805173, 0.154438246], [0.154438246, 0.635141620]],
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_known_answers(name):
    make, root, coefficient, covariance = KNOWN[name]
    model = make()
    analysis = sa.analyse(model, np.full(model.dimension, 0.5))
    assert_allclose(analysis.fixed_point, root, rtol=0, atol=1e-8)
    assert_allclose(analysis.coefficient, coefficient, rtol=0, atol=1e-8)
    assert_allclose(analysis.stationary_covariance, covariance, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", KNOWN)
def test_a_default_run_is_ok_and_has_the_predicted_bias(name):
    model = KNOWN[name][0]()
    result = sa.run(model, np.full(model.dimension, 0.5))
    assert set(result.status) == {"ok"}
    # αV misses by its next order, which at the smallest step size is a small share.
    miss = np.abs(result.bias[0] - result.predicted_bias[0])
    assert (miss <= 0.1 * np.abs(result.bias[0]) + 4.5 * result.bias_stderr[0] + 1e-9).all()
    assert not ((result.fixed_point < result.lower) | (result.upper < result.fixed_point)).any()


def test_the_terms_of_v_and_a_test_function():
    analysis = sa.analyse(coupled())
    assert_allclose(analysis.memory_term, [-0.026324165, -0.039415893], atol=1e-8)
    assert_allclose(analysis.memory_term + analysis.curvature_term, analysis.coefficient)
    assert_allclose(analysis.coefficient_of(lambda theta: theta), analysis.coefficient)
    distance = analysis.coefficient_of(lambda theta: np.sum((theta - analysis.fixed_point) ** 2))
    assert distance == pytest.approx(np.trace(analysis.stationary_covariance))
    # The drift has mean zero at any step size.
    assert sa.analyse(exponential()).coefficient_of(np.exp) == pytest.approx(0, abs=1e-12)


def test_the_linear_model_of_levin_naumov_and_samsonov():
    analysis = sa.analyse(levin())
    assert_allclose(analysis.fixed_point, [1, 1], atol=1e-12)
    assert_allclose(analysis.coefficient, [-24 / 7, 4 / 7], atol=1e-10)
    assert analysis.approximation == "exact"
    assert_allclose(analysis.bias(0.05) / 0.05, [-3.076923, 0.039448], atol=1e-6)
    result = sa.run(levin(), alpha=[0.025, 0.05])
    assert (np.abs(result.bias - result.predicted_bias) < 4.5 * result.bias_stderr).all()
    first_order = result.alpha[:, None] * analysis.coefficient
    assert (np.abs(result.bias - first_order) > 4.5 * result.bias_stderr).any()


def test_tdc_has_its_published_bias():
    example = runpy.run_path(str(ROOT / "python/examples/tdc.py"))
    for ratio in [0.01, 0.1, 1]:
        analysis = sa.analyse(example["tdc"](ratio))
        assert analysis.fixed_point[0] == pytest.approx(0.2443164284, abs=1e-9)
        assert analysis.coefficient[0] == pytest.approx(0.00624921 - 0.40166550 * ratio, abs=1e-8)
    assert sa.analyse(example["tdc"](0.1)).bias(0.1)[0] / 0.1 == pytest.approx(
        -0.03030815, abs=1e-8
    )
    assert example["result"].verdict["cut"] > 3


def test_extrapolation_removes_the_bias_of_logistic_regression():
    result = runpy.run_path(str(ROOT / "python/examples/logistic_regression.py"))["result"]
    assert result.verdict["cut"] > 5
    assert ((result.lower < result.fixed_point) & (result.fixed_point < result.upper)).all()


def test_the_snippets_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})  # noqa: S102
    assert "θ*" in (tmp_path / "leaning/report.html").read_text(encoding="utf-8")


def random_linear(seed, states=10, dimension=5):
    """P, A and b, with a stable mean of A, and no A longer than 1."""
    rng = np.random.default_rng(seed)
    P = rng.dirichlet(np.full(states, 0.5), states)
    law = np.linalg.matrix_power(P, 1000)[0]
    mean = rng.normal(size=(dimension, dimension))
    mean -= (np.linalg.eigvals(mean).real.max() + 1) * np.eye(dimension)
    A = rng.uniform(-1, 1, (states, dimension, dimension))
    A += mean - np.tensordot(law, A, 1)
    return P, A / np.linalg.norm(A, 2, axis=(1, 2)).max(), rng.uniform(-1, 1, (states, dimension))


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_step_size_is_where_the_second_moments_stop_shrinking(seed):
    P, A, b = random_linear(seed, 3, 3)
    limit = sa.analyse(sa.Model.linear(P, 10 * A, b)).max_step_size
    steps = np.eye(3) + limit * 10 * A
    moments = np.block(
        [[P[x, y] * np.kron(steps[x], steps[x]) for x in range(3)] for y in range(3)]
    )
    assert np.abs(np.linalg.eigvals(moments)).max() == pytest.approx(1, abs=1e-5)


def test_a_linear_model_may_depend_on_the_next_state():
    P, A, b = random_linear(1, 4, 2)
    slopes = (A[:, None] + A[None, :]) / 2
    by_arrays = sa.analyse(sa.Model.linear(P, slopes, b))
    by_functions = sa.analyse(
        sa.Model(dimension=2, kernel=P, drift=lambda theta, x, y: slopes[x, y] @ theta + b[x])
    )
    assert by_functions.approximation == "exact"
    assert_allclose(by_arrays.bias(0.5), by_functions.bias(0.5), rtol=1e-9)
    assert_allclose(by_arrays.bias(1e-5) / 1e-5, by_arrays.coefficient, rtol=1e-3)


def test_intervals_miss_round_the_average_and_hold_round_the_extrapolation():
    """The finding of Huo, Chen and Xie, arXiv:2312.10894."""
    plain_holds, holds = [], []
    for seed in range(1001, 1101):
        model = sa.Model.linear(*random_linear(seed))
        result = sa.run(model, alpha=[0.1, 0.2, 0.4, 0.8], steps=2e5, seed=seed)
        quantile = stats.t.isf(0.025 / 5, 15)
        plain_holds.append((np.abs(result.bias[-1]) <= quantile * result.stderr[-1]).all())
        if np.isfinite(result.lower).any():
            root = result.fixed_point
            holds.append(not ((root < result.lower) | (result.upper < root)).any())
    print(f"plain: {sum(plain_holds)} of 100 hold; extrapolated: {sum(holds)} of {len(holds)}")
    assert sum(plain_holds) < 50
    assert len(holds) > 50
    assert np.mean(holds) >= 0.93
