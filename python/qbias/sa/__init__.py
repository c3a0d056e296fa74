"""The bias of any recursion θ += α (f(θ, X, X′) + noise), whose finite Markov chain X may depend on θ.

>>> import numpy as np
>>> import qbias
>>> model = qbias.sa.Model(dimension=1, drift=lambda theta, x, y: 1 - np.exp(theta), noise=1.0)
>>> qbias.sa.analyse(model, [1.0]).coefficient  # the average settles at θ* + αV
array([-0.25])

The method is that of Allmeier and Gast (2024), arXiv:2405.14285.
"""

from ._analysis import Analysis, analyse
from ._model import Model
from ._numpy import array, maximum, minimum, where
from ._run import RunResult, run

__all__ = [
    "Analysis",
    "Model",
    "RunResult",
    "analyse",
    "array",
    "maximum",
    "minimum",
    "run",
    "where",
]
