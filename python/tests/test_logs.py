"""Logs as libraries and vector environments write them, and the ends of intervals that a short log cannot know."""

import functools
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pandas
import pytest
from known_values import blackjack_q_star, frozen_lake_q_star

import qbias

ROOT = Path(__file__).parents[2]
MODES = gymnasium.vector.AutoresetMode
NAMES = ["state", "action", "reward", "next", "terminated", "truncated"]
GAMES = {"FrozenLake-v1": (0.9, 12, {}), "Blackjack-v1": (1, 2, {"sab": False})}


@functools.cache
def vector_log(name, mode):
    """Arrays of the shape (steps, environments), as a loop round `step` gets them."""
    _, limit, options = GAMES[name]
    envs = gymnasium.make_vec(
        name, 4, "sync", {"autoreset_mode": mode}, max_episode_steps=limit, **options
    )
    rng = np.random.default_rng(1)
    states, _ = envs.reset(seed=1)
    steps = []
    for _ in range(50_000):
        actions = rng.integers(envs.single_action_space.n, size=4)
        following, rewards, terminated, truncated, _ = envs.step(actions)
        steps.append(
            (np.transpose(states), actions, rewards, np.transpose(following), terminated, truncated)
        )
        states = following
        if mode == MODES.DISABLED and (terminated | truncated).any():
            states, _ = envs.reset(options={"reset_mask": terminated | truncated})
    return dict(zip(NAMES, map(np.array, zip(*steps, strict=True)), strict=True))


@functools.cache
def plain_log(name):
    _, limit, options = GAMES[name]
    env = gymnasium.make(name, max_episode_steps=limit, **options)
    state, _ = env.reset(seed=1)
    steps = []
    for action in np.random.default_rng(1).integers(env.action_space.n, size=200_000):
        following, reward, terminated, truncated, _ = env.step(action)
        steps.append((state, action, reward, following, terminated, truncated))
        state = env.reset()[0] if terminated or truncated else following
    return dict(zip(NAMES, map(np.array, zip(*steps, strict=True)), strict=True))


def with_done(log, keeps_truncated):
    log = log | {"done": log["terminated"] | log["truncated"]}
    left_out = {"terminated"} if keeps_truncated else {"terminated", "truncated"}
    return {name: column for name, column in log.items() if name not in left_out}


LAYOUTS = {
    "arrays": lambda log: log,
    "interleaved": lambda log: {name: x.reshape(-1, *x.shape[2:]) for name, x in log.items()},
    "done": lambda log: with_done(log, keeps_truncated=False),
    "done and truncated": lambda log: with_done(log, keeps_truncated=True),
    "no next": lambda log: {name: x for name, x in log.items() if name != "next"},
}


CASES = [(mode, layout) for mode in MODES for layout in LAYOUTS]
CASES += [("plain", layout) for layout in LAYOUTS if layout != "interleaved"]


@pytest.mark.parametrize(("mode", "layout"), CASES)
@pytest.mark.parametrize("name", GAMES)
def test_a_real_environment_gives_ends_that_hold(name, mode, layout):
    log = plain_log(name) if mode == "plain" else vector_log(name, mode)
    assert log["truncated"].mean() > 0.01
    result = qbias.estimate(LAYOUTS[layout](log), discount=GAMES[name][0])
    if name == "Blackjack-v1":
        q_star = np.array([blackjack_q_star(*state) for state in result.states])
        q_star = q_star[:, list(result.actions)]
    else:
        q_star = frozen_lake_q_star(0.9)[: len(result.states)]
    lower, upper = result.plug_in.lower, result.plug_in.upper
    # One log in twenty may have a miss, and there are eight. Chance goes beyond 1.3 half-widths in under one in a
    # hundred, while a log that is misread has many misses.
    mean = result.plug_in.mean
    half_widths = np.fmax((mean - q_star) / (mean - lower), (q_star - mean) / (upper - mean))
    assert np.sum(half_widths > 1) <= 1 and not np.any(half_widths > 1.3)
    assert np.isfinite(upper).sum() >= 44
    said = " ".join(warning.message for warning in result.warnings)
    assert ("resets of a vector environment" in said) == (mode == MODES.NEXT_STEP)


def test_the_recipe_for_a_live_vector_environment_holds_q_star():
    plug_in = runpy.run_path(str(ROOT / "python/examples/vector_environment.py"))["result"].plug_in
    q_star = frozen_lake_q_star(0.9)
    assert ((plug_in.lower <= q_star) & (q_star <= plug_in.upper)).sum() == 44


S, A, R, N, END = (np.tile(x, 40) for x in ([0, 1], [0, 0], [0.0, 1.0], [1, 2], [False, True]))
NEVER = np.zeros(80, bool)


def first_value(*log):
    return qbias.estimate(*log, discount=0.9).plug_in.mean[0, 0]


@pytest.mark.parametrize(
    "names",
    [
        "s a r sp done timeout",
        "observations actions rewards next_observations terminations truncations",
        "obs actions rewards new_obs terminateds truncateds",
        "obs act rew obs_next terminated truncated",
        "observations actions rewards next_observations dones timeouts",
        "state action reward next_state absorbing last",
    ],
)
def test_every_container_has_the_same_names(names, tmp_path):
    columns = dict(zip(names.split(), (S, A, R, N, END, NEVER), strict=True))
    frame = pandas.DataFrame(columns)
    frame.to_csv(tmp_path / "log.csv")
    np.savez(tmp_path / "log.npz", **{name: x[:, None, None] for name, x in columns.items()})
    for log in [columns, frame, frame.astype(object), tmp_path / "log.csv", tmp_path / "log.npz"]:
        assert first_value(log) == pytest.approx(0.9)


