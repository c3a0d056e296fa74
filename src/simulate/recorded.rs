//! The engine of a [`RecordedModel`]. It gives the numbers of a [`Walk`](super::Walk), with four step sizes in one vector. They
//! share their random numbers, so they are mostly in the same chain state, and one pass over its instructions serves them all.

use super::driver::{Course, Learners, Report, drive};
use super::history::{History, Totals};
use super::vector::{F64x4, Instructions, Isa, Portable, run};
use super::walk::DIVERGED;
use crate::sa::{
    Draws, Instruction, ModelError, Noise, Operator, Probabilities, Program, RecordedModel, Stream,
    check_distribution, chosen_by,
};
use crate::td::Rate;

/// The model's cost times the steps between reports of progress: some milliseconds.
const BATCH_COST: usize = 1 << 22;

/// Which of a vector's four places something holds for.
type Places = [bool; 4];

pub(crate) struct RecordedEngine<'a> {
    model: &'a RecordedModel,
    /// By chain state, for constant probabilities: their partial sums, without the last.
    thresholds: Vec<Vec<f64>>,
    registers: usize,
    batch: u64,
}

impl<'a> RecordedEngine<'a> {
    /// The `model` must have passed its `check_at`.
    pub fn new(model: &'a RecordedModel) -> Self {
        let mut thresholds = Vec::new();
        for row in &model.rows {
            let mut sums: Vec<f64> = Vec::new();
            if let Probabilities::Constant(probabilities) = &row.probabilities {
                for probability in probabilities {
                    sums.push(sums.last().unwrap_or(&0.0) + probability);
                }
                sums.pop();
            }
            thresholds.push(sums);
        }
        let cost = model.cost();
        Self { model, thresholds, registers: cost, batch: (BATCH_COST / cost).max(1) as u64 }
    }

    /// One replica's history at each of the `alphas`. The `stops` are as in a [`Schedule`](super::Schedule).
    pub fn run(
        &self,
        theta: &[f64],
        alphas: &[f64],
        stream: &Stream,
        stops: &[u64],
        report: Report<'_>,
    ) -> Result<Vec<History>, ModelError> {
        let coordinates: Vec<usize> = (0..theta.len()).collect();
        let mut histories = Vec::new();
        for alphas in alphas.chunks(4) {
            let rates: Vec<Rate> = alphas.iter().map(|&alpha| Rate::Constant(alpha)).collect();
            let course = Course {
                rates: &rates,
                entry_of: &coordinates,
                stops,
                snapshots: &[],
                batch: self.batch,
            };
            let mut walks = Walks::new(self, theta, alphas, stream);
            let finished = drive(&mut walks, course, report, &mut |_, _| ());
            histories.extend(finished.ok_or(walks.failure.unwrap_or(ModelError::Cancelled))?);
        }
        Ok(histories)
    }
}

/// One replica at up to four step sizes.
struct Walks<'a> {
    engine: &'a RecordedEngine<'a>,
    is_used: Places,
    /// With 0 in any places that are left.
    alphas: F64x4,
    draws: Draws,
    states: [usize; 4],
    /// θ, and then the results of the last program.
    registers: Vec<F64x4>,
    increments: Vec<F64x4>,
    weighted_changes: Vec<F64x4>,
    failure: Option<ModelError>,
}

/// Takes from the `waiting` places those whose key is that of the first, and gives that key with them.
#[inline(always)]
fn take_alike(waiting: &mut Places, keys: [usize; 4]) -> Option<(usize, Places)> {
    let key = keys[waiting.iter().position(|&is_waiting| is_waiting)?];
    let alike: Places = std::array::from_fn(|place| waiting[place] & (keys[place] == key));
    *waiting = std::array::from_fn(|place| waiting[place] & !alike[place]);
    Some((key, alike))
}

impl<'a> Walks<'a> {
    fn new(engine: &'a RecordedEngine<'a>, theta: &[f64], alphas: &[f64], stream: &Stream) -> Self {
        let mut draws = Draws::new(stream.clone());
        // A `Walk` draws its first chain state, which here is always 0.
        draws.uniform();
        let mut registers: Vec<F64x4> = theta.iter().map(|&x| [x; 4]).collect();
        registers.resize(engine.registers, [0.0; 4]);
        Self {
            engine,
            is_used: std::array::from_fn(|place| place < alphas.len()),
            alphas: std::array::from_fn(|place| alphas.get(place).copied().unwrap_or(0.0)),
            draws,
            states: [0; 4],
            registers,
            increments: vec![[0.0; 4]; theta.len()],
            weighted_changes: vec![[0.0; 4]; theta.len()],
            failure: None,
        }
    }

