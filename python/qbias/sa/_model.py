"""A model, from its functions or its arrays to its record."""

import json
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._layout import Floats
from ._numpy import KNOWN, array
from ._record import Budget, Number, Record, RecordingError, Value, constant_of

# The theory inverts a dense kernel at each step of its searches, and takes time in proportion to the dimension squared.
MAX_STATES = 1000
MAX_DIMENSION = 200

Written = TypeVar("Written")


def recorded(
    call: str,
    function: Callable[[Any], Any],
    record: Record,
    length: int | None,
    write: Callable[[Record, list[Number]], Written],
) -> Written:
    """What `write` makes of the `length` values of a `function` of θ. The `call` names it in errors."""

    @np.errstate(all="ignore")
    def once(own: Record) -> Written:
        result = np.asarray(array(function(array(own.theta()))))
        # A row or a column will do for a vector.
        if result.squeeze().ndim > 1 or length not in (None, result.size):
            wanted = "a vector" if length is None else f"{length} number(s)"
            raise RecordingError(f"it gives the shape {result.shape}, and must give {wanted}")
        values = [np.asarray(value, dtype=object).item() for value in result.flat]
        if any(value is None for value in values):
            raise RecordingError("it returns None")
        return write(own, values)

    try:
        written = once(record)
        if once(Record(record.dimension, Budget())) != written:
            raise RecordingError(
                "two calls give different results. Its random numbers would be frozen; put chance into the kernel or `noise`"
            )
    except RecordingError as error:
        raise ValueError(f"{call} cannot be recorded: {error}") from error
    except (TypeError, AttributeError) as error:
        raise ValueError(
            f"{call} cannot be recorded: {error}. Make an array that mixes numbers and θ with qbias.sa.array([…]), and use {KNOWN}"
        ) from error
    except (ValueError, IndexError) as error:
        raise ValueError(
            f"{call}, with θ of shape ({record.dimension},), fails: {error}"
        ) from error
    return written


