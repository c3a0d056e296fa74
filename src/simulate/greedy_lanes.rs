//! The fast path for a policy that is greedy or else uniform: any method that follows a trajectory, constant
//! step sizes, and up to 16 actions.
//!
//! A step is one long chain of dependent instructions, with hardly a branch that depends on the draw. The lanes are
//! taken in turn, and each learns from its move half a round after making it. So the processor always has work at hand
//! whose inputs are ready. A large model, which has `PACKED` columns, waits for memory instead. There all lanes move
//! before any learns, so that they wait together.

use std::array::from_fn;

use super::draws::Supply;
use super::learners::{Learners, MAX_UNCOUNTED};
use super::moves::{Books, Move, Rules, Sites};
use super::scaled::Entry;
use super::site::Site;
use super::track::{Ledger, Tally};
use super::vector::{Isa, Quad};
use super::{Schedule, Simulator};
use crate::sa::Stream;
use crate::td::method::Backup;
use crate::td::policy::EpsilonGreedy;
use crate::td::rows::cell;

struct Replica<'a, const Q: usize, const L: usize> {
    /// What the policy sees, by state, with a last one of value 0 for the terminal state. With one table, that table.
    sites: Vec<Sites<Q, L>>,
    /// With several tables: those, by state and then table.
    tables: Vec<Sites<Q, L>>,
    ledgers: [Ledger; L],
    /// Each lane's state, and for SARSA the action that it has drawn there.
    positions: [(usize, Entry); L],
    supply: Supply<'a>,
}

/// R replicas, one or two, with L lanes each, one or four. Rows have Q quads.
pub(super) struct GreedyLanes<'a, M, I, const Q: usize, const L: usize, const R: usize> {
    rules: Rules<'a, M, I, L>,
    replicas: [Replica<'a, Q, L>; R],
    /// The lanes of each replica that the schedule asked for. The others repeat the last.
    levels: usize,
    /// The steps since the sites' visits were last carried over to the ledgers.
    uncounted: u64,
}

