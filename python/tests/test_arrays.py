import io

import numpy as np
import pytest

import qbias

P = np.array([[[0.1, 0.9, 0], [0, 0, 1]], [[0, 0, 1], [0, 0, 0]], np.zeros((2, 3))])
R = np.array([[-1, 2], [8, 0], [0, 0]])
Q = [[2.6 / 0.95, 2], [8, np.nan], [np.nan, np.nan]]


def assert_right(mdp):
    np.testing.assert_allclose(mdp.table(mdp.q_star), Q, rtol=1e-14)


@pytest.mark.parametrize("floats", ["<f8", ">f8", "<f4", "<f2"])
@pytest.mark.parametrize("whole", ["i1", ">i4", "<i8", "<f4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_files_that_numpy_wrote(tmp_path, floats, whole, order):
    p, r = np.array(P, floats, order=order), np.array(R, whole, order=order)
    np.save(tmp_path / "p.npy", p)
    np.save(tmp_path / "r.npy", r)
    np.savez(tmp_path / "plain.npz", p, r)
    np.savez_compressed(tmp_path / "packed.npz", P=p.transpose(1, 0, 2), R=r, gamma=0.5, start=0)
    assert_right(qbias.Mdp.load(tmp_path / "p.npy", rewards=tmp_path / "r.npy", discount=0.5))
    assert_right(qbias.Mdp.load(tmp_path / "plain.npz", discount=0.5))
    assert_right(qbias.Mdp.load(tmp_path / "packed.npz"))


def test_lists_that_numpy_and_pandas_wrote(tmp_path):
    import pandas

    at = np.nonzero(P)
    rows = np.column_stack([*at, P[at], R[at[:2]]])
    np.savetxt(tmp_path / "a.txt", rows, header="state action next prob reward")
    frame = pandas.DataFrame(
        rows, columns=["State", "Action", "Next state", "Probability", "Reward"]
    )
    frame.to_csv(tmp_path / "b.csv")
    frame.to_csv(tmp_path / "c.csv", sep=";", decimal=",", encoding="utf-16")
    for name in ["a.txt", "b.csv", "c.csv"]:
        assert_right(qbias.Mdp.load(tmp_path / name, discount=0.5, terminal=2))


def test_from_arrays():
    with pytest.warns(qbias.QbiasWarning, match="equally likely"):
        assert_right(qbias.Mdp.from_arrays(P.tolist(), R, discount=0.5))
    assert qbias.Mdp.from_arrays(
        P, R, discount=0.5, start={0: 0.25, 1: 0.75}
    ).start_value == pytest.approx(0.25 * Q[0][0] + 6)
    padded = qbias.Mdp.from_arrays(np.pad(P, [(0, 0), (0, 2), (0, 0)]), [1, 2, 0], discount=0.5)
    assert padded.table(padded.q_star).shape == (3, 4)
    with pytest.raises(ValueError, match="repeats a state"):
        qbias.Mdp.from_arrays(P, R, discount=0.5, terminal=np.array([0, 0, 1]))
    with pytest.raises(ValueError, match='axes="ssa"'):
        qbias.Mdp.from_arrays(np.full((2, 2, 2), 0.5), [1, 2], discount=0.5)
    with pytest.raises(ValueError, match="probabilities as"):
        qbias.Mdp.from_arrays(P, R, discount=0.5, start=np.array([1.0, 0.0, 0.0]))


def test_a_header_that_claims_too_much_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 4, 10**7)}
    )
    (tmp_path / "p.npy").write_bytes(header.getvalue())
    with pytest.raises(ValueError, match="cut short"):
        qbias.Mdp.load(tmp_path / "p.npy", rewards="r.npy", discount=0.5)
