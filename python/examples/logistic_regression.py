"""Logistic regression by constant-step SGD, on data that come from a Markov chain."""

from typing import Any

import numpy as np

import qbias

# The chain mostly stays with one of four inputs. Its state also holds the label, which is drawn anew at each step.
inputs = np.array([[1.0, -1.5], [1.0, -0.5], [1.0, 0.5], [1.0, 2.0]])
positive = np.array([0.1, 0.4, 0.6, 0.9])
moves = 0.7 * np.eye(4) + 0.3 / 4
labels = np.column_stack([1 - positive, positive])
kernel = np.repeat((moves[:, :, None] * labels).reshape(4, 8), 2, axis=0)


def drift(theta: Any, x: int, y: int) -> Any:
    features, label = inputs[x // 2], x % 2
    return (label - 1 / (1 + np.exp(-features @ theta))) * features


model = qbias.sa.Model(dimension=2, kernel=kernel, drift=drift)
analysis = qbias.sa.analyse(model)
print("V is", analysis.coefficient)
print("from memory", analysis.memory_term, "and from curvature", analysis.curvature_term)
result = qbias.sa.run(model)
print(result)
