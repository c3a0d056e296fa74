"""From vectors over entries to tables of states × actions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Entries: TypeAlias = Sequence[tuple[str, str]]

# Numbers that leave more gaps than this for each one in use are labels, not indices.
MAX_SPARSENESS = 100


def floats(values: Any, length: int) -> Floats:
    """NaN stands for what does not exist, be it an element or the whole vector."""
    return np.full(length, np.nan) if values is None else np.array(values, dtype=float)


def axis(used: Iterable[str], others: Iterable[str] = ()) -> tuple[str, ...]:
    """Names that are all indices stand at their own index, and any others in order of appearance."""
    names = tuple(dict.fromkeys(used))
    numbers = [
        int(name)
        for name in [*names, *others]
        if name.isascii() and name.isdigit() and name == str(int(name))
    ]
    is_indexed = set(names) <= set(map(str, numbers)) and max(numbers) < MAX_SPARSENESS * len(
        numbers
    )
    return tuple(map(str, range(max(numbers) + 1))) if is_indexed else names


@dataclass(frozen=True)
class Layout:
    states: tuple[str, ...]
    actions: tuple[str, ...]

    def table(self, entries: Entries, values: ArrayLike, fill: Any) -> NDArray[Any]:
        vectors = np.asarray(values)
        if vectors.shape[-1:] != (len(entries),):
            raise ValueError(
                f"the last axis must have the {len(entries)} entries, but the shape is {vectors.shape}"
            )
        rows, columns = (
            {name: i for i, name in enumerate(names)} for names in (self.states, self.actions)
        )
        if vectors.dtype.kind == "U" and not isinstance(fill, str):
            fill = ""
        table = np.full(
            (*vectors.shape[:-1], len(rows), len(columns)),
            fill,
            np.result_type(vectors, np.asarray(fill)),
        )
        table[
            ..., [rows[state] for state, _ in entries], [columns[action] for _, action in entries]
        ] = vectors
        return table


class Tabular:
    """Something whose vectors follow `entries`."""

    entries: list[tuple[str, str]]
    """The (state, action) names, in the order of every vector."""
    _layout: Layout

    @property
    def states(self) -> tuple[str, ...]:
        """The names of a table's rows. Where states are numbered, row i is state i, terminal or not."""
        return self._layout.states

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of a table's columns."""
        return self._layout.actions

    def table(self, values: ArrayLike, fill: Any = np.nan) -> NDArray[Any]:
        """An array whose last axis is over entries, with that as states × actions.

        `fill` stands where there is no entry: at a terminal state, or an action that a state lacks.
        """
        return self._layout.table(self.entries, values, fill)
