//! The fast path for Q-learning under a fixed policy: one trajectory feeds the tables of several step sizes, which
//! stand side by side in N vectors.
//!
//! A trajectory and its updates are each a chain of dependent steps, which leaves most of the processor idle. So R
//! replicas take their steps in turn.

use super::draws::{Draw, Supply};
use super::learners::Learners;
use super::sampler::Regular;
use super::scaled::{Entry, State};
use super::track::Ledger;
use super::vector::{Isa, Quad};
use super::{Control, Kernel, Schedule};
use crate::sa::Stream;
use crate::td::greedy::{below, weighted};

/// `A` is the number of actions if the policy is uniform and all states have that many, and otherwise 0.
#[derive(Clone, Copy)]
struct Rules<'a, I, const N: usize, const A: usize> {
    isa: I,
    sampler: Regular<'a>,
    control: Option<&'a Control>,
    /// Where each state's entries begin. The terminal state has some too, which stay 0.
    firsts: &'a [u32],
    /// The policy's probabilities; empty if it is uniform.
    given: &'a [f64],
    terminal: State,
    discount: Quad,
    alphas: [Quad; N],
    /// The entries, with the terminal state's.
    size: usize,
}

/// One replica. Vectors are by entry.
struct Walker<'a, const N: usize> {
    cells: Vec<[Quad; N]>,
    /// As in a tally; the other two sums are the same at every step size.
    weighted_changes: Vec<[Quad; N]>,
    visits: Vec<u64>,
    controls: Vec<f64>,
    state: State,
    supply: Supply<'a>,
}

/// The same, borrowed for a loop. All have one length, so that one check serves them.
struct Books<'a, const N: usize> {
    cells: &'a mut [[Quad; N]],
    weighted_changes: &'a mut [[Quad; N]],
    visits: &'a mut [u64],
    controls: &'a mut [f64],
    state: State,
}

pub(super) struct Convoy<'a, I, const N: usize, const A: usize, const R: usize> {
    /// But for their `firsts`.
    rules: Rules<'a, I, N, A>,
    firsts: Vec<u32>,
    walkers: [Walker<'a, N>; R],
    /// By replica, then step size.
    ledgers: Vec<Ledger>,
    /// Whether the sums have been entered in the ledgers, and so must begin anew.
    is_entered: bool,
}

impl<I: Isa, const N: usize, const A: usize> Rules<'_, I, N, A> {
    #[inline(always)]
    fn row(&self, state: State) -> (Entry, usize) {
        if A > 0 {
            (state.times(A as u8), A)
        } else {
            let (first, end) = (self.firsts[state.index()], self.firsts[state.index() + 1]);
            (Entry::new(first as usize), (end - first) as usize)
        }
    }

    #[inline(always)]
    fn step<const PACKED: bool>(&self, books: &mut Books<'_, N>, draw: &Draw<'_>, remaining: Quad) {
        let (isa, (first, actions)) = (self.isa, self.row(books.state));
        let entry = first
            + Entry::new(if A > 0 || self.given.is_empty() {
                below(actions, draw.action as u32)
            } else {
                weighted(first.row(self.given, actions), 1.0, draw.action)
            });
        let (reward, next) = self.sampler.throw(draw).transition::<PACKED>(entry);
        books.state = next.unless(self.terminal, draw.restart);
        for k in 0..N {
            let row = self.row(next).0.row(books.cells, self.row(next).1);
            let mut top = row[0][k];
            for cell in &row[1..] {
                top = isa.max(top, cell[k]);
            }
            let target = isa.add(Quad::splat(reward), isa.mul(self.discount, top));
            isa.learn(
                (&mut entry.of_mut(books.cells)[k], &mut entry.of_mut(books.weighted_changes)[k]),
                self.alphas[k],
                target,
                remaining,
            );
        }
        *entry.of_mut(books.visits) += 1;
        if let Some(control) = self.control {
            *entry.of_mut(books.controls) += control.error(entry.index(), reward, next.index());
        }
    }

    #[inline(always)]
    fn walk<const PACKED: bool, const R: usize>(
        &self,
        walkers: &mut [Walker<'_, N>; R],
        mut steps: u64,
        remaining: u64,
    ) {
        let (size, mut remaining) = (self.size, Quad::splat(remaining as f64));
        while steps > 0 {
            let mut indices = 0..0;
            for walker in &mut *walkers {
                indices = walker.supply.take(self.isa, steps);
            }
            steps -= indices.len() as u64;
            let mut open = walkers.each_mut().map(
                #[inline(always)]
                |walker| {
                    let books = Books {
                        cells: &mut walker.cells[..size],
                        weighted_changes: &mut walker.weighted_changes[..size],
                        visits: &mut walker.visits[..size],
                        controls: &mut walker.controls[..size],
                        state: walker.state,
                    };
                    (books, &walker.supply)
                },
            );
            for index in indices {
                self.step::<PACKED>(&mut open[0].0, &open[0].1.draw(index), remaining);
                if R > 1 {
                    self.step::<PACKED>(&mut open[R - 1].0, &open[R - 1].1.draw(index), remaining);
                }
                remaining = self.isa.sub(remaining, Quad::splat(1.0));
            }
            let states = open.map(|(books, _)| books.state);
            walkers.iter_mut().zip(states).for_each(|(walker, state)| walker.state = state);
        }
    }
}

