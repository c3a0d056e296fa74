"""Comparing methods, here or on an executor's workers."""

import os
import queue
import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import replace
from typing import Any, TypeAlias

from . import _native
from ._comparison import Comparison
from ._mdp import Mdp
from ._method import Function, Method, answer, failure
from ._options import Numbers, Path, as_json, items
from ._warnings import issue

Algorithm: TypeAlias = str | Function | Method


def compare(
    experiment: Path | None = None,
    *,
    envs: Mdp | Path | Iterable[Mdp | Path] | None = None,
    features: Path | Iterable[Path] | None = None,
    algorithms: Algorithm | Iterable[Algorithm] | Mapping[str, Algorithm] | None = None,
    policies: str | Iterable[str] | None = None,
    alpha: Numbers | None = None,
    decay: str | Iterable[str] | None = None,
    steps: float | str | None = None,
    burn_in: float | str | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    init: str | float | None = None,
    discount: float | None = None,
    extrapolation: str | Numbers | None = None,
    time_limit: int | None = None,
    episodes: Mapping[str, str | int] | None = None,
    estimators: str | Iterable[str] | None = None,
    rank_by: str | None = None,
    sweep: Mapping[str, Iterable[float | str]] | None = None,
    name: str | None = None,
    out: Path | None = None,
    shard: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """Compares methods, step sizes and estimators at an equal number of samples.

    Give an experiment's file, or else its options as keywords, from `envs` to `name`.

    Args:
        features: Each environment is learnt with each of these, such as "tabular", "groups:4" or a file. For an array,
            put `mdp.with_features(array)` among the `envs`.
        algorithms: Built-ins such as "double-q with target:20", formulas such as "formula:0.7*max(q)+0.3*mean(q)", and
            functions, as `Method` describes them. A dict gives each a label for tables and legends.
        steps: The budget, in steps or as "300 episodes".
        rank_by: The metric that ranks the rows; by default "rmse_to_q_star". "rmse" is from each method's own fixed point.
        sweep: Values by name, as in {"w": [0.5, 0.7], "discount": [0.9, 0.99]}. A name that is an option sets it, and any
            other replaces "$name" in the strings and in the files that they name. A function gets those that it has
            parameters for.
        out: A folder that keeps each finished cell, and at the end the report. The same call resumes from it, but
            runs a function again unless it is a `Method` with a `version`.
        shard: "i/n" runs only every n-th cell.
        threads: For each cell; by default one for each core, or just one on an executor.
        executor: Any `concurrent.futures.Executor`, or a Dask client. Its workers need qbias, and none of the files.
            The result is that of one machine.
    """
    fields = dict(locals())
    if shard is not None and out is None:
        raise ValueError("a `shard` leaves its cells in a folder, so give `out` too")
    models: list[tuple[str, _native.Model]] = []
    functions: dict[str, Method] = {}
    if envs is not None:
        fields["envs"], models = _keys(items(envs))
    if algorithms is not None:
        fields["algorithms"], functions = _methods(algorithms, list(sweep or ()))
    if sweep is not None:
        fields["sweep"] = {swept: items(values) for swept, values in sweep.items()}
    given = as_json(fields, "experiment", "out", "shard", "threads", "executor")
    if (envs is None) if experiment is None else (given != "{}"):
        raise ValueError(
            "give either an experiment's file, or `envs` and the other options as keywords"
        )
    options = as_json({"shard": shard, "threads": threads})
    campaign = _native.Campaign(experiment, given, models, options, out)
    threads = None if threads is None else int(threads)
    if executor is not None:
        result = _spread(campaign, executor, 1 if threads is None else threads, functions)
    elif functions:
        # Functions are called on this thread, where a debugger and Ctrl-C reach them.
        for cell in campaign.due():
            task = campaign.task(cell)
            campaign.deliver(cell, _run_task(task, threads, _function_of(task, functions), ""))
        result = campaign.result()
    else:
        result = campaign.run()
    return _conclude(Comparison(result, by_keywords=experiment is None), out)


def merge(folders: Path | Iterable[Path], *, out: Path | None = None) -> Comparison:
    """Puts together the cells that the shards of one experiment left in their folders."""
    return _conclude(Comparison(_native.merge(items(folders), out)), out)


def _methods(algorithms: Any, swept: list[str]) -> tuple[list[str], dict[str, Method]]:
    """How the experiment spells each method, and the functions among them by their labels."""
    is_labelled = isinstance(algorithms, Mapping)
    spellings, functions = [], {}
    for label, method in algorithms.items() if is_labelled else enumerate(items(algorithms)):
        if callable(method):
            method = Method(method)
        if isinstance(method, Method):
            method = replace(method, name=str(label)) if is_labelled else method
            if any(f"${name}" in method.label().replace("{", "") for name in swept):
                raise ValueError(
                    f"the label {method.label()!r} of a function cannot hold a swept name; tables show its values anyway"
                )
            spellings.append(method.spelling(swept))
            functions[method.label()] = method
        else:
            spellings.append(f"{method} as {label}" if is_labelled else method)
    return spellings, functions


def _function_of(task: str, functions: Mapping[str, Method]) -> Method | None:
    external = _native.External.of(task) if functions else None
    return None if external is None else functions.get(external.name())


def _keys(envs: list[Any]) -> tuple[list[str], list[tuple[str, _native.Model]]]:
    """What the experiment calls each environment, and the models among them."""
    keys, models = [], []
    names = [env.name if isinstance(env, Mdp) else os.fspath(env) for env in envs]
    for position, (env, name) in enumerate(zip(envs, names, strict=True), start=1):
        is_model = isinstance(env, Mdp)
        keys.append(f"{name} ({position})" if is_model and names.count(name) > 1 else name)
        if is_model:
            models.append((keys[-1], env._model))
    return keys, models


def _run_task(task: str, threads: int | None, function: Method | None, _attempt: str) -> str:
    """A worker finds this by its name, which it cannot do for a native function.

    `_attempt` differs on every call. Dask takes calls with equal arguments as one, and would answer a retry with the old error.
    """
    if function is not None and (external := _native.External.of(task)):
        return answer(external, function)
    return _native.run_task(task, threads)


def _spread(
    campaign: _native.Campaign, executor: Any, threads: int, functions: Mapping[str, Method]
) -> str:
    """A cell that is lost or cancelled does not stop the others from being kept; its error is raised after them."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    cells: dict[Future[str], int] = {}
    # Not `as_completed`, which waits for ever on a future that was cancelled as its executor shut down.
    done: queue.SimpleQueue[Future[str]] = queue.SimpleQueue()
    errors: list[Exception] = []
    try:
        for cell in campaign.due():
            task = campaign.task(cell)
            function = _function_of(task, functions)
            try:
                future = executor.submit(_run_task, task, threads, function, uuid.uuid4().hex)
            except Exception as error:  # noqa: BLE001
                errors.append(error)
                break
            cells[future] = cell
            future.add_done_callback(done.put)
        for _ in cells:
            future = done.get()
            try:
                delivered = future.result()
            except Exception as error:  # noqa: BLE001
                # A function that cannot be pickled, or that kills its worker, fails its own cell.
                external = _native.External.of(campaign.task(cells[future])) if functions else None
                if external is None or isinstance(error, CancelledError):
                    errors.append(error)
                else:
                    campaign.deliver(cells[future], failure(external, error))
            else:
                campaign.deliver(cells[future], delivered)
    finally:
        for future in cells:
            future.cancel()
    if errors:
        raise errors[0]
    return campaign.result()


def _conclude(result: Comparison, out: Path | None) -> Comparison:
    if out is not None and all(cell["state"] != "missing" for cell in result.cells):
        result.save(out)
    # As on the command line, each cause is given once. The result has them all.
    kinds = [warning.kind for warning in result.warnings]
    issue(
        warning
        for place, warning in enumerate(result.warnings)
        if warning.kind in ("assumed", "failed-cell") or warning.kind not in kinds[:place]
    )
    return result
