//! A formula as a list of steps. Each step gives a number or a row, from the next state and from earlier steps.

use crate::sa::Scalar;
use crate::td::greedy::{maximum, maximum_of};
use crate::td::soft_maximum::log_sum_exp;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Program {
    pub steps: Vec<Instruction>,
    /// How many of them give a row.
    pub rows: usize,
    pub value: Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Constant(f64),
    /// What the step with this index gave, times a factor. The weights of a weighted sum so take no steps of their own.
    OfStep(usize, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Row {
    /// The row in the updated table.
    Q,
    /// One of the rows that steps gave, counted from 0.
    Computed(usize),
}

/// Among rows, a number stands for every action alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operand {
    Number(Number),
    Row(Row),
}

/// Its tag is a byte of its own, which is quicker to read than one that the compiler packs into a field.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(super) enum Instruction {
    Apply(Function, Number),
    Combine(Operator, Number, Number),
    Reduce(Reduction, Row),
    /// These two give an action's index, as a number.
    Argmax(Row),
    Argmin(Row),
    Index {
        row: Row,
        action: Number,
    },
    Row(RowStep),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RowStep {
    Apply(Function, Row),
    Combine(Operator, Operand, Operand),
    /// The behaviour policy's probabilities, if it sees this row.
    Policy(Row),
    MeanOfOtherTables,
    MeanOfTables,
    MinOfTables,
    MaxOfTables,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Negate,
    Abs,
    Exp,
    Log,
    Sqrt,
    /// With a constant exponent, so that a whole one also takes a negative base.
    Power(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Max,
    Min,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reduction {
    Max,
    Min,
    Mean,
    Sum,
    LogSumExp,
}

impl Function {
    #[inline(always)]
    pub fn of<T: Scalar>(self, x: T) -> T {
        let is_zero = x.re() == 0.0;
        match self {
            Self::Negate => -x,
            Self::Abs => maximum(&[x, -x]),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Power(exponent) if f64::from(exponent as i32) == exponent => {
                x.powi(exponent as i32)
            }
            // A root has no derivative at 0, as for the spread of a single action. The search for kinks finds out if that matters.
            Self::Sqrt if is_zero => T::from(0.0),
            Self::Power(exponent) if is_zero && exponent > 0.0 => T::from(0.0),
            Self::Sqrt => x.sqrt(),
            Self::Power(exponent) => x.powf(exponent),
        }
    }
}

impl Operator {
    #[inline(always)]
    pub fn of<T: Scalar>(self, x: T, y: T) -> T {
        match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::Power => x.powd(y),
            Self::Max => maximum(&[x, y]),
            Self::Min => -maximum(&[-x, -y]),
        }
    }
}

impl Reduction {
    #[inline(always)]
    pub fn of<T: Scalar>(self, row: &[T]) -> T {
        match self {
            Self::Max => maximum(row),
            Self::Min => -maximum_of(row.iter().map(|&q| -q)),
            Self::Mean => row.iter().copied().sum::<T>() / row.len() as f64,
            Self::Sum => row.iter().copied().sum(),
            Self::LogSumExp => log_sum_exp(row, 1.0),
        }
    }
}
