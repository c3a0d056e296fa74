"""A live estimator on a vector environment.

A vector environment that resets by itself either returns the reset as a step, or returns the reset state in place of the
one that was reached. Both would be learnt as transitions. So this one resets only when it is told to.
"""

import gymnasium
import numpy as np

import qbias

ENVIRONMENTS = 8

envs = gymnasium.make_vec(
    "FrozenLake-v1",
    ENVIRONMENTS,
    vectorization_mode="sync",
    vector_kwargs={"autoreset_mode": gymnasium.vector.AutoresetMode.DISABLED},
    max_episode_steps=20,
)
estimator = qbias.StreamingEstimator(16, 4, discount=0.9)
rng = np.random.default_rng(1)
states, info = envs.reset(seed=1)
for _ in range(200):
    # The bias depends on the order of the updates, so each environment's steps are learnt in one piece.
    steps = []
    for _ in range(250):
        actions = rng.integers(4, size=ENVIRONMENTS)
        following, rewards, terminated, truncated, info = envs.step(actions)
        steps.append((states, actions, rewards, following, terminated))
        states = following
        if (is_over := terminated | truncated).any():
            states, info = envs.reset(options={"reset_mask": is_over})
    estimator.observe_batch(*(np.array(column).T.ravel() for column in zip(*steps, strict=True)))

result = estimator.estimate()
print("Q* at the start is between", result.plug_in.lower[0], "and", result.plug_in.upper[0])
