"""Extrapolated Q-learning from one real trajectory, without a model."""

import json
from typing import TYPE_CHECKING, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._document import frame
from ._flags import Numbers, items, word
from ._layout import Floats, floats
from ._warnings import QbiasWarning, issue, listed

if TYPE_CHECKING:
    import pandas


class StreamEstimate:
    """What a `StreamingEstimator` has learnt so far. Its arrays are states × actions."""

    q: Floats
    """The extrapolated estimate of Q*."""
    stderr: Floats
    lower: Floats
    """With `upper`, the estimate's interval; NaN where nothing was observed."""
    upper: Floats
    status: NDArray[np.str_]
    """ "ok", or why an entry's numbers are not to be trusted."""
    visits: NDArray[np.int64]
    alpha: Floats
    mean: Floats
    """The plain averages, as step sizes × states × actions."""
    exponents: list[float]
    warnings: list[QbiasWarning]

    def __init__(self, text: str, shape: tuple[int, int]) -> None:
        data = json.loads(text)
        estimate = data["extrapolated"]
        self.q, self.stderr, self.lower, self.upper = (
            floats(estimate[name], len(data["status"])).reshape(shape)
            for name in ("mean", "stderr", "lower", "upper")
        )
        self.status, self.visits = (
            np.reshape(data["status"], shape),
            np.reshape(data["visits"], shape),
        )
        self.alpha, self.mean = np.array(data["alpha"]), np.reshape(data["averages"], (-1, *shape))
        self.exponents, self.warnings = estimate["exponents"], listed(data)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each state and action."""
        states, actions = np.indices(self.q.shape)
        columns = {"state": states, "action": actions, "status": self.status, "estimate": self.q}
        columns |= {name: getattr(self, name) for name in ("stderr", "lower", "upper", "visits")}
        return frame({name: np.asarray(column).ravel() for name, column in columns.items()})

    def __repr__(self) -> str:
        return f"<StreamEstimate of {self.q.shape[0]} states × {self.q.shape[1]} actions, {np.sum(self.status == 'ok')} ok>"


class StreamingEstimator:
    """Q-learning at several step sizes on one trajectory, in constant memory. States and actions are numbered from 0.

    If the actions do not depend on these tables, each is exactly Q-learning at its own step size. If they follow
    `values`, the policy adds a bias at ties that extrapolation does not remove.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        *,
        discount: float,
        alpha: Numbers | None = None,
        init: float = 0.0,
        extrapolation: str | Numbers = "auto",
    ) -> None:
        how = ",".join(map(word, items(extrapolation)))
        self._stream = _native.Stream(
            states, actions, discount, None if alpha is None else items(alpha), init, how
        )
        self._shape = (int(states), int(actions))

    def observe(
        self,
        state: int,
        action: int,
        reward: SupportsFloat,
        next_state: int,
        terminated: bool,
        truncated: bool = False,
    ) -> bool:
        """Learns from one `env.step`, and returns whether the environment now needs a `reset`.

        No value lies beyond a step that `terminated`. One that was only `truncated` still bootstraps from
        `next_state`, which must be what `step` returned, not what `reset` did.
        """
        self._stream.observe(state, action, float(reward), next_state, bool(terminated))
        return bool(terminated or truncated)

    def values(self, state: int) -> Floats:
        """A state's current values at the smallest step size, for a policy to act on."""
        return np.array(self._stream.values(state))

    def estimate(self) -> StreamEstimate:
        """The estimate so far. It may be asked for at any time after 16 steps."""
        estimate = StreamEstimate(self._stream.estimate(), self._shape)
        issue(estimate.warnings)
        return estimate
