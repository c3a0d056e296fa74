"""The result of `compare`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ._document import Document, frame
from ._layout import Floats
from ._warnings import QbiasWarning, listed

if TYPE_CHECKING:
    import pandas

LABELS = [
    "env",
    "algorithm",
    "policy",
    "step_size",
    "estimator",
    "rank",
    "trajectories",
    "is_flagged",
    "distance_to_q_star",
]
METRICS = [
    "rmse",
    "bias",
    "sd",
    "sup_error",
    "mean_error",
    "overestimation",
    "rmse_to_q_star",
    "value_lost",
    "bias_to_q_star",
    "sup_error_to_q_star",
    "mean_error_to_q_star",
]


class Comparison(Document):
    """Every estimate of an experiment, by environment and then from the best on."""

    _KIND = "compare"
    rows: list[dict[str, Any]]
    cells: list[dict[str, Any]]
    """Each environment × policy × method, with its `state`: "done", "failed" or "missing"."""

    def __init__(self, text: str, *, by_keywords: bool = False) -> None:
        data = self._read(text)
        self.warnings = listed(data, by_keywords=by_keywords)
        self.rows, self.cells = data["rows"], data["cells"]
        failed = (cell for cell in self.cells if cell["error"])
        self.warnings += (
            QbiasWarning(
                "failed-cell",
                "{algorithm} under {policy} on {env} failed: {error}".format_map(cell),
            )
            for cell in failed
        )

    @property
    def recommendations(self) -> list[dict[str, Any]]:
        """For each environment: what to use, its `error`, its `ties`, and its settings at the `edges` of those tried."""
        return list(self.to_dict().get("recommendations", []))

    def metric(self, name: str, part: str = "value") -> Floats:
        """One of the rows' metrics, such as "rmse" or "bias"; or the "lower" or "upper" end of its 95% interval."""
        if name not in METRICS or part not in ("value", "lower", "upper"):
            raise ValueError(
                f"the metrics are {', '.join(METRICS)}, and their parts value, lower and upper"
            )
        return np.array([row.get(name) and row[name][part] for row in self.rows], dtype=float)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each estimate, with the swept parameters, each metric and the ends of its interval.

        A parameter that has the name of another column gets "parameter_" before it.
        """
        columns: dict[str, Any] = {label: [row[label] for row in self.rows] for label in LABELS}
        for name in METRICS:
            columns |= {name: self.metric(name)} | {
                f"{name}_{end}": self.metric(name, end) for end in ("lower", "upper")
            }
        parameters = {}
        for name in self.rows[0].get("parameters", {}) if self.rows else ():
            column = f"parameter_{name}" if name in columns else name
            parameters[column] = [row["parameters"][name] for row in self.rows]
        return frame(parameters | columns)
