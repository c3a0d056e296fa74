"""Writing a model for `qbias.sa`: what is recorded, what is refused, and what a result can do."""

import math
import multiprocessing
import os
import pickle
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import qbias
from qbias import sa

M = np.array([[1.0, 0.5], [-0.3, 2.0]])


def pulled(drift, **others):
    return sa.Model(dimension=2, drift=lambda theta, x, y: drift(theta), **{"noise": 1} | others)


def written_into(theta):
    out = sa.array(np.zeros(2))
    out[0] = theta[1]
    out += theta**3
    return np.exp(out)


def softmax(theta):
    weights = np.exp(theta - theta.max())
    return weights / weights.sum()


FUNCTIONS = [
    *[np.exp, np.expm1, np.log, np.log1p, np.sqrt, np.sin, np.cos, np.tan, np.tanh, np.arctan],
    *[np.sinh, np.cosh, np.square, np.reciprocal, np.abs, np.sign, expit, softmax, written_into],
    lambda t: M @ t + t @ M - np.dot(M, t) * (t @ t),
    lambda t: t**2.5 + 2**t + t ** t[::-1] + t**-1,
    lambda t: np.float64(2) * t[0] / t - np.int64(3) / t[1] + M[0] * t[1],
    lambda t: np.outer(t, t).sum(axis=0) + t.mean() + np.linalg.norm(t) + np.prod(t),
    lambda t: np.exp(np.array([t[1], 0 * t[0]])) + np.cumsum(t),
    lambda t: np.exp(sa.array([t[1], 1.0])) + np.log(np.concatenate([t[:1], [2.0]])),
    lambda t: np.maximum(t, 0.5) + np.minimum(t[0], t[1]) + np.clip(t, 0.4, np.inf),
    lambda t: sa.maximum(t, 0.5) * sa.minimum([t[0], 3], t[1]),
    lambda t: np.where(t > 0.5, t**2, np.log(0.5 - t)),
    lambda t: sa.where((t[0] <= 0.5) & ~(t[1] < 0) | (t[0] == 7), t * t[0], -t),
    lambda t: sum(np.sin(k * t[0] / 100) for k in range(200)) * t / 100,
]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_record_has_the_values_and_the_derivatives_of_numpy(function):
    point = np.array([0.3, 0.8])

    def plain(theta):
        if function is written_into:
            return np.exp(theta**3 + [theta[1], 0])
        return np.asarray(function(theta), dtype=float)

    # The point is the root only if the values are right.
    model = pulled(lambda t: function(t) - plain(point) - 50 * (t - point))
    analysis = sa.analyse(model, point)
    assert_allclose(analysis.fixed_point, point, atol=1e-12)
    slopes = [(plain(point + step) - plain(point - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert_allclose(analysis.jacobian + 50 * np.eye(2), np.transpose(slopes), atol=1e-6)


def into_floats(theta):
    out = np.zeros(2)
    out[0] = theta[0]
    return out


def added_to_floats(theta):
    out = np.zeros(2)
    out += theta
    return out


def endless(theta):
    while True:
        theta = [theta[0] + 1, theta[1]]


@pytest.mark.parametrize(
    ("drift", "cause"),
    [
        (lambda t: -t if t[0] > 0 else t, "branches on θ.*qbias.sa.where"),
        (lambda t: -t if t[0] == 0 else t, "branches on θ"),
        (lambda t: [max(t[0], 0), t[np.argmax(t)]], "branches on θ"),
        (lambda t: np.maximum(np.array([t[0], t[1]]), 0), "qbias.sa.maximum"),
        (lambda t: [math.exp(t[0]), 0], "not those of `math`"),
        (into_floats, "qbias.sa.array"),
        (added_to_floats, "qbias.sa.array"),
        (lambda t: np.exp(np.array([t[0], 1.0])), "qbias.sa.array"),
        (np.floor, "`floor`"),
        (lambda t: np.linalg.solve(M, t), "cannot be recorded"),
        (lambda t: np.random.default_rng().normal(size=2) - t, "random numbers"),
        (lambda t: t[0], r"shape \(\), and must give 2"),
        (lambda t: np.outer(t, t), r"shape \(2, 2\)"),
        (lambda t: np.eye(3) @ t, r"θ of shape \(2,\)"),
        (lambda t: [None, t[0]], "returns None"),
        (lambda t: np.nan - t, "NaN"),
        (lambda t: t / 0, "NaN or infinite"),
        (endless, "2,000,000 operations"),
    ],
)
def test_what_cannot_be_recorded_is_named(drift, cause):
    with pytest.raises(ValueError, match=rf"drift\(theta, 0, 0\).*{cause}"):
        pulled(drift)


@pytest.mark.parametrize("call", [sa.analyse, sa.run])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pulled(np.negative, kernel=[[0.5, 0.4], [0.5, 0.5]]), "state 0.*their sum is 0.9"),
        (lambda: pulled(np.negative, kernel=[[1, 0], [1.5, -0.5]]), "state 1.*non-negative"),
        (lambda: pulled(np.negative, kernel=lambda t, x: np.exp(t), states=2), "their sum is 2"),
        (lambda: pulled(np.negative, kernel=lambda t, x: [1], states=2), "kernel.*must give 2"),
        (lambda: pulled(np.negative, kernel=np.ones((2, 3)) / 3), "states × states"),
        (lambda: pulled(np.negative, kernel=[[np.nan]]), "`kernel`.*NaN"),
        (lambda: pulled(np.negative, kernel=np.eye(2)), "2 recurrent classes"),
        (lambda: pulled(np.negative, noise=[1, 1, 1]), "`noise`"),
        (lambda: pulled(lambda t: np.log(t - 1)), "NaN or infinite at the starting θ"),
        (lambda: pulled(lambda t: np.maximum(-t, np.sqrt(t - 1))), "NaN or infinite"),
        (lambda: pulled(lambda t: t - 1), "not stable"),
        (lambda: pulled(lambda t: 1 + t**2), "no root"),
        (lambda: pulled(lambda t: 1 - t - 2 * (t > 0.5)), "jump or a kink"),
        (lambda: sa.Model.linear([[1]], [[[1, 0]]], [[1, 1]]), r"A has the shape \(1, 1, 2\)"),
    ],
)
def test_a_faulty_model_names_its_fault(call, make, cause):
    with pytest.raises(ValueError, match=cause):
        call(make())


