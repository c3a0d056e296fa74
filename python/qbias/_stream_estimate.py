"""The estimates from one trajectory, as NumPy arrays."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._document import Document, frame
from ._layout import Floats, Layout, axis, floats
from ._results import PlugIn, plug_in_vectors

if TYPE_CHECKING:
    import pandas


class StreamEstimate(Document):
    """What was learnt from one trajectory. Its arrays are `states` × `actions`.

    An action that a state lacks, or that a log never tried there, has NaN and the status "unavailable".
    """

    _KIND = "estimate"
    states: tuple[Hashable, ...]
    """What the rows stand for. Where states are numbered from 0, row i is state i."""
    actions: tuple[Hashable, ...]
    q: Floats
    """The extrapolated estimate of Q*."""
    stderr: Floats
    lower: Floats
    """With `upper`, the estimate's interval; NaN where too little was observed."""
    upper: Floats
    plug_in: PlugIn
    status: NDArray[np.str_]
    """ "ok", or why an entry's averages are not to be trusted."""
    visits: NDArray[np.int64]
    alpha: Floats
    mean: Floats
    """The plain averages, as step sizes × states × actions."""
    bias: Floats
    """The plain averages less the plug-in estimate."""
    bias_stderr: Floats
    exponents: list[float]

    def __init__(
        self, text: str, states: Mapping[str, Hashable], actions: Mapping[str, Hashable]
    ) -> None:
        """`states` and `actions` give the value behind each name. A name that they lack stands for itself."""
        data = self._read(text)
        entries = data["entries"]
        state_names, self.states = _axis(states, [state for state, _ in entries])
        action_names, self.actions = _axis(actions, [action for _, action in entries])
        layout = Layout(state_names, action_names)

        def table(values: Any) -> Floats:
            return layout.table(entries, floats(values, len(entries)), np.nan)

        def by_level(name: str) -> Floats:
            return table([level[name] for level in data["levels"]])

        extrapolated = data["extrapolated"]
        self.q = table(extrapolated["mean"])
        self.stderr = table(extrapolated["stderr"])
        self.lower = table(extrapolated["lower"])
        self.upper = table(extrapolated["upper"])
        self.exponents = extrapolated["exponents"]
        self.plug_in = PlugIn(*map(table, plug_in_vectors(data)))
        self.status = layout.table(entries, data["status"], "unavailable")
        self.visits = layout.table(entries, data["levels"][0]["visits"], 0)
        self.alpha = np.array(self.options["alpha"])
        self.mean = by_level("mean")
        self.bias = by_level("bias")
        self.bias_stderr = by_level("bias_stderr")

    @property
    def estimate(self) -> Floats:
        """The same as `q`, by the name that it has in the other results."""
        return self.q

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each state and action."""
        tables: dict[str, NDArray[Any]] = {"status": self.status, "estimate": self.q}
        tables |= {name: getattr(self, name) for name in ("stderr", "lower", "upper", "visits")}
        tables |= self.plug_in._columns()
        columns: dict[str, Any] = {
            "state": [state for state in self.states for _ in self.actions],
            "action": list(self.actions) * len(self.states),
        }
        return frame(columns | {name: table.ravel() for name, table in tables.items()})


def _axis(
    labels: Mapping[str, Hashable], used: list[str]
) -> tuple[tuple[str, ...], tuple[Hashable, ...]]:
    """The names along one axis of a table, and the values that they stand for."""
    names = axis([*labels, *used])
    are_indices = all(name == str(index) for index, name in enumerate(names))
    return names, tuple(labels.get(name, int(name) if are_indices else name) for name in names)
