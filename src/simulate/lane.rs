//! The plain path, which serves every method, policy and step size.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::diary::Pen;
use super::draws::{Draw, Supply};
use super::learners::Learners;
use super::sampler::Sampler;
use super::track::Ledger;
use super::vector::Portable;
use super::{Control, Schedule, Simulator};
use crate::mdp::Dynamics;
use crate::sa::Stream;
use crate::td::greedy::below;
use crate::td::method::Backup;
use crate::td::policy::Behaviour;
use crate::td::rows::{Rows, cell};
use crate::td::{Rate, Sampling};

/// What all lanes have in common.
struct Rules<'a, M, P> {
    pub dynamics: &'a Dynamics,
    pub sampler: &'a Sampler,
    pub method: &'a M,
    pub policy: &'a P,
    pub discount: f64,
    pub control: Option<&'a Control>,
}

/// A state's entries, and what is cached about their values.
#[derive(Clone, Copy, Default)]
struct Site<C> {
    first: u32,
    actions: u32,
    /// v, for a method with one table.
    value: f64,
    policy: C,
}

/// One learner. What a method says of itself is constant, so its branches vanish when they are compiled.
struct Lane<P: Behaviour> {
    pub ledger: Ledger,
    /// One for each state, and a last one of value 0 for the terminal state.
    sites: Vec<Site<P::Cache>>,
    /// With several tables: the values that the policy sees, by entry.
    acting: Vec<f64>,
    memo: Vec<f64>,
    /// The updates so far, of each cell or of all together, for a step size that decays.
    counts: Vec<u64>,
    /// Room for one row of probabilities.
    scratch: Vec<f64>,
    state: usize,
    action: usize,
    /// Whether the action was already drawn in the step before, as SARSA's is.
    has_action: bool,
    // What the phases of a step hand on to each other.
    reward: f64,
    next: usize,
    landing: usize,
    next_action: usize,
}

pub(super) struct Lanes<'a, M, P: Behaviour> {
    rules: Rules<'a, M, P>,
    lanes: Vec<Lane<P>>,
    supply: Supply<'a>,
}

impl<'a, M: Backup, P: Behaviour> Lanes<'a, M, P> {
    pub fn new(
        kernel: &'a Simulator<'a>,
        schedule: &Schedule<'_>,
        (method, policy): (&'a M, &'a P),
        stream: Stream,
    ) -> Self {
        let (dynamics, sampler) = (&*kernel.problem.dynamics, &kernel.sampler);
        let rules = Rules {
            dynamics,
            sampler,
            method,
            policy,
            discount: dynamics.discount,
            control: kernel.control.as_ref(),
        };
        let supply = Supply::new(sampler, stream);
        let lane = |&rate| {
            let mut ledger = Ledger::starting(kernel, schedule.table, rate);
            ledger.pen = Pen::new(schedule.episode_log, kernel.problem.time_limit);
            Lane::new(&rules, schedule.table, ledger, supply.start)
        };
        Self { lanes: schedule.rates.iter().map(lane).collect(), rules, supply }
    }
}

impl<M: Backup, P: Behaviour> Learners for Lanes<'_, M, P> {
    /// Taking each phase across all lanes lets the processor work on their chains of loads side by side.
    fn advance(&mut self, steps: u64, remaining: u64) {
        let Self { rules, lanes, supply } = self;
        let mut remaining = remaining as f64;
        for _ in 0..steps {
            let index = supply.take(Portable, 1).start;
            let draw = supply.draw(index);
            for lane in lanes.iter_mut() {
                lane.act(rules, &draw);
                lane.observe(rules, &draw);
            }
            for lane in lanes.iter_mut() {
                lane.learn(rules, &draw, remaining);
                lane.settle(rules, &draw);
            }
            remaining -= 1.0;
        }
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        &mut self.lanes[lane].ledger
    }
}

impl<P: Behaviour> Lane<P> {
    pub fn new(
        rules: &Rules<'_, impl Backup, P>,
        table: &[f64],
        ledger: Ledger,
        state: usize,
    ) -> Self {
        let (dynamics, tables) = (rules.dynamics, rules.method.tables());

        let site = |row: Range<usize>| Site {
            first: row.start as u32,
            actions: row.len() as u32,
            ..Site::default()
        };
        let counts = match ledger.rate {
            Rate::Constant(_) => 0,
            Rate::Decaying(decay) => {
                if decay.counts_visits {
                    ledger.cells.len()
                } else {
                    1
                }
            }
        };
        let mut lane = Self {
            sites: dynamics.rows().map(site).chain([Site::default()]).collect(),
            acting: if tables > 1 { table.to_vec() } else { Vec::new() },
            memo: vec![0.0; dynamics.entries()],
            counts: vec![0; counts],
            scratch: vec![0.0; dynamics.rows().map(|row| row.len()).max().unwrap_or(0)],
            ledger,
            state: if rules.method.sampling() == Sampling::Sweep { 0 } else { state },
            action: 0,
            has_action: false,
            reward: 0.0,
            next: 0,
            landing: 0,
            next_action: 0,
        };
        (0..dynamics.states()).for_each(|state| lane.refresh(rules, state, None));
        lane
    }

    #[inline(always)]
    fn entries(&self, state: usize) -> Range<usize> {
        let Site { first, actions, .. } = self.sites[state];
        first as usize..first as usize + actions as usize
    }

    #[inline(always)]
    fn pick(&self, rules: &Rules<'_, impl Backup, P>, state: usize, bits: u64) -> usize {
        let entries = self.entries(state);
        let seen = if rules.method.tables() > 1 { &self.acting } else { &self.ledger.cells };
        rules.policy.pick(
            entries.start,
            &seen[entries.clone()],
            &self.sites[state].policy,
            &self.memo[entries],
            bits,
        )
    }

