"""Environments."""

import io
import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _gymnasium, _native
from ._flags import Path, States, flags, state_flags
from ._layout import Floats, Layout, Tabular, axis
from ._warnings import QbiasWarning, issue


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
        self._layout = Layout(
            axis(facts["states"], states or model.terminal_states()),
            axis(action for _, action in self.entries),
        )
        issue(QbiasWarning("assumed", message) for message in model.assumptions())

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
        given = flags(
            discount=discount,
            reachable_only=reachable_only,
            model=model,
            decimal=decimal,
            axes=axes,
            transitions=transitions,
            rewards=rewards,
        )
        return cls(_native.Model.load(path, given + state_flags(start, terminal)))

    @classmethod
    def from_ron(cls, text: str) -> "Mdp":
        """Reads the text of a RON file."""
        return cls(_native.Model.from_bytes(text.encode(), "unnamed.ron", []))

    @classmethod
    def from_arrays(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        *,
        discount: float,
        start: States | None = None,
        terminal: States | None = None,
        axes: str | None = None,
        name: str = "arrays",
    ) -> "Mdp":
        """From probabilities of shape (S, A, S) or (A, S, S), and rewards of that shape, (S, A) or (S,).

        A row of zeros is an action that the state lacks, and a state with no other is terminal. If S = A, `axes` must
        be "sas" or "ass". `start` and `terminal` are as for `load`.
        """
        archive = io.BytesIO()
        np.savez(archive, transitions=np.asarray(transitions), rewards=np.asarray(rewards))
        given = flags(discount=discount, axes=axes) + state_flags(start, terminal)
        mdp = cls(_native.Model.from_bytes(archive.getvalue(), f"{name}.npz", given))
        # An action that no state has still takes a column.
        actions = range(np.size(transitions) // len(mdp.states) ** 2)
        mdp._layout = Layout(mdp.states, tuple(map(str, actions)))
        return mdp

    @classmethod
    def from_gymnasium(cls, env: Any, *, discount: float, start: States | None = None) -> "Mdp":
        """From the table `env.unwrapped.P` that the toy_text environments have.

        A transition ends the episode if it says `terminated`, whatever its next state's own rows are. States that no
        episode reaches have no entries. `start` replaces the environment's own.
        """
        table = _gymnasium.read(env, start)
        given = flags(discount=discount, decimal="point", reachable_only=True) + state_flags(
            table.start, []
        )
        mdp = cls(
            _native.Model.from_bytes(table.csv.encode(), f"{table.name}.csv", given),
            table.states,
            table.time_limit,
        )
        issue(QbiasWarning("assumed", message) for message in table.caveats)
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
