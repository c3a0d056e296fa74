"""A Python function as a method of a comparison."""

import functools
import inspect
import json
import traceback
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._layout import Floats

Integers: TypeAlias = NDArray[np.int64]


class ModelArrays(NamedTuple):
    """What a function that is a method gets. Numba takes it as it is.

    States are numbered from 0, without the terminal ones, and a state's actions from 0 to `actions[state]` − 1. Arrays
    of outcomes are states × actions × outcomes, and are padded with the probability 0.
    """

    probability: Floats
    """Of each outcome. Those of an action sum to 1, or to 0 where the state lacks it."""
    next: Integers
    """The state that the outcome leads to, or −1 where the episode terminates. The next step then begins in a state drawn from `start`."""
    reward: Floats
    """The outcome's mean reward. `noise_scale` times a noise of `noise_shape` is added to it."""
    noise_scale: Floats
    """By outcome; 0 where the reward has no noise."""
    noise_shape: Integers
    """0 is a standard normal, 1 is uniform on (−1, 1), and 2 is −1 or 1 by a fair coin."""
    actions: Integers
    """The number of actions of each state."""
    start: Floats
    """For each state, the probability that an episode begins there."""
    discount: float
    """γ."""
    init: Floats
    """The table to start from, as states × actions; −inf where a state lacks the action."""
    policy: str
    """The behaviour policy that the function is to follow, such as "epsilon-greedy:0.3"."""
    epsilon: float
    """Its ε: 1 for "uniform", and NaN if it is not ε-greedy or if ε decays. It explores among all of a state's actions,
    and ties between the greedy ones are broken uniformly."""
    time_limit: int
    """The steps after which an episode is to restart, though the last one still bootstraps; 0 for no limit."""
    temperature: float = 0.0
    """The T of a softmax policy, which plays an action with the weight exp(Q/T); 0 for any other policy."""


Function: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Method:
    """A function as one of the `algorithms` of `compare`. A bare function stands for `Method(function)`.

    `function(model, alpha, budgets, seed)` runs one learner at the step size `alpha` for `budgets[-1]` steps, and takes
    all its randomness from `seed`. `model` is a `ModelArrays`. It returns two arrays of the shape
    budgets × states × actions: the table after each budget of steps, and the mean of the tables after steps 1 to that
    budget. Any further parameter that has the name of a swept value gets that value.
    """

    function: Function
    name: str | None = None
    """For tables and legends; by default the function's own."""
    estimates: str = "q-learning"
    """Its errors are measured from this method's fixed point, which by default is Q*."""
    version: str | int | None = None
    """Change it whenever the function or anything that it uses changes. A folder's saved cells are reused only if they have
    the same one, and without one they are run again."""
    policies: Collection[str] = ()
    """The policies that it can follow beside those with a constant `model.epsilon`, out of "softmax",
    "epsilon-greedy:visits" and "epsilon-greedy:linear". Under any other, its cell fails."""

    def label(self) -> str:
        own = getattr(_unwrapped(self.function), "__name__", type(self.function).__name__)
        return " ".join((self.name or own).split())

    def swept(self, names: Iterable[str]) -> list[str]:
        """Those of the `names` that the function takes, after its first four parameters."""
        try:
            parameters = list(inspect.signature(self.function).parameters)[4:]
        except (TypeError, ValueError):
            return []
        return [name for name in names if name in parameters]

    def spelling(self, swept: Iterable[str] = ()) -> str:
        values = "".join(f",{name}=${{{name}}}" for name in self.swept(swept))
        version = "" if self.version is None else "@" + quote(str(self.version), safe="")
        return f"custom:python{values}{version} estimating {self.estimates} as {self.label()}"

    def check_policy(self, model: ModelArrays) -> None:
        if not np.isnan(model.epsilon):
            return
        kinds = ["softmax", "epsilon-greedy:visits", "epsilon-greedy:linear"]
        kind = next((kind for kind in kinds if model.policy.startswith(kind)), None)
        if kind is None:
            raise ValueError(f"a function is not given the probabilities of {model.policy}")
        if kind not in self.policies:
            raise ValueError(
                f"the function is not known to follow {model.policy}, which has no constant `model.epsilon`. "
                f'If it does, give it as qbias.Method(function, policies=["{kind}"])'
            )


