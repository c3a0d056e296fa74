"""Comparing methods, here or on an executor's workers."""

import os
import queue
import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from typing import Any

from . import _native
from ._comparison import Comparison
from ._flags import Numbers, Path, extrapolation_word, flags, items, word
from ._mdp import Mdp
from ._warnings import issue


def compare(
    experiment: Path | None = None,
    *,
    envs: Mdp | Path | Iterable[Mdp | Path] | None = None,
    algorithms: str | Iterable[str] | None = None,
    policies: str | Iterable[str] | None = None,
    alpha: Numbers | None = None,
    decay: str | Iterable[str] | None = None,
    steps: float | None = None,
    burn_in: float | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    init: str | float | None = None,
    discount: float | None = None,
    extrapolation: str | Numbers | None = None,
    time_limit: int | None = None,
    episodes: Mapping[str, str | int] | None = None,
    name: str | None = None,
    out: Path | None = None,
    shard: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """Compares methods, step sizes and estimators at an equal number of samples.

    Give an experiment's file, or else its options as keywords, from `envs` to `name`.

    Args:
        out: A folder that keeps each finished cell, and at the end the report. The same call resumes from it.
        shard: "i/n" runs only every n-th cell.
        threads: For each cell; by default one for each core, or just one on an executor.
        executor: Any `concurrent.futures.Executor`, or a Dask client. Its workers need qbias, and none of the files.
            The result is that of one machine.
    """
    given = flags(out=out, shard=shard, threads=threads)
    listed = [] if envs is None else [envs] if isinstance(envs, os.PathLike) else items(envs)
    keys, models = _keys(listed)
    texts = {"envs": keys or None, "algorithms": algorithms, "policies": policies, "decay": decay}
    words = {
        "name": name,
        "steps": steps,
        "burn_in": burn_in,
        "replicas": replicas,
        "init": init,
        "extrapolation": extrapolation_word(extrapolation),
        "time_limit": time_limit,
    }
    fields = {
        field: _list(map(_quoted, items(value)))
        for field, value in texts.items()
        if value is not None
    }
    fields |= {field: _quoted(value) for field, value in words.items() if value is not None}
    fields |= {
        field: word(value)
        for field, value in {"seed": seed, "discount": discount}.items()
        if value is not None
    }
    if alpha is not None:
        fields["alpha"] = _list(map(word, items(alpha)))
    if episodes is not None:
        fields["episodes"] = (
            f"({', '.join(f'{key}: {_quoted(value)}' for key, value in episodes.items())})"
        )

    if experiment is None and keys:
        lines = "".join(f"    {field}: {value},\n" for field, value in fields.items())
        campaign = _native.Campaign.from_ron(f"Experiment(\n{lines})", models, given)
    elif experiment is not None and not fields:
        campaign = _native.Campaign.load(experiment, given)
    else:
        raise ValueError(
            "give either an experiment's file, or `envs` and the other options as keywords"
        )
    text = (
        campaign.run()
        if executor is None
        else _spread(campaign, executor, 1 if threads is None else threads)
    )
    return _conclude(Comparison(text, by_keywords=experiment is None), out)


def merge(folders: Path | Iterable[Path], *, out: Path | None = None) -> Comparison:
    """Puts together the cells that the shards of one experiment left in their folders."""
    return _conclude(Comparison(_native.merge(items(folders), out)), out)


def _quoted(value: object) -> str:
    """A RON string. Its escapes are not JSON's."""
    text = ",".join(map(word, items(value)))
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in text)
    return f'"{"".join(escaped)}"'


def _list(parts: Iterable[str]) -> str:
    return f"[{', '.join(parts)}]"


def _keys(envs: list[Any]) -> tuple[list[str], list[tuple[str, _native.Model]]]:
    """What the experiment calls each environment, and the models among them."""
    keys, models = [], []
    names = [env.name if isinstance(env, Mdp) else os.fspath(env) for env in envs]
    for number, (env, name) in enumerate(zip(envs, names, strict=True), start=1):
        is_model = isinstance(env, Mdp)
        keys.append(f"{name} ({number})" if is_model and names.count(name) > 1 else name)
        if is_model:
            models.append((keys[-1], env._model))
    return keys, models


def _run_task(task: str, threads: int, _attempt: str) -> str:
    """A worker finds this by its name, which it cannot do for a native function.

    `_attempt` differs on every call. Dask takes calls with equal arguments as one, and would answer a retry with the old error.
    """
    return _native.run_task(task, threads)


def _spread(campaign: _native.Campaign, executor: Any, threads: int) -> str:
    """A cell that is lost or cancelled does not stop the others from being kept; its error is raised after them."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    cells: dict[Future[str], int] = {}
    # Not `as_completed`, which waits for ever on a future that was cancelled as its executor shut down.
    done: queue.SimpleQueue[Future[str]] = queue.SimpleQueue()
    errors: list[Exception] = []
    try:
        for cell in campaign.due():
            try:
                future = executor.submit(_run_task, campaign.task(cell), threads, uuid.uuid4().hex)
            except Exception as error:  # noqa: BLE001
                errors.append(error)
                break
            cells[future] = cell
            future.add_done_callback(done.put)
        for _ in cells:
            future = done.get()
            try:
                answer = future.result()
            except Exception as error:  # noqa: BLE001
                errors.append(error)
            else:
                campaign.deliver(cells[future], answer)
    finally:
        for future in cells:
            future.cancel()
    if errors:
        raise errors[0]
    return campaign.result()


def _conclude(result: Comparison, out: Path | None) -> Comparison:
    if out is not None and all(cell["state"] != "missing" for cell in result.cells):
        result.save(out)
    issue(result.warnings)
    return result
