"""Predict, measure and remove the bias of constant-step Q-learning.

>>> import qbias
>>> result = qbias.run("machine", alpha=[0.05, 0.1, 0.2], steps=1e6)
>>> result.q.shape  # the extrapolated table, as states × actions
(3, 3)

Options are the command line's. Bad input raises `ValueError`, and a doubtful result comes with a `QbiasWarning`.
"""

from . import sa
from ._compare import compare, merge
from ._comparison import Comparison
from ._estimate import estimate
from ._extrapolate import Extrapolated, extrapolate
from ._mdp import Mdp
from ._method import Method, ModelArrays
from ._native import VERSION as __version__
from ._results import PlugIn, Prediction, RunResult
from ._stream import StreamingEstimator
from ._stream_estimate import StreamEstimate
from ._study import predict, report, run
from ._warnings import QbiasWarning

__all__ = [
    "Comparison",
    "Extrapolated",
    "Mdp",
    "Method",
    "ModelArrays",
    "PlugIn",
    "Prediction",
    "QbiasWarning",
    "RunResult",
    "StreamEstimate",
    "StreamingEstimator",
    "__version__",
    "compare",
    "estimate",
    "extrapolate",
    "merge",
    "predict",
    "report",
    "run",
    "sa",
]
