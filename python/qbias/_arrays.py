"""Arrays, dense or sparse, as the native code takes them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Buffer: TypeAlias = tuple[tuple[int, ...], str, bytes]
"""An array's shape, its type, and its elements in C order."""
Transition: TypeAlias = tuple[int, int, int, float, float, bool]
"""State, action, next state, probability, reward, and whether it ends the episode."""


def is_sparse(matrix: Any) -> bool:
    """Without importing SciPy, which need not be installed."""
    return hasattr(matrix, "tocoo")


def is_sparse_list(value: Any) -> bool:
    """One (S, S) matrix for each action, as pymdptoolbox has them: in a list, a tuple or an array of objects."""
    is_list = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
    return is_list and any(map(is_sparse, value))


def count_actions(transitions: Any, states: int) -> int:
    if is_sparse_list(transitions):
        return len(transitions)
    return int(np.size(transitions)) // (states if np.ndim(transitions) == 2 else states**2)


def filled(values: Any, fill: float) -> NDArray[Any]:
    """A plain array, with `fill` where a masked array has no value."""
    if is_sparse(values):
        return np.asarray(values.toarray())
    if is_sparse_list(values):
        return np.array([filled(matrix, fill) for matrix in values])
    array: Any = np.ma.asarray(values) if isinstance(values, list | tuple) else values
    if not np.ma.is_masked(array):
        return np.asarray(values)
    return np.asarray(array.astype(np.result_type(array, np.float16)).filled(fill))


def from_dense(transitions: Any, rewards: Any) -> tuple[Buffer, Buffer]:
    """A masked probability is 0, and a masked reward is -inf. Either makes an action unavailable."""
    if is_sparse(transitions):
        raise ValueError(
            "sparse transitions must be a list with one (S, S) matrix for each action; if row s × A + a of this matrix "
            "is for state s and action a, pass [P.tocsr()[a::A] for a in range(A)]"
        )
    # In a table of next states, 0 is a state like any other.
    if np.ndim(transitions) == 2 and np.ma.is_masked(transitions):
        rewards = np.ma.masked_where(np.ma.getmaskarray(transitions), rewards)
        transitions = transitions.filled(0)
    return as_buffer(filled(transitions, 0)), as_buffer(filled(rewards, -np.inf))


def as_buffer(array: NDArray[Any]) -> Buffer:
    return array.shape, array.dtype.str, array.tobytes()


def from_sparse(transitions: Any, rewards: Any) -> tuple[list[Transition], list[str]]:
    """The nonzero transitions, and what was assumed. No (S, S) matrix is made dense."""
    states, actions = np.shape(transitions[0])[0], len(transitions)
    if any(np.shape(matrix) != (states, states) for matrix in transitions):
        raise ValueError(f"each action's matrix must have the shape {(states, states)}")
    assumptions = []
    if not is_sparse_list(rewards):
        rewards = filled(rewards, -np.inf)
        if rewards.shape == (states,):
            assumptions.append("A state's reward was taken as paid on leaving it.")
            rewards = np.broadcast_to(rewards[:, None], (states, actions))
    is_by_entry = not is_sparse_list(rewards) and rewards.shape == (states, actions)
    if not is_by_entry and [np.shape(own) for own in rewards] != [(states, states)] * actions:
        raise ValueError(
            f"for {states} states and {actions} actions, the rewards must have the shape (S, A) or (S,), or be one (S, S) matrix for each action"
        )

    listed: list[Transition] = []
    for action, matrix in enumerate(transitions):
        sources, targets, probabilities = _nonzero(matrix)
        # An action that a state lacks gets one row of probability 0, so that the state is known even if it has no other.
        lacking = np.setdiff1d(np.arange(states), sources)
        sources = np.concatenate([sources, lacking])
        targets = np.concatenate([targets, lacking])
        probabilities = np.concatenate([probabilities, np.zeros(len(lacking), probabilities.dtype)])
        if is_by_entry:
            paid = rewards[sources, action]
        else:
            own = rewards[action].tocsr() if is_sparse(rewards[action]) else rewards[action]
            paid = np.asarray(own[sources, targets]).ravel()
        rows = zip(
            sources.tolist(), targets.tolist(), _doubles(probabilities), _doubles(paid), strict=True
        )
        listed += [(state, action, to, p, reward, False) for state, to, p, reward in rows]
    return listed, assumptions


def _doubles(values: NDArray[Any]) -> list[float]:
    """A narrow float is taken as the shortest decimal that it stands for, as in dense arrays."""
    if values.dtype.kind == "c":
        raise ValueError("probabilities and rewards must be real numbers")
    if values.dtype in (np.float16, np.float32):
        values = values.astype(str)
    doubles: list[float] = values.astype(float).tolist()
    return doubles


def _nonzero(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Rows, columns and values, row by row."""
    if is_sparse(matrix):
        matrix = matrix.tocsr().sorted_indices()
    rows, columns = matrix.nonzero()
    values = np.asarray(matrix[rows, columns]).ravel() if len(rows) else np.zeros(0)
    return rows, columns, values
