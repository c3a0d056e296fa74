"""TDC (Sutton et al., 2009) with its two step sizes: α for w, and ρα for θ.

The problem is that of Madhusudanarao and Singh, "Stationary Bias and Extrapolation in Nonlinear Two-Timescale Stochastic
Approximation", who give θ* = 0.2443164284 and V = 0.00624921 − 0.40166550 ρ.
"""

from typing import Any

import numpy as np

import qbias

DISCOUNT = 0.2
features = 1 + 0.05 * np.arange(5)
# A lazy walk, which stays where it would leave an end.
kernel = 0.5 * np.eye(5) + 0.25 * (np.eye(5, k=1) + np.eye(5, k=-1))
kernel[[0, 4], [0, 4]] += 0.25


def tdc(ratio: float) -> qbias.sa.Model:
    def drift(iterate: Any, x: int, y: int) -> Any:
        theta, w = iterate
        phi, next_phi = features[x], features[y]
        delta = (y == 4) + (DISCOUNT * next_phi - phi) * theta
        return [ratio * (delta * phi - DISCOUNT * next_phi * phi * w), (delta - phi * w) * phi]

    return qbias.sa.Model(dimension=2, kernel=kernel, drift=drift)


for ratio in [0.01, 0.1, 0.5]:
    analysis = qbias.sa.analyse(tdc(ratio))
    print(
        f"ρ = {ratio}: θ has V = {analysis.coefficient[0]:.6f}, and at α = 0.1 a bias of {analysis.bias(0.1)[0]:.6f}.",
        f"It is stable up to α = {analysis.max_step_size:.3f}.",
    )
result = qbias.sa.run(tdc(0.1))
print(result)
