"""Keywords as the command line's flags, which the native code then reads and judges."""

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


def word(value: object) -> str:
    """As it would be typed: a whole float has no point, so that 1e6 serves as a count."""
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(value)


def extrapolation_word(value: object) -> str | None:
    """False is "none", and True is "auto". As other keywords, False would be left out and so mean the default."""
    if isinstance(value, bool | np.bool_):
        return "auto" if value else "none"
    return None if value is None else ",".join(map(word, items(value)))


def flags(**options: object) -> list[str]:
    """None and False are left out, True is a bare flag, and a list is joined by commas."""
    given = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        value = bool(value) if isinstance(value, np.bool_) else value
        if value is True:
            given.append(flag)
        elif value is not None and value is not False:
            given.append(f"{flag}={','.join(map(word, items(value)))}")
    return given


def state_flags(start: States | None, terminal: States | None) -> list[str]:
    """One flag for each state, since a name may hold commas."""
    if isinstance(start, Mapping):
        start = [f"{word(state)}={word(p)}" for state, p in start.items()]
    starts = [] if start is None else items(start)
    terminals = [] if terminal is None else items(terminal) or ["none"]
    if isinstance(terminal, Mapping) or any(
        isinstance(state, float | np.floating | bool | np.bool_) for state in starts + terminals
    ):
        raise ValueError(
            "`start` and `terminal` take states; give probabilities as {state: probability}, and a mask as numpy.flatnonzero(mask)"
        )
    return [f"--start={state}" for state in starts] + [f"--terminal={state}" for state in terminals]
