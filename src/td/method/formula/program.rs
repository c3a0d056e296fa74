//! A formula as a list of steps. Each step gives a number or a row, from the next state and from earlier steps.

use crate::sa::{Function, Operator, Scalar};
use crate::td::greedy::{maximum, maximum_of};
use crate::td::soft_maximum::log_sum_exp;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Program {
    pub steps: Vec<Instruction>,
    /// How many of them give a row.
    pub rows: usize,
    pub value: Operand,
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
    /// One of the rows that the learner keeps beside Q, counted from 0.
    Own(usize),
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
    /// One of the numbers of an entry. A formula of those has no rows.
    Input(usize),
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
pub(super) enum Reduction {
    Max,
    Min,
    Mean,
    Sum,
    LogSumExp,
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