def test_shapes_and_flags():
    columns = [x[:, None] for x in (S, A, R, N, END)]
    assert first_value(*columns) == pytest.approx(0.9)
    one_more = np.append(S, 0)
    minari = {"observations": one_more, "actions": A, "rewards": R, "terminations": END}
    assert first_value(minari) == pytest.approx(0.9)
    estimator = qbias.StreamingEstimator(discount=0.9)
    estimator.observe_batch(*columns)
    assert estimator.estimate().plug_in.mean[0, 0] == pytest.approx(0.9)
    for bad in [b"False", 0.99, None, np.nan]:
        with pytest.raises(ValueError, match="row 0.*true or false"):
            first_value(S, A, R, N, [bad, *END[1:]])
        with pytest.raises(ValueError, match="True or False"):
            estimator.observe(0, 0, 0.0, 1, bad)

    cut = np.arange(200) % 4 == 3
    loop = pandas.DataFrame({"s": 0, "a": 0, "r": 1.0, "sp": 0, "done": cut, "truncated": cut})
    assert first_value(loop) == pytest.approx(10)
    misnamed = loop.rename(columns={"done": "terminated"})
    assert first_value(misnamed) == pytest.approx(10)
    assert first_value(misnamed.drop(columns="truncated")) == pytest.approx(1 / (1 - 0.9 * 0.75))


def test_a_log_with_as_many_actions_as_states_makes_no_dense_table():
    rows = np.arange(20_000)
    result = qbias.estimate(rows, rows, np.ones(20_000), rows + 1, rows % 10 == 9, discount=0.9)
    assert len(result.to_pandas()) == 20_000 and "q" not in vars(result)


def river_swim(_):
    p, r = np.zeros((2, 6, 2, 6))
    for s in range(6):
        p[s, 0, max(s - 1, 0)] = 1
        np.add.at(p[s, 1], [max(s - 1, 0), s, min(s + 1, 5)], [0.1, 0.6, 0.3])
    r[0, 0, 0], r[5, 1, 5] = 5, 10_000
    return p, r, 0.95


def frozen_lake(_):
    p, r = np.zeros((2, 16, 4, 17))
    for s, actions in gymnasium.make("FrozenLake-v1").unwrapped.P.items():
        for a, outcomes in actions.items():
            for chance, following, reward, ends in outcomes:
                # The goal is the last column, and a hole is the one before it.
                column = 15 + int(reward) if ends else following
                p[s, a, column] += chance
                r[s, a, column] = reward
    return p, r, 0.99


def sparse_rewards(rng):
    states = rng.integers(5, 20)
    p, r = np.zeros((2, states, 3, states))
    for s, a in np.ndindex(states, 3):
        p[s, a, rng.choice(states, 2, replace=False)] = rng.dirichlet([2, 2])
    r[rng.integers(states, size=2), rng.integers(3, size=2)] = 1
    return p, r, 0.9


def learner_log(model, steps, epsilon, rng):
    """Q-learning from zeros, and Q*. In FrozenLake, the columns from 15 on end the episode."""
    p, r, discount = model
    goes_on = np.arange(p.shape[2]) < (15 if p.shape[2] > len(p) else len(p))
    q, q_star, rows, state = np.zeros(p.shape[:2]), np.zeros(p.shape[:2]), [], 0
    for _ in range(1500):
        values = np.resize(q_star.max(axis=1), p.shape[2]) * goes_on
        q_star = (p * (r + discount * values)).sum(axis=2)
    for explores, tie, outcome in rng.random((steps, 3)):
        best = np.flatnonzero((q[state] == q[state].max()) | (explores < epsilon))
        action = best[int(tie * len(best))]
        following = min(np.searchsorted(p[state, action].cumsum(), outcome), p.shape[2] - 1)
        reward, ends = r[state, action, following], not goes_on[following]
        rows.append((state, action, reward, following, ends))
        onward = 0 if ends else discount * q[following].max()
        q[state, action] += 0.1 * (reward + onward - q[state, action])
        state = 0 if ends else following
    return list(zip(*rows, strict=True)), q_star


def test_few_short_or_badly_explored_logs_have_an_end_that_misses():
    rng = np.random.default_rng(1)
    missing, with_lower, with_upper = 0, 0, 0
    for number in range(201):
        model = (river_swim, frozen_lake, sparse_rewards)[number % 3](rng)
        steps = int(10 ** rng.uniform(2.3, 4.3))
        log, q_star = learner_log(model, steps, rng.choice([0.05, 0.1, 0.3, 1]), rng)
        result = qbias.estimate(*log, discount=model[2])
        q_star = q_star[np.ix_(result.states, result.actions)]
        plug_in = result.plug_in
        missing += np.any((plug_in.lower > q_star + 1e-5) | (plug_in.upper < q_star - 1e-5))
        with_lower += np.isfinite(plug_in.lower).any()
        with_upper += np.isfinite(plug_in.upper).any()
    print(f"Of 201 logs, {missing} miss, {with_lower} have lower ends and {with_upper} upper ones")
    # Of those that have an end at all, so that withholding every end does not pass.
    assert with_upper > 0 and missing <= 0.07 * with_lower
