//! Where the theory does not apply, in words.

use super::advice::{Interface, two_digits};
use super::explanation::Regime;
use super::subject::Subject;
use super::theory::{NoPrediction, Theory};
use super::warning::alphas;
use super::{Warning, WarningKind};
use crate::td::{Kinks, Properties};
use crate::theory::{ActionGap, TheoryError};

pub(super) const RELY_ON_A_RUN: &str = "Rely on the bias that `qbias run` measures.";

impl Theory {
    pub(super) fn warnings(&self, subject: &Subject<'_>, step_sizes: &[f64]) -> Vec<Warning> {
        let all = [
            self.tie_warning(subject, self.what_to_rely_on(step_sizes)),
            self.choice_warning(subject, step_sizes),
            self.jump_warning(subject, step_sizes),
            self.near_tie_warning(subject, step_sizes),
            self.failure_warning(step_sizes),
            self.closure_warning(),
            self.withheld_warning(),
        ];
        all.into_iter().flatten().collect()
    }

    fn has_closure(&self, step_sizes: &[f64]) -> bool {
        step_sizes.iter().any(|&alpha| self.prediction_at(alpha).is_some())
    }

    fn what_to_rely_on(&self, step_sizes: &[f64]) -> &'static str {
        if self.has_closure(step_sizes) {
            "The predicted bias allows for this, but is approximate: quote it with its uncertainty, or quote the bias that `qbias run` measures."
        } else {
            RELY_ON_A_RUN
        }
    }

    /// `advice` says what to rely on.
    pub(super) fn tie_warning(&self, subject: &Subject<'_>, advice: &str) -> Option<Warning> {
        if self.has_tied_tables {
            return Some(WarningKind::TiedTables.with_message(format!(
                "{} takes a minimum or maximum of noisy tables that tie at the fixed point. The bias then grows like √α, \
                 so it is not proportional to α. {advice}",
                subject.problem.algorithm
            )));
        }
        let states = self.contested_states(0.0);
        if states.is_empty() {
            return None;
        }
        if subject.problem.algorithm.is_averaged_greedy() {
            // An exact prediction covers every choice with its uncertainty, and the extrapolation holds for any.
            return None;
        }
        let cause = if subject.problem.algorithm.method.kinks() == Kinks::Unknown {
            "Noisy values tie, or sit at another kink of the rule,"
        } else {
            "Noisy optimal actions tie"
        };
        Some(WarningKind::TiedActions.with_message(format!(
            "{cause} in {}. The bias then has a part that grows like √α, so it is not \
             proportional to α. {advice}",
            subject.list_states(&states)
        )))
    }

    /// Why `averaged-greedy` has no prediction at a tie.
    fn choice_warning(&self, subject: &Subject<'_>, step_sizes: &[f64]) -> Option<Warning> {
        let is_missing = self.is_tied() && self.is_wanted && !self.has_prediction(step_sizes);
        (is_missing && subject.problem.algorithm.is_averaged_greedy()).then(|| {
            WarningKind::TiedActions.with_message(format!(
                "Noisy optimal actions tie in {}. The bias is of order α, but depends on which of them the learner settles \
                 on, so there is no one V. {RELY_ON_A_RUN}",
                subject.list_states(&self.contested_states(0.0))
            ))
        })
    }

    fn has_prediction(&self, step_sizes: &[f64]) -> bool {
        self.coefficient.is_some() || self.has_closure(step_sizes)
    }

    fn jump_warning(&self, subject: &Subject<'_>, step_sizes: &[f64]) -> Option<Warning> {
        let &largest = step_sizes.last().filter(|_| self.has_prediction(step_sizes))?;
        let jumped: Vec<&ActionGap> = self
            .action_gaps
            .iter()
            .flatten()
            .filter(|action_gap| action_gap.is_jumped(largest))
            .collect();
        let limit = jumped.iter().map(|action_gap| action_gap.clear_of_jumps()).reduce(f64::min)?;
        let consequence = self.what_to_rely_on(step_sizes);
        Some(WarningKind::NearlyTiedActions.with_message(format!(
            "In {} an unlikely outcome can change in one update which action looks best, at any step size above {}. \
             {consequence}",
            subject.list_states(&jumped.iter().map(|action_gap| action_gap.state).collect::<Vec<_>>()),
            two_digits(limit)
        )))
    }

    fn near_tie_warning(&self, subject: &Subject<'_>, step_sizes: &[f64]) -> Option<Warning> {
        let &largest = step_sizes.last()?;
        let is_inside_the_spread = |action_gap: &ActionGap| action_gap.clear_of_spread() < largest;
        if self.is_tied()
            || !self.has_prediction(step_sizes)
            || !self.action_gaps.iter().flatten().any(is_inside_the_spread)
        {
            return None;
        }
        let limit = self.action_gaps.as_ref()?.first()?.safe_step_size();
        let affected: Vec<f64> =
            step_sizes.iter().copied().filter(|&alpha| alpha > limit).collect();
        Some(WarningKind::NearlyTiedActions.with_message(format!(
            "In {} the noise in Q is as large as the gap between the best actions, or as the policy's temperature. So the bias \
             is not proportional to α at {}. It becomes so below α ≈ {}. {}",
            subject.list_states(&self.contested_states(*affected.last()?)),
            alphas(affected.iter().copied()),
            two_digits(limit),
            self.what_to_rely_on(&affected)
        )))
    }

    /// A gap well inside the noise takes about half of itself off a tie's bias, at every step size alike. So the
    /// samples cannot show it, and only the model can.
    pub(super) fn exponent_warning(
        &self,
        subject: &Subject<'_>,
        exponents: &[f64],
        alphas: &[f64],
        interface: Interface,
    ) -> Option<Warning> {
        let &lead =
            exponents.first().filter(|_| !subject.problem.algorithm.is_averaged_greedy())?;
        // Two exponents take three step sizes.
        let option = |first: &str, second: &str| {
            let exponents =
                if alphas.len() > 2 { format!("{first},{second}") } else { first.to_owned() };
            interface.word("extrapolation", &exponents)
        };
        if lead >= 1.0 {
            return (self.regime(alphas[0]) == Some(Regime::Tied)).then(|| {
                WarningKind::DoubtfulExponent.with_message(
                    "A tie makes part of the bias grow like √α, and the extrapolation does not remove that part.",
                ).with_advice("Try {} instead.", option("0.5", "1"))
            });
        }
        let near = self
            .action_gaps
            .iter()
            .flatten()
            .filter(|action_gap| action_gap.is_nearly_tied(alphas[0]));
        let states: Vec<usize> = near.map(|action_gap| action_gap.state).collect();
        (!states.is_empty()).then(|| {
            WarningKind::DoubtfulExponent.with_message(format!(
                "The extrapolation removes a bias like that of a tie, but in {} the actions only nearly tie. It may then \
                 overshoot.",
                subject.list_states(&states),
            )).with_advice("With {} it removes less.", option("1", "2"))
        })
    }

    fn failure_warning(&self, step_sizes: &[f64]) -> Option<Warning> {
        let cause = cause(self.failure?);
        Some(WarningKind::NoPrediction.with_message(match self.coefficient {
            Some(_) => {
                format!("The stationary variance is left out, because {cause}. The predicted bias does not need it.")
            }
            None if self.has_closure(step_sizes) => {
                format!("The first-order coefficient V and the variances are left out, because {cause}. The predicted bias does not need them.")
            }
            None => format!(
                "There is no prediction, because {cause}. `qbias run` can still measure the bias."
            ),
        }))
    }

    fn closure_warning(&self) -> Option<Warning> {
        let mut first_error = None;
        let mut failed = Vec::new();
        for (alpha, prediction) in &self.predictions {
            if let Err(NoPrediction::Failed(error)) = prediction {
                first_error.get_or_insert(*error);
                failed.push(*alpha);
            }
        }
        let error = first_error.filter(|&error| Some(error) != self.failure)?;
        Some(WarningKind::NoClosure.with_message(format!(
            "There is no predicted bias at {}, because {}. `qbias run` can still measure the bias.",
            alphas(failed),
            cause(error)
        )))
    }

    fn withheld_warning(&self) -> Option<Warning> {
        let mut withheld = Vec::new();
        for (alpha, prediction) in &self.predictions {
            if let Err(NoPrediction::Withheld) = prediction {
                withheld.push(*alpha);
            }
        }
        (!withheld.is_empty()).then(|| {
            WarningKind::NoPrediction.with_message(format!(
                "The predicted bias at {} is withheld, because a short simulation shows it to be off by more than half. \
                 {RELY_ON_A_RUN}",
                alphas(withheld)
            ))
        })
    }
}

