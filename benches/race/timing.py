"""Running qbias and the Numba loops."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from models import Model
from numba_averaged import averaged_loop
from numba_baseline import ALPHAS, Floats, loop
from numba_features import feature_loop
from numba_general import general_loop
from numba_own_state import own_state_loop

BINARY = (
    Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
    / "release"
    / "qbias"
)
GREEDY = "epsilon-greedy:0.3"


@dataclass
class Finished:
    """One whole process. Times are in seconds."""

    result: dict[str, Any]
    cpu: float
    wall: float
    megabytes: float

    def nanoseconds(self) -> float:
        """CPU time for each update."""
        options = self.result["options"]
        updates: int = (
            options["replicas"] * len(options["alpha"]) * (options["steps"] + options["burn_in"])
        )
        return 1e9 * self.cpu / updates


def qbias(arguments: list[str]) -> Finished:
    """Peak memory is read from /proc while the process waits for its output to be taken, because
    the figure that `wait4` gives includes this interpreter's."""
    start = time.perf_counter()
    with subprocess.Popen(
        [BINARY, *arguments, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        first = process.stdout.read(1)
        status_file = Path(f"/proc/{process.pid}/status")
        lines = status_file.read_text().splitlines() if status_file.exists() else []
        peak = next(
            (float(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")),
            float("nan"),
        )
        output = first + process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"qbias {' '.join(arguments)} failed")
    wall = time.perf_counter() - start
    return Finished(json.loads(output), usage.ru_utime + usage.ru_stime, wall, peak)


def run_arguments(
    env: str, steps: int, flags: str, replicas: int, threads: int = 1, predict: bool = False
) -> list[str]:
    """As the Numba loops run: four step sizes, and every step averaged."""
    alphas = ",".join(map(str, ALPHAS))
    fixed = (
        f"--alpha {alphas} --burn-in 0 --steps {steps} --replicas {replicas} --threads {threads}"
    )
    theory = [] if predict else ["--no-predict"]
    return ["run", env, *fixed.split(), *theory, *shlex.split(flags)]


def instructions(env: str, flags: str) -> float:
    """For each update, by callgrind: the difference between two runs that differ only in length."""
    tool = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}"]
    counts = []
    for steps in (100_000, 300_000):
        command = [*tool, str(BINARY), *run_arguments(env, steps, flags, replicas=8)]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        counts.append(int(report.rpartition("Collected :")[2].split()[0]))
    return (counts[1] - counts[0]) / (200_000 * 8 * len(ALPHAS))


def run(
    env: str,
    steps: int,
    flags: str = "",
    replicas: int = 8,
    threads: int = 1,
    predict: bool = False,
) -> Finished:
    return qbias(run_arguments(env, steps, flags, replicas, threads, predict))


class Baseline:
    """A Numba loop for one model, compiled before it is timed."""

    def __init__(self, loop: Callable[..., Floats], *arguments: object) -> None:
        self.loop = loop
        self.arguments = arguments
        self.generator = np.random.Generator(np.random.SFC64(1))
        self.run(1)

    def run(self, steps: int) -> tuple[Floats, float]:
        """The averaged tables by step size and entry, and nanoseconds of CPU time for each update."""
        start = time.process_time()
        tables = self.loop(*self.arguments, steps, self.generator)
        seconds = time.process_time() - start
        return tables.reshape(len(ALPHAS), -1), 1e9 * seconds / (len(ALPHAS) * steps)


def specialised(model: Model, policy: str) -> Baseline:
    """For the uniform policy or GREEDY, on a model with one shape of entry, one noise and one start."""
    probabilities, successors, rewards, noises = np.moveaxis(np.array(model.outcomes), 3, 0).copy()
    return Baseline(
        loop(successors.shape[1], successors.shape[2], policy == "uniform"),
        successors.astype(np.int64),
        probabilities.cumsum(axis=2),
        rewards,
        noises.max(),
    )


def general(model: Model, policy: str, time_limit: int, is_averaged: bool) -> Baseline:
    """With `is_averaged`, for averaged-greedy under ε-greedy and without a time limit."""
    entries = [outcomes for actions in model.outcomes for outcomes in actions]
    outcomes = np.array([outcome for own in entries for outcome in own])
    _, successors, rewards, noises = outcomes.T.copy()
    cumulative = [np.cumsum([outcome.probability for outcome in own]) for own in entries]
    name, _, parameter = policy.partition(":")
    arrays = (
        np.cumsum([0, *map(len, model.outcomes)]),
        np.cumsum([0, *map(len, entries)]),
        np.concatenate(cumulative),
        successors.astype(np.int64),
        rewards,
        noises,
        np.array(model.starts),
    )
    epsilon = float(parameter) if name == "epsilon-greedy" else 1.0
    if is_averaged:
        return Baseline(averaged_loop, *arrays, epsilon)
    temperature = float(parameter) if name == "softmax" else 0.0
    return Baseline(general_loop, *arrays, epsilon, temperature, time_limit)


def with_own_state(model: Model, has_variance: bool) -> Baseline:
    """For GREEDY, on such a model as `specialised` takes."""
    probabilities, successors, rewards, noises = np.moveaxis(np.array(model.outcomes), 3, 0).copy()
    cumulative = probabilities.cumsum(axis=2)
    return Baseline(
        own_state_loop, successors.astype(np.int64), cumulative, rewards, noises.max(), has_variance
    )


def with_features(model: Model, policy: str, matrix: Floats) -> Baseline:
    """For such a model and policy as `specialised` takes. Every row of the `matrix` has as many nonzero features."""
    probabilities, successors, rewards, noises = np.moveaxis(np.array(model.outcomes), 3, 0).copy()
    columns = np.nonzero(matrix)[1].reshape(len(matrix), -1).copy()
    return Baseline(
        feature_loop,
        successors.astype(np.int64),
        probabilities.cumsum(axis=2),
        rewards,
        noises.max(),
        np.take_along_axis(matrix, columns, axis=1),
        None if matrix.all() else columns,
        matrix.shape[1],
        1.0 if policy == "uniform" else 0.3,
    )
