import gymnasium
import numpy as np

import qbias

mdp = qbias.Mdp.from_gymnasium(gymnasium.make("FrozenLake-v1"), discount=0.9)
result = qbias.run(mdp, policy="uniform", alpha=[0.05, 0.1, 0.2], steps=1e7, no_predict=True)
print(result.q.round(3))  # the extrapolated table, as states × actions
print("largest error of the plain average:", np.abs(result.mean[0] - mdp.q_star).max())
print("and after extrapolating:", np.abs(result.estimate - mdp.q_star).max())