fn cause(error: TheoryError) -> String {
    match error {
        TheoryError::TooManyStates { limit } => return format!("the model has more than {limit} recurrent states"),
        TheoryError::TooManyEntries { limit } => return format!("it takes a dense matrix over more than {limit} entries"),
        TheoryError::TooManyActions { limit } => return format!("a state has more than {limit} actions"),
        TheoryError::PolicyIgnoresMean => "this method's policy does not follow the mean of its tables, which the local closure needs, and the model is too large for the Gaussian closure",
        TheoryError::TooLargeForClosure => "the model is too large for a covariance matrix in each state",
        TheoryError::TooLargeForExact => "the model is too large for the exact bias",
        TheoryError::TooLargeForSarsa => "the model has too many entries for the theory of SARSA",
        TheoryError::NotConverged => "the theory's iteration did not converge (a smaller step size or a policy that explores more may help)",
        TheoryError::TooManyTables => "the method has too many tables for a model of this size",
        TheoryError::TimeLimit => "the theory does not cover a time limit, which makes an episode's age part of the chain",
        TheoryError::DecayingEpsilon => "the theory is about a policy that does not change with time, and this ε decays",
        TheoryError::Synchronous => "the theory is about a Markov chain, and a synchronous method follows none (away from ties it has no bias of order α)",
        TheoryError::OwnState => "the theory is about learners that keep nothing but their tables, and this one keeps more",
        TheoryError::RandomValues => "even at the fixed point this rule's v depends on how a tie is broken, and the theory leaves that noise out",
        TheoryError::NoExploration => "at the fixed point the policy never plays some entries, or as good as never (raise ε or the temperature)",
        TheoryError::IllConditioned => "double precision cannot solve its equations (a policy that explores more may help)",
    }
    .to_owned()
}
