"""A Gymnasium environment's table as a transition list."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._flags import States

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
    csv: str
    start: States
    states: list[str]
    time_limit: int | None
    caveats: list[str]


def rows(table: Any) -> list[tuple[Any, Any]]:
    """Each level of P may be a dict or a list."""
    return list(table.items() if hasattr(table, "items") else enumerate(table))


def read(env: Any, start: States | None) -> Table:
    if not hasattr(env, "unwrapped"):
        raise ValueError(
            f"{env!r} is not a Gymnasium environment; pass what gymnasium.make returns"
        )
    bare, spec = env.unwrapped, getattr(env, "spec", None)
    name = spec.id if spec else type(bare).__name__
    if getattr(bare, "P", None) is None:
        raise ValueError(
            f"{name} has no transition table, `env.unwrapped.P`; to learn from `env.step` alone, use qbias.StreamingEstimator"
        )
    lines = ["state,action,next,prob,reward,terminated"]
    try:
        for state, actions in rows(bare.P):
            for action, outcomes in rows(actions):
                lines += (
                    f"{int(state)},{int(action)},{int(to)},{float(p)!r},{float(reward)!r},{bool(ends)}"
                    for p, to, reward, ends in outcomes
                )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`P[state][action]` of {name} is not a list of (probability, next state, reward, terminated) with numbered states: {error}"
        ) from error
    if start is None:
        law = getattr(bare, "initial_state_distrib", getattr(bare, "isd", None))
        if law is None:
            raise ValueError(
                f"{name} has no `initial_state_distrib`; say where episodes begin with start="
            )
        start = {int(state): float(law[state]) for state in np.flatnonzero(law)}

    time_limit, foreign, layer = None, [], env
    while layer is not bare:
        if type(layer).__name__ not in HARMLESS_WRAPPERS:
            foreign.append(type(layer).__name__)
        time_limit = getattr(layer, "_max_episode_steps", time_limit)
        layer = layer.env
    caveats = (
        [
            f"The table is that of the bare environment, without what {' and '.join(foreign)} may change."
        ]
        if foreign
        else []
    )
    if getattr(bare, "fickle_passenger", False):
        caveats.append(
            "The table leaves out the fickle passenger, who changes the destination in `step`."
        )
    if time_limit:
        caveats.append(
            f"{name} truncates episodes after {time_limit} steps, and its table does not. That leaves Q* as it is, but may change the bias; pass time_limit=mdp.time_limit to `run` to truncate too."
        )
    return Table(
        name.replace("/", "-"),
        "\n".join(lines),
        start,
        [str(int(state)) for state, _ in rows(bare.P)],
        time_limit,
        caveats,
    )
