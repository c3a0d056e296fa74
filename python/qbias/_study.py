"""Running and predicting."""

import os
import pathlib
from typing import TypeVar

from numpy.typing import ArrayLike

from . import _native
from ._mdp import Mdp
from ._options import Numbers, Path, as_json
from ._results import Prediction, RunResult
from ._warnings import issue

Result = TypeVar("Result", RunResult, Prediction)


def _subject(env: Mdp | Path, discount: float | None, features: Path | ArrayLike | None) -> Mdp:
    if features is not None:
        return _subject(env, discount, None).with_features(features)
    if isinstance(env, str | os.PathLike):
        return Mdp.load(env, discount=discount)
    if not isinstance(env, Mdp):
        raise TypeError(
            f"{env!r} is not an Mdp, a path or a built-in's name; Mdp.from_gymnasium and Mdp.from_arrays make one"
        )
    if discount is None:
        return env
    return Mdp(env._model.with_discount(discount), list(env.states), env.time_limit)


def _conclude(result: Result) -> Result:
    # What was assumed has been said on loading.
    issue(warning for warning in result.warnings if warning.kind != "assumed")
    return result


def run(
    env: Mdp | Path,
    *,
    features: Path | ArrayLike | None = None,
    algorithm: str | None = None,
    policy: str | None = None,
    alpha: Numbers | None = None,
    steps: float | None = None,
    burn_in: float | None = None,
    time_limit: int | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    discount: float | None = None,
    init: str | float | None = None,
    extrapolation: str | Numbers | None = None,
    tolerance: float | None = None,
    budget: float | None = None,
    no_predict: bool = False,
    out: Path | None = None,
) -> RunResult:
    """Runs the learner at several step sizes, measures its bias, and extrapolates it away.

    The options are those of `qbias run --help`, with its defaults, and give the same numbers. Other threads go on
    meanwhile, and Ctrl-C interrupts.

    Args:
        env: An `Mdp`, a file, or a built-in's name.
        features: Linear features in place of a table, as for `Mdp.with_features`.
        algorithm: "q-learning" (the default), "sarsa", "expected-sarsa", "double-q", "q-learning with averaged-greedy",
            "formula:0.7*max(q)+0.3*mean(q)", …; `qbias algorithms` lists them.
        policy: "epsilon-greedy:0.3" (the default), "softmax:3", "uniform" or "table:FILE".
        alpha: The step sizes; by default four that suit the model.
        steps: The averaged updates of one replica at one step size, after `burn_in`.
        time_limit: Truncates episodes after so many steps.
        replicas: Independent repetitions, across which errors are taken; 16 by default.
        init: "zeros", "fixed-point", or a number for every entry.
        extrapolation: "auto", "none" (or False), or the exponents to remove.
        tolerance: Goes on, for up to `budget` updates, until every interval is narrower than ± this.
        no_predict: Leaves out the theory.
        out: A folder to `save` the result in.
    """
    options = as_json(
        {**locals(), "predict": not no_predict}, "env", "features", "discount", "no_predict", "out"
    )
    if budget is not None and tolerance is None:
        raise ValueError("`budget` limits the work for a `tolerance`, so give that too")
    mdp = _subject(env, discount, features)
    return _conclude(RunResult(mdp._model.run(options, out), mdp._layout))


def predict(
    env: Mdp | Path,
    *,
    features: Path | ArrayLike | None = None,
    algorithm: str | None = None,
    policy: str | None = None,
    alpha: Numbers | None = None,
    discount: float | None = None,
    first_order: bool = False,
    threads: int | None = None,
    out: Path | None = None,
) -> Prediction:
    """Computes the bias from theory. A short simulation gives its uncertainty, and withholds it if it is far off.

    The options are as for `run`. `first_order` gives only the first-order bias, α times the coefficient V.
    """
    options = as_json(locals(), "env", "features", "discount", "out")
    mdp = _subject(env, discount, features)
    return _conclude(Prediction(mdp._model.predict(options, out), mdp._layout))


def report(folder: Path) -> pathlib.Path:
    """Draws the pictures and the report of a saved result again, and returns the report's path."""
    return _native.redraw(folder)