def test_a_kink_has_no_v_and_is_extrapolated_with_the_square_root():
    model = pulled(lambda t: -t + 0.5 * sa.maximum(t, 0))
    with pytest.raises(ValueError, match="kink"):
        sa.analyse(model, [1, 1])
    with pytest.warns(qbias.QbiasWarning, match="kink"):
        result = sa.run(model, [1, 1])
    assert np.isnan(result.predicted_bias).all()
    assert result.exponents[0] == 0.5
    assert result.verdict["cut"] > 5


def test_a_step_size_is_refused_where_the_variance_is_infinite_or_another_root_is_near():
    model = sa.Model.linear(np.full((2, 2), 0.5), [[[-4]], [[2]]], [[1], [0]])
    # E (1 + αA)² = 1 − 2α + 10α².
    assert sa.analyse(model).max_step_size == pytest.approx(0.2, rel=1e-6)
    with pytest.raises(ValueError, match=r"0\.3 is too large"):
        sa.run(model, alpha=[0.1, 0.3])
    wells = sa.Model(dimension=1, drift=lambda t, x, y: t - t**3, noise=2)
    with pytest.raises(ValueError, match="another root"):
        sa.analyse(wells, 1).bias(0.5)
    result = sa.run(wells, 1)
    assert result.lower < 1 < result.upper


def test_without_the_theory_a_model_needs_only_to_run():
    model = pulled(lambda t: np.sign(1 - t))
    with pytest.raises(ValueError, match="`alpha` and `steps`"):
        sa.run(model, no_predict=True)
    result = sa.run(model, alpha=[0.05, 0.1], steps=1e5, no_predict=True)
    assert (np.abs(result.mean - 1) < 4.5 * result.stderr).all()
    with pytest.raises(ValueError, match="diverged"):
        sa.run(pulled(lambda t: t), alpha=0.5, steps=1e4, no_predict=True)


def test_a_short_run_is_unconverged_and_its_advice_mends_it():
    model = pulled(lambda t: 0.01 * (100 - t))
    options = {"alpha": [0.05, 0.1], "steps": 1e4, "burn_in": 5e3}
    with pytest.warns(qbias.QbiasWarning, match="burn_in="):
        result = sa.run(model, **options)
    assert set(result.status) == {"unconverged"}
    [warning] = [own for own in result.warnings if own.kind == "unconverged"]
    assert set(sa.run(model, **options | warning.advice[0]).status) == {"ok"}


def short_run(model, **options):
    return sa.run(model, alpha=[0.05, 0.1, 0.2], steps=1e5, **options)


def test_models_and_results_pickle_and_work_after_a_fork():
    model = pulled(lambda t: 1 - np.exp(t))
    result = short_run(model)
    assert short_run(pickle.loads(pickle.dumps(model)), threads=1) == result
    assert_allclose(pickle.loads(pickle.dumps(sa.analyse(model))).bias(0.1), -0.025)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(short_run, [model]).get(60) == result


def test_a_result_prints_saves_and_gives_a_frame(tmp_path):
    seen = []
    model = pulled(lambda t: 1 - np.exp(t))
    result = short_run(model, out=tmp_path, progress=lambda *counts: seen.append(counts))
    assert seen[-1] == (16 * 3 * 110_000,) * 2
    assert repr(result).startswith("Extrapolation cut the error")
    assert "Q*" not in repr(result) + result.to_html()
    frame = result.to_pandas()
    assert_allclose(frame.predicted_bias, -0.25 * frame.alpha)
    assert_allclose(result.replicas.mean(axis=0), result.mean)
    assert "predicted_bias" in (tmp_path / "levels.csv").read_text(encoding="utf-8")
    assert qbias.report(tmp_path) == tmp_path / "report.html"


def test_ctrl_c_interrupts_a_run():
    model = pulled(np.negative)
    shares = []
    # A process that was started in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            sa.run(
                model,
                alpha=0.1,
                steps=2e8,
                progress=lambda done, total: shares.append(done / total),
            )
    finally:
        signal.signal(signal.SIGINT, previous)
    assert max(shares, default=0) < 1
