"""The estimates from one trajectory, as NumPy arrays."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._document import Document, frame
from ._layout import MAX_SPARSENESS, Floats, Layout, axis, floats
from ._results import PlugIn, plug_in_vectors

if TYPE_CHECKING:
    import pandas


class StreamEstimate(Document):
    """What was learnt from one trajectory. Its arrays are `states` × `actions`.

    An action that a state lacks, or that a log never tried there, has NaN and the status "unavailable". Each array is made
    when it is first used. Where states have few of many actions, `to_pandas` takes far less memory.
    """

    _KIND = "estimate"
    states: tuple[Hashable, ...]
    """What the rows stand for. Where states are numbered from 0, row i is state i."""
    actions: tuple[Hashable, ...]
    alpha: Floats
    exponents: list[float]

    def __init__(
        self,
        text: str,
        states: Mapping[str, Hashable],
        actions: Mapping[str, Hashable],
        value_of: Callable[[str], Hashable] | None = None,
    ) -> None:
        """`states` and `actions` give the value behind each name, and `value_of` that behind any other."""
        self._data = self._read(text)
        entries = self._data["entries"]
        state_names = axis([*states, *(state for state, _ in entries)])
        action_names = axis([*actions, *(action for _, action in entries)])
        self._layout = Layout(state_names, action_names)
        self.states = _values(state_names, states, value_of)
        self.actions = _values(action_names, actions, value_of)
        self.alpha = np.array(self.options["alpha"])
        self.exponents = self._data["extrapolated"]["exponents"]

    def _table(self, values: Any) -> Floats:
        entries = self._data["entries"]
        return self._layout.table(entries, floats(values, len(entries)), np.nan)

    def _by_level(self, name: str) -> Floats:
        return self._table([level[name] for level in self._data["levels"]])

    @cached_property
    def q(self) -> Floats:
        """The extrapolated estimate of Q*."""
        return self._table(self._data["extrapolated"]["mean"])

    @cached_property
    def stderr(self) -> Floats:
        return self._table(self._data["extrapolated"]["stderr"])

    @cached_property
    def lower(self) -> Floats:
        """With `upper`, the estimate's interval; NaN where too little was observed."""
        return self._table(self._data["extrapolated"]["lower"])

    @cached_property
    def upper(self) -> Floats:
        return self._table(self._data["extrapolated"]["upper"])

    @cached_property
    def plug_in(self) -> PlugIn:
        return PlugIn(*map(self._table, plug_in_vectors(self._data)))

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """ "ok", or why an entry's averages are not to be trusted."""
        return self._layout.table(self._data["entries"], self._data["status"], "unavailable")

    @cached_property
    def visits(self) -> NDArray[np.int64]:
        return self._layout.table(self._data["entries"], self._data["levels"][0]["visits"], 0)

    @cached_property
    def mean(self) -> Floats:
        """The plain averages, as step sizes × states × actions."""
        return self._by_level("mean")

    @cached_property
    def bias(self) -> Floats:
        """The plain averages less the plug-in estimate."""
        return self._by_level("bias")

    @cached_property
    def bias_stderr(self) -> Floats:
        return self._by_level("bias_stderr")

    @property
    def estimate(self) -> Floats:
        """The same as `q`, by the name that it has in the other results."""
        return self.q

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each state and action; only those that were tried, if under one in a hundred were."""
        data = self.to_dict()
        if len(self.states) * len(self.actions) > MAX_SPARSENESS * len(data["entries"]):
            return frame(self._by_entry(data))
        tables: dict[str, NDArray[Any]] = {"status": self.status, "estimate": self.q}
        tables |= {name: getattr(self, name) for name in ("stderr", "lower", "upper", "visits")}
        tables |= self.plug_in._columns()
        columns: dict[str, Any] = {
            "state": [state for state in self.states for _ in self.actions],
            "action": list(self.actions) * len(self.states),
        }
        return frame(columns | {name: table.ravel() for name, table in tables.items()})

    def _by_entry(self, data: dict[str, Any]) -> dict[str, Any]:
        states = dict(zip(self._layout.states, self.states, strict=True))
        actions = dict(zip(self._layout.actions, self.actions, strict=True))
        entries, extrapolated = data["entries"], data["extrapolated"]
        columns: dict[str, Any] = {
            "state": [states[state] for state, _ in entries],
            "action": [actions[action] for _, action in entries],
            "status": data["status"],
            "estimate": extrapolated["mean"],
        }
        for name in ("stderr", "lower", "upper"):
            columns[name] = floats(extrapolated[name], len(entries))
        columns["visits"] = data["levels"][0]["visits"]
        return columns | PlugIn(*plug_in_vectors(data))._columns()


def _values(
    names: tuple[str, ...],
    known: Mapping[str, Hashable],
    value_of: Callable[[str], Hashable] | None,
) -> tuple[Hashable, ...]:
    """What the names along one axis stand for: by default themselves, or the indices if they are those."""
    are_indices = all(name == str(index) for index, name in enumerate(names))
    value_of = value_of or (int if are_indices else str)
    return tuple(known[name] if name in known else value_of(name) for name in names)
