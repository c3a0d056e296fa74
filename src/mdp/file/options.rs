//! What a user says about an environment beside its file.

use std::path::PathBuf;

use serde::Deserialize;

use crate::mdp::{MdpError, MdpErrorKind};

/// What to change in an environment while loading it, and what its format lacks.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Environment"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The discount, instead of any in the file.
    #[cfg_attr(feature = "cli", arg(long, value_name = "G"))]
    pub discount: Option<f64>,
    /// Learn with linear features: a CSV or `.npy` file, `groups:N`, `random:D:SEED`, or `tabular` for none; by default as in the file.
    #[cfg_attr(feature = "cli", arg(long, value_name = "F"))]
    pub features: Option<String>,
    /// Where episodes start, such as `0` or `a,b` or `a=0.7,b=0.3`; by default as in the file, or else anywhere.
    #[cfg_attr(feature = "cli", arg(long, value_name = "STATES"))]
    pub start: Vec<String>,
    /// The states that end an episode, such as `5,7`, or `none`; by default, of an imported file, the absorbing ones without reward.
    #[cfg_attr(feature = "cli", arg(long, value_name = "STATES"))]
    pub terminal: Vec<String>,
    /// Leave out the states that no path leads to from the start.
    #[cfg_attr(feature = "cli", arg(long))]
    pub reachable_only: bool,
    /// Which of several models in one file.
    #[cfg_attr(feature = "cli", arg(long, value_name = "ID"))]
    pub model: Option<String>,
    /// A transition list's decimal mark, where its numbers leave a doubt: `point` or `comma`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MARK"))]
    pub decimal: Option<String>,
    /// The axes of the transition array: `sas`, `ass` or `ssa`; or `nas`, `ans` or `nsa` if the next state comes before the state.
    #[cfg_attr(feature = "cli", arg(long, value_name = "ORDER"))]
    pub axes: Option<String>,
    /// The name of the transition array in an `.npz`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub transitions: Option<String>,
    /// The `.npy` file of the rewards, or their array's name in an `.npz`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub rewards: Option<PathBuf>,
}

impl LoadOptions {
    /// The flags that say the same, apart from the discount and the features.
    pub(crate) fn flags(&self) -> Vec<String> {
        let lists = [("start", &self.start), ("terminal", &self.terminal)];
        let lists = lists
            .into_iter()
            .flat_map(|(flag, items)| items.iter().map(move |item| format!("--{flag}={item}")));
        let singles = self
            .singles()
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        lists
            .chain(singles)
            .chain(self.reachable_only.then(|| "--reachable-only".to_owned()))
            .collect()
    }

    fn singles(&self) -> [(&'static str, Option<String>); 5] {
        [
            ("model", self.model.clone()),
            ("decimal", self.decimal.clone()),
            ("axes", self.axes.clone()),
            ("transitions", self.transitions.clone()),
            ("rewards", self.rewards.as_ref().map(|path| path.to_string_lossy().into_owned())),
        ]
    }

    /// Refuses a flag that only some formats take, unless it is among those that this `format` does.
    pub(in crate::mdp) fn allow(
        &self,
        taken: &[&str],
        format: &'static str,
    ) -> Result<(), MdpError> {
        match self
            .singles()
            .into_iter()
            .find(|(flag, value)| value.is_some() && !taken.contains(flag))
        {
            Some((flag, _)) => Err(MdpErrorKind::Inapplicable { flag, format }.into()),
            None => Ok(()),
        }
    }

    pub(super) fn changes_states(&self) -> bool {
        !self.start.is_empty() || !self.terminal.is_empty() || self.reachable_only
    }
}
