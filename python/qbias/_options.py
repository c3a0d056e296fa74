"""Keywords as the JSON that the library reads its options from."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]
Numbers: TypeAlias = float | Iterable[float]
State: TypeAlias = str | int
States: TypeAlias = State | Iterable[State] | Mapping[Any, float]


def items(value: object) -> list[Any]:
    """A lone value is a list of one."""
    if isinstance(value, np.ndarray):
        return list(value.ravel())
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def as_json(keywords: Mapping[str, object], *others: str) -> str:
    """Without the `others`, and without any that is `None`, which stands for the default."""
    given = {name: value for name, value in keywords.items() if name not in others}
    return json.dumps(_plain("", given))


def _plain(keyword: str, value: object) -> object:
    if isinstance(value, np.ndarray):
        value = list(value) if value.ndim else value[()]
    if isinstance(value, np.generic):
        # The shortest decimal, so that a 32-bit 0.1 is 0.1.
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, Mapping):
        given = ((str(name), item) for name, item in value.items() if item is not None)
        return {name: _plain(keyword or name, item) for name, item in given}
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"in `{keyword}`: {value} is not a finite number")
    if isinstance(value, bool) and keyword == "extrapolation":
        return "auto" if value else "none"
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Iterable):
        return [_plain(keyword, item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def load_options(start: States | None, terminal: States | None, **others: object) -> str:
    """The states are spelt as on the command line, where no terminal state at all is `none`."""
    if isinstance(start, Mapping):
        start = [f"{state}={probability}" for state, probability in start.items()]
    terminals = None if terminal is None else state_names(terminal) or ["none"]
    starts = None if start is None else state_names(start)
    return as_json({"start": starts, "terminal": terminals, **others})


def state_names(states: States) -> list[str]:
    given = items(states)
    no_states = float | np.floating | bool | np.bool_
    if isinstance(states, Mapping) or any(isinstance(state, no_states) for state in given):
        raise ValueError(
            "`start` and `terminal` take states; give probabilities as {state: probability}, and a mask as numpy.flatnonzero(mask)"
        )
    return [str(state) for state in given]
