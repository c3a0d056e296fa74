"""The model that is read is the one that was meant, in the forms that people have."""

import json
import threading
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import qbias

CASES = Path(__file__).parents[2] / "tests" / "cases"
# Action 0 leads to state 0, and action 1 to state 1.
P = np.array([[[1.0, 0], [0, 1]], [[1, 0], [0, 1]]])
R = np.array([[1.0, 2], [3, 99]])


def table(mdp):
    return mdp.table(mdp.q_star)


def test_a_masked_action_is_unavailable():
    masked_row = np.ma.array(P, mask=np.broadcast_to((R == 99)[..., None], P.shape))
    successors = np.ma.array([[0, 1], [0, 1]], mask=R == 99)
    for p, r, axes in [
        (P, np.ma.masked_equal(R, 99), "sas"),
        (P, np.ma.masked_equal(R.astype(int), 99), "sas"),
        (masked_row, R, "sas"),
        (successors, R, None),
    ]:
        with pytest.warns(qbias.QbiasWarning) as caught:
            mdp = qbias.Mdp.from_arrays(p, r, discount=0.5, axes=axes, start=0)
        assert any("1/1" in str(warning.message) for warning in caught)
        np.testing.assert_allclose(table(mdp), [[1 + 7 / 3, 14 / 3], [16 / 3, np.nan]])


def test_a_start_that_may_be_probabilities_is_pointed_out():
    with pytest.warns(qbias.QbiasWarning, match="pass start=0"):
        qbias.Mdp.from_arrays(P, R, discount=0.5, axes="sas", start=[1, 0])
    with pytest.raises(ValueError, match="not a 0 or 1 for each"):
        qbias.Mdp.load("frozen-lake-4x4", start=[1] + [0] * 15)
    with pytest.raises(ValueError, match="ssa"):
        qbias.Mdp.from_arrays(P, R, discount=0.5)


def test_false_turns_extrapolation_off():
    assert qbias.run("machine", steps=2000, extrapolation=False).options["extrapolation"] == "none"
    assert (
        qbias.compare(envs="twins", steps=9, extrapolation=False).options["extrapolation"] == "none"
    )
    qbias.StreamingEstimator(1, 1, discount=0.5, extrapolation=False)


def test_a_grid_has_a_row_for_every_cell():
    assert qbias.run("frozen-lake-4x4", steps=1000, no_predict=True).q.shape == (16, 4)
    assert table(qbias.Mdp.load("frozen-lake-4x4", start=1)).shape == (16, 4)
    assert table(qbias.Mdp.from_ron('Grid(discount: 0.5, map: ["S#", "##"])')).shape == (4, 4)


@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
def test_sparse_matrices_give_the_dense_model(kind):
    rng = np.random.default_rng(1)
    p = rng.random((3, 5, 5)) * (rng.random((3, 5, 5)) < 0.7)
    p[0, 1] = p[:, 4] = 0
    p = np.nan_to_num(p / np.maximum(p.sum(axis=2, keepdims=True), 1e-300))
    sparse = getattr(scipy.sparse, kind)
    full = rng.random((3, 5, 5))
    for dense, given in [
        (full, [sparse(r) for r in full]),
        (full, full),
        *((r, r) for r in (full[:, :, 0].T, full[0, 0])),
    ]:
        mdp = qbias.Mdp.from_arrays([sparse(own) for own in p], given, discount=0.9)
        np.testing.assert_array_equal(
            table(mdp), table(qbias.Mdp.from_arrays(p, dense, discount=0.9))
        )