    /// The first phase of a step: chooses the action.
    #[inline(always)]
    pub fn act(&mut self, rules: &Rules<'_, impl Backup, P>, draw: &Draw<'_>) {
        match rules.method.sampling() {
            Sampling::State => self.action = self.pick(rules, self.state, draw.action),
            Sampling::StateAction if !self.has_action => {
                self.action = self.pick(rules, self.state, draw.spare())
            }
            Sampling::StateAction | Sampling::Sweep => {}
        }
    }

    /// The second: sees the reward and the next state.
    #[inline(always)]
    pub fn observe(&mut self, rules: &Rules<'_, impl Backup, P>, draw: &Draw<'_>) {
        (self.reward, self.next) =
            rules.sampler.transition(self.entries(self.state).start + self.action, draw);
        self.landing = select_unpredictable(
            self.next == rules.sampler.terminal,
            draw.restart.index(),
            self.next,
        );
    }

    /// The third: updates one cell, with `remaining` = N − k.
    #[inline(always)]
    pub fn learn(&mut self, rules: &Rules<'_, impl Backup, P>, draw: &Draw<'_>, remaining: f64) {
        let (entries, tables) = (self.entries(self.state), rules.method.tables());
        let table = if tables > 1 { below(tables, (draw.spare() >> 32) as u32) } else { 0 };
        let updated = cell(&entries, tables, table, self.action);
        let value = self.bootstrap(rules, draw, table);
        if let Some(control) = rules.control {
            let entry = entries.start + self.action;
            self.ledger.controls[entry] += self.error_at_fixed_point(rules, control, entry);
        }
        let alpha = match self.ledger.rate {
            Rate::Constant(alpha) => alpha,
            Rate::Decaying(decay) => {
                let count = &mut self.counts[if decay.counts_visits { updated } else { 0 }];
                *count += 1;
                decay.after(*count - 1)
            }
        };
        self.ledger.update(updated, alpha, self.reward + rules.discount * value, remaining);
    }

    #[inline(always)]
    fn bootstrap(
        &mut self,
        rules: &Rules<'_, impl Backup, P>,
        draw: &Draw<'_>,
        table: usize,
    ) -> f64 {
        let (has_ended, tables) = (self.next == rules.sampler.terminal, rules.method.tables());
        let value = if rules.method.sampling() == Sampling::StateAction {
            self.next_action = self.pick(rules, self.landing, draw.action);
            self.ledger.cells[self.entries(self.landing).start + self.next_action]
        } else if tables > 1 {
            let rows = Rows::within(&self.ledger.cells, self.entries(self.landing), tables);
            rules.method.draw(rows, table, rules.policy, draw.spare() as u32)
        } else {
            return self.sites[self.next].value;
        };
        select_unpredictable(has_ended, 0.0, value)
    }

    /// δ*.
    #[inline(always)]
    fn error_at_fixed_point(
        &mut self,
        rules: &Rules<'_, impl Backup, P>,
        control: &Control,
        entry: usize,
    ) -> f64 {
        let error = control.error(entry, self.reward, self.next);
        if rules.method.sampling() != Sampling::StateAction || self.next == rules.sampler.terminal {
            return error;
        }
        let entries = self.entries(self.next);
        let played = &mut self.scratch[..entries.len()];
        rules.policy.probabilities(entries.start, &self.ledger.cells[entries.clone()], played);
        error + rules.discount * control.surprise(entries.start, played, self.next_action)
    }

    /// The last: refreshes what is cached about the row, and moves on.
    #[inline(always)]
    pub fn settle(&mut self, rules: &Rules<'_, impl Backup, P>, draw: &Draw<'_>) {
        if rules.method.sampling() == Sampling::Sweep {
            return self.sweep_on(rules);
        }
        self.refresh(rules, self.state, Some(self.action));
        let entry = self.entries(self.state).start + self.action;
        self.state = self.landing;
        if rules.method.sampling() == Sampling::StateAction {
            (self.action, self.has_action) = (self.next_action, true);
        }
        if self.ledger.pen.as_mut().is_some_and(|pen| {
            pen.is_cut_off(entry, self.reward, self.next == rules.sampler.terminal)
        }) {
            (self.state, self.has_action) = (draw.restart.index(), false);
        }
    }

    /// Goes to the next entry. Values are refreshed only between sweeps, so that a whole sweep
    /// bootstraps from the same table.
    fn sweep_on(&mut self, rules: &Rules<'_, impl Backup, P>) {
        self.action += 1;
        if self.action == self.entries(self.state).len() {
            (self.state, self.action) = (self.state + 1, 0);
        }
        if self.state == rules.sampler.terminal {
            self.state = 0;
            (0..rules.sampler.terminal).for_each(|state| self.refresh(rules, state, None));
        }
    }

    #[inline(always)]
    fn refresh(&mut self, rules: &Rules<'_, impl Backup, P>, state: usize, changed: Option<usize>) {
        let (entries, tables) = (self.entries(state), rules.method.tables());
        let rows = Rows::within(&self.ledger.cells, entries.clone(), tables);
        let Site { mut value, mut policy, .. } = self.sites[state];
        let seen = if tables > 1 {
            let seen = &mut self.acting[entries.clone()];
            changed
                .map_or(0..seen.len(), |action| action..action + 1)
                .for_each(|action| seen[action] = rules.method.combine(rows.across(action)));
            seen
        } else {
            if rules.method.sampling() != Sampling::StateAction {
                value = rules.method.backup(rows, 0, rules.policy);
            }
            rows.table(0)
        };
        rules.policy.refresh(seen, changed, &mut policy, &mut self.memo[entries]);
        (self.sites[state].value, self.sites[state].policy) = (value, policy);
    }
}
