"""Comparing methods, here or on an executor's workers."""

import json
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, as_completed
from typing import Any

from . import _native
from ._comparison import Comparison
from ._flags import Numbers, Path, flags, items, word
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
        "extrapolation": extrapolation,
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
    return _conclude(Comparison(text), out)


def merge(folders: Path | Iterable[Path], *, out: Path | None = None) -> Comparison:
    """Puts together the cells that the shards of one experiment left in their folders."""
    return _conclude(Comparison(_native.merge(items(folders), out)), out)


def _quoted(value: object) -> str:
    return json.dumps(",".join(map(word, items(value))), ensure_ascii=False)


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


def _run_task(task: str, threads: int) -> str:
    """A worker finds this by its name, which it cannot do for a native function."""
    return _native.run_task(task, threads)


def _spread(campaign: _native.Campaign, executor: Any, threads: int) -> str:
    """A cell whose worker is lost does not stop the others from being kept; its error is raised after them."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    futures, lost = {}, None
    try:
        for cell in campaign.due():
            futures[executor.submit(_run_task, campaign.task(cell), threads)] = cell
        for future in as_completed(futures):
            if error := future.exception():
                lost = lost or error
            else:
                campaign.deliver(futures[future], future.result())
    finally:
        for future in futures:
            future.cancel()
    if lost:
        raise lost
    return campaign.result()


def _conclude(result: Comparison, out: Path | None) -> Comparison:
    if out is not None and all(cell["state"] != "missing" for cell in result.cells):
        result.save(out)
    issue(result.warnings)
    return result
