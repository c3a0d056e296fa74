//! Taking a formula's steps in one next state.

use super::program::{Instruction, Number, Operand, Program, Row, RowStep};
use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::greedy::maximum_of;
use crate::td::policy::Behaviour;

/// Results that fit into these many numbers are kept on the stack. It is cleared for every update, so short formulas take the first.
const SMALL: usize = 8;
const MEDIUM: usize = 96;

/// The results of the steps so far.
#[derive(Clone, Copy)]
struct Earlier<'a, T> {
    q: &'a [T],
    /// The learner's own rows, one after the other.
    own: &'a [T],
    /// By step.
    numbers: &'a [T],
    /// One row after the other.
    rows: &'a [T],
}

impl<'a, T: Scalar> Earlier<'a, T> {
    #[inline(always)]
    fn number(self, number: Number) -> T {
        match number {
            Number::Constant(constant) => T::from(constant),
            Number::OfStep(step, factor) => self.numbers[step] * factor,
        }
    }

    #[inline(always)]
    fn row(self, row: Row) -> &'a [T] {
        match row {
            Row::Q => self.q,
            Row::Own(index) => &self.own[index * self.q.len()..][..self.q.len()],
            Row::Computed(index) => &self.rows[index * self.q.len()..][..self.q.len()],
        }
    }

    #[inline(always)]
    fn element(self, operand: Operand, action: usize) -> T {
        match operand {
            Operand::Number(number) => self.number(number),
            Operand::Row(row) => self.row(row)[action],
        }
    }
}

impl Program {
    /// NaN if any step gives NaN, even one that a maximum would pass over.
    #[inline(always)]
    pub fn evaluate<T: Scalar>(&self, next: NextState<'_, T>, own: &[T]) -> T {
        self.take_steps(next, own, |earlier| earlier.element(self.value, 0))
            .unwrap_or_else(|nan| nan)
    }

    /// The same for a formula that gives a row.
    pub fn evaluate_row(&self, next: NextState<'_, f64>, own: &[f64], row: &mut [f64]) {
        let filled = self.take_steps(next, own, |earlier| {
            fill(row, |action| earlier.element(self.value, action))
        });
        if let Err(nan) = filled {
            row.fill(nan);
        }
    }

    /// What `read` makes of the results, or the first NaN among them.
    #[inline(always)]
    fn take_steps<T: Scalar, R>(
        &self,
        next: NextState<'_, T>,
        own: &[T],
        read: impl FnOnce(Earlier<'_, T>) -> R,
    ) -> Result<R, T> {
        let q = next.q();
        let size = self.steps.len() + self.rows * q.len();
        let zero = T::from(0.0);
        let memory: &mut [T] = if size <= SMALL {
            &mut [zero; SMALL]
        } else if size <= MEDIUM {
            &mut [zero; MEDIUM]
        } else {
            &mut vec![zero; size]
        };
        let (numbers, rows) = memory.split_at_mut(self.steps.len());

        let mut rows_done = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let earlier = Earlier { q, own, numbers, rows };
            let number = match *step {
                Instruction::Input(index) => own[index],
                Instruction::Apply(function, x) => function.of(earlier.number(x)),
                Instruction::Combine(operator, x, y) => {
                    operator.of(earlier.number(x), earlier.number(y))
                }
                Instruction::Reduce(reduction, row) => reduction.of(earlier.row(row)),
                Instruction::Argmax(row) => T::from(next.argmax(earlier.row(row)) as f64),
                Instruction::Argmin(row) => T::from(next.argmin(earlier.row(row)) as f64),
                Instruction::Index { row, action } => {
                    earlier.row(row)[earlier.number(action).re() as usize]
                }
                Instruction::Row(step) => {
                    let (rows, later) = rows.split_at_mut(rows_done * q.len());
                    let row = &mut later[..q.len()];
                    fill_row(step, Earlier { q, own, numbers, rows }, next, row);
                    rows_done += 1;
                    row.iter().copied().find(|element| element.re().is_nan()).unwrap_or(zero)
                }
            };
            if number.re().is_nan() {
                return Err(number);
            }
            numbers[index] = number;
        }
        Ok(read(Earlier { q, own, numbers, rows }))
    }
}

#[inline(never)]
fn fill_row<T: Scalar>(
    step: RowStep,
    earlier: Earlier<'_, T>,
    next: NextState<'_, T>,
    row: &mut [T],
) {
    let tables = next.rows.tables() as f64;
    match step {
        RowStep::Apply(function, x) => fill(row, |action| function.of(earlier.row(x)[action])),
        RowStep::Combine(operator, x, y) => {
            fill(row, |action| operator.of(earlier.element(x, action), earlier.element(y, action)));
        }
        RowStep::Policy(seen) => {
            next.policy.probabilities(next.rows.first_entry(), earlier.row(seen), row)
        }
        RowStep::MeanOfOtherTables => {
            fill(row, |action| {
                next.others().map(|other| other[action]).sum::<T>() / (tables - 1.0)
            });
        }
        RowStep::MeanOfTables => fill(row, |action| next.rows.across(action).sum::<T>() / tables),
        RowStep::MinOfTables => {
            fill(row, |action| -maximum_of(next.rows.across(action).map(|q| -q)))
        }
        RowStep::MaxOfTables => fill(row, |action| maximum_of(next.rows.across(action))),
    }
}

#[inline(always)]
fn fill<T>(row: &mut [T], element: impl Fn(usize) -> T) {
    for (action, place) in row.iter_mut().enumerate() {
        *place = element(action);
    }
}
