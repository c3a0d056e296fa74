"""The numbers by which the native code knows a user's states and actions."""

import operator
from collections.abc import Hashable
from typing import Any

import numpy as np


class Indices:
    """States or actions that are integers from 0, and so are their own numbers."""

    def __init__(self, count: int, what: str) -> None:
        self.count = int(count)
        self.what = what
        if self.count < 0:
            raise ValueError(f"`{what}s` is {count}, but must not be negative")

    def number(self, value: Any) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            raise TypeError(
                f"the {self.what} is {value!r:.60}, but must be an integer from 0 on. To use any hashable value, leave "
                f"out the estimator's `{self.what}s`; or number a tuple with numpy.ravel_multi_index"
            ) from None
        if number < 0:
            raise ValueError(f"the {self.what} is {number}, but must not be negative")
        return number

    def peek(self, value: Any) -> int:
        return self.number(value)

    def labels(self) -> list[Hashable]:
        return list(range(self.count))

    def __len__(self) -> int:
        return self.count

    def keep(self, count: int) -> None:
        """There is nothing to forget."""


class Labels:
    """States or actions that are any hashable values. They are numbered in the order in which they appear."""

    def __init__(self, what: str) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.what = what

    def number(self, value: Any) -> int:
        """Adds a value that is new."""
        try:
            return self.numbers[value]
        except (KeyError, TypeError):
            return self.numbers.setdefault(self._plain(value), len(self.numbers))

    def peek(self, value: Any) -> int:
        """The number that a value has, or would get."""
        return self.numbers.get(self._plain(value), len(self.numbers))

    def labels(self) -> list[Hashable]:
        return list(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def keep(self, count: int) -> None:
        """Forgets all values but the first so many."""
        while len(self.numbers) > count:
            self.numbers.popitem()

    def _plain(self, value: Any) -> Hashable:
        """NumPy's values as Python's, lists as tuples and 3.0 as 3, so that equal values have the same name."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return tuple(self._plain(part) for part in value)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if not isinstance(value, Hashable):
            raise TypeError(f"the {self.what} is {value!r:.60}, but must be hashable")
        # NaN and pandas' NA do not equal themselves, so each would be a new value.
        if (value == value) is not True:
            raise ValueError(f"the {self.what} is {value!r}, which stands for a missing value")
        return value


def by_name(labels: list[Hashable]) -> dict[str, Hashable]:
    """A distinct name for each label, in the same order."""
    named = {str(label): label for label in labels}
    if len(named) == len(labels):
        return named
    return {f"{label} #{number}": label for number, label in enumerate(labels)}
