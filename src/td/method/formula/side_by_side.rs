//! A formula for v with one table, taken at once for four learners that share a trajectory. Each gets the bits that
//! [`evaluate`](super::program::Program::evaluate) gives it alone.

use std::array::from_fn;

use super::Formula;
use super::by_entry::{apply, combine, read};
use super::program::{Instruction, Operand, Reduction, Row, RowStep};
use crate::sa::Operator;
use crate::td::agent::{AgentRng, table_and_tie_break};
use crate::td::policy::Behaviour;
use crate::td::rows::Rows;
use crate::td::{NextState, Policy};

/// Stands where a row has no action. It is far below any value, and finite, so that 0 times it is 0.
pub(crate) const PADDING: f64 = -1e300;

/// One number of each learner.
type Four = [f64; 4];

/// The next state of the four learners. Their policy does not depend on their tables.
#[derive(Clone, Copy)]
pub(crate) struct NextStates<'a> {
    /// By action, and then any [`PADDING`]. A loop over a length that never changes is foreseen by the processor.
    pub padded_q: &'a [Four],
    pub actions: usize,
    pub first_entry: usize,
    pub policy: &'a Policy,
    /// The seed of the step's [`AgentRng`], which chooses among tied actions.
    pub seed: u64,
}

/// Memory for the results of a formula's steps.
#[derive(Default)]
pub(crate) struct Room {
    /// By step.
    numbers: Vec<Four>,
    /// One row after the other.
    rows: Vec<Four>,
    /// For the row of one learner.
    own_row: Vec<f64>,
}

/// `first`, with NaN wherever `second` has it.
#[inline(always)]
fn with_nans(first: Four, second: Four) -> Four {
    from_fn(|place| if second[place].is_nan() { second[place] } else { first[place] })
}

/// The maximum, minimum, sum or mean over a row of so many `actions`. Q is never as low as [`PADDING`], so if the row is
/// `PADDED`, that is left out.
#[inline(always)]
fn reduce<const PADDED: bool>(reduction: Reduction, row: &[Four], actions: usize) -> Four {
    #[inline(always)]
    fn fold(row: &[Four], join: impl Fn(f64, f64) -> f64) -> Four {
        let mut joined = row[0];
        for vector in &row[1..] {
            joined = from_fn(|place| join(joined[place], vector[place]));
        }
        joined
    }
    let sum = |sum: f64, q: f64| if PADDED && q == PADDING { sum } else { sum + q };
    match reduction {
        Reduction::Max => fold(row, |top, q| if q > top { q } else { top }),
        Reduction::Min => {
            fold(row, |least, q| if (q < least) & (!PADDED || q != PADDING) { q } else { least })
        }
        Reduction::Mean => combine(Operator::Divide, fold(row, sum), [actions as f64; 4]),
        _ => fold(row, sum),
    }
}

impl Formula {
    /// For rows of up to so many `actions`.
    pub fn room(&self, actions: usize) -> Room {
        Room {
            numbers: vec![[0.0; 4]; self.program.steps.len()],
            rows: vec![[0.0; 4]; self.program.rows * actions],
            own_row: vec![0.0; actions],
        }
    }

    /// v. A learner gets NaN if any of its steps does.
    #[inline(always)]
    pub fn values_side_by_side(&self, next: NextStates<'_>, room: &mut Room) -> Four {
        let mut rows_done = 0;
        for (index, step) in self.program.steps.iter().enumerate() {
            let numbers = &mut room.numbers[..];
            match *step {
                Instruction::Reduce(reduction, Row::Q) if reduction != Reduction::LogSumExp => {
                    numbers[index] = reduce::<true>(reduction, next.padded_q, next.actions);
                }
                Instruction::Combine(operator, x, y) if operator != Operator::Power => {
                    numbers[index] = combine(operator, read(x, numbers), read(y, numbers));
                }
                _ => room.numbers[index] = room.take_other_step(step, next, &mut rows_done),
            }
        }
        let Operand::Number(value) = self.program.value else { unreachable!("v is a number") };
        let mut values = read(value, &room.numbers);
        for &number in &room.numbers {
            values = with_nans(values, number);
        }
        values
    }
}

impl Room {
    /// These are apart, so that the loop over the usual steps stays short.
    #[inline(never)]
    fn take_other_step(
        &mut self,
        step: &Instruction,
        next: NextStates<'_>,
        rows_done: &mut usize,
    ) -> Four {
        let Self { numbers, rows, own_row } = self;
        let actions = next.actions;
        let own_row = &mut own_row[..actions];
        let (earlier, later) = rows.split_at_mut(*rows_done * actions);
        let row_of = |row: Row| match row {
            Row::Q => &next.padded_q[..actions],
            Row::Computed(index) => &earlier[index * actions..][..actions],
            Row::Own(_) => unreachable!("such a formula is no backup"),
        };
        let element = |operand: Operand, action: usize| match operand {
            Operand::Number(number) => read(number, numbers),
            Operand::Row(row) => row_of(row)[action],
        };
        let mut one_by_one = |row: Row, rule: fn(NextState<'_, f64>) -> f64| {
            let (_, tie_break) = table_and_tie_break(1, AgentRng(next.seed).draw());
            from_fn(|place| {
                for (number, vector) in own_row.iter_mut().zip(row_of(row)) {
                    *number = vector[place];
                }
                let rows = Rows::new(own_row, next.first_entry..next.first_entry + actions, 1);
                rule(NextState::drawn(rows, 0, next.policy, tie_break))
            })
        };
        let row_step = match *step {
            Instruction::Row(row_step) => row_step,
            Instruction::Apply(function, x) => return apply(function, read(x, numbers)),
            Instruction::Combine(operator, x, y) => {
                return combine(operator, read(x, numbers), read(y, numbers));
            }
            Instruction::Reduce(Reduction::LogSumExp, row) => {
                return one_by_one(row, |own| Reduction::LogSumExp.of(own.q()));
            }
            Instruction::Reduce(reduction, row) => {
                return reduce::<false>(reduction, row_of(row), actions);
            }
            Instruction::Argmax(row) => return one_by_one(row, |own| own.argmax(own.q()) as f64),
            Instruction::Argmin(row) => return one_by_one(row, |own| own.argmin(own.q()) as f64),
            Instruction::Index { row, action } => {
                let chosen = read(action, numbers);
                return from_fn(|place| row_of(row)[chosen[place] as usize][place]);
            }
            Instruction::Input(_) => unreachable!("a formula for v has no inputs"),
        };

        if let RowStep::Policy(_) = row_step {
            // The policy does not depend on the table, so any row will do for it to read.
            next.policy.probabilities(
                next.first_entry,
                &next.padded_q.as_flattened()[..actions],
                own_row,
            );
        }
        let mut nans = [0.0; 4];
        for (action, vector) in later[..actions].iter_mut().enumerate() {
            *vector = match row_step {
                RowStep::Apply(function, x) => apply(function, row_of(x)[action]),
                RowStep::Combine(operator, x, y) => {
                    combine(operator, element(x, action), element(y, action))
                }
                RowStep::Policy(_) => [own_row[action]; 4],
                _ => unreachable!("the other rows need several tables"),
            };
            nans = with_nans(nans, *vector);
        }
        *rows_done += 1;
        nans
    }
}
