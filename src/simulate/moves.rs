//! The two halves of one lane's step on the path of `greedy_lanes`: making a move, and learning from it.

use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};

use super::choice::{Choice, Choices, MAX_ACTIONS, case};
use super::draws::Draw;
use super::sampler::{Regular, Throw};
use super::scaled::{Entry, State};
use super::site::{Site, one_hot};
use super::track::Ledger;
use super::vector::{Isa, Quad};
use super::{Control, Schedule, Simulator};
use crate::td::Sampling;
use crate::td::greedy::below;
use crate::td::method::{Backup, Shortcut};
use crate::td::policy::{Behaviour, EpsilonGreedy};
use crate::td::rows::Rows;

/// A state's site in each lane.
pub(super) type Sites<const Q: usize, const L: usize> = [Site<Q>; L];

pub(super) struct Rules<'a, M, I, const L: usize> {
    pub isa: I,
    pub method: &'a M,
    pub tables: usize,
    pub policy: EpsilonGreedy,
    pub choices: &'a [Choices; 4],
    pub sampler: Regular<'a>,
    pub control: Option<&'a Control>,
    pub discount: f64,
    pub terminal: State,
    /// By lane and action: the lane's α in the action's place of its quad, and 0 in the others.
    pub alphas: [[Quad; MAX_ACTIONS]; L],
    /// The number of actions, if every state has the same.
    pub actions: Option<u32>,
}

/// A replica's tables, borrowed for a loop.
pub(super) struct Books<'a, const Q: usize, const L: usize> {
    pub sites: &'a [Sites<Q, L>],
    pub tables: &'a [Sites<Q, L>],
    pub ledgers: &'a mut [Ledger; L],
}

/// What one draw settles for all lanes of a replica.
#[derive(Clone, Copy)]
pub(super) struct Cue<'a, const Q: usize, const L: usize> {
    bits: u64,
    /// If all states have the same number of actions.
    choice: Option<Choice<'a>>,
    throw: Throw<'a>,
    /// The next step's.
    ahead: Throw<'a>,
    restart: &'a Sites<Q, L>,
    /// The table to update, and how to choose among its greedy actions.
    table: usize,
    own_choice: Choice<'a>,
}

/// A move that is still to be learnt from.
#[derive(Clone, Copy)]
pub(super) struct Move<'a, const Q: usize> {
    site: &'a Site<Q>,
    action: Entry,
    table: usize,
    target: f64,
}

impl<'a, const Q: usize> Move<'a, Q> {
    /// One that leaves the terminal state's value at 0.
    #[inline(always)]
    pub fn idle(terminal: &'a Site<Q>) -> Self {
        Self { site: terminal, action: Entry::new(0), table: 0, target: 0.0 }
    }
}

impl<'a, M: Backup, I: Isa, const L: usize> Rules<'a, M, I, L> {
    pub fn new(
        kernel: &'a Simulator<'a>,
        schedule: &Schedule<'_>,
        (isa, method, policy): (I, &'a M, EpsilonGreedy),
    ) -> Option<Self> {
        if method.tables() > 1 && M::SHORTCUT.is_none() {
            return None;
        }
        Some(Self {
            isa,
            method,
            tables: method.tables(),
            policy,
            choices: Choices::all(),
            sampler: kernel.sampler.regular()?,
            control: kernel.control.as_ref(),
            discount: kernel.problem.dynamics.discount,
            terminal: State::new(kernel.sampler.terminal),
            alphas: schedule
                .constant_rates()?
                .map(|alpha| from_fn(|action| one_hot(action, alpha))),
            actions: kernel.problem.dynamics.common_actions().map(|actions| actions as u32),
        })
    }

    /// A copy, in the usual case. A loop that is inlined for it asks none of these questions again.
    #[inline(always)]
    pub fn usual(&self) -> Option<Self> {
        if self.control.is_some() {
            return None;
        }
        Some(Self {
            sampler: self.sampler.with_common_noise()?,
            control: None,
            actions: Some(self.actions?),
            ..self.local()
        })
    }

    /// A copy, which no store to a table can be taken to change, and whose number of tables is a constant for most methods.
    #[inline(always)]
    pub fn local(&self) -> Self {
        Self { tables: self.method.tables(), ..*self }
    }

    #[inline(always)]
    fn choice<const Q: usize>(&self, actions: u32, explores: bool, bits: u32) -> Choice<'a> {
        Choices::among(self.choices, actions).get(case::<Q>(actions, explores, bits), bits)
    }

    #[inline(always)]
    pub fn pick<const Q: usize>(
        &self,
        site: &Site<Q>,
        common: Option<Choice<'_>>,
        bits: u64,
    ) -> Entry {
        common
            .unwrap_or_else(|| {
                self.choice::<Q>(site.actions, self.policy.explores(bits), bits as u32)
            })
            .pick::<Q>(site.greedy.get())
    }

