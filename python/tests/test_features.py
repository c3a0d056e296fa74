"""Linear features."""

import pickle

import gymnasium
import numpy as np
import pytest
from scipy import sparse

import qbias

pytestmark = pytest.mark.filterwarnings("ignore::qbias.QbiasWarning")


def test_the_fixed_point_is_that_of_least_squares_td():
    rng = np.random.default_rng(1)
    transitions = rng.dirichlet(np.ones(6), size=(6, 2))
    rewards = rng.normal(size=(6, 2))
    features = rng.normal(size=(6, 2, 3))
    mdp = qbias.Mdp.from_arrays(transitions, rewards, discount=0.8, start=0)
    shares = np.linalg.matrix_power(transitions.mean(axis=1), 200)[0]
    onward = 0.8 * transitions @ features.mean(axis=1)
    matrix = np.einsum("s,sai,saj->ij", shares, features, features - onward)
    weights = np.linalg.solve(matrix, np.einsum("s,sai,sa->i", shares, features, rewards))

    options = {"features": features, "algorithm": "expected-sarsa", "policy": "uniform"}
    prediction = qbias.predict(mdp, **options)
    np.testing.assert_allclose(prediction.weights["fixed_point"], weights)
    assert prediction.alpha[-1] < prediction.max_step_size
    result = qbias.run(mdp, steps=2e5, **options)
    np.testing.assert_allclose(result.table(result.fixed_point), features @ weights)
    np.testing.assert_allclose(result.q, features @ result.weights["extrapolated"])
    assert result.weights["mean"].shape == (4, 3)
    assert pickle.loads(pickle.dumps(result)) == result
    assert qbias.run("machine", steps=1e3).weights is None


def test_an_array_has_the_layout_of_the_table(tmp_path):
    taxi = qbias.Mdp.from_gymnasium(gymnasium.make("CliffWalking-v1"), discount=0.9)
    for mdp in [qbias.Mdp.load("frozen-lake-4x4"), qbias.Mdp.load("machine"), taxi]:
        by_entry = np.random.default_rng(1).normal(size=(len(mdp.entries), 2))
        expected = mdp.with_features(by_entry)
        assert mdp.with_features(np.moveaxis(mdp.table(by_entry.T), 0, 2)) == expected
        assert mdp.with_features(sparse.csr_array(by_entry)) == expected
        assert pickle.loads(pickle.dumps(expected)) == expected != mdp
    lake = qbias.Mdp.load("frozen-lake-4x4")
    np.save(tmp_path / "phi.npy", np.eye(16))
    assert lake.with_features(tmp_path / "phi.npy") == lake.with_features(np.eye(16))
    with pytest.raises(ValueError, match=r"\(7, 2\)"):
        lake.with_features(np.ones((7, 2)))
    with pytest.raises(ValueError, match="NaN"):
        lake.with_features(np.full((16, 2), np.nan))


def test_a_comparison_takes_a_list_and_a_learner_that_diverges_is_refused():
    result = qbias.compare(
        envs="ladder", features=["tabular", "groups:2"], policies="uniform", steps=1e4, replicas=4
    )
    assert set(result.to_pandas()["env"]) == {"ladder (tabular)", "ladder (groups:2)"}
    with pytest.raises(ValueError, match="diverges"):
        qbias.run("diverging")
