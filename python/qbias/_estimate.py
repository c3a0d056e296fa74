"""The estimates from a log of transitions."""

import os
from typing import Any

from . import _native
from ._options import Numbers, Path, State, extrapolation_word, items
from ._stream import StreamingEstimator, check_lengths
from ._stream_estimate import StreamEstimate
from ._warnings import issue, keyword_errors

COLUMNS = [("state",), ("action",), ("reward",), ("next", "next_state"), ("terminated",)]
# So many rows at a time become Python objects, which take some 200 bytes a row.
ROWS_AT_ONCE = 65_536


def estimate(
    log: Any,
    *others: Any,
    discount: float,
    alpha: Numbers | None = None,
    init: float = 0.0,
    extrapolation: str | Numbers = "auto",
    terminal: State | list[State] | None = None,
    decimal: str | None = None,
    out: Path | None = None,
) -> StreamEstimate:
    """Estimates Q* from transitions, in the order in which they happened, as `qbias estimate` does.

        qbias.estimate(states, actions, rewards, next_states, terminated, discount=0.9)
        qbias.estimate(frame, discount=0.9)
        qbias.estimate("log.csv", discount=0.9)

    A frame or a dict has the columns state, action, reward, next (or next_state) and terminated. States and actions
    are any hashable values. A step that was only truncated has not terminated, so a column or a sixth array
    `truncated` is allowed and changes nothing.

    Args:
        alpha: The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
        init: The value that every entry starts from.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        terminal: For a file: states that end an episode, whatever `terminated` says.
        decimal: For a file: "point" or "comma", where the rewards leave a doubt.
        out: A folder to `save` the result in.
    """
    if isinstance(log, str | os.PathLike) and not others:
        with keyword_errors():
            text = _native.estimate_log(
                log,
                discount,
                None if alpha is None else items(alpha),
                init,
                extrapolation_word(extrapolation) or "auto",
                ([] if terminal is None else [str(state) for state in items(terminal)], decimal),
            )
        result = StreamEstimate(text, {}, {})
        issue(result.warnings)
    else:
        if terminal is not None or decimal is not None:
            raise ValueError(
                "`terminal` and `decimal` are for files; here, set `terminated` instead"
            )
        columns = _columns(log, others)
        check_lengths(columns)
        estimator = StreamingEstimator(
            discount=discount, alpha=alpha, init=init, extrapolation=extrapolation
        )
        for first in range(0, len(columns[0]), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            estimator._observe_columns([column[rows] for column in columns], first)
        result = estimator.estimate()
    if out is not None:
        result.save(out)
    return result


def _columns(log: Any, others: tuple[Any, ...]) -> list[Any]:
    """States, actions, rewards, next states and `terminated`, each of which can be sliced by position."""
    arrays = (
        "five arrays: qbias.estimate(states, actions, rewards, next_states, terminated, discount=…)"
    )
    if 1 + len(others) in (len(COLUMNS), len(COLUMNS) + 1):
        columns = [log, *others][: len(COLUMNS)]
    elif others or not hasattr(log, "keys"):
        raise TypeError(f"the log must be a path, a frame, a dict of columns, or {arrays}")
    else:
        columns = []
        for spellings in COLUMNS:
            found = [name for name in spellings if name in log]
            if not found:
                raise ValueError(
                    f'the log has no column "{spellings[0]}", only {list(log.keys())}. Rename its columns, or give {arrays}'
                )
            columns.append(log[found[0]])
    # A Series may be sliced by its index.
    return [getattr(column, "array", column) for column in columns]
