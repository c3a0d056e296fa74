"""The results of `run` and `predict`, as NumPy arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._document import Document, frame
from ._layout import Floats, Layout, Tabular, floats

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class PlugIn:
    """The plug-in estimate: the method's fixed point in the MDP that the observed transitions define.

    It has no step size. NaN stands where an entry was never tried, or too rarely for an interval.
    """

    mean: Floats
    stderr: Floats
    lower: Floats
    """With `upper`, intervals that all hold at once with a chance of 95% or more."""
    upper: Floats

    def _columns(self) -> dict[str, Floats]:
        return {
            "plug_in": self.mean,
            "plug_in_stderr": self.stderr,
            "plug_in_lower": self.lower,
            "plug_in_upper": self.upper,
        }


def plug_in_vectors(data: dict[str, Any]) -> list[Floats]:
    """The fields of a `PlugIn`, over the entries. They are all NaN if there is no such estimate."""
    found = data["plug_in"] or {}
    names = ("mean", "stderr", "lower", "upper")
    return [floats(found.get(name), len(data["entries"])) for name in names]


class Study(Document, Tabular):
    """The last axis of every array is over `entries`. NaN stands for a value that does not exist."""

    alpha: Floats
    """The step sizes, ascending. They are the first axis of an array that has one row for each."""
    fixed_point: Floats
    """What the bias is taken from: Q* for Q-learning, and the method's own fixed point for some others, or with features."""
    weights: dict[str, Floats] | None = None
    """With features, the θ of "fixed_point", "coefficient", "mean", "extrapolated" and "plug_in", as far as it has them."""
    q_star: Floats
    status: NDArray[np.str_]
    """ "ok", or why an entry's numbers are not to be trusted."""

    def _read_study(self, text: str, layout: Layout) -> dict[str, Any]:
        data = self._read(text)
        self._layout = layout
        self.entries = [(state, action) for state, action in data["entries"]]
        self.alpha = np.array([level["alpha"] for level in data["levels"]])
        self.fixed_point = floats(data.get("fixed_point") or None, len(self.entries))
        self.q_star = np.array(data["target"]["q_star"])
        if "weights" in data:
            self.weights = {name: np.array(own) for name, own in data["weights"].items() if own}
        self.status = np.array(data["status"])
        return data

    def _vectors(self, data: dict[str, Any], names: str) -> list[Floats]:
        return [floats(data.get(name), len(self.entries)) for name in names.split()]

    def _by_level(self, data: dict[str, Any], names: str) -> list[Floats]:
        return [
            np.array(rows)
            for rows in zip(*(self._vectors(level, names) for level in data["levels"]), strict=True)
        ]

    def _frame(self, names: str, **others: Floats) -> "pandas.DataFrame":
        states, actions = np.array(self.entries).T
        columns = {
            "state": states,
            "action": actions,
            "status": self.status,
            "alpha": self.alpha[:, None],
        }
        columns |= {name: getattr(self, name) for name in ["fixed_point", *names.split()]}
        columns |= others
        shape = (len(self.alpha), len(self.entries))
        return frame(
            {name: np.broadcast_to(column, shape).ravel() for name, column in columns.items()}
        )


class RunResult(Study):
    """What `run` measured and estimated. Quote only entries whose `status` is "ok"."""

    _KIND = "run"
    mean: Floats
    """The averaged table at each step size, from the samples alone."""
    stderr: Floats
    bias: Floats
    """The measured bias at each step size. It may use the model to cut its variance."""
    bias_stderr: Floats
    predicted_bias: Floats
    uncertainty: Floats
    """How far the true bias is likely to be from `predicted_bias`."""
    visits: NDArray[np.int64]
    estimate: Floats
    """The extrapolated estimate of the fixed point, from the samples alone."""
    estimate_stderr: Floats
    lower: Floats
    """With `upper`, the estimate's interval: the plug-in's half-width plus the `remainder`."""
    upper: Floats
    remainder: Floats
    """The distance from the estimate to the plug-in estimate."""
    plug_in: PlugIn
    exponents: list[float]
    """The powers of α that were removed; empty if the estimate is the plain average."""
    replicas: Floats
    """The averaged tables, as replicas × step sizes × entries."""
    verdict: dict[str, Any] | None
    """The errors before and after extrapolating, over the entries that are ok; None if there are none."""

    def __init__(self, text: str, layout: Layout) -> None:
        data = self._read_study(text, layout)
        self.mean, self.stderr, self.bias, self.bias_stderr, self.predicted_bias = self._by_level(
            data, "mean stderr bias bias_stderr predicted_bias"
        )
        (self.uncertainty,) = self._by_level(data, "uncertainty")
        self.visits = np.array([level["visits"] for level in data["levels"]], dtype=np.int64)
        self.estimate, self.estimate_stderr, self.lower, self.upper, self.remainder = self._vectors(
            data["extrapolated"], "mean stderr lower upper remainder"
        )
        self.exponents, self.verdict = data["extrapolated"]["exponents"], data["verdict"]
        self.plug_in = PlugIn(*plug_in_vectors(data))
        self.replicas = np.array(data["details"]["replicas"])

    @property
    def q(self) -> Floats:
        """The estimate as states × actions, with NaN where there is no entry."""
        return self.table(self.estimate)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each step size and entry."""
        return self._frame(
            "mean stderr bias bias_stderr predicted_bias visits estimate estimate_stderr lower upper",
            **self.plug_in._columns(),
            uncertainty=self.uncertainty,
        )


class Prediction(Study):
    """What the theory says. Where it does not apply, a warning says why."""

    _KIND = "predict"
    bias: Floats
    """The predicted bias at each step size."""
    uncertainty: Floats
    """How far the true bias is likely to be from `bias`."""
    coefficient: Floats
    """V, with bias = αV + O(α²)."""
    stationary_variance: Floats
    """An entry's iterates have a variance of about α times this."""
    asymptotic_variance: Floats
    """An average over n steps has a variance of about this over n."""
    max_step_size: float | None = None
    """For a linear learner with features, the largest step size at which it is stable."""

    def __init__(self, text: str, layout: Layout) -> None:
        data = self._read_study(text, layout)
        self.max_step_size = data.get("max_step_size")
        self.bias, self.uncertainty = self._by_level(data, "bias uncertainty")
        self.coefficient, self.stationary_variance, self.asymptotic_variance = self._vectors(
            data, "coefficient stationary_variance asymptotic_variance"
        )

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each step size and entry."""
        return self._frame("bias coefficient stationary_variance asymptotic_variance uncertainty")
