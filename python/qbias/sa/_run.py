"""Simulating a model, and its result."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._document import Document, frame
from .._layout import Floats, floats
from .._options import Numbers, Path, as_json
from .._warnings import issue
from ._model import Model

if TYPE_CHECKING:
    import pandas

BY_STEP_SIZE = ["mean", "stderr", "bias", "bias_stderr", "predicted_bias"]


class RunResult(Document):
    """What `run` measured and estimated. The last axis of every array is over the coordinates, and NaN stands for none."""

    _KIND = "model"
    alpha: Floats
    """The step sizes, ascending. They are the first axis of `mean`, the biases and their standard errors."""
    fixed_point: Floats
    status: NDArray[np.str_]
    """ "ok", or "unconverged" for a coordinate that is not to be quoted."""
    mean: Floats
    """The averaged iterates."""
    stderr: Floats
    bias: Floats
    """`mean` less `fixed_point`, or without the theory less `estimate`."""
    bias_stderr: Floats
    predicted_bias: Floats
    """Exact for a linear model, and else αV."""
    estimate: Floats
    """The extrapolated estimate of θ*, from the samples alone."""
    estimate_stderr: Floats
    lower: Floats
    """With `upper`, the estimate's interval. There is one only if the averages follow a clean power of α."""
    upper: Floats
    remainder: Floats
    """The part of the interval's half-width that allows for the bias that is left."""
    exponents: list[float]
    """The powers of α that were removed; empty if the estimate is the plain average."""
    replicas: Floats
    """The averages, as replicas × step sizes × coordinates."""
    verdict: dict[str, Any] | None
    """The errors before and after extrapolating, over the coordinates that are ok."""

    def __init__(self, text: str) -> None:
        data = self._read(text)
        dimension = len(data["entries"])
        levels, extrapolated = data["levels"], data["extrapolated"]
        self.alpha = np.array([level["alpha"] for level in levels])
        self.fixed_point = floats(data.get("fixed_point"), dimension)
        self.status = np.array(data["status"])
        for name in BY_STEP_SIZE:
            setattr(self, name, np.array([floats(level[name], dimension) for level in levels]))
        self.estimate, self.estimate_stderr, self.lower, self.upper, self.remainder = (
            floats(extrapolated[name], dimension)
            for name in ["mean", "stderr", "lower", "upper", "remainder"]
        )
        self.exponents = extrapolated["exponents"]
        self.verdict = data["verdict"]
        self.replicas = np.array(data["details"]["replicas"])

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each step size and coordinate."""
        columns = {"coordinate": np.arange(len(self.status)), "alpha": self.alpha[:, None]}
        estimates = ["estimate", "estimate_stderr", "lower", "upper"]
        for name in ["status", "fixed_point", *BY_STEP_SIZE, *estimates]:
            columns[name] = getattr(self, name)
        shape = self.mean.shape
        return frame({name: np.broadcast_to(own, shape).ravel() for name, own in columns.items()})


def _show_progress(done: int, total: int) -> None:
    line = f"{done / total:.0%} of {total:.1e} updates" if done < total else ""
    print(f"{line:<24}", end="\r", file=sys.stderr, flush=True)


def run(
    model: Model,
    theta0: ArrayLike | None = None,
    *,
    alpha: Numbers | None = None,
    steps: float | None = None,
    burn_in: float | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    extrapolation: str | Numbers | None = None,
    no_predict: bool = False,
    progress: Callable[[int, int], object] | None = None,
    out: Path | None = None,
) -> RunResult:
    """Runs the recursion at several step sizes, measures its bias, and extrapolates it away. Ctrl-C interrupts.

    It checks the model as `analyse` and `Analysis.bias` do, but takes a kink, for which it predicts nothing.

    Args:
        theta0: The start; zeros by default.
        alpha: The step sizes; by default four in ratio 2, small enough for the bias to be near αV.
        steps: The averaged updates of one replica at one step size, after `burn_in`.
        replicas: Independent repetitions, across which errors are taken; 16 by default.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        no_predict: Leaves out the theory and its checks. It needs `alpha` and `steps`.
        progress: Is called with the updates that are done and those in all. By default a terminal shows them.
        out: A folder to `save` the result in.
    """
    keywords = {**locals(), "predict": not no_predict}
    options = as_json(keywords, "model", "theta0", "no_predict", "progress", "out")
    if progress is None and sys.stderr and sys.stderr.isatty():
        progress = _show_progress
    result = RunResult(_native.sa_run(model._record, model._start(theta0), options, progress, out))
    issue(result.warnings)
    return result
