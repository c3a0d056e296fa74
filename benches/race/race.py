"""The figures of docs/speed.md. Each is a ratio of runs that alternate, so the load of the machine cancels."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import models
import numpy as np
from numba_baseline import Floats
from numba_own_state import SPELLINGS
from timing import (
    GREEDY,
    Baseline,
    Finished,
    general,
    instructions,
    qbias,
    run,
    specialised,
    with_features,
    with_own_state,
)

ROUNDS = 3
# A load on either core spoils one of these rounds, and they are short.
THREAD_ROUNDS = 25
# Of each replica, as in a run without flags.
STEPS = 5_000_000
REPLICAS = 8
# Fewer, since there are many methods and some are slow.
METHOD_STEPS = 1_500_000
# The fewest that `qbias run` takes. Such a run measures reading the model, solving it and printing.
FEWEST_STEPS = 16
# The steps of each of 8 replicas with 4 step sizes that make 10⁹ updates.
BILLION_UPDATES_STEPS = 1_000_000_000 // 32
# Of the squared differences in standard errors. Equal laws give a median of about 0.5.
MAX_DISAGREEMENT = 4.0
ENVS = Path(__file__).parents[2] / "envs"
BUILTINS = sorted({path.stem for path in ENVS.glob("*.ron")} - {"diverging"})
FORMULA = "formula:0.7*max(q)+0.3*mean(q)"
AVERAGED = "q-learning with averaged-greedy"
METHODS = [
    "sarsa",
    "expected-sarsa",
    "double-q",
    "maxmin:2",
    "synchronous-q",
    "soft-q:1",
    "mellowmax:1",
    FORMULA,
    AVERAGED,
]
MODIFIERS = ["target:10", "trace:0.8"]
# It never copies its table, so it is plain Q-learning in the engine that the modifiers use.
IDLE_MODIFIER = "target:1e15"


@dataclass
class Workload:
    model: models.Model
    policy: str = "epsilon-greedy:0.1"
    # 0 is none.
    time_limit: int = 0
    # Turns on the control variate.
    predict: bool = False
    # A file of features.
    features: Path | None = None
    # The name of a method with a state of its own.
    method: str | None = None
    is_averaged: bool = False

    def __str__(self) -> str:
        limit = f", time limit {self.time_limit}" if self.time_limit else ""
        control = ", control variate" if self.predict else ""
        features = f", {self.features.stem}" if self.features else ""
        method = f", {self.method}" if self.method else ""
        averaged = ", averaged-greedy" if self.is_averaged else ""
        return f"{self.model.name}{limit}{control}{features}{method}{averaged}"


def uneven_model() -> models.Model:
    return models.garnet("12 states with 2 to 4 actions", [2, 4, 3] * 4, 3, [0.0, 0.5, 1.0, 2.0])


def varied_workloads() -> list[Workload]:
    uneven = uneven_model()
    slippery = models.courier("slippery courier", 0.2)
    return [
        Workload(uneven),
        Workload(uneven, predict=True),
        Workload(uneven, "softmax:1"),
        Workload(uneven, "uniform"),
        Workload(uneven, is_averaged=True),
        Workload(models.courier("courier", 0.0)),
        Workload(slippery),
        Workload(slippery, time_limit=100),
        Workload(slippery, "softmax:1"),
        Workload(slippery, is_averaged=True),
        Workload(models.garnet("20 states with 40 actions", [40] * 20, 4, [1.0])),
        Workload(models.garnet("60 states with 1 to 20 actions", [*range(1, 21)] * 3, 4, [1.0])),
        Workload(models.garnet("100 outcomes an entry", [4] * 150, 100, [1.0])),
        Workload(models.garnet("6000 states", [3] * 6000, 4, [1.0])),
        Workload(models.garnet("100000 states", [2] * 100_000, 3, [1.0]), GREEDY),
    ]


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def disagreement(model: models.Model, tables: list[Floats], finished: Finished) -> float:
    """The median over entries and step sizes of the squared difference, in standard errors."""
    result = finished.result
    states, actions = np.array(result["entries"], dtype=int).T
    entries = np.cumsum([0, *map(len, model.outcomes)])[states] + actions
    means = np.array([level["mean"] for level in result["levels"]])
    errors = np.array([level["stderr"] for level in result["levels"]])
    variance = errors**2 * (1 + result["options"]["replicas"] / len(tables))
    squares = (np.mean(tables, axis=0)[:, entries] - means) ** 2
    return float(np.median(squares[variance > 0] / variance[variance > 0]))


def simulate(
    path: str, flags: str, predict: bool = False, steps: int = STEPS, fewest: int = FEWEST_STEPS
) -> tuple[Finished, float]:
    """A run, and its nanoseconds of CPU time for each update, without what a run of no length takes."""
    whole = run(path, steps, flags, REPLICAS, predict=predict)
    start_up = run(path, fewest, flags, REPLICAS, predict=predict)
    return whole, whole.nanoseconds() * (1 - start_up.cpu / whole.cpu) / (1 - fewest / steps)


def race(workload: Workload, baseline: Baseline, folder: Path) -> float:
    """Prints a row, and returns its ratio."""
    path = workload.model.write(folder)
    limit = f" --time-limit {workload.time_limit}" if workload.time_limit else ""
    flags = f"--policy {workload.policy}{limit}"
    fewest = FEWEST_STEPS
    if workload.method:
        flags += f" --algorithm '{SPELLINGS[workload.method]}'"
    if workload.is_averaged:
        flags += f" --algorithm '{AVERAGED}'"
    if workload.features:
        flags += f" --features '{workload.features}'"
        # The plug-in has its full cost only once every entry has been played.
        fewest = STEPS // 50
    tables, theirs, ours = [], [], []
    for _ in range(ROUNDS):
        averages, nanoseconds = baseline.run(STEPS)
        tables.append(averages)
        theirs.append(nanoseconds)
        finished, nanoseconds = simulate(path, flags, workload.predict, fewest=fewest)
        ours.append(nanoseconds)
    ratio = float(np.median(np.divide(theirs, ours)))
    apart = disagreement(workload.model, tables, finished)
    figures = [median(theirs), median(ours), ratio, apart]
    row(str(workload), workload.policy, *(f"{figure:.3g}" for figure in figures))
    if apart > MAX_DISAGREEMENT:
        raise SystemExit("the two loops do not agree")
    return ratio


def against_the_general_loop(folder: Path) -> None:
    table("model", "policy", "general loop, ns", "qbias, ns", "ratio", "disagreement")
    ratios = []
    for workload in varied_workloads():
        baseline = general(
            workload.model, workload.policy, workload.time_limit, workload.is_averaged
        )
        ratios.append(race(workload, baseline, folder))
    print(f"\nThe least ratio is {min(ratios):.2g}, and the median {median(ratios):.2g}.")


def against_the_specialised_loop(regular: list[models.Model], folder: Path) -> None:
    table("model", "policy", "specialised loop, ns", "qbias, ns", "ratio", "disagreement")
    for policy in (GREEDY, "uniform"):
        for model in regular:
            race(Workload(model, policy), specialised(model, policy), folder)


def against_the_loop_with_own_state(garnets: list[models.Model], folder: Path) -> None:
    table("model", "policy", "loop with a state, ns", "qbias, ns", "ratio", "disagreement")
    for model in garnets:
        for method in SPELLINGS:
            baseline = with_own_state(model, method == "variance")
            race(Workload(model, GREEDY, method=method), baseline, folder)


def against_the_loop_with_features(folder: Path) -> None:
    table("model", "policy", "loop with features, ns", "qbias, ns", "ratio", "disagreement")
    model = models.garnet("Garnet 500×4", [4] * 500, 5, [1.0])
    rng = np.random.default_rng(1)
    for name, dimension, active in [("8 dense features", 8, 8), ("4 active of 1000", 1000, 4)]:
        matrix = np.zeros((2000, dimension))
        for features in matrix:
            columns = rng.choice(dimension, active, replace=False)
            # With one sign, all entries would move together, and `disagreement` would rest on a single draw.
            signs = rng.choice([-1, 1], active)
            features[columns] = signs * rng.uniform(0.5, 1, active) / np.sqrt(active)
        path = folder / f"{name}.npy"
        np.save(path, matrix.reshape(500, 4, dimension))
        for policy in (GREEDY, "uniform"):
            workload = Workload(model, policy, features=path)
            race(workload, with_features(model, policy, matrix), folder)


def methods(regular: list[models.Model], folder: Path) -> None:
    table("cost of an update over Q-learning's", *(model.name for model in regular))
    paths = [model.write(folder) for model in regular]

    def cost(path: str, method: str, policy: str) -> float:
        flags = f"--policy {policy} --algorithm"
        _, own = simulate(path, f"{flags} '{method}'", steps=METHOD_STEPS)
        _, plain = simulate(path, f"{flags} q-learning", steps=METHOD_STEPS)
        return own / plain

    cases = [(method, GREEDY) for method in METHODS] + [(FORMULA, "uniform"), (AVERAGED, "uniform")]
    for method, policy in cases:
        costs = [median(cost(path, method, policy) for _ in range(ROUNDS)) for path in paths]
        under = "" if policy == GREEDY else f", {policy}"
        row(f"`{method}`{under}", *(f"{cost:.2f}" for cost in costs))


def count_instructions(small: list[models.Model], folder: Path) -> None:
    greedy = "--policy epsilon-greedy:0.1"
    settings = {
        "ε-greedy": greedy,
        "with a time limit": f"{greedy} --time-limit 100",
        "Double Q": f"{greedy} --algorithm double-q",
        "uniform": "--policy uniform",
        "a formula, uniform": f"--policy uniform --algorithm '{FORMULA}'",
    }
    table("instructions an update", *settings)
    for model in small:
        path = model.write(folder)
        row(model.name, *(f"{instructions(path, flags):.1f}" for flags in settings.values()))


def modifiers(folder: Path) -> None:
    table("`q-learning with`", "100 states", "10⁴ states")
    paths = [write_garnet(folder, states, 4, 5) for states in (100, 10_000)]

    def cpu(path: str, modifier: str) -> float:
        flags = f"--algorithm 'q-learning with {modifier}'"
        return run(path, METHOD_STEPS, flags, replicas=2).cpu

    for modifier in MODIFIERS:
        costs = [
            median(cpu(path, modifier) / cpu(path, IDLE_MODIFIER) for _ in range(ROUNDS))
            for path in paths
        ]
        row(f"`{modifier}`", *(f"{cost:.2f}" for cost in costs))


def logs(folder: Path) -> None:
    """`qbias estimate` on random transitions of 50 states with 4 actions."""
    table("rows", "µs a row", "peak memory, MiB")
    generator = np.random.default_rng(1)
    path = folder / "log.csv"
    for rows in (10**6, 10**7):
        states = generator.integers(50, size=rows + 1)
        actions = generator.integers(4, size=rows)
        rewards = generator.normal(size=rows)
        np.savetxt(
            path,
            np.column_stack([states[:-1], actions, rewards, states[1:]]),
            fmt="%d,%d,%.4f,%d",
            header="state,action,reward,next",
            comments="",
        )
        finished = qbias(["estimate", str(path), "--discount", "0.9"])
        row(f"{rows:,}", f"{1e6 * finished.cpu / rows:.1f}", f"{finished.megabytes:.0f}")


def two_cores(env: str) -> list[float]:
    """The median gain from two threads, and from two processes with half the replicas each."""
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
    return [median(alone / walls) for walls in shared]


def control_variate() -> float:
    """Time to a given standard error is the time of a run times its variance."""
    baseline = specialised(models.machine(), GREEDY)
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


def write_garnet(folder: Path, states: int, actions: int, branching: int) -> str:
    path = folder / f"garnet-{states}.ron"
    path.write_text(
        f"Garnet(discount: 0.9, states: {states}, actions: {actions}, branching: {branching}, seed: 1)"
    )
    return str(path)


def scaling(folder: Path) -> None:
    table("measurement", "ratio")
    lake, large = "frozen-lake-4x4", write_garnet(folder, 2000, 8, 10)
    threads, apart = (f"{gain:.2f}" for gain in two_cores(lake))
    row("wall time, one thread over two", threads)
    row("the same for two separate processes, which the machine bounds", apart)
    row("time to measure the bias of `machine`, Numba over qbias", f"{control_variate():.0f}")
    medium = write_garnet(folder, 500, 4, 5)
    short, long = run(medium, STEPS, replicas=4), run(medium, 10 * STEPS, replicas=4)
    row("time for ten times the steps", f"{long.cpu / short.cpu:.1f}")
    row("memory for ten times the steps", f"{long.megabytes / short.megabytes:.2f}")
    peaks = [
        run(write_garnet(folder, states, 4, 5), 100_000, replicas=16).megabytes
        for states in (1000, 10_000, 100_000)
    ]
    row("memory for 10⁴ states over 10³", f"{peaks[1] / peaks[0]:.1f}")
    row(
        f"memory for 10⁵ states, which is {peaks[2]:.0f} MiB, over 10⁴",
        f"{peaks[2] / peaks[1]:.1f}",
    )
    theory = qbias(["predict", large, "--first-order"])
    updates = run(large, BILLION_UPDATES_STEPS)
    if theory.result["coefficient"] is None:
        raise SystemExit("there is no V for the large Garnet")
    row(
        "time for V of Garnet 2000×8, over that for 10⁹ updates",
        f"{theory.cpu / updates.cpu:.2f}",
    )


def share_of_predicting(name: str) -> float:
    """The wall time of the prediction for a built-in model's default run, over that of the run."""
    whole = qbias(["run", name])
    alphas = ",".join(map(str, whole.result["options"]["alpha"]))
    prediction = qbias(["predict", name, "--alpha", alphas])
    return prediction.wall / whole.wall


