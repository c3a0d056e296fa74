"""Environments."""

import copy
import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _gymnasium, _native
from ._layout import Floats, Layout, Tabular, axis
from ._options import Path, States, items, load_options
from ._warnings import assumed, issue


def _used(names: Sequence[str], used: set[str]) -> list[int]:
    """The positions of the `used` names on an axis, in the order that the library has them in."""
    positions = [position for position, name in enumerate(names) if name in used]
    if all(name.removeprefix("-").isdecimal() for name in used):
        positions.sort(key=lambda position: int(names[position]))
    return positions


class Mdp(Tabular):
    """A validated tabular MDP with its Q*. Make one with `load`, `from_gymnasium`, `from_arrays` or `from_ron`.

    An entry is a (state, action) pair of a non-terminal state. What an import had to assume is issued as a warning.
    """

    name: str
    discount: float
    q_star: Floats
    """Q* by entry; `table(q_star)` has it as states × actions."""
    start_value: float
    """V* = max Q*, averaged over the start distribution."""
    time_limit: int | None
    """The steps after which the Gymnasium environment truncates. A run does so only if it is told to."""

    def __init__(
        self, model: _native.Model, states: list[str] | None = None, time_limit: int | None = None
    ) -> None:
        self._model = model
        self._facts = facts = json.loads(model.check())
        self.name, self.discount, self.start_value = (
            facts["env"],
            facts["discount"],
            facts["start_value"],
        )
        self.entries = [(state, action) for state, action in facts["entries"]]
        self.q_star = np.array(facts["fixed_point"])
        self.time_limit = time_limit
        if states is None and facts["grid"]:
            squares = sum(map(len, facts["grid"]["rows"]))
            rows = tuple(map(str, range(squares)))
        else:
            rows = axis(facts["states"], states or model.terminal_states())
        self._layout = Layout(rows, axis(action for _, action in self.entries))
        issue(assumed(model.assumptions()))

    def _check_start(self, start: States | None) -> "Mdp":
        """With two states, [1, 0] could also be meant as a probability for each."""
        given = [] if start is None or isinstance(start, Mapping) else items(start)
        is_numbers = not any(isinstance(state, str) for state in given)
        if len(self.states) == 2 and is_numbers and sorted(given) == [0, 1]:
            message = (
                f"start={[int(state) for state in given]} was taken as a list of two equally likely states, not as their "
                f"probabilities. To start in one state only, pass start={given.index(1)}."
            )
            issue(assumed([message]))
        return self

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        discount: float | None = None,
        start: States | None = None,
        terminal: States | None = None,
        reachable_only: bool = False,
        model: str | int | None = None,
        decimal: str | None = None,
        axes: str | None = None,
        transitions: str | None = None,
        rewards: Path | None = None,
    ) -> "Mdp":
        """Reads a RON, CSV, TSV, .npz or .npy file, or takes the built-in of that name.

        `start` is a state, a list of equally likely ones, or {state: probability}. `terminal` is a state or a list,
        which may be empty. The others are as in `qbias check --help`.
        """
        keywords = {**locals(), "model": None if model is None else str(model)}
        del keywords["cls"], keywords["path"]
        return cls(_native.Model.load(path, load_options(**keywords)))._check_start(start)

    @classmethod
    def from_ron(cls, text: str) -> "Mdp":
        """Reads the text of a RON file."""
        return cls(_native.Model.from_ron(text))

    @classmethod
    def from_arrays(
        cls,
        transitions: ArrayLike | Sequence[Any],
        rewards: ArrayLike | Sequence[Any],
        *,
        discount: float,
        start: States | None = None,
        terminal: States | None = None,
        axes: str | None = None,
        name: str = "arrays",
    ) -> "Mdp":
        """From probabilities of shape (S, A, S), (A, S, S) or (S, S, A), and rewards of that shape, (S, A) or (S,).

        The transitions may also be a list of one SciPy sparse matrix for each action, or integers of shape (S, A) that
        give the next state, with -1 for the end. A row of zeros, or a reward that is -inf or masked, is an action that
        the state lacks, and a state with no other is terminal. If S = A, `axes` must be "sas", "ass" or "ssa". `start`
        and `terminal` are as for `load`.
        """
        assumptions: list[str] = []
        if _arrays.is_sparse_list(transitions):
            if axes not in (None, "ass"):
                raise ValueError('a list of sparse matrices has the axes "ass"')
            listed, assumptions = _arrays.from_sparse(transitions, rewards)
            options = load_options(start, terminal, discount=discount)
            model = _native.Model.from_transitions(name, listed, options)
        else:
            options = load_options(start, terminal, discount=discount, axes=axes)
            model = _native.Model.from_arrays(
                name, *_arrays.from_dense(transitions, rewards), options
            )
        mdp = cls(model)
        issue(assumed(assumptions))
        # An action that no state has still takes a column.
        actions = _arrays.count_actions(transitions, len(mdp.states))
        mdp._layout = Layout(mdp.states, tuple(map(str, range(actions))))
        return mdp._check_start(start)

    @classmethod
    def from_gymnasium(cls, env: Any, *, discount: float, start: States | None = None) -> "Mdp":
        """From the table `P` that the toy_text environments have: that of the outermost wrapper with one, or `P` itself.

        A transition ends the episode if it says `terminated`, whatever its next state's own rows are. States that no
        episode reaches have no entries. `start` replaces the environment's own.
        """
        table = _gymnasium.read(env, start)
        options = load_options(table.start, [], discount=discount, reachable_only=True)
        model = _native.Model.from_transitions(table.name, table.transitions, options)
        mdp = cls(model, table.states, table.time_limit)
        issue(assumed(table.assumptions))
        return mdp._check_start(start)

    def with_features(self, features: Path | ArrayLike) -> "Mdp":
        """The same MDP, to be learnt with linear features: Q(s, a) = φ(s, a)ᵀθ.

        `features` is a CSV or .npy file, "groups:N", "random:D:SEED" or "tabular". Or it is an array, dense or sparse:
        (S, A, d) in the layout of `table`, (S, d) for features of the state with weights for each action, or a row for
        each of the `entries`.
        """
        mdp = copy.copy(self)
        if isinstance(features, str | os.PathLike):
            mdp._model = self._model.with_features(os.fspath(features))
            return mdp
        array = _arrays.filled(features, np.nan)
        # The layout may have rows and columns that no entry uses.
        if array.ndim > 1 and len(array) == len(self.states):
            array = array[_used(self.states, {state for state, _ in self.entries})]
            if array.ndim == 3 and array.shape[1] == len(self.actions):
                array = array[:, _used(self.actions, {action for _, action in self.entries})]
        mdp._model = self._model.with_feature_array(_arrays.as_buffer(array))
        return mdp

    def to_ron(self) -> str:
        """The text of a RON file that gives the very same numbers, here or on the command line."""
        return self._model.to_ron()

    @cached_property
    def tied_states(self) -> list[str]:
        """The states whose best actions tie exactly."""
        return [
            state
            for state, gap in zip(self._facts["states"], self._facts["action_gaps"], strict=True)
            if gap == 0
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mdp) and self._model == other._model

    def __hash__(self) -> int:
        return hash((self.name, self.discount, len(self.entries)))

    def __repr__(self) -> str:
        return f"<Mdp {self.name!r}: {len(self._facts['states'])} non-terminal states, {len(self.entries)} entries, discount {self.discount}>"
