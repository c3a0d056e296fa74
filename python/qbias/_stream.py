"""Extrapolated Q-learning from one real trajectory, without a model."""

import json
import operator
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._document import frame
from ._flags import Numbers, extrapolation_word, items
from ._layout import Floats, floats
from ._warnings import QbiasWarning, issue, listed

if TYPE_CHECKING:
    import pandas


class StreamEstimate:
    """What a `StreamingEstimator` has learnt so far. Its arrays are states × actions.

    An action that the mask rules out has NaN, and the status "unavailable".
    """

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
        states, actions = np.transpose(data["entries"])

        def table(values: ArrayLike, fill: object) -> NDArray[Any]:
            vectors = np.asarray(values)
            kind = np.result_type(vectors, np.asarray(fill))
            filled = np.full((*vectors.shape[:-1], *shape), fill, kind)
            filled[..., states, actions] = vectors
            return filled

        self.q, self.stderr, self.lower, self.upper = (
            table(floats(estimate[name], len(states)), np.nan)
            for name in ("mean", "stderr", "lower", "upper")
        )
        self.status = table(data["status"], "unavailable")
        self.visits = table(data["visits"], 0)
        self.alpha = np.array(data["alpha"])
        self.mean = table(data["averages"], np.nan)
        self.exponents, self.warnings = estimate["exponents"], listed(data)

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each state and action."""
        states, actions = np.indices(self.q.shape)
        columns = {"state": states, "action": actions, "status": self.status, "estimate": self.q}
        columns |= {name: getattr(self, name) for name in ("stderr", "lower", "upper", "visits")}
        return frame({name: np.asarray(column).ravel() for name, column in columns.items()})

    def __repr__(self) -> str:
        return f"<StreamEstimate of {self.q.shape[0]} states × {self.q.shape[1]} actions, {np.sum(self.status == 'ok')} ok>"


def _number(name: str, value: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(
            f"`{name}` is {value!r:.60}, but must be an integer from 0 on. Number a tuple with "
            "numpy.ravel_multi_index(observation, sizes), where sizes = [space.n for space in env.observation_space]"
        ) from None


class StreamingEstimator:
    """Q-learning at several step sizes on one trajectory, in constant memory. States and actions are numbered from 0.

    If the actions do not depend on these tables, each is exactly Q-learning at its own step size. If they follow
    `values`, the policy adds a bias at ties that extrapolation does not remove.

    `action_mask`, of shape (states, actions), is true for the actions that each state has. Give it if some states lack
    some actions: otherwise those keep their initial value, and the maximum may take it.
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
        action_mask: ArrayLike | None = None,
    ) -> None:
        self._shape = (int(states), int(actions))
        mask = None
        if action_mask is not None:
            given = np.asarray(action_mask)
            if given.shape != self._shape or not np.isin(given, (0, 1)).all():
                raise ValueError(
                    f"`action_mask` must hold True or False for each state and action, in the shape {self._shape}"
                )
            mask = given.astype(bool).tolist()
        self._stream = _native.Stream(
            states,
            actions,
            discount,
            None if alpha is None else items(alpha),
            init,
            extrapolation_word(extrapolation) or "auto",
            mask,
        )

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
        self._stream.observe(
            _number("state", state),
            _number("action", action),
            float(reward),
            0 if terminated else _number("next_state", next_state),
            bool(terminated),
        )
        return bool(terminated or truncated)

    def values(self, state: int) -> Floats:
        """A state's current values at the smallest step size, for a policy to act on; -inf for a masked action."""
        return np.array(self._stream.values(_number("state", state)))

    def estimate(self) -> StreamEstimate:
        """The estimate so far. It may be asked for at any time after 16 steps."""
        estimate = StreamEstimate(self._stream.estimate(), self._shape)
        issue(estimate.warnings)
        return estimate
