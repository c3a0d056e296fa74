"""Numbers that record the arithmetic that is done with them, as the instructions of src/sa/program.rs."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np

# Some seconds of recording, and some tens of megabytes.
MAX_OPERATIONS = 2_000_000
# A longer sum gets an instruction, so that adding to it does not copy it.
MAX_TERMS = 64

BRANCH = (
    "it branches on θ, which has no value while it is recorded. In place of `if`, `max`, `min`, `argmax` or "
    "`np.maximum`, write qbias.sa.where(condition, a, b), qbias.sa.maximum(a, b) or qbias.sa.minimum(a, b)"
)
CONVERSION = (
    "it turns θ into a plain number, which it is not while it is recorded. Use NumPy's functions and not those of "
    "`math`, and make an array to write into with qbias.sa.array, as in qbias.sa.array(np.zeros(3))"
)


class RecordingError(ValueError):
    """Its message goes on from "… cannot be recorded:"."""


class Budget:
    """The operations that are left for all functions of a model."""

    def __init__(self) -> None:
        self.left = MAX_OPERATIONS

    def spend(self, operations: int) -> None:
        self.left -= operations
        if self.left < 0:
            raise RecordingError(
                f"the model has more than {MAX_OPERATIONS:,} operations over all its transitions, which is the limit"
            )


@dataclass(frozen=True)
class Instruction:
    kind: str
    registers: tuple[int, ...]
    name: str = ""
    """Of a function or an operator."""
    numbers: tuple[float, ...] = ()
    """A sum's constant and then its factors, or a power's exponent."""

    def written(self, renumbered: dict[int, int]) -> dict[str, Any]:
        if not all(map(math.isfinite, self.numbers)):
            raise RecordingError("it computes with a number that is NaN or infinite")
        registers = [renumbered[register] for register in self.registers]
        if self.kind == "sum":
            return {"sum": [self.numbers[0], list(zip(registers, self.numbers[1:], strict=True))]}
        if self.kind == "where":
            return {"where": registers}
        name = {self.name: self.numbers[0]} if self.numbers else self.name
        return {self.kind: [name, *registers]}


class Record:
    """One call of a function. Its registers are the coordinates of θ, and then the results of its instructions."""

    def __init__(self, dimension: int, budget: Budget) -> None:
        self.dimension = dimension
        self.budget = budget
        # In the order of their registers. One that is repeated is kept once.
        self.instructions: dict[Instruction, int] = {}

    def theta(self) -> list["Value"]:
        return [Value(self, 0.0, {register: 1.0}) for register in range(self.dimension)]

    def add(self, instruction: Instruction) -> int:
        return self.instructions.setdefault(instruction, self.dimension + len(self.instructions))

    def lift(self, number: "Number") -> "Value":
        if not isinstance(number, Value):
            return Value(self, float(number), {})
        if number.record is not self:
            raise RecordingError("it uses a value that it kept from an earlier call")
        return number

    def register_of(self, number: "Number") -> int:
        value = self.lift(number)
        if value.constant == 0 and list(value.terms.values()) == [1.0]:
            return next(iter(value.terms))
        numbers = (value.constant, *value.terms.values())
        return self.add(Instruction("sum", tuple(value.terms), numbers=numbers))

    def program(self, results: Iterable["Number"]) -> str:
        """As JSON, without the instructions that the `results` do not need."""
        outputs = [self.register_of(result) for result in results]
        needed = set(outputs)
        for instruction, register in reversed(self.instructions.items()):
            if register in needed:
                needed.update(instruction.registers)
        renumbered = {register: register for register in range(self.dimension)}
        written = []
        for instruction, register in self.instructions.items():
            if register in needed:
                written.append(instruction.written(renumbered))
                renumbered[register] = len(renumbered)
        return json.dumps({"instructions": written, "outputs": [renumbered[r] for r in outputs]})


def constant_of(number: "Number") -> float | None:
    """None if it depends on θ."""
    if isinstance(number, Value):
        return None if number.terms else number.constant
    return float(number)


def operate(
    instruction: Callable[[tuple[int, ...]], Instruction],
    on_constants: Callable[..., Any],
    *operands: "Number",
) -> "Number":
    """Records the `instruction` on the registers of the `operands`, unless they are all constant."""
    records = [operand.record for operand in operands if isinstance(operand, Value)]
    constants = [constant_of(operand) for operand in operands]
    if None not in constants:
        with np.errstate(all="ignore"):
            result = float(on_constants(*constants))
        return records[0].lift(result) if records else result
    register = records[0].add(instruction(tuple(map(records[0].register_of, operands))))
    return Value(records[0], 0.0, {register: 1.0})


def apply(name: str, x: "Number") -> "Number":
    """NumPy's function of this name."""
    return operate(lambda registers: Instruction("apply", registers, name), getattr(np, name), x)