    /// Fills the `program`'s registers, at least in the `wanted` places.
    #[inline(always)]
    fn evaluate(&mut self, isa: impl Isa, program: &Program, wanted: Places) {
        let registers = &mut self.registers[..];
        for (target, instruction) in (self.increments.len()..).zip(&program.instructions) {
            registers[target] = match *instruction {
                Instruction::Sum(constant, ref terms) => {
                    let mut sum = [constant; 4];
                    for &(register, factor) in terms {
                        sum = isa.add(sum, isa.mul(registers[register], [factor; 4]));
                    }
                    sum
                }
                Instruction::Combine(Operator::Multiply, x, y) => {
                    isa.mul(registers[x], registers[y])
                }
                Instruction::Combine(Operator::Divide, x, y) => {
                    std::array::from_fn(|place| registers[x][place] / registers[y][place])
                }
                _ => {
                    let mut result = [0.0; 4];
                    for place in (0..4).filter(|&place| wanted[place]) {
                        result[place] = instruction.evaluate(|register| registers[register][place]);
                    }
                    result
                }
            };
        }
    }

    /// Moves each chain on, and gives the drifts of their transitions.
    #[inline(always)]
    fn move_on(&mut self, isa: impl Isa) -> Result<[usize; 4], ModelError> {
        let engine = self.engine;
        let uniform = self.draws.uniform();
        let states = self.states;
        let mut drifts = [0; 4];
        let mut waiting = self.is_used;
        while let Some((state, places)) = take_alike(&mut waiting, states) {
            let row = &engine.model.rows[state];
            let mut chosen = [engine.thresholds[state].partition_point(|&sum| sum <= uniform); 4];
            if let Probabilities::OfTheta(program) = &row.probabilities {
                self.evaluate(isa, program, places);
                for place in (0..4).filter(|&place| places[place]) {
                    let probabilities =
                        program.outputs.iter().map(|&own| self.registers[own][place]);
                    check_distribution(state, probabilities.clone())?;
                    chosen[place] = chosen_by(uniform, probabilities);
                }
            }
            for place in (0..4).filter(|&place| places[place]) {
                let transition = row.transitions[chosen[place]];
                self.states[place] = transition.next;
                drifts[place] = transition.drift;
            }
        }
        Ok(drifts)
    }

    /// θ += α (F + M). The change has this `weight` in the average.
    #[inline(always)]
    fn step(&mut self, isa: impl Isa, weight: f64) -> Result<(), ModelError> {
        let model = self.engine.model;
        let drifts = self.move_on(isa)?;
        let mut waiting = self.is_used;
        while let Some((drift, places)) = take_alike(&mut waiting, drifts) {
            let program = &model.drifts[drift];
            self.evaluate(isa, program, places);
            for (increment, &output) in self.increments.iter_mut().zip(&program.outputs) {
                let mean = self.registers[output];
                *increment = if places == [true; 4] {
                    mean
                } else {
                    std::array::from_fn(
                        |place| if places[place] { mean[place] } else { increment[place] },
                    )
                };
            }
        }
        for (i, &sd) in model.noise.iter().enumerate() {
            let mut increment = self.increments[i];
            if sd > 0.0 {
                increment = isa.add(increment, [self.draws.noise(Noise::Normal { sd }); 4]);
            }
            let old = self.registers[i];
            self.registers[i] = isa.add(old, isa.mul(self.alphas, increment));
            let change = isa.sub(self.registers[i], old);
            self.weighted_changes[i] =
                isa.add(self.weighted_changes[i], isa.mul(change, [weight; 4]));
        }
        Ok(())
    }

    #[inline(always)]
    fn take_steps(&mut self, isa: impl Isa, steps: u64, remaining: f64) -> Result<(), ModelError> {
        for taken in 0..steps {
            self.step(isa, remaining - taken as f64)?;
        }
        Ok(())
    }
}

impl Learners for Walks<'_> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let finished = match Instructions::detect() {
            Instructions::Portable => self.take_steps(Portable, steps, remaining),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(avx2) => run!(avx2, self.take_steps(avx2, steps, remaining)),
        };
        // An iterate that has overflowed stays so, and may have spoilt the probabilities.
        let theta = &self.registers[..self.increments.len()];
        let has_diverged =
            |&place: &usize| theta.iter().any(|x| x[place].is_nan() || x[place].abs() > DIVERGED);
        let diverged =
            (0..4).find(has_diverged).map(|place| ModelError::Diverged(self.alphas[place]));
        self.failure = diverged.or(finished.err());
        steps
    }

    fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn totals(&self, learner: usize) -> Totals {
        let dimension = self.increments.len();
        Totals {
            values: self.registers[..dimension].iter().map(|x| x[learner]).collect(),
            weighted_changes: self.weighted_changes.iter().map(|x| x[learner]).collect(),
            visits: vec![0.0; dimension],
            ..Totals::default()
        }
    }

    fn reset_sums(&mut self) {
        self.weighted_changes.fill([0.0; 4]);
    }
}
