"""Arrays, dense or sparse, as a file that the native code reads."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class File:
    contents: bytes
    extension: str
    assumptions: list[str]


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


def dense_file(transitions: Any, rewards: Any) -> File:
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
    archive = io.BytesIO()
    np.savez(archive, transitions=filled(transitions, 0), rewards=filled(rewards, -np.inf))
    return File(archive.getvalue(), "npz", [])


def sparse_file(transitions: Any, rewards: Any) -> File:
    """A list of the nonzero transitions. No (S, S) matrix is made dense."""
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

    lines = ["state,action,next,prob,reward"]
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
        # `str` of a narrow float is the shortest decimal that it stands for, as for dense arrays.
        for state, target, p, reward in zip(sources, targets, probabilities, paid, strict=True):
            lines.append(f"{state},{action},{target},{p + 0!s},{reward + 0!s}")
    return File("\n".join(lines).encode(), "csv", assumptions)


def _nonzero(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Rows, columns and values, row by row."""
    if is_sparse(matrix):
        matrix = matrix.tocsr().sorted_indices()
    rows, columns = matrix.nonzero()
    values = np.asarray(matrix[rows, columns]).ravel() if len(rows) else np.zeros(0)
    return rows, columns, values