def test_sparse_matrices_stay_sparse():
    states = 20_000
    stay = np.empty(2, object)
    stay[:] = [scipy.sparse.identity(states, format="csr")] * 2
    tracemalloc.start()
    mdp = qbias.Mdp.from_arrays(stay, np.ones((states, 2)), discount=0.5, start=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mdp.start_value == 2 and peak < states**2


def advised_code(name, number=0):
    """The code in the refusal of a file, with what it needs to run."""
    with pytest.raises(ValueError) as caught:
        qbias.Mdp.load(CASES / name, discount=0.9)
    names = {"FILE": CASES / name, "numpy": np, "scipy": scipy, "json": json, "qbias": qbias}
    return str(caught.value).split("`")[1::2][number], names


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_the_advised_conversions_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert qbias.Mdp.from_ron(eval(*advised_code("table.json"))).start_value == pytest.approx(10)

    eval(*advised_code("ring.mat"))
    assert qbias.Mdp.load("model.npz", discount=0.9, start=1).start_value == pytest.approx(8.1)

    code, names = advised_code("nan-row.npz")
    arrays = dict(np.load(CASES / "nan-row.npz"))
    mdp = qbias.Mdp.from_arrays(eval(code, names | arrays), arrays["R"], discount=0.9, start=1)
    assert mdp.start_value == pytest.approx(8.1)

    code, names = advised_code("sparse-csr.npz")
    exec(code, names)  # noqa: S102
    mdp = eval(advised_code("sparse-csr.npz", 1)[0], names | {"A": 2, "rewards": arrays["R"]})
    np.testing.assert_allclose(table(mdp).max(axis=1), [10, 8.1, 9])


class OneState(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def __init__(self, reward=None):
        if reward:
            self.P = {0: {0: [(1.0, 0, reward, False)]}}


def start_value(env, **options):
    return qbias.Mdp.from_gymnasium(env, discount=0.5, **options).start_value


def test_the_outermost_table_counts_and_a_bare_one_serves():
    for inner in [OneState(), OneState(reward=5.0)]:
        wrapper = gymnasium.Wrapper(inner)
        wrapper.P = OneState(reward=1.0).P
        assert start_value(gymnasium.wrappers.TimeLimit(wrapper, 5), start=0) == 2
    assert start_value(
        {state: {0: [(1.0, state, 1.0, False)]} for state in range(300)}
    ) == pytest.approx(2)
    with pytest.raises(ValueError, match="pass one environment"):
        start_value(gymnasium.make_vec("FrozenLake-v1", 2))


@pytest.mark.parametrize("first", [-1, 0, 1])
def test_the_start_distribution_begins_with_the_first_state_of_the_space(first):
    env = OneState()
    env.observation_space = gymnasium.spaces.Discrete(2, start=first)
    env.P = {first + i: {0: [(1.0, first + i, reward, False)]} for i, reward in enumerate([1, 3])}
    env.initial_state_distrib = np.array([1.0, 0.0])
    assert start_value(env) == 2


@pytest.mark.parametrize(("outer", "smallest"), [(20, 20), (500, 100)])
def test_the_smallest_time_limit_counts(outer, smallest):
    env = gymnasium.wrappers.TimeLimit(gymnasium.make("FrozenLake-v1"), outer)
    assert qbias.Mdp.from_gymnasium(env, discount=0.9).time_limit == smallest


def test_a_stream_takes_a_mask_of_actions():
    estimator = qbias.StreamingEstimator(2, 2, discount=0.9, action_mask=[[1, 1], [1, 0]])
    for action in np.random.default_rng(1).integers(2, size=200_000):
        estimator.observe(0, action, -1.0, 1, False)
        estimator.observe(1, 0, -1.0, 0, False)
    estimate = estimator.estimate()
    np.testing.assert_allclose(estimate.q, [[-10, -10], [-10, np.nan]])
    assert estimate.status.tolist() == [["ok", "ok"], ["ok", "unavailable"]]
    assert estimator.values(1)[1] == -np.inf
    with pytest.raises(ValueError, match="mask"):
        estimator.observe(1, 1, -1.0, 0, False)
    with pytest.raises(TypeError, match="ravel_multi_index"):
        estimator.observe((1, 0), 0, -1.0, 0, False)


def test_one_thread_observes_while_another_estimates():
    estimator = qbias.StreamingEstimator(5000, 4, discount=0.9)
    for _ in range(100):
        estimator.observe(0, 0, 1.0, 0, False)
    estimates = []
    thread = threading.Thread(
        target=lambda: estimates.extend(estimator.estimate() for _ in range(5))
    )
    thread.start()
    while thread.is_alive():
        estimator.observe(0, 0, 1.0, 0, False)
    assert len(estimates) == 5