impl<'a, I: Isa, const N: usize, const A: usize, const R: usize> Convoy<'a, I, N, A, R> {
    /// For one or two streams. Places beyond the schedule's rates have a step size of 0.
    pub fn new(
        kernel: &'a Kernel<'a>,
        schedule: &Schedule<'_>,
        isa: I,
        streams: [&Stream; R],
    ) -> Option<Self> {
        const { assert!(R == 1 || R == 2) };
        let (dynamics, entries) = (&*kernel.problem.dynamics, schedule.table.len());
        let (size, mut alphas) = (entries + A.max(1), [Quad::default(); N]);
        for (lane, rate) in schedule.rates.iter().enumerate() {
            alphas[lane / 4].0[lane % 4] = rate.constant()?;
        }
        let rules = Rules {
            isa,
            sampler: kernel.sampler.regular()?,
            control: kernel.control.as_ref(),
            firsts: &[],
            given: kernel.problem.policy.given_probabilities(),
            terminal: State::new(kernel.sampler.terminal),
            discount: Quad::splat(dynamics.discount),
            alphas,
            size,
        };
        let walker = |stream: &Stream| {
            let supply = Supply::new(&kernel.sampler, stream.clone());
            let values = schedule.table.iter().copied().chain(std::iter::repeat(0.0)).take(size);
            Walker {
                cells: values.map(|value| [Quad::splat(value); N]).collect(),
                weighted_changes: vec![[Quad::default(); N]; size],
                visits: vec![0; size],
                controls: vec![0.0; size],
                state: State::new(supply.start),
                supply,
            }
        };
        Some(Self {
            rules,
            firsts: dynamics
                .rows()
                .map(|row| row.start)
                .chain([entries, size])
                .map(|first| first as u32)
                .collect(),
            walkers: streams.map(walker),
            ledgers: schedule
                .rates
                .repeat(R)
                .into_iter()
                .map(|rate| Ledger::starting(kernel, schedule.table, rate))
                .collect(),
            is_entered: false,
        })
    }
}

impl<I: Isa, const N: usize, const A: usize, const R: usize> Learners for Convoy<'_, I, N, A, R> {
    fn advance(&mut self, steps: u64, remaining: u64) {
        if std::mem::take(&mut self.is_entered) {
            for walker in &mut self.walkers {
                walker.weighted_changes.fill([Quad::default(); N]);
                walker.visits.fill(0);
                walker.controls.fill(0.0);
            }
        }
        self.rules.isa.run(
            #[inline(always)]
            || {
                // A local copy, which no store to a table can be taken to change.
                let rules = Rules { firsts: &self.firsts, ..self.rules };
                match (rules.sampler.with_common_noise(), rules.control) {
                    (Some(sampler), None) if sampler.is_packed() => {
                        Rules { sampler, control: None, ..rules }.walk::<true, R>(
                            &mut self.walkers,
                            steps,
                            remaining,
                        )
                    }
                    (Some(sampler), None) => Rules { sampler, control: None, ..rules }
                        .walk::<false, R>(&mut self.walkers, steps, remaining),
                    _ => rules.walk::<false, R>(&mut self.walkers, steps, remaining),
                }
            },
        );
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        self.is_entered = true;
        let levels = self.ledgers.len() / R;
        let (walker, ledger, level) =
            (&self.walkers[lane / levels], &mut self.ledgers[lane], lane % levels);
        let own = |quads: &[Quad; N]| quads[level / 4].0[level % 4];
        for entry in 0..ledger.cells.len() {
            ledger.enter(entry, own(&walker.cells[entry]), own(&walker.weighted_changes[entry]));
            ledger.count(entry, walker.visits[entry]);
        }
        ledger.controls.iter_mut().zip(&walker.controls).for_each(|(own, sum)| *own = *sum);
        ledger
    }
}
