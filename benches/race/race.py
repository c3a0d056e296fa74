"""The figures of docs/speed.md. Each is a ratio of runs that alternate, so the load of the machine cancels."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import models
import numpy as np
from numba_baseline import Floats
from timing import GREEDY, Baseline, Finished, qbias, run

ROUNDS = 3
# A load on either core spoils one of these rounds, and they are short.
THREAD_ROUNDS = 25
# Of each replica. A race then has over 10⁹ updates, as a real study has, and start-up is a small part of it.
STEPS = 10_000_000
# Of the squared differences in standard errors. Equal laws give a median of about 0.5.
MAX_DISAGREEMENT = 4.0
METHODS = [
    "sarsa",
    "expected-sarsa",
    "double-q",
    "maxmin:2",
    "synchronous-q",
    "soft-q:1",
    "mellowmax:1",
]


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def disagreement(tables: list[Floats], finished: Finished) -> float:
    """The median over entries and step sizes of the squared difference, in standard errors."""
    result = finished.result
    states, actions = np.array(result["entries"], dtype=int).T
    means, errors = (
        np.array([level[key] for level in result["levels"]]) for key in ("mean", "stderr")
    )
    variance = errors**2 * (1 + result["options"]["replicas"] / len(tables))
    return float(np.median((np.mean(tables, axis=0)[:, states, actions] - means) ** 2 / variance))


def against_numba(races: list[tuple[models.Model, str]]) -> None:
    table("model", "policy", "Numba, ns", "qbias, ns", "ratio", "disagreement")
    for policy in (GREEDY, "uniform"):
        for model, path in races:
            baseline = Baseline(model, policy == "uniform")
            replicas = 96 if policy == "uniform" else 32
            rounds = [
                (baseline.run(STEPS), run(path, STEPS, f"--policy {policy}", replicas))
                for _ in range(ROUNDS)
            ]
            apart = disagreement([tables for (tables, _), _ in rounds], rounds[0][1])
            times = [(theirs, ours.nanoseconds()) for (_, theirs), ours in rounds]
            figures = [
                median(t[0] for t in times),
                median(t[1] for t in times),
                median(t[0] / t[1] for t in times),
                apart,
            ]
            row(model.name, policy, *(f"{figure:.3g}" for figure in figures))
            if apart > MAX_DISAGREEMENT:
                raise SystemExit("the two loops do not agree")


def methods(races: list[tuple[models.Model, str]]) -> None:
    table("cost of an update over Q-learning's", *(model.name for model, _ in races))
    for method in METHODS:
        costs = [
            [
                run(path, STEPS, f"--algorithm {name}", 4).nanoseconds()
                for name in (method, "q-learning")
            ]
            for _, path in races
        ]
        row(f"`{method}`", *(f"{own / plain:.2f}" for own, plain in costs))


def two_cores(env: str) -> list[tuple[float, float]]:
    """The gain from two threads, and from two processes with half the replicas each: the median over the rounds, and
    that of the fastest runs, which a load on the host has slowed least."""
    with ThreadPoolExecutor() as pool:
        rounds = [
            (
                run(env, STEPS, replicas=16).wall,
                run(env, STEPS, replicas=16, threads=2).wall,
                max(pool.map(lambda _: run(env, STEPS).wall, range(2))),
            )
            for _ in range(THREAD_ROUNDS)
        ]
    alone, *shared = np.array(rounds).T
    return [(median(alone / walls), alone.min() / walls.min()) for walls in shared]


def control_variate() -> float:
    """Time to a given standard error is the time of a run times its variance."""
    baseline = Baseline(models.machine(), uniform=False)
    flags = "run machine --alpha 0.01 --steps 1e6 --burn-in 5e4 --replicas 256 --threads 1"
    gains = []
    for _ in range(ROUNDS):
        ours = qbias(flags.split())
        level = ours.result["levels"][0]
        variances = median(
            (plain / sharp) ** 2
            for plain, sharp in zip(level["stderr"], level["bias_stderr"], strict=True)
        )
        gains.append(variances * baseline.run(STEPS)[1] / ours.nanoseconds())
    return float(median(gains))


def scaling(folder: Path) -> None:
    def garnet(states: int, actions: int, branching: int) -> str:
        path = folder / f"garnet-{states}.ron"
        path.write_text(
            f"Garnet(discount: 0.9, states: {states}, actions: {actions}, branching: {branching}, seed: 1)"
        )
        return str(path)

    table("measurement", "ratio")
    lake, large = "frozen-lake-4x4", garnet(2000, 8, 10)
    threads, apart = (f"{middle:.2f}, {best:.2f}" for middle, best in two_cores(lake))
    row("wall time, one thread over two: median, fastest runs", threads)
    row("the same for two separate processes, which the machine bounds", apart)
    row("time to measure the bias of `machine`, Numba over qbias", f"{control_variate():.0f}")
    medium = garnet(500, 4, 5)
    short, long = run(medium, STEPS, replicas=4), run(medium, 10 * STEPS, replicas=4)
    row(
        "ten times the steps: time, memory",
        f"{long.cpu / short.cpu:.1f}, {long.megabytes / short.megabytes:.2f}",
    )
    peaks = [
        run(garnet(states, 4, 5), 100_000, replicas=16).megabytes
        for states in (1000, 10_000, 100_000)
    ]
    row(
        "ten times the states: memory, to 10⁴ and to 10⁵",
        f"{peaks[1] / peaks[0]:.1f}, {peaks[2] / peaks[1]:.1f} ({peaks[2]:.0f} MiB)",
    )
    theory, updates = qbias(["predict", large]), run(large, 1_000_000_000 // 32)
    if theory.result["coefficient"] is None:
        raise SystemExit("there is no V for the large Garnet")
    row(
        "V for Garnet 2000×8, over 10⁹ updates",
        f"{theory.cpu / updates.cpu:.2f} ({theory.cpu:.1f} s, {theory.megabytes:.0f} MiB)",
    )


def main() -> None:
    wanted = sys.argv[1:] or ["numba", "methods", "scaling"]
    with tempfile.TemporaryDirectory() as name:
        contestants = [
            models.frozen_lake(),
            models.garnet(50, 4, 5, 1.0),
            models.garnet(2000, 8, 10, 0.0),
        ]
        races = [(model, model.write(Path(name))) for model in contestants]
        if "numba" in wanted:
            against_numba(races)
        if "methods" in wanted:
            methods(races)
        if "scaling" in wanted:
            scaling(Path(name))


if __name__ == "__main__":
    main()
