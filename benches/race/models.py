"""The models of the race, as arrays for Numba and as files for qbias."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

END = -1


class Outcome(NamedTuple):
    probability: float
    # END ends the episode.
    successor: int
    reward: float
    # The standard deviation of the reward's normal noise.
    noise: float = 0.0


@dataclass
class Model:
    name: str
    # By state, action and outcome.
    outcomes: list[list[list[Outcome]]]
    # Equally likely.
    starts: list[int] = field(default_factory=lambda: [0])

    def write(self, folder: Path) -> str:
        """Writes the same model as a RON table, and returns its path."""
        rows = []
        for state, actions in enumerate(self.outcomes):
            for action, outcomes in enumerate(actions):
                for probability, successor, reward, sd in outcomes:
                    noise = f", noise: Normal(sd: {sd})" if sd else ""
                    rows.append(
                        f'(state: "{state}", action: "{action}", next: "{successor}", '
                        f"prob: {probability}, reward: {reward}{noise}),\n"
                    )
        starts = ", ".join(f'"{state}": {1 / len(self.starts)}' for state in self.starts)
        path = folder / f"{self.name}.ron"
        path.write_text(
            f'Table(discount: 0.9, start: {{{starts}}}, terminal: ["{END}"], '
            f"transitions: [\n{''.join(rows)}])"
        )
        return str(path)


def frozen_lake() -> Model:
    """Holes and the goal are not states, as in qbias."""
    tiles = "SFFFFHFHFFFHHFFG"
    squares = [square for square, tile in enumerate(tiles) if tile in "SF"]

    def slide(square: int, direction: int) -> Outcome:
        down, right = [(0, -1), (1, 0), (0, 1), (-1, 0)][direction % 4]
        row, column = divmod(square, 4)
        reached = 4 * min(max(row + down, 0), 3) + min(max(column + right, 0), 3)
        successor = squares.index(reached) if reached in squares else END
        return Outcome(1 / 3, successor, float(tiles[reached] == "G"))

    outcomes = [
        [[slide(square, action + slip) for slip in (-1, 0, 1)] for action in range(4)]
        for square in squares
    ]
    return Model("FrozenLake 4x4", outcomes)


def garnet(name: str, actions: list[int], branching: int, noises: list[float]) -> Model:
    """Each state has so many `actions`, and each entry has one of the `noises`."""
    rng = np.random.default_rng(1)

    def entry() -> list[Outcome]:
        successors = rng.choice(len(actions), branching, replace=False).tolist()
        probabilities = rng.dirichlet(np.ones(branching)).tolist()
        reward = rng.random()
        noise = noises[rng.integers(len(noises))]
        return [
            Outcome(probability, successor, reward, noise)
            for probability, successor in zip(probabilities, successors, strict=True)
        ]

    return Model(name, [[entry() for _ in range(count)] for count in actions])


def courier(name: str, slip: float) -> Model:
    """Like Taxi: fetch a parcel from one corner of a 6 × 5 grid and bring it to another. There are four moves, which
    slip to either side, and actions to load and to unload. An episode starts anywhere."""
    corners = [(0, 0), (0, 4), (5, 0), (5, 4)]
    moves = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    on_board = len(corners)
    states = [
        (square, parcel, goal)
        for square in product(range(6), range(5))
        for parcel in range(on_board + 1)
        for goal in range(len(corners))
        if parcel != goal
    ]
    number = {state: index for index, state in enumerate(states)}

    def actions(square: tuple[int, int], parcel: int, goal: int) -> list[list[Outcome]]:
        def drive(direction: int, probability: float) -> Outcome:
            down, right = moves[direction % 4]
            reached = (min(max(square[0] + down, 0), 5), min(max(square[1] + right, 0), 4))
            return Outcome(probability, number[reached, parcel, goal], -1.0)

        turns = {0: 1 - slip, -1: slip / 2, 1: slip / 2} if slip else {0: 1.0}
        driving = [[drive(action + turn, p) for turn, p in turns.items()] for action in range(4)]
        load = unload = Outcome(1.0, number[square, parcel, goal], -10.0)
        if parcel != on_board and square == corners[parcel]:
            load = Outcome(1.0, number[square, on_board, goal], -1.0)
        if parcel == on_board and square == corners[goal]:
            unload = Outcome(1.0, END, 20.0)
        return [*driving, [load], [unload]]

    starts = [number[state] for state in states if state[1] != on_board]
    return Model(name, [actions(*state) for state in states], starts)


def machine() -> Model:
    """The built-in's transitions, to time the specialised loop on. That loop needs two actions in every state, so the
    broken machine's only one stands twice."""
    replace = [Outcome(0.6, 0, -5.0, 1.0), Outcome(0.4, 2, -5.0, 1.0)]
    good = [
        [Outcome(0.7, 0, 4.0, 1.0), Outcome(0.3, 1, 4.0, 1.0)],
        [Outcome(1.0, 0, 0.0, 1.0), Outcome(0.0, 0, 0.0, 1.0)],
    ]
    worn = [
        [Outcome(0.5, 1, 1.0, 1.0), Outcome(0.5, 2, -6.0, 1.0)],
        [Outcome(0.8, 0, -1.0, 1.0), Outcome(0.2, 1, -1.0, 1.0)],
    ]
    return Model("machine", [good, worn, [replace, replace]])
