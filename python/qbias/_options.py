"""Keywords as the typed options that the native code takes. `None` stands for the default."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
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
    """False is "none", and True is "auto". Exponents are joined by commas."""
    if isinstance(value, bool | np.bool_):
        return "auto" if value else "none"
    return None if value is None else ",".join(map(word, items(value)))


def text(value: object) -> str | None:
    """A name or a path. Here and below, False means the default, as None does."""
    return None if _is_default(value) else ",".join(map(word, items(value)))


def texts(values: object) -> list[str] | None:
    return None if values is None else [word(value) for value in items(values)]


def number(keyword: str, value: object) -> float | None:
    return None if _is_default(value) else _number(keyword, value)


def numbers(keyword: str, values: object) -> list[float] | None:
    if _is_default(values):
        return None
    parts = values.split(",") if isinstance(values, str) else items(values)
    return [_number(keyword, part) for part in parts]


def count(keyword: str, value: object) -> int | None:
    """A whole number, which may be given as 1e6."""
    if _is_default(value):
        return None
    try:
        exact = Decimal(word(value))
        if 0 <= exact < 2**64 and exact == int(exact):
            return int(exact)
    except InvalidOperation:
        pass
    raise ValueError(f"`{keyword}` is {value!r}, but must be a whole number, such as 16 or 1e6")


def swept_value(value: object) -> str | int | float:
    if isinstance(value, str | os.PathLike):
        return word(value)
    real = _number("sweep", value)
    if not math.isfinite(real):
        raise ValueError(f"`sweep` has the value {value!r}, which is not finite")
    return int(word(value)) if word(value).lstrip("-").isdigit() else real


def start_states(start: States | None) -> list[tuple[str, float | None]]:
    if isinstance(start, Mapping):
        return [(word(state), _number("start", p)) for state, p in start.items()]
    return [(state, None) for state in state_names(start) or []]


def state_names(states: States | None) -> list[str] | None:
    if states is None:
        return None
    given = items(states)
    no_states = float | np.floating | bool | np.bool_
    if isinstance(states, Mapping) or any(isinstance(state, no_states) for state in given):
        raise ValueError(
            "`start` and `terminal` take states; give probabilities as {state: probability}, and a mask as numpy.flatnonzero(mask)"
        )
    return [str(state) for state in given]


def _is_default(value: object) -> bool:
    return value is None or value is False or value is np.False_


def _number(keyword: str, value: object) -> float:
    """Through its shortest decimal, so that a 32-bit 0.1 is 0.1."""
    try:
        return float(",".join(map(word, items(value))))
    except ValueError:
        raise ValueError(f"`{keyword}` is {value!r}, which is not a number") from None


@dataclass
class LoadOptions:
    discount: float | None
    start: list[tuple[str, float | None]]
    terminal: list[str] | None
    reachable_only: bool = False
    model: str | None = None
    decimal: str | None = None
    axes: str | None = None
    transitions: str | None = None
    rewards: str | None = None


@dataclass
class PredictOptions:
    algorithm: str | None
    policy: str | None
    alpha: list[float] | None
    threads: int | None
    first_order: bool


@dataclass
class RunOptions:
    algorithm: str | None
    policy: str | None
    alpha: list[float] | None
    threads: int | None
    steps: int | None
    burn_in: int | None
    time_limit: int | None
    replicas: int | None
    seed: int | None
    init: str | None
    extrapolation: str | None
    tolerance: float | None
    budget: int | None
    predict: bool


@dataclass
class CompareOptions:
    out: Path | None
    shard: str | None
    threads: int | None


@dataclass
class ExperimentOptions:
    """Counts are text here, because they may be "300 episodes" or hold a swept `$name`."""

    name: str | None = None
    envs: list[str] = field(default_factory=list)
    algorithms: list[str] | None = None
    policies: list[str] | None = None
    alpha: list[float] | None = None
    decay: list[str] | None = None
    steps: str | None = None
    burn_in: str | None = None
    replicas: str | None = None
    seed: int | None = None
    init: str | None = None
    discount: float | None = None
    extrapolation: str | None = None
    time_limit: str | None = None
    episodes: tuple[str, str | None, str | None] | None = None
    """The count, the state and the action."""
    estimators: list[str] | None = None
    rank_by: str | None = None
    sweep: list[tuple[str, list[str | int | float]]] = field(default_factory=list)


@dataclass
class LogOptions:
    discount: float
    alpha: list[float] | None
    init: float
    extrapolation: str
    terminal: list[str]
    decimal: str | None
    autoreset: str | None
    time_limit: int | None