def _unwrapped(function: Any) -> Any:
    """The function inside a `functools.partial`, or inside a decorator such as Numba's or JAX's."""
    return inspect.unwrap(getattr(function, "func", function))


def _model_arrays(facts: dict[str, Any]) -> ModelArrays:
    state, action, following, probability, reward, shape, scale = map(
        np.array, zip(*facts["outcomes"], strict=True)
    )
    size = (state.max() + 1, action.max() + 1)
    # Outcomes come entry by entry, so this counts them within their entry.
    entry = np.ravel_multi_index((state, action), size)
    outcome = np.arange(len(entry)) - np.searchsorted(entry, entry)

    def padded(values: NDArray[Any], fill: int = 0) -> NDArray[Any]:
        array = np.full((*size, outcome.max() + 1), fill, values.dtype)
        array[state, action, outcome] = values
        return array

    is_entry = np.zeros(size, bool)
    is_entry[state, action] = True
    start = np.zeros(size[0])
    for first, chance in facts["start"]:
        start[first] = chance
    name, _, argument = facts["policy"].partition(":")
    epsilon = {"epsilon-greedy": argument, "uniform": "1"}.get(name, "nan")
    return ModelArrays(
        probability=padded(probability),
        next=padded(following, fill=-1),
        reward=padded(reward),
        noise_scale=padded(scale),
        noise_shape=padded(shape),
        actions=is_entry.sum(axis=1),
        start=start,
        discount=facts["discount"],
        init=np.where(is_entry, 0.0, -np.inf),
        policy=facts["policy"],
        epsilon=np.nan if ":" in epsilon else float(epsilon),
        time_limit=facts["time_limit"] or 0,
        temperature=float(argument) if name == "softmax" else 0.0,
    )


def failure(task: _native.External, error: BaseException) -> str:
    """The answer of a cell that this error has ended, with the last line of the user's code that it passed."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return task.failure(f"{type(error).__name__}: {error}{place}")


def answer(task: _native.External, method: Method) -> str:
    """Calls the function for each replica and step size. An error in it fails the cell, and nothing else."""
    try:
        tables = _tables(task, method)
    except Exception as error:
        return failure(task, error)
    return task.answer(tables.tobytes(), tables.shape)


def _tables(task: _native.External, method: Method) -> Floats:
    facts = json.loads(task.describe())
    model = _model_arrays(facts)
    method.check_policy(model)
    values = {name: facts["parameters"][name] for name in method.swept(facts["parameters"])}
    function = functools.partial(method.function, **values)
    alphas, budgets, seeds = facts["alpha"], facts["budgets"], facts["seeds"]
    if not alphas:
        raise ValueError("a function gets constant step sizes alone, and `alpha` is empty")
    is_entry = np.isfinite(model.init)
    wanted = (2, len(budgets), *is_entry.shape)
    tables = np.empty((len(seeds), len(alphas), 2, len(budgets), is_entry.sum()))
    for replica, (seed, init) in enumerate(zip(seeds, task.initial_tables(), strict=True)):
        model.init[is_entry] = init
        for level, alpha in enumerate(alphas):
            # A function may well learn in the table that it is given.
            fresh = model._replace(init=model.init.copy())
            returned = np.asarray(function(fresh, alpha, np.array(budgets), seed), dtype=float)
            if returned.shape != wanted:
                raise ValueError(
                    f"the function must return (last, mean): the table after each budget, and the mean of all tables up to "
                    f"it. That is the shape {wanted} here, but it returned {returned.shape}"
                )
            tables[replica, level] = returned[..., is_entry]
    return tables