def predicting(folder: Path) -> None:
    sizes = [f"{unit}, {size} states" for unit in ("seconds", "MiB") for size in ("10³", "10⁴")]
    table("policy", *sizes, "over 10⁹ updates")
    paths = [write_garnet(folder, states, 4, 5) for states in (1000, 10_000)]
    for policy in ("uniform", GREEDY):
        flags = ["--policy", policy, "--alpha", "0.1", "--threads", "1"]
        small, large = (qbias(["predict", path, *flags]) for path in paths)
        updates = run(paths[1], BILLION_UPDATES_STEPS, f"--policy {policy}")
        row(
            policy,
            *(f"{each.cpu:.1f}" for each in (small, large)),
            *(f"{each.megabytes:.0f}" for each in (small, large)),
            f"{large.cpu / updates.cpu:.2f}",
        )

    shares = [(share_of_predicting(name), name) for name in BUILTINS]
    largest, name = max(shares)
    middle = median(share for share, _ in shares)
    print(f"\nPredicting is {middle:.0%} of the median default run, and {largest:.0%} on {name}.")


def main() -> None:
    wanted = sys.argv[1:] or [
        "instructions",
        "general",
        "specialised",
        "features",
        "own-state",
        "methods",
        "logs",
        "scaling",
        "predicting",
    ]
    regular = [
        models.frozen_lake(),
        models.garnet("Garnet 50×4", [4] * 50, 5, [1.0]),
        models.garnet("Garnet 2000×8", [8] * 2000, 10, [0.0]),
    ]
    with tempfile.TemporaryDirectory() as name:
        if "instructions" in wanted:
            count_instructions([regular[0], uneven_model()], Path(name))
        if "general" in wanted:
            against_the_general_loop(Path(name))
        if "specialised" in wanted:
            against_the_specialised_loop(regular, Path(name))
        if "features" in wanted:
            against_the_loop_with_features(Path(name))
        if "own-state" in wanted:
            against_the_loop_with_own_state(regular[1:], Path(name))
        if "methods" in wanted:
            methods(regular[:2], Path(name))
            modifiers(Path(name))
        if "logs" in wanted:
            logs(Path(name))
        if "scaling" in wanted:
            scaling(Path(name))
        if "predicting" in wanted:
            predicting(Path(name))


if __name__ == "__main__":
    main()
