"""A Gymnasium environment's table as a transition list."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Transition
from ._options import States

# These leave states, actions and rewards as the table has them.
HARMLESS_WRAPPERS = {
    "TimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "HumanRendering",
}


@dataclass
class Table:
    name: str
    transitions: list[Transition]
    start: States | None
    states: list[str]
    time_limit: int | None
    assumptions: list[str]


def rows(table: Any) -> list[tuple[Any, Any]]:
    """Each level of P may be a dict or a list."""
    return list(table.items() if hasattr(table, "items") else enumerate(table))


def read(env: Any, start: States | None) -> Table:
    """`env` is an environment, or its table P alone."""
    if isinstance(env, Mapping | list | tuple):
        return Table("table", _transitions(env, "the table"), start, _states(env), None, [])
    if not hasattr(env, "unwrapped"):
        raise ValueError(
            f"{env!r:.60} is neither a Gymnasium environment nor its table P; pass what gymnasium.make returns"
        )
    if hasattr(env.unwrapped, "num_envs"):
        raise ValueError(
            "this is a vector of environments; pass one environment, as gymnasium.make returns it"
        )
    layers = [env]
    while layers[-1] is not env.unwrapped:
        layers.append(layers[-1].env)
    spec = getattr(env, "spec", None)
    name = spec.id if spec else type(env.unwrapped).__name__
    # A wrapper that has a table of its own means that one.
    tabled = [i for i, layer in enumerate(layers) if getattr(layer, "P", None) is not None]
    if not tabled:
        raise ValueError(
            f"{name} has no transition table, `env.unwrapped.P`; to learn from `env.step` alone, use qbias.StreamingEstimator"
        )
    table = layers[tabled[0]].P
    # Old wrappers pass on the attributes of what they wrap, so the table belongs to the innermost layer that has it.
    owner = max(i for i in tabled if layers[i].P is table)
    transitions = _transitions(table, name)
    if start is None:
        start = _start(layers[owner:], name)
    limits = [getattr(layer, "_max_episode_steps", None) for layer in layers[:-1]]
    time_limit = min(filter(None, limits), default=None)

    assumptions = []
    wrappers = [type(layer).__name__ for layer in layers[:owner]]
    if foreign := [wrapper for wrapper in wrappers if wrapper not in HARMLESS_WRAPPERS]:
        source = "the bare environment" if layers[owner] is env.unwrapped else "a wrapper"
        assumptions.append(
            f"The table is that of {source}, without what {' and '.join(foreign)} may change."
        )
    if getattr(env.unwrapped, "fickle_passenger", False):
        assumptions.append(
            "The table leaves out the fickle passenger, who changes the destination in `step`."
        )
    if time_limit:
        assumptions.append(
            f"{name} truncates episodes after {time_limit} steps, and its table does not. That leaves Q* as it is, but may change the bias; pass time_limit=mdp.time_limit to `run` to truncate too."
        )
    return Table(
        name.replace("/", "-"), transitions, start, _states(table), time_limit, assumptions
    )


def _states(table: Any) -> list[str]:
    return [str(int(state)) for state, _ in rows(table)]


def _transitions(table: Any, name: str) -> list[Transition]:
    if getattr(table, "ndim", 0) == 3:
        raise ValueError(
            f"`P` of {name} is an array of probabilities; give it with its rewards to qbias.Mdp.from_arrays(P, R, discount=…)"
        )
    transitions = []
    try:
        for state, actions in rows(table):
            for action, outcomes in rows(actions):
                for p, to, reward, ends in outcomes:
                    transitions.append(
                        (int(state), int(action), int(to), float(p), float(reward), bool(ends))
                    )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`P[state][action]` of {name} is not a list of (probability, next state, reward, terminated) with numbered states: {error}"
        ) from error
    return transitions


def _start(layers: list[Any], name: str) -> States:
    """From the outermost of these layers that has a start distribution. The first of them has the table."""
    for layer in layers:
        law = getattr(layer, "initial_state_distrib", getattr(layer, "isd", None))
        if law is None:
            continue
        if isinstance(law, Mapping):
            return {int(state): float(p) for state, p in law.items()}
        # The law begins with the first state of the space, which need not be 0. A list P always counts from 0.
        space = getattr(layers[0], "observation_space", None)
        is_of_space = isinstance(layers[0].P, Mapping) and len(law) == getattr(space, "n", None)
        first = int(getattr(space, "start", 0)) if is_of_space else 0
        return {first + int(place): float(law[place]) for place in np.flatnonzero(law)}
    raise ValueError(f"{name} has no `initial_state_distrib`; say where episodes begin with start=")
