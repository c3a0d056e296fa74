//! Advice in the words of the interface at hand: the flags of a run, or the options of an experiment.

use super::RunSettings;
use super::run::MAX_STEPS;
use super::warning::rough;

/// Where nothing says how many more steps are needed, ten times as many are the next thing to try. They leave a third of
/// the noise.
pub(super) const MORE_STEPS: f64 = 10.0;

/// Where the user sets the options.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Interface {
    Flags,
    /// Its budget is shared by so many trajectories.
    Experiment {
        trajectories: u64,
    },
}

impl Interface {
    /// `--time-limit 20`, or `time_limit: 20`.
    pub fn number(self, flag: &str, value: f64) -> String {
        self.spell(flag, &rough(value), &rough(value))
    }

    /// `--extrapolation 1,2`, or `extrapolation: "1,2"`.
    pub fn word(self, flag: &str, value: &str) -> String {
        self.spell(flag, value, &format!("{value:?}"))
    }

    pub fn uniform_policy(self) -> String {
        let flag = if self == Self::Flags { "policy" } else { "policies" };
        self.spell(flag, "uniform", "[\"uniform\"]")
    }

    pub fn step_sizes(self, alphas: &[f64]) -> String {
        let alphas: Vec<String> = alphas.iter().map(f64::to_string).collect();
        self.spell("alpha", &alphas.join(","), &format!("[{}]", alphas.join(", ")))
    }

    /// Several options, as they can be pasted.
    pub fn together(self, options: &[String]) -> String {
        options.join(if self == Self::Flags { " " } else { ", " })
    }

    fn spell(self, flag: &str, on_the_command_line: &str, in_a_file: &str) -> String {
        match self {
            Self::Flags => format!("--{flag} {on_the_command_line}"),
            Self::Experiment { .. } => format!("`{}: {in_a_file}`", flag.replace('-', "_")),
        }
    }
}

/// Changes to a run that has been made.
#[derive(Clone, Copy)]
pub(super) struct Adviser<'a> {
    pub interface: Interface,
    pub settings: &'a RunSettings,
}

impl Adviser<'_> {
    /// The options that give each trajectory at least so many averaged steps, after at least so much burn-in.
    pub fn lengths(self, steps: f64, burn_in: f64) -> String {
        let mut options = Vec::new();
        for (flag, wanted, now) in
            [("steps", steps, self.settings.steps), ("burn-in", burn_in, self.settings.burn_in)]
        {
            let count = match self.interface {
                Interface::Flags if wanted <= now as f64 => continue,
                Interface::Flags => wanted,
                // Both are given, because `steps` alone would be the whole budget.
                Interface::Experiment { trajectories } => {
                    wanted.max(now as f64) * trajectories as f64
                }
            };
            options.push(self.interface.number(flag, count.ceil().min(MAX_STEPS as f64)));
        }
        self.interface.together(&options)
    }

    /// The same run with `factor` times the steps and the burn-in.
    pub fn longer(self, factor: f64) -> String {
        self.lengths(factor * self.settings.steps as f64, factor * self.settings.burn_in as f64)
    }

    /// The same run with `factor` times the steps. Smaller standard errors show more of what is left of the start, so the
    /// burn-in is kept at a tenth of the steps or more.
    pub fn more_steps(self, factor: f64) -> String {
        let steps = factor * self.settings.steps as f64;
        self.lengths(steps, steps / 10.0)
    }

    /// Four step sizes in ratio 2 from about `smallest` up, which is as many as `auto` looks at.
    pub fn doubling_step_sizes(self, smallest: f64) -> String {
        /// The largest is then 0.8.
        const MAX_SMALLEST: f64 = 0.1;
        let smallest: f64 = rough(smallest.min(MAX_SMALLEST)).parse().unwrap_or(smallest);
        self.interface.step_sizes(&[1.0, 2.0, 4.0, 8.0].map(|ratio| ratio * smallest))
    }
}
