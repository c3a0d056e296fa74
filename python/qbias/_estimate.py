"""The estimates from a log of transitions."""

import ast
import os
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import as_buffer
from ._numbering import Labels, by_name
from ._options import Numbers, Path, State, as_json, items
from ._stream_estimate import StreamEstimate
from ._warnings import issue

ARRAYS = ["state", "action", "reward", "next", "terminated", "truncated"]
# Beyond this, doubles no longer tell whole numbers apart.
MAX_WHOLE_NUMBER = 2**53


def estimate(
    log: Any,
    *others: Any,
    discount: float,
    algorithm: str | None = None,
    policy: str | None = None,
    alpha: Numbers | None = None,
    init: float = 0.0,
    extrapolation: str | Numbers = "auto",
    terminal: State | list[State] | None = None,
    decimal: str | None = None,
    autoreset: str | None = None,
    time_limit: int | None = None,
    out: Path | None = None,
) -> StreamEstimate:
    """Estimates Q* from transitions, in the order in which they happened, as `qbias estimate` does.

        qbias.estimate(states, actions, rewards, next_states, terminated, discount=0.9)
        qbias.estimate(frame, discount=0.9)
        qbias.estimate("log.csv", discount=0.9)

    A frame, a dict of arrays and a file have the same names of columns and the same rules. A sixth array is `truncated`.
    Arrays have one row for each step, and for a vector environment the shape (steps, environments). States and actions
    are any hashable values, and further axes make them tuples.

    Args:
        algorithm: "q-learning" (the default), or any method with one table that needs no next action, such as
            "q-learning with averaged-greedy" or a formula.
        policy: The policy whose values a method such as "expected-sarsa" learns.
        alpha: The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
        init: The value that every entry starts from.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        terminal: States that end an episode, whatever `terminated` says; or "never-left" for all that the log never leaves.
        decimal: For a file: "point" or "comma", where the rewards leave a doubt.
        autoreset: How a vector environment's resets were logged: "next-step", "same-step" or "disabled". By default the
            log shows it.
        time_limit: The step of an episode at which `done` is true even without a termination. By default the log shows it.
        out: A folder to `save` the result in.
    """
    keywords = dict(locals())
    if terminal is not None:
        keywords["terminal"] = [str(state) for state in items(terminal)]
    options = as_json(keywords, "log", "others", "discount", "out")
    if isinstance(log, str | os.PathLike) and not others:
        result = StreamEstimate(_native.estimate_log(log, discount, options, out), {}, {})
    else:
        result = _from_columns(_columns(log, others), discount, options, out)
    issue(result.warnings)
    return result


def _columns(log: Any, others: tuple[Any, ...]) -> Mapping[Any, Any]:
    if 1 + len(others) in (len(ARRAYS) - 1, len(ARRAYS)):
        return dict(zip(ARRAYS, [log, *others], strict=False))
    if others or not hasattr(log, "keys"):
        raise TypeError(
            "the log must be a path, a frame, a dict of columns, or five arrays: "
            "qbias.estimate(states, actions, rewards, next_states, terminated, discount=…)"
        )
    names = log.keys()
    return {name: log[name] for name in names}


def _from_columns(
    columns: Mapping[Any, Any], discount: float, options: str, out: Path | None
) -> StreamEstimate:
    labels = Labels("value")
    arrays = []
    for name, column in columns.items():
        values = _as_array(column)
        is_labelled = not _is_plain(values)
        if is_labelled:
            values = _positions(values, labels)
        arrays.append((str(name), as_buffer(values), is_labelled))
    named = by_name(labels.labels())

    def value_of(name: str) -> Hashable:
        if name in named:
            return named[name]
        try:
            number_or_tuple: Hashable = ast.literal_eval(name)
        except (ValueError, SyntaxError):
            return name
        return number_or_tuple

    text = _native.estimate_columns(arrays, list(named), discount, options, out)
    return StreamEstimate(text, {}, {}, value_of)


def _as_array(column: Any) -> NDArray[Any]:
    """A list becomes an array of numbers if it can, and otherwise one of its own elements, so that tuples stay whole."""
    if not isinstance(column, list | tuple):
        return np.atleast_1d(np.asarray(column))
    try:
        array = np.asarray(column)
        if array.dtype.kind in "biuf" or not any(isinstance(row, tuple) for row in column):
            return array if array.dtype.kind in "biuf" else np.array(column, dtype=object)
    except ValueError:
        pass
    return np.fromiter(column, dtype=object, count=len(column))


def _is_plain(values: NDArray[Any]) -> bool:
    """Whether a double holds each value exactly."""
    if values.dtype.kind in "iu" and values.size:
        return bool(max(-int(values.min()), int(values.max())) < MAX_WHOLE_NUMBER)
    return values.dtype.kind in "bf"


def _positions(values: NDArray[Any], labels: Labels) -> NDArray[np.float64]:
    """The number of each value among the `labels`, and NaN for one that is missing or cannot be a label."""

    def position(value: Any) -> float:
        # True equals 1, so the two must have one name.
        value = int(value) if isinstance(value, bool | np.bool_) else value
        try:
            return np.nan if value is None else labels.number(value)
        except (TypeError, ValueError):
            return np.nan

    return np.fromiter(map(position, values.flat), float, values.size).reshape(values.shape)