impl<'a, M: Backup, I: Isa, const Q: usize, const L: usize, const R: usize>
    GreedyLanes<'a, M, I, Q, L, R>
{
    pub fn new(
        kernel: &'a Simulator<'a>,
        schedule: &Schedule<'_>,
        parts: (I, &'a M, EpsilonGreedy),
        streams: [&Stream; R],
    ) -> Option<Self> {
        let (rules, dynamics) = (Rules::new(kernel, schedule, parts)?, &kernel.problem.dynamics);
        let replica = |stream: &Stream| {
            let ranked = |state: usize| {
                let row = dynamics.row(state);
                let site = Site::new(state, row.start, &schedule.table[row]);
                rules.rank(&site);
                site
            };
            let sites = (0..rules.terminal.index()).map(ranked).chain([Site::new(
                rules.terminal.index(),
                0,
                &[0.0],
            )]);
            let sites: Vec<Sites<Q, L>> = sites.map(|site| from_fn(|_| site.clone())).collect();
            let copies = if rules.tables > 1 { rules.tables } else { 0 };
            let supply = Supply::new(&kernel.sampler, stream.clone());
            Replica {
                tables: sites
                    .iter()
                    .flat_map(|site| std::iter::repeat_n(site.clone(), copies))
                    .collect(),
                ledgers: schedule
                    .padded_rates()
                    .map(|rate| Ledger::starting(kernel, schedule.table, rate)),
                positions: [(
                    supply.start,
                    rules.pick(&sites[supply.start][0], None, supply.draw(0).spare()),
                ); L],
                sites,
                supply,
            }
        };
        Some(Self {
            replicas: streams.map(replica),
            rules,
            levels: schedule.rates.len(),
            uncounted: 0,
        })
    }

    /// Shows `visit` the lane's ledger with each of its cells, and the site and action that stand for that.
    fn each_cell(
        &mut self,
        lane: usize,
        visit: impl Fn(&mut Ledger, usize, &mut Site<Q>, usize),
    ) -> &mut Ledger {
        let (replica, lane) = (&mut self.replicas[lane / self.levels], lane % self.levels);
        let (ledger, tables) = (&mut replica.ledgers[lane], self.rules.tables);
        let rows = if tables > 1 { &mut replica.tables } else { &mut replica.sites };
        for (index, sites) in rows[..self.rules.terminal.index() * tables].iter_mut().enumerate() {
            let site = &mut sites[lane];
            for action in 0..site.entries().len() {
                visit(ledger, cell(&site.entries(), tables, index % tables, action), site, action);
            }
        }
        ledger
    }

    #[inline(always)]
    fn walk_as_usual<const PACKED: bool>(&mut self, steps: u64, remaining: u64) {
        if let Some(rules) = self.rules.usual() {
            self.walk::<PACKED>(&rules, steps, remaining);
        }
    }

    /// `rules` is a [local](Rules::local) copy.
    #[inline(always)]
    fn walk<const PACKED: bool>(
        &mut self,
        rules: &Rules<'_, M, I, L>,
        mut steps: u64,
        mut remaining: u64,
    ) {
        while steps > 0 {
            let mut indices = 0..0;
            for replica in &mut self.replicas {
                indices = replica.supply.take(rules.isa, steps);
            }
            let length = indices.len() as u64;
            self.block::<PACKED>(rules, indices, remaining);
            (steps, remaining) = (steps - length, remaining - length);
        }
    }

    #[inline(always)]
    fn block<const PACKED: bool>(
        &mut self,
        rules: &Rules<'_, M, I, L>,
        indices: std::ops::Range<usize>,
        remaining: u64,
    ) {
        let mut open = self.replicas.each_mut().map(
            #[inline(always)]
            |replica| {
                let Replica { sites, tables, ledgers, positions, supply } = replica;
                (
                    Books { sites: &sites[..=rules.terminal.index()], tables, ledgers },
                    positions,
                    &*supply,
                )
            },
        );
        let mut positions: [[_; L]; R] =
            from_fn(|r| from_fn(|lane| (&open[r].0.sites[open[r].1[lane].0], open[r].1[lane].1)));
        // The lanes that learn before they first move do so on the terminal state's row, to no effect.
        let mut moves: [[_; L]; R] =
            from_fn(|r| from_fn(|lane| Move::idle(&open[r].0.sites[rules.terminal.index()][lane])));
        let (mut remaining, half) =
            (Quad::splat(remaining as f64 + 1.0), if PACKED { 0 } else { R * L / 2 });
        // A loop would not be unrolled, and only constant lanes stay in registers.
        macro_rules! each_turn {
            ($turn:ident => $body:expr) => { each_turn!($turn => $body; 0 1 2 3 4 5 6 7) };
            ($turn:ident => $body:expr; $($n:literal)*) => { $(if const { $n < R * L } { let $turn: usize = $n; $body; })* };
        }
        for index in indices {
            let mut cue = rules.cue(open[0].0.sites, &open[0].2.two_draws(index));
            each_turn!(turn => {
                if turn == half {
                    remaining = rules.isa.sub(remaining, Quad::splat(1.0));
                }
                let (r, lane) = (turn / L % R, turn % L);
                let (books, _, supply) = &mut open[r];
                if turn == L {
                    cue = rules.cue(books.sites, &supply.two_draws(index));
                }
                moves[r][lane] = rules.make::<PACKED, Q>(books, lane, &mut positions[r][lane], &cue);
                if !PACKED {
                let (r, lane) = ((turn + half) / L % R, (turn + half) % L);
                rules.learn(&open[r].0, lane, moves[r][lane], remaining);
                }
            });
            if PACKED {
                each_turn!(turn => rules.learn(&open[0].0, turn % L, moves[0][turn % L], remaining));
            }
        }
        each_turn!(turn => {
            let (r, lane) = (turn / L % R, turn % L);
            if half > 0 && turn >= half {
                rules.learn(&open[r].0, lane, moves[r][lane], remaining);
            }
            open[r].1[lane] = (positions[r][lane].0[lane].state as usize, positions[r][lane].1);
        });
    }
}

impl<M: Backup, I: Isa, const Q: usize, const L: usize, const R: usize> Learners
    for GreedyLanes<'_, M, I, Q, L, R>
{
    fn advance(&mut self, steps: u64, remaining: u64) {
        self.uncounted += steps;
        if self.uncounted > MAX_UNCOUNTED {
            self.uncounted = steps;
            for lane in 0..R * self.levels {
                self.each_cell(lane, |ledger, cell, site, action| {
                    ledger.count(cell, site.take_visits(action));
                });
            }
        }
        let isa = self.rules.isa;
        if const { I::IS_WIDE && M::SHORTCUT.is_some() && L > 1 && Q <= 2 }
            && self.rules.usual().is_some()
        {
            if const { R == 1 } && self.rules.sampler.is_packed() {
                isa.run(
                    #[inline(always)]
                    || self.walk_as_usual::<true>(steps, remaining),
                );
            } else {
                isa.run(
                    #[inline(always)]
                    || self.walk_as_usual::<false>(steps, remaining),
                );
            }
        } else {
            isa.run(
                #[inline(always)]
                || self.walk::<false>(&self.rules.local(), steps, remaining),
            );
        }
    }

    fn reopen(&mut self) {
        for replica in &mut self.replicas {
            replica.sites.iter_mut().chain(&mut replica.tables).flatten().for_each(Site::reopen);
        }
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        self.each_cell(lane, |ledger, cell, site, action| {
            let visits = ledger.count(cell, site.take_visits(action));
            ledger.enter(
                cell,
                site.value(Entry::new(action)),
                Tally { weighted_change: site.weighted_change(action), visits },
            );
        })
    }
}
