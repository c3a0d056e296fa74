import pickle
import random
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import qbias

WITHIN_ERRORS = 4.5


@pytest.mark.parametrize(
    ("name", "options", "states", "tied", "values"),
    [
        ("FrozenLake-v1", {}, 11, 1, [0.068891, 0.542026]),
        ("FrozenLake8x8-v1", {}, 53, 7, [0.006411, 0.414640]),
        ("CliffWalking-v1", {}, 37, 22, [-7.458134, -12.247898]),
        ("CliffWalkingSlippery-v1", {}, 37, 0, [-9.936417, -46.352672]),
        ("Taxi-v4", {}, 400, 160, [-1.263323, 6.327464]),
        ("Taxi-v4", {"is_rainy": True}, 400, 0, [-3.763147, 2.247629]),
    ],
)
def test_known_values(name, options, states, tied, values):
    env = gymnasium.make(name, **options)
    for discount, value in zip([0.9, 0.99], values, strict=True):
        mdp = qbias.Mdp.from_gymnasium(env, discount=discount)
        assert mdp.start_value == pytest.approx(value, abs=1e-6)
        assert (len({state for state, _ in mdp.entries}), len(mdp.tied_states)) == (states, tied)
    assert mdp.table(mdp.q_star).shape == (env.observation_space.n, env.action_space.n)
    assert qbias.Mdp.from_ron(mdp.to_ron()) == mdp == pickle.loads(pickle.dumps(mdp))


@pytest.mark.parametrize(("builtin", "is_rainy"), [("taxi", False), ("taxi-rainy", True)])
def test_the_builtin_taxis_are_gymnasiums(builtin, is_rainy):
    theirs = qbias.Mdp.from_gymnasium(gymnasium.make("Taxi-v4", is_rainy=is_rainy), discount=0.9)
    ours = qbias.Mdp.load(builtin)
    # The bias coefficient depends on every probability, and not just on the mean values.
    for values in (
        lambda mdp: mdp.q_star,
        lambda mdp: qbias.predict(mdp, policy="uniform", first_order=True).coefficient,
    ):
        expected = theirs.table(values(theirs))
        assert np.isfinite(expected).sum() == 2400
        np.testing.assert_allclose(ours.table(values(ours)), expected, rtol=1e-6, atol=1e-6)


def test_rewards_that_share_a_next_state_stay_apart():
    ron = qbias.Mdp.from_gymnasium(gymnasium.make("CliffWalkingSlippery-v1"), discount=0.9).to_ron()
    rows = [line for line in ron.splitlines() if '(state: "36", action: "0", next: "36"' in line]
    assert sorted(row.split("reward: ")[1] for row in rows) == ["-1.0),", "-100.0),"]


def test_what_the_table_lacks_is_said():
    with pytest.raises(ValueError, match="StreamingEstimator"):
        qbias.Mdp.from_gymnasium(gymnasium.make("Blackjack-v1"), discount=0.9)
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 2 * r)
    with pytest.warns(qbias.QbiasWarning) as caught:
        assert qbias.Mdp.from_gymnasium(env, discount=0.9).time_limit == 100
    wrapper, limit = (str(warning.message) for warning in caught)
    assert "TransformReward" in wrapper and "100 steps" in limit and caught[0].filename == __file__


def plain_average(seed, alpha, burn_in, steps):
    """Textbook ε-greedy Q-learning on the real `step`."""
    env, rng = gymnasium.make("FrozenLake-v1"), random.Random(seed)
    q, total = [[0.0] * 4 for _ in range(16)], np.zeros((16, 4))
    state, _ = env.reset(seed=seed)
    for step in range(burn_in + steps):
        row = q[state]
        action = (
            rng.choice([a for a in range(4) if row[a] == max(row)])
            if rng.random() >= 0.3
            else rng.randrange(4)
        )
        following, reward, terminated, truncated, _ = env.step(action)
        change = alpha * (reward + (0.0 if terminated else 0.9 * max(q[following])) - row[action])
        row[action] += change
        total[state, action] += change * min(steps, burn_in + steps - step)
        state = env.reset()[0] if terminated or truncated else following
    return total / steps


def test_a_plain_loop_on_the_real_step_has_the_same_bias():
    mdp = qbias.Mdp.from_gymnasium(gymnasium.make("FrozenLake-v1"), discount=0.9)
    errors = np.array([plain_average(seed, 0.2, 30_000, 70_000) for seed in range(24)]) - mdp.table(
        mdp.q_star
    )
    bias, stderr = errors.mean(axis=0), errors.std(axis=0, ddof=1) / np.sqrt(len(errors))

    def apart(alpha):
        result = qbias.run(
            mdp,
            alpha=alpha,
            burn_in=30_000,
            steps=70_000,
            replicas=512,
            time_limit=mdp.time_limit,
            no_predict=True,
        )
        return np.nanmax(
            np.abs(result.table(result.bias[0]) - bias)
            / np.hypot(stderr, result.table(result.bias_stderr[0]))
        )

    print(f"standard errors apart: {apart(0.2):.2f}, and at half the step size {apart(0.1):.2f}")
    assert apart(0.2) < WITHIN_ERRORS < apart(0.1)


def test_streaming_tells_truncation_from_termination():
    def errors(is_confused):
        env = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False, max_episode_steps=3)
        estimator, rng = (
            qbias.StreamingEstimator(env.observation_space.n, env.action_space.n, discount=0.9),
            np.random.default_rng(1),
        )
        state, _ = env.reset(seed=1)
        for action in rng.integers(4, size=60_000):
            following, reward, terminated, truncated, _ = env.step(action)
            is_over = estimator.observe(
                state,
                action,
                reward,
                following,
                terminated or (is_confused and truncated),
                truncated,
            )
            state = env.reset()[0] if is_over else following
        estimate, mdp = (
            pickle.loads(pickle.dumps(estimator.estimate())),
            qbias.Mdp.from_gymnasium(env, discount=0.9),
        )
        assert list(estimate.to_pandas().status[8:]) == ["unvisited"] * 4
        return np.abs(estimate.q - mdp.table(mdp.q_star))[:2].max()

    # Nothing is random but the actions, so only the transient is left.
    assert errors(False) < 1e-6 and errors(True) > 0.1
    with pytest.raises(ValueError, match="`action` is 2"):
        qbias.StreamingEstimator(2, 2, discount=0.9).observe(0, 2, 0.0, 1, False)


def test_the_example_is_the_manuals_and_gains():
    folder = Path(__file__).parents[1]
    example = folder / "examples" / "frozen_lake.py"
    assert example.read_text() in (folder.parent / "docs" / "python.md").read_text()
    result = runpy.run_path(str(example))["result"]
    assert result.q.shape == (16, 4) and result.verdict["cut"] > 1
