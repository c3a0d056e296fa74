//! What a user says about an environment beside its file.

use std::path::PathBuf;

use crate::mdp::{MdpError, MdpErrorKind};

/// What to change in an environment while loading it, and what its format lacks. Each field has the name and the
/// spelling of a flag.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Replaces the file's discount.
    pub discount: Option<f64>,
    /// Where episodes start. Each item is a state, `state=probability`, or a list of those with commas. States without
    /// probabilities are equally likely.
    pub start: Vec<String>,
    /// The states that end an episode, in the same way; or `none`. If empty, those of an imported file that are
    /// absorbing and pay nothing.
    pub terminal: Vec<String>,
    /// Whether to leave out the states that no path leads to from the start.
    pub reachable_only: bool,
    /// Which of several models in one file.
    pub model: Option<String>,
    /// The decimal mark of a transition list: `point` or `comma`.
    pub decimal: Option<String>,
    /// The order of the transition array's axes: `sas`, `ass` or `ssa`; or `nas`, `ans` or `nsa`, with the next state first.
    pub axes: Option<String>,
    /// The name of the transition array in an `.npz`.
    pub transitions: Option<String>,
    /// The `.npy` file of the rewards, or their array's name in an `.npz`.
    pub rewards: Option<PathBuf>,
}

impl LoadOptions {
    /// The flags that say the same, apart from the discount.
    pub(crate) fn flags(&self) -> Vec<String> {
        let lists = [("--start", &self.start), ("--terminal", &self.terminal)];
        let lists = lists
            .into_iter()
            .flat_map(|(flag, items)| items.iter().map(move |item| format!("{flag}={item}")));
        let singles = self
            .singles()
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("{flag}={}", value?)));
        lists
            .chain(singles)
            .chain(self.reachable_only.then(|| "--reachable-only".to_owned()))
            .collect()
    }

    fn singles(&self) -> [(&'static str, Option<String>); 5] {
        [
            ("--model", self.model.clone()),
            ("--decimal", self.decimal.clone()),
            ("--axes", self.axes.clone()),
            ("--transitions", self.transitions.clone()),
            ("--rewards", self.rewards.as_ref().map(|path| path.to_string_lossy().into_owned())),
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
