//! A function of θ as a list of arithmetic steps.

use serde::Deserialize;

use super::{Function, Operator, Scalar};

/// Its registers hold the coordinates of θ, and then the result of each instruction.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Program {
    pub instructions: Vec<Instruction>,
    /// The registers of the function's values.
    pub outputs: Vec<usize>,
}

/// Each `usize` is an earlier register.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Instruction {
    /// A constant, plus each register times its factor.
    Sum(f64, Vec<(usize, f64)>),
    Apply(Function, usize),
    Combine(Operator, usize, usize),
    /// The second if the first is not 0, and else the third.
    Where(usize, usize, usize),
}

impl Instruction {
    fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Sum(_, ref terms) => terms.iter().map(|&(register, _)| register).collect(),
            Self::Apply(_, x) => vec![x],
            Self::Combine(_, x, y) => vec![x, y],
            Self::Where(condition, x, y) => vec![condition, x, y],
        }
    }

    /// As in NumPy, a maximum does not pass over a NaN, and the branch that is not taken may be one.
    #[inline(always)]
    pub fn evaluate<T: Scalar>(&self, read: impl Fn(usize) -> T) -> T {
        match *self {
            Self::Sum(constant, ref terms) => {
                let mut sum = T::from(constant);
                for &(register, factor) in terms {
                    sum += read(register) * factor;
                }
                sum
            }
            Self::Apply(function, x) => function.of(read(x)),
            Self::Combine(_, _, y) if read(y).re().is_nan() => read(y),
            Self::Combine(operator, x, y) => operator.of(read(x), read(y)),
            Self::Where(condition, ..) if read(condition).re().is_nan() => read(condition),
            Self::Where(condition, x, y) => read(if read(condition).re() != 0.0 { x } else { y }),
        }
    }
}

impl Program {
    pub fn evaluate<T: Scalar>(&self, theta: &[T]) -> Vec<T> {
        let mut registers = theta.to_vec();
        for instruction in &self.instructions {
            registers.push(instruction.evaluate(|register| registers[register]));
        }
        self.outputs.iter().map(|&register| registers[register]).collect()
    }

    /// Whether it reads only registers that have been written, if θ has this `dimension`.
    pub fn is_whole(&self, dimension: usize) -> bool {
        let reads_earlier = |(index, instruction): (usize, &Instruction)| {
            instruction.operands().iter().all(|&register| register < dimension + index)
        };
        self.instructions.iter().enumerate().all(reads_earlier)
            && self.outputs.iter().all(|&register| register < dimension + self.instructions.len())
    }

    pub fn is_affine(&self) -> bool {
        self.instructions.iter().all(|instruction| matches!(instruction, Instruction::Sum(..)))
    }

    pub fn has_jumps(&self) -> bool {
        let is_jump =
            |own: &Instruction| matches!(own, Instruction::Apply(Function::IsPositive, _));
        self.instructions.iter().any(is_jump)
    }

    /// Its time, roughly, where each instruction and each operand takes 1.
    pub fn cost(&self) -> usize {
        /// That of a function such as exp at four step sizes.
        const FUNCTION: usize = 40;
        let cost = |instruction: &Instruction| match instruction {
            Instruction::Apply(..) => FUNCTION,
            other => 1 + other.operands().len(),
        };
        self.instructions.iter().map(cost).sum()
    }
}
