//! A formula of one entry's numbers, taken for several learners at once.

use super::program::{Instruction, Number, Operand, Program};
use crate::sa::{Function, Operator};

/// It was compiled in a [`Scope::Entry`](super::compile::Scope::Entry).
#[derive(Clone, Debug)]
pub(crate) struct EntryFormula(pub(super) Program);

#[inline(always)]
fn map<const N: usize>(function: Function, x: [f64; N]) -> [f64; N] {
    let mut result = x;
    for element in &mut result {
        *element = function.of(*element);
    }
    result
}

/// A maximum does not pass over a NaN.
#[inline(always)]
fn zip<const N: usize>(operator: Operator, x: [f64; N], y: [f64; N]) -> [f64; N] {
    let is_choice = matches!(operator, Operator::Max | Operator::Min);
    let mut result = x;
    for i in 0..N {
        result[i] = if is_choice && y[i].is_nan() { y[i] } else { operator.of(x[i], y[i]) };
    }
    result
}

/// Each usual function is named in an arm of its own, so that it is compiled to vectors.
#[inline(always)]
pub(super) fn apply<const N: usize>(function: Function, x: [f64; N]) -> [f64; N] {
    match function {
        Function::Negate => map(Function::Negate, x),
        Function::Abs => map(Function::Abs, x),
        Function::Sqrt => map(Function::Sqrt, x),
        Function::Power(2.0) => zip(Operator::Multiply, x, x),
        other => map(other, x),
    }
}

/// Likewise for operators.
#[inline(always)]
pub(super) fn combine<const N: usize>(operator: Operator, x: [f64; N], y: [f64; N]) -> [f64; N] {
    match operator {
        Operator::Add => zip(Operator::Add, x, y),
        Operator::Subtract => zip(Operator::Subtract, x, y),
        Operator::Multiply => zip(Operator::Multiply, x, y),
        Operator::Divide => zip(Operator::Divide, x, y),
        Operator::Power => zip(Operator::Power, x, y),
        Operator::Max => zip(Operator::Max, x, y),
        Operator::Min => zip(Operator::Min, x, y),
    }
}

impl EntryFormula {
    /// The room that [`evaluate`](Self::evaluate) needs.
    pub fn steps(&self) -> usize {
        self.0.steps.len()
    }

    /// For `N` learners, from each of their `inputs`.
    #[inline(always)]
    pub fn evaluate<const N: usize>(&self, inputs: &[[f64; N]], room: &mut [[f64; N]]) -> [f64; N] {
        for (index, step) in self.0.steps.iter().enumerate() {
            room[index] = match *step {
                Instruction::Input(input) => inputs[input],
                Instruction::Apply(function, x) => apply(function, read(x, room)),
                Instruction::Combine(operator, x, y) => {
                    combine(operator, read(x, room), read(y, room))
                }
                _ => unreachable!("every other step takes a row"),
            };
        }
        let Operand::Number(value) = self.0.value else { unreachable!("it has no rows") };
        read(value, room)
    }
}

#[inline(always)]
pub(super) fn read<const N: usize>(number: Number, results: &[[f64; N]]) -> [f64; N] {
    match number {
        Number::Constant(constant) => [constant; N],
        Number::OfStep(step, factor) => zip(Operator::Multiply, results[step], [factor; N]),
    }
}
