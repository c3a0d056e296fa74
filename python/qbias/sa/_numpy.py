"""NumPy's functions on recorded values."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _record
from ._record import CONVERSION, Number, RecordingError, Value, apply, equal, greater

FUNCTIONS = ["exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tanh", "arctan"]
UNARY: dict[str, Callable[[Number], Number]] = {
    **{name: functools.partial(apply, name) for name in FUNCTIONS},
    "tan": lambda x: apply("sin", x) / apply("cos", x),
    "sinh": lambda x: (apply("expm1", x) - apply("expm1", -x)) / 2,
    "cosh": lambda x: (apply("exp", x) + apply("exp", -x)) / 2,
    "sign": lambda x: greater(x, 0) - greater(0, x),
    "conjugate": lambda x: x,
    # That of scipy.special.
    "expit": lambda x: 0.5 + 0.5 * apply("tanh", x / 2),
}
BINARY: dict[str, Callable[[Number, Number], Number]] = {
    "maximum": _record.maximum,
    "minimum": _record.minimum,
    "power": _record.power,
    "greater": greater,
    "less": lambda x, y: greater(y, x),
    "greater_equal": lambda x, y: 1 - greater(y, x),
    "less_equal": lambda x, y: 1 - greater(x, y),
    "equal": equal,
    "not_equal": lambda x, y: 1 - equal(x, y),
    "bitwise_and": lambda x, y: x * y,
    "bitwise_or": _record.maximum,
}
ELEMENTWISE = {
    **{name: np.frompyfunc(own, 1, 1) for name, own in UNARY.items()},
    # Without an identity, so that they reduce over several axes.
    **{name: np.frompyfunc(own, 2, 1, identity=None) for name, own in BINARY.items()},
    "invert": np.frompyfunc(lambda x: 1 - x, 1, 1),
    "clip": np.frompyfunc(
        lambda x, low, high: _record.minimum(_record.maximum(x, low), high), 3, 1
    ),
}
# NumPy does these with Python's operators.
ARITHMETIC = {
    *["add", "subtract", "multiply", "divide", "negative", "positive", "absolute"],
    *["square", "reciprocal", "matmul", "vecdot", "matvec", "vecmat"],
}
KNOWN = f"NumPy's arithmetic, @, abs, {', '.join(FUNCTIONS)}, tan, sinh, cosh, sign, maximum, minimum, clip and where"


def _objects(values: Any) -> Any:
    # A NumPy scalar would stay one, and hand its arithmetic back to `_ufunc`.
    return np.asarray(values.item() if isinstance(values, np.generic) else values, dtype=object)


def _wrapped(result: Any) -> Any:
    return result.view(Array) if isinstance(result, np.ndarray) else result


def _ufunc(_: object, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    if ufunc.__name__ not in ARITHMETIC and ufunc.__name__ not in ELEMENTWISE:
        raise RecordingError(f"it applies `{ufunc.__name__}` to θ. Write that with {KNOWN}")
    if "out" in keywords:
        if any(out.dtype != object for out in keywords["out"]):
            raise RecordingError(CONVERSION)
        keywords["out"] = tuple(map(_objects, keywords["out"]))
    function = getattr(ELEMENTWISE.get(ufunc.__name__, ufunc), method)
    return _wrapped(function(*map(_objects, inputs), **keywords))


def _function(_: object, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if func is np.where:
        return where(*args)
    return _wrapped(np.empty(0).__array_function__(func, (), args, kwargs))


class Array(np.ndarray[Any, np.dtype[np.object_]]):
    """An array of recorded values and numbers."""

    __array_ufunc__ = _ufunc
    __array_function__ = _function


def _as_method(function: Callable[[Number], Number]) -> Callable[[Value], Number]:
    return lambda value: function(value)


# NumPy asks a lone value what to do, and on a plain array of values it calls each one's method of the function's name.
for _name, _method in {
    "__array_ufunc__": _ufunc,
    "__array_function__": _function,
    **{name: _as_method(own) for name, own in UNARY.items()},
}.items():
    setattr(Value, _name, _method)


def array(values: Any) -> Any:
    """As `np.array`, for one that holds both numbers and functions of θ, or will be written into."""
    return np.array(values, dtype=object).view(Array)


def _elementwise(operation: Callable[..., Number], *operands: Any) -> Any:
    result = np.frompyfunc(operation, len(operands), 1)(*map(_objects, operands))
    if any(isinstance(element, Value) for element in _objects(result).flat):
        return _wrapped(result)
    return np.asarray(result, dtype=float)[()]


def maximum(a: Any, b: Any) -> Any:
    """As `np.maximum`, for numbers, functions of θ, and arrays of them."""
    return _elementwise(_record.maximum, a, b)


def minimum(a: Any, b: Any) -> Any:
    """As `np.minimum`, for numbers, functions of θ, and arrays of them."""
    return _elementwise(_record.minimum, a, b)


def where(condition: Any, a: Any, b: Any) -> Any:
    """As `np.where`. The `condition` may compare functions of θ, and join comparisons with &, | and ~."""
    return _elementwise(_record.where, condition, a, b)