    #[inline(always)]
    pub fn cue<'b, const Q: usize>(
        &self,
        sites: &'b [Sites<Q, L>],
        [draw, following]: &[Draw<'b>; 2],
    ) -> Cue<'b, Q, L>
    where
        'a: 'b,
    {
        let tables = self.tables;
        Cue {
            bits: draw.action,
            choice: self.actions.map(|actions| {
                self.choice::<Q>(actions, self.policy.explores(draw.action), draw.action as u32)
            }),
            throw: Regular::throw(&self.sampler, draw),
            ahead: Regular::throw(&self.sampler, following),
            restart: draw.restart.of(sites),
            table: if tables > 1 { below(tables, (draw.spare() >> 32) as u32) } else { 0 },
            own_choice: self.choice::<Q>(1, false, draw.spare() as u32),
        }
    }

    /// Refreshes what is kept beside a row that the policy sees.
    #[inline(always)]
    pub fn rank<const Q: usize>(&self, site: &Site<Q>) {
        let (top, greedy) = site.best(self.isa);
        // A lone lane has nothing else to do while it waits for this, and does better to guess that it stays.
        if L > 1 {
            site.greedy.set(greedy);
        } else if site.greedy.get() != greedy {
            cold_path();
            site.greedy.set(greedy);
        }
        let actions = self.actions.unwrap_or(site.actions) as usize;
        let value = match M::SHORTCUT {
            Some(Shortcut::Maximum) => top,
            Some(Shortcut::Expectation) => self.policy.mean(site.sum(self.isa), top, actions),
            None => {
                let row = site.padded();
                self.method.backup(
                    Rows::new(&row.as_flattened()[..actions], site.entries(), 1),
                    0,
                    &self.policy,
                )
            }
            Some(Shortcut::Played | Shortcut::Crossed | Shortcut::Swept) => return,
        };
        site.onward.set(self.discount * value);
    }

    /// Moves the lane on from its `state`, where SARSA has already `planned` its action.
    #[inline(always)]
    pub fn make<'b, const PACKED: bool, const Q: usize>(
        &self,
        books: &mut Books<'b, Q, L>,
        lane: usize,
        (state, planned): &mut (&'b Sites<Q, L>, Entry),
        cue: &Cue<'b, Q, L>,
    ) -> Move<'b, Q> {
        let (site, table, follows_pairs) =
            (&state[lane], cue.table, self.method.sampling() == Sampling::StateAction);
        let action = if follows_pairs { *planned } else { self.pick(site, cue.choice, cue.bits) };
        let entry = site.first + action;
        let (reward, next) = cue.throw.transition::<PACKED>(entry);
        *state = select_unpredictable(next == self.terminal, cue.restart, next.of(books.sites));

        if PACKED && let Some(actions) = self.actions {
            // The row and the next step's columns are fetched together, so that a step waits for memory only once.
            state[lane].prefetch(self.isa);
            if self.tables > 1 {
                let rows = &books.tables[next.index() * self.tables..][..self.tables];
                rows.iter().for_each(|row| row[lane].prefetch(self.isa));
            }
            cue.ahead.prefetch(self.isa, next, actions as usize);
        }
        let onward = if follows_pairs {
            *planned = self.pick(&state[lane], cue.choice, cue.bits);
            self.discount * unless(next == self.terminal, state[lane].value(*planned))
        } else if M::SHORTCUT == Some(Shortcut::Crossed) {
            let both = next.times::<64>(2).row(books.tables, 2);
            self.discount
                * both[1 - table][lane]
                    .value(cue.own_choice.pick::<Q>(both[table][lane].greedy.get()))
        } else {
            next.of(books.sites)[lane].onward.get()
        };

        if let Some(control) = self.control {
            let mut error = control.error(entry.index(), reward, next.index());
            if follows_pairs && next != self.terminal {
                error += self.discount * self.surprise(control, &state[lane], planned.index());
            }
            books.ledgers[lane].controls[entry.index()] += error;
        }
        Move { site, action, table, target: reward + onward }
    }

    #[inline(always)]
    fn surprise<const Q: usize>(&self, control: &Control, site: &Site<Q>, action: usize) -> f64 {
        let (first, mut played) = (site.entries().start, [[0.0; 4]; Q]);
        let played = &mut played.as_flattened_mut()[..site.entries().len()];
        self.policy.probabilities(first, &site.padded().as_flattened()[..played.len()], played);
        control.surprise(first, played, action)
    }

    #[inline(always)]
    pub fn learn<const Q: usize>(
        &self,
        books: &Books<'_, Q, L>,
        lane: usize,
        made: Move<'_, Q>,
        remaining: Quad,
    ) {
        let (Move { site, action, table, target }, tables) = (made, self.tables);
        let (alphas, target) = (*action.of(&self.alphas[lane]), Quad::splat(target));
        if tables > 1 {
            let rows = &books.tables[site.state as usize * tables..][..tables];
            let own = &rows[table][lane];
            own.learn(self.isa, action, alphas, target, remaining);
            if M::SHORTCUT == Some(Shortcut::Crossed) {
                own.greedy.set(own.best(self.isa).1);
                site.set_mean(self.isa, action, &rows[0][lane], &rows[1][lane]);
            } else {
                site.set_least(self.isa, action, rows.iter().map(|row| &row[lane]));
            }
        } else {
            site.learn(self.isa, action, alphas, target, remaining);
        }
        self.rank(site);
    }
}

/// 0 or the value, without a branch.
#[inline(always)]
fn unless(has_ended: bool, value: f64) -> f64 {
    f64::from_bits(value.to_bits() & u64::from(has_ended).wrapping_sub(1))
}
