"""Extrapolated Q-learning from one real trajectory, without a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._layout import Floats
from ._numbering import Indices, Labels, by_name
from ._options import Numbers, as_json
from ._stream_estimate import StreamEstimate
from ._warnings import issue


class StreamingEstimator:
    """Q-learning at several step sizes on one trajectory, and the plug-in estimate from its transitions.

    Memory does not grow with the number of steps. An estimator can be pickled, and then goes on where it was.

    If the actions do not depend on these tables, each is exactly Q-learning at its own step size. If they follow
    `values`, the policy adds a bias at ties that extrapolation does not remove; the intervals allow for it.

    Args:
        states: How many there are, if they are numbered from 0. Without it, a state is any hashable value, such as a
            tuple.
        actions: Likewise. Without it, a state has the actions that were tried in it so far.
        algorithm: With `policy`, as for `estimate`.
        alpha: The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
        init: The value that every entry starts from.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        action_mask: True for the actions that each state has, in the shape (states, actions). Give it if some states
            lack some actions: otherwise those keep their initial value, and the maximum may take it.
    """

    def __init__(
        self,
        states: int | None = None,
        actions: int | None = None,
        *,
        discount: float,
        algorithm: str | None = None,
        policy: str | None = None,
        alpha: Numbers | None = None,
        init: float = 0.0,
        extrapolation: str | Numbers = "auto",
        action_mask: ArrayLike | None = None,
    ) -> None:
        options = as_json(locals(), "self", "states", "actions", "discount", "action_mask")
        if states is not None and actions is None:
            raise ValueError("with `states`, give `actions` too; or leave out both")
        self._states = Labels("state") if states is None else Indices(states, "state")
        self._actions = Labels("action") if actions is None else Indices(actions, "action")
        mask = None
        if action_mask is not None:
            given = np.asarray(action_mask)
            if given.shape != (states, actions) or not np.isin(given, (0, 1)).all():
                raise ValueError(
                    f"`action_mask` must hold True or False for each state and action, in the shape ({states}, {actions})"
                )
            mask = given.astype(bool).tolist()
        self._stream = _native.Stream.start(states, actions, discount, options, mask)

    def observe(
        self,
        state: Any,
        action: Any,
        reward: SupportsFloat,
        next_state: Any,
        terminated: bool,
        truncated: bool = False,
    ) -> bool:
        """Learns from one `env.step`, and returns whether the environment now needs a `reset`.

        No value lies beyond a step that `terminated`. One that was only `truncated` still bootstraps from
        `next_state`, which must be what `step` returned, not what `reset` did. A vector environment resets by itself, so
        follow examples/vector_environment.py with one.
        """
        is_truncated = _flag("truncated", truncated)
        with self._all_or_nothing():
            self._stream.observe(self._numbered(state, action, reward, next_state, terminated))
        return _flag("terminated", terminated) or is_truncated

    def observe_batch(
        self,
        states: Any,
        actions: Any,
        rewards: Any,
        next_states: Any,
        terminated: Any,
        truncated: Any = None,
    ) -> None:
        """Learns from many steps, exactly as `observe` would one by one. After an error, none of them was learnt.

        Each argument is an array, a list or a column with one element for each step. A row of a two-dimensional array
        counts as a tuple, unless it has one element. `truncated` changes nothing, since a truncated step bootstraps like
        any other.
        """
        columns = [_rows(own) for own in (states, actions, rewards, next_states, terminated)]
        lengths = [len(column) for column in columns]
        if len(set(lengths)) > 1:
            raise ValueError(
                f"the states, actions, rewards, next states and `terminated` must be equally long, but have {lengths} elements"
            )
        transitions = []
        with self._all_or_nothing():
            for row, step in enumerate(zip(*columns, strict=True)):
                try:
                    transitions.append(self._numbered(*step))
                except (TypeError, ValueError) as error:
                    raise type(error)(f"in row {row}: {error}") from None
            self._stream.observe_all(transitions)

    def _numbered(
        self, state: Any, action: Any, reward: SupportsFloat, next_state: Any, terminated: Any
    ) -> tuple[int, int, float, int | None]:
        return (
            self._states.number(state),
            self._actions.number(action),
            float(reward),
            None if _flag("terminated", terminated) else self._states.number(next_state),
        )

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """After an error, forgets the states and actions that were new."""
        known_states = len(self._states)
        known_actions = len(self._actions)
        try:
            yield
        except (TypeError, ValueError):
            self._states.keep(known_states)
            self._actions.keep(known_actions)
            raise

    def values(self, state: Any) -> Floats:
        """A state's current values at the smallest step size, for a policy to act on; -inf for a masked action.

        With averaged-greedy, they are the running average.
        """
        if isinstance(self._actions, Labels):
            raise ValueError("`values` needs an estimator that was given the number of `actions`")
        return np.array(self._stream.values(self._states.peek(state)))

    def estimate(self) -> StreamEstimate:
        """The estimate so far. It may be asked for at any time after 16 steps."""
        # The copy comes first, so that all its states have names even if another thread goes on observing.
        stream = self._stream.copy()
        states = by_name(self._states.labels())
        actions = by_name(self._actions.labels())
        estimate = StreamEstimate(stream.result(list(states), list(actions)), states, actions)
        issue(estimate.warnings)
        return estimate


def _rows(column: Any) -> Any:
    if getattr(column, "shape", ())[1:] == (1,):
        column = np.asarray(column)[:, 0]
    return column.tolist() if hasattr(column, "tolist") else column


def _flag(name: str, value: Any) -> bool:
    """Python would take the text "False", a list and NaN all as true."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf" or array.item() not in (0, 1):
        raise ValueError(f"`{name}` is {value!r:.60}, but must be True or False")
    return bool(array.item())