def numbers(name: str, values: ArrayLike) -> Floats:
    try:
        found = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{name}` must be an array of numbers: {error}") from error
    if not np.isfinite(found).all():
        raise ValueError(f"`{name}` has a number that is NaN or infinite")
    return found


def _count(name: str, value: int, limit: int) -> int:
    if not 1 <= operator.index(value) <= limit:
        raise ValueError(f"`{name}` is {value}, but must be between 1 and {limit}")
    return operator.index(value)


def _matrix(name: str, kernel: ArrayLike, states: int | None) -> Floats:
    matrix = numbers(name, kernel)
    if matrix.ndim != 2 or matrix.shape != (states or len(matrix),) * 2:
        raise ValueError(f"`{name}` has the shape {matrix.shape}, and must be states × states")
    return matrix


def _kernel_row(record: Record, probabilities: list[Number]) -> dict[str, Any]:
    """The next states that can happen, with their probabilities."""
    nexts = [y for y, probability in enumerate(probabilities) if constant_of(probability) != 0]
    possible = [probabilities[y] for y in nexts]
    # This also refuses a constant that is not finite.
    program = json.loads(record.program(possible))
    if any(isinstance(probability, Value) and probability.terms for probability in possible):
        return {"nexts": nexts, "probabilities": {"of-theta": program}}
    return {"nexts": nexts, "probabilities": {"constant": list(map(constant_of, possible))}}


def _constant_row(probabilities: Floats) -> dict[str, Any]:
    nexts = np.flatnonzero(probabilities)
    return {"nexts": nexts.tolist(), "probabilities": {"constant": probabilities[nexts].tolist()}}


class Model:
    """The recursion θ += α (drift(θ, x, y) + noise), where the chain goes from x to y by kernel(θ, x). It starts in state 0.

    The functions are called when the model is made, with a θ that records what is done with it, and never again. They may
    use NumPy's arithmetic and usual functions, and branch on x and y. For a branch on θ there are `where`, `maximum` and
    `minimum`.

    Args:
        dimension: The length of θ.
        drift: Gives the mean increment on the way from x to y.
        kernel: Gives the probabilities of the next states, or is a matrix with a row for each x. Without it there is one state.
        states: The number of chain states, if `kernel` is a function.
        noise: The standard deviations of independent normal noise, for each coordinate or for all.
    """

    dimension: int
    states: int
    _record: str

    def __init__(
        self,
        *,
        dimension: int,
        drift: Callable[[Any, int, int], Any],
        kernel: Callable[[Any, int], Any] | ArrayLike | None = None,
        states: int | None = None,
        noise: ArrayLike = 0.0,
    ) -> None:
        self.dimension = _count("dimension", dimension, MAX_DIMENSION)
        budget = Budget()
        if callable(kernel):
            if states is None:
                raise ValueError("a `kernel` that is a function needs the number of `states`")
            self.states = _count("states", states, MAX_STATES)
            rows = [self._row(kernel, x, budget) for x in range(self.states)]
        else:
            if kernel is None and states not in (None, 1):
                raise ValueError("a model with several `states` needs a `kernel`")
            matrix = _matrix("kernel", [[1.0]] if kernel is None else kernel, states)
            self.states = _count("states", len(matrix), MAX_STATES)
            rows = [_constant_row(row) for row in matrix]

        def program(x: int, y: int) -> str:
            return recorded(
                f"drift(theta, {x}, {y})",
                lambda theta: drift(theta, x, y),
                Record(self.dimension, budget),
                self.dimension,
                Record.program,
            )

        self._assemble(rows, program, noise)

    @classmethod
    def linear(cls, P: ArrayLike, A: ArrayLike, b: ArrayLike, *, noise: ArrayLike = 0.0) -> "Model":
        """θ += α (A θ + b + noise), on the chain with the matrix P.

        A is states × d × d and b is states × d. Either may have a second axis of states, for the next one.
        """
        kernel, slopes, offsets = _matrix("P", P, None), numbers("A", A), numbers("b", b)
        model = cls.__new__(cls)
        n = model.states = _count("states", len(kernel), MAX_STATES)
        d = offsets.shape[-1] if offsets.ndim else 0
        if slopes.shape not in [(n, d, d), (n, n, d, d)] or offsets.shape not in [
            (n, d),
            (n, n, d),
        ]:
            raise ValueError(
                f"A has the shape {slopes.shape} and b {offsets.shape}. With {n} states, A must be ({n}, d, d) or "
                f"({n}, {n}, d, d), and b ({n}, d) or ({n}, {n}, d)"
            )
        model.dimension = _count("dimension", d, MAX_DIMENSION)
        budget = Budget()
        programs: dict[tuple[int, int], str] = {}

        def program(x: int, y: int) -> str:
            key = (x, y if slopes.ndim == 4 or offsets.ndim == 3 else 0)
            if key not in programs:
                matrix = slopes[key[: slopes.ndim - 2]]
                budget.spend(d + int(np.count_nonzero(matrix)))
                record = Record(d, budget)
                values = []
                for row, offset in zip(matrix, offsets[key[: offsets.ndim - 1]], strict=True):
                    terms = {j: factor for j, factor in enumerate(row.tolist()) if factor != 0}
                    values.append(Value(record, float(offset), terms))
                programs[key] = record.program(values)
            return programs[key]

        model._assemble([_constant_row(row) for row in kernel], program, noise)
        return model

    def _row(self, kernel: Callable[[Any, int], Any], x: int, budget: Budget) -> dict[str, Any]:
        record = Record(self.dimension, budget)
        call = f"kernel(theta, {x})"
        return recorded(call, lambda theta: kernel(theta, x), record, self.states, _kernel_row)

    def _assemble(
        self, rows: list[dict[str, Any]], program: Callable[[int, int], str], noise: ArrayLike
    ) -> None:
        """Writes the record that src/sa/recorded.rs reads."""
        deviations = numbers("noise", noise)
        if deviations.shape not in [(), (self.dimension,)] or (deviations < 0).any():
            raise ValueError(
                f"`noise` must be one standard deviation or {self.dimension}, none of them negative"
            )
        drifts: dict[str, int] = {}
        for x, row in enumerate(rows):
            row["transitions"] = [
                {"next": y, "drift": drifts.setdefault(program(x, y), len(drifts))}
                for y in row.pop("nexts")
            ]
        self._record = json.dumps(
            {
                "dimension": self.dimension,
                "rows": rows,
                "drifts": [json.loads(drift) for drift in drifts],
                "noise": np.broadcast_to(deviations, self.dimension).tolist(),
            }
        )

    def _start(self, theta0: ArrayLike | None) -> list[float]:
        theta = np.zeros(self.dimension) if theta0 is None else numbers("theta0", theta0)
        if theta.ndim > 1 or theta.size != self.dimension:
            raise ValueError(
                f"`theta0` has the shape {theta.shape}, and must be {self.dimension} number(s)"
            )
        return [float(coordinate) for coordinate in theta.flat]

    def __repr__(self) -> str:
        return f"<qbias.sa.Model: dimension {self.dimension}, {self.states} chain state(s)>"
