"""Estimates from a user's own tables and transitions."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pandas
import pytest
from known_values import blackjack_q_star, frozen_lake_q_star

import qbias

COLUMNS = ["state", "action", "reward", "next", "terminated", "truncated"]


def play(name, steps):
    """Uniformly random steps in the real environment."""
    env = gymnasium.make(name)
    state, _ = env.reset(seed=1)
    rows = []
    for action in np.random.default_rng(1).integers(env.action_space.n, size=steps):
        following, reward, terminated, truncated, _ = env.step(action)
        rows.append((state, action, reward, following, terminated, truncated))
        state = env.reset()[0] if terminated or truncated else following
    return rows


def assert_holds(result, q_star, least_ok):
    is_ok = result.status == "ok"
    assert is_ok.sum() >= least_ok
    assert np.all((result.lower <= q_star)[is_ok] & (q_star <= result.upper)[is_ok])
    has_interval = ~np.isnan(result.plug_in.lower)
    assert has_interval.sum() >= is_ok.sum()
    assert np.all(
        ((result.plug_in.lower <= q_star) & (q_star <= result.plug_in.upper))[has_interval]
    )


def test_frozen_lake_from_a_file_a_frame_arrays_and_a_loop(tmp_path):
    rows = play("FrozenLake-v1", 600_000)
    frame = pandas.DataFrame(rows, columns=COLUMNS)
    frame.to_csv(tmp_path / "log.csv")
    options = {"discount": 0.9, "alpha": [0.1, 0.2, 0.4]}
    from_file = qbias.estimate(tmp_path / "log.csv", **options)
    assert from_file.states == tuple(range(15)) and from_file.status[5, 0] == "unavailable"
    assert_holds(from_file, frozen_lake_q_star(0.9)[:15], least_ok=12)

    estimator = qbias.StreamingEstimator(16, 4, **options)
    for row in rows:
        estimator.observe(*row)
    assert_holds(estimator.estimate(), frozen_lake_q_star(0.9), least_ok=12)

    arrays = [frame[name].to_numpy() for name in COLUMNS]
    for result in [qbias.estimate(frame, **options), qbias.estimate(*arrays, **options)]:
        np.testing.assert_array_equal(result.mean, from_file.mean)
        np.testing.assert_allclose(result.plug_in.upper, from_file.plug_in.upper)


def test_blackjack_with_its_tuples(tmp_path):
    env = gymnasium.make("Blackjack-v1", sab=False)
    estimator = qbias.StreamingEstimator(actions=2, discount=1, alpha=[0.2, 0.4, 0.8])
    state, _ = env.reset(seed=1)
    for action in np.random.default_rng(1).integers(2, size=400_000):
        following, reward, terminated, truncated, _ = env.step(action)
        is_over = estimator.observe(state, action, reward, following, terminated, truncated)
        state = env.reset()[0] if is_over else following
    result = estimator.estimate()
    assert len(result.states) == 280 and estimator.values((20, 10, 0)).shape == (2,)
    assert_holds(result, np.array([blackjack_q_star(*state) for state in result.states]), 20)
    assert result.to_pandas()["state"][0] == result.states[0]
    result.save(tmp_path)
    assert "(20, 10, 0)" in (tmp_path / "report.html").read_text()


def test_a_log_and_a_loop_take_another_method():
    rows = play("FrozenLake-v1", 20_000)
    options = {"discount": 0.9, "alpha": [0.2, 0.4]}
    arrays = list(map(np.array, zip(*rows, strict=True)))
    plain = qbias.estimate(*arrays, **options)
    for algorithm in ["q-learning with averaged-greedy", "formula:0.5*max(q)+0.5*mean(q)"]:
        estimator = qbias.StreamingEstimator(16, 4, algorithm=algorithm, **options)
        estimator.observe_batch(*arrays)
        result = pickle.loads(pickle.dumps(estimator)).estimate()
        assert result == estimator.estimate()
        assert algorithm in str(result)
        of_log = qbias.estimate(*arrays, algorithm=algorithm, **options)
        assert not np.array_equal(of_log.estimate, plain.estimate, equal_nan=True)
    with pytest.raises(ValueError, match="double-q"):
        qbias.StreamingEstimator(16, 4, algorithm="double-q", **options)


def test_batches_and_pickling_change_nothing():
    rows = play("Blackjack-v1", 3000)
    one_by_one = qbias.StreamingEstimator(discount=1)
    for row in rows:
        one_by_one.observe(*row)
    in_batches = qbias.StreamingEstimator(discount=1)
    for first in range(0, 3000, 700):
        in_batches.observe_batch(*map(np.array, zip(*rows[first : first + 700], strict=True)))
        in_batches = pickle.loads(pickle.dumps(in_batches))
    assert in_batches.estimate() == one_by_one.estimate()
    assert pickle.loads(pickle.dumps(in_batches.estimate())).states == one_by_one.estimate().states


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (("new", 2, 0.0, "a", False), "`action` is 2"),
        (("new", 0, np.nan, "a", False), "reward"),
        (("new", 0, 0.0, np.nan, False), "missing"),
        (("new", 0, 0.0, "a", "False"), "True or False"),
    ],
)
def test_a_bad_batch_is_named_and_leaves_no_trace(bad, cause):
    estimator = qbias.StreamingEstimator(actions=2, discount=0.5)
    estimator.observe("a", 0, 1.0, "a", False)
    before = pickle.dumps(estimator)
    with pytest.raises(ValueError, match=f"row 1: .*{cause}"):
        estimator.observe_batch(*zip(("b", 0, 1.0, "c", False), bad, strict=True))
    assert pickle.dumps(estimator) == before


def test_a_frame_without_a_column_is_told_which():
    with pytest.raises(ValueError, match="no column is called `next`"):
        qbias.estimate({"state": [0], "action": [0], "reward": [0]}, discount=0.9)
    with pytest.raises(ValueError, match="equally long"):
        qbias.estimate([0], [0], [0.0], [0], [False, True], discount=0.9)


def test_extrapolate_takes_any_shape_and_any_order_of_step_sizes():
    rng = np.random.default_rng(1)
    alpha = np.array([0.2, 0.05, 0.1, 0.4])
    limit = rng.normal(size=(2, 3, 2))
    limit[0, 0, 0] = -np.inf
    tables = limit + 3 * alpha[:, None, None, None, None] + 1e-3 * rng.normal(size=(1, 16, 2, 3, 2))
    result = qbias.extrapolate(tables, alpha)
    is_finite = np.isfinite(limit)
    assert result.estimate.shape == limit.shape and np.isnan(result.estimate[0, 0, 0])
    assert np.all(np.abs(result.estimate - limit)[is_finite] < 4.5 * 1e-3 / 4)
    assert np.all((result.lower < result.estimate)[is_finite])
    assert result.remainder_source == "heuristic" and result.exponents[0] == 1
    assert qbias.extrapolate(tables[:, :, 1, 1, 1], alpha).estimate.shape == ()


def test_extrapolate_gives_no_intervals_off_a_clean_power_or_while_drifting():
    saved = np.load(Path(__file__).parents[2] / "tests/cases/logs/extrapolate-misses.npz")
    with pytest.warns(qbias.QbiasWarning, match="no clean power"):
        assert np.isnan(qbias.extrapolate(saved["tables"], saved["alpha"]).upper).all()

    alpha = np.array([0.05, 0.1, 0.2, 0.4])
    early, late = 3 * alpha[:, None, None] + 1e-3 * np.random.default_rng(1).normal(
        size=(2, 1, 16, 2)
    )
    early[..., 1] -= 0.1
    with pytest.warns(qbias.QbiasWarning, match=r"still drifts in 1 coordinate \(1\)"):
        result = qbias.extrapolate((early + late) / 2, alpha, first_half=early)
    assert result.lower[0] < 0 < result.upper[0] and np.isnan(result.upper[1])
    np.testing.assert_allclose(result.bias[:, 0], 3 * alpha)
    assert "bias at α = 0.05" in repr(result) and "array" not in repr(result)


def test_extrapolate_says_what_is_wrong():
    with pytest.raises(ValueError, match=r"shape is \(8, 3, 2\)"):
        qbias.extrapolate(np.zeros((8, 3, 2)), [0.1, 0.2, 0.4])
    with pytest.raises(ValueError, match=r"tables\[1, 0\] is inf.*0.2"):
        qbias.extrapolate([[1.0], [np.inf]], [0.1, 0.2])
    with pytest.warns(qbias.QbiasWarning, match="one-replica"):
        assert np.isnan(qbias.extrapolate([[1.1], [1.2]], [0.1, 0.2]).lower)


def test_a_run_has_the_plug_in_and_advice_that_can_be_passed_back():
    options = {"alpha": [0.05, 0.1], "steps": 1e5, "replicas": 1, "no_predict": True}
    result = qbias.run("machine", **options)
    (cure,) = next(warning for warning in result.warnings if warning.kind == "one-replica").advice
    result = qbias.run("machine", **options | cure)
    assert "one-replica" not in [warning.kind for warning in result.warnings]
    assert np.all(np.abs(result.plug_in.mean - result.fixed_point) < 4.5 * result.plug_in.stderr)
    assert "plug_in_lower" in result.to_pandas()