def combine(name: str, x: "Number", y: "Number") -> "Number":
    on_constants = getattr(np, {"max": "maximum", "min": "minimum"}.get(name, name))
    return operate(lambda registers: Instruction("combine", registers, name), on_constants, x, y)


def maximum(x: "Number", y: "Number") -> "Number":
    if constant_of(x) == -math.inf:
        return y
    return x if constant_of(y) == -math.inf else combine("max", x, y)


def minimum(x: "Number", y: "Number") -> "Number":
    if constant_of(x) == math.inf:
        return y
    return x if constant_of(y) == math.inf else combine("min", x, y)


def greater(x: "Number", y: "Number") -> "Number":
    """1 or 0."""
    return operate(
        lambda registers: Instruction("apply", registers, "is-positive"), lambda z: z > 0, x - y
    )


def equal(x: "Number", y: "Number") -> "Number":
    return 1 - greater(x, y) - greater(y, x)


def where(condition: "Number", x: "Number", y: "Number") -> "Number":
    known = constant_of(condition)
    if known is not None:
        return x if known else y
    return operate(lambda registers: Instruction("where", registers), np.where, condition, x, y)


def power(base: "Number", exponent: "Number") -> "Number":
    known = constant_of(exponent)
    if known == 1:
        return base
    if known == 2:
        return base * base
    if known is None:
        return combine("power", base, exponent)
    return operate(
        lambda registers: Instruction("apply", registers, "power", (known,)),
        lambda x: np.power(x, known),
        base,
    )


def _binary(operation: Callable[["Value", "Value"], "Number"]) -> Callable[["Value", Any], Any]:
    """An operator that leaves arrays to NumPy."""

    def method(self: "Value", other: Any) -> Any:
        if not isinstance(other, Value | Real | np.bool_):
            return NotImplemented
        return operation(self, self.record.lift(other))  # type: ignore[arg-type]

    return method


def _sum(x: "Value", y: "Value") -> "Value":
    terms = dict(x.terms)
    for register, factor in y.terms.items():
        terms[register] = terms.get(register, 0.0) + factor
        if terms[register] == 0:
            del terms[register]
    total = Value(x.record, x.constant + y.constant, terms)
    if len(terms) > MAX_TERMS:
        return Value(x.record, 0.0, {x.record.register_of(total): 1.0})
    return total


def _product(x: "Value", y: "Value") -> "Number":
    if x.terms and y.terms:
        return combine("multiply", x, y)
    value, factor = (x, y.constant) if x.terms else (y, x.constant)
    # A sum that is scaled is usually scaled many times, as in δ φ, so it is computed once.
    if len(value.terms) > 1 and abs(factor) != 1:
        value = Value(x.record, 0.0, {x.record.register_of(value): 1.0})
    terms = {register: factor * own for register, own in value.terms.items() if factor != 0}
    return Value(x.record, factor * value.constant, terms)


def _quotient(x: "Value", y: "Value") -> "Number":
    if y.terms:
        return combine("divide", x, y)
    return _product(x, Value(x.record, 1 / y.constant if y.constant else math.inf, {}))


class Value:
    """A constant, plus some registers of a record times their factors. Sums and multiples so need no instructions of their own."""

    __slots__ = ("constant", "record", "terms")

    def __init__(self, record: Record, constant: float, terms: dict[int, float]) -> None:
        record.budget.spend(1)
        self.record = record
        self.constant = constant
        self.terms = terms

    __add__ = __radd__ = _binary(_sum)
    __sub__ = _binary(lambda x, y: _sum(x, -y))
    __rsub__ = _binary(lambda x, y: _sum(y, -x))
    __mul__ = __rmul__ = __and__ = __rand__ = _binary(_product)
    __truediv__ = _binary(_quotient)
    __rtruediv__ = _binary(lambda x, y: _quotient(y, x))
    __pow__ = _binary(power)
    __rpow__ = _binary(lambda x, y: power(y, x))
    __or__ = __ror__ = _binary(maximum)
    __gt__ = _binary(greater)
    __lt__ = _binary(lambda x, y: greater(y, x))
    __ge__ = _binary(lambda x, y: 1 - greater(y, x))
    __le__ = _binary(lambda x, y: 1 - greater(x, y))
    __eq__ = _binary(equal)
    __ne__ = _binary(lambda x, y: 1 - equal(x, y))

    def __neg__(self) -> Any:
        return self * -1.0

    def __pos__(self) -> "Value":
        return self

    def __invert__(self) -> Any:
        return 1 - self

    def __abs__(self) -> "Number":
        return apply("abs", self)

    def __bool__(self) -> NoReturn:
        raise RecordingError(BRANCH)

    def __float__(self) -> NoReturn:
        raise RecordingError(CONVERSION)

    def __int__(self) -> NoReturn:
        raise RecordingError(CONVERSION)

    def __repr__(self) -> str:
        return "<a function of θ>"


Number = Value | float
