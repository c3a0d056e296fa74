//! What a column or an array holds, going by its name.

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnRole {
    State,
    Action,
    Next,
    Probability,
    /// Stands in for a missing probability.
    Count,
    Reward,
    /// Stands in for a missing reward.
    Cost,
    Terminated,
    /// A time limit cut the episode off. Only a log has it.
    Truncated,
    /// In a log: the episode ended, perhaps at a time limit.
    Done,
    /// In a log: which episode a row is of.
    Episode,
    /// In a log: which of several environments that ran side by side.
    Environment,
    Discount,
    Model,
    /// Either tells models apart or merely numbers an action's rows.
    Outcome,
    /// The numbers of the rows, which mean nothing.
    Index,
}

const NAMES: [(ColumnRole, &str); 13] = [
    (
        ColumnRole::State,
        "state s s0 st from fromstate statefrom idstatefrom source src sourcestate currentstate current curstate stateid origin obs observation",
    ),
    (ColumnRole::Action, "action a at act idaction actionid"),
    (
        ColumnRole::Next,
        "next nextstate statenext snext nexts ns sp s1 s2 st1 sprime stateprime to tostate stateto idstateto target targetstate dest dst destination successor newstate nextobs nextobservation nextstateid",
    ),
    (
        ColumnRole::Probability,
        "prob probability p pr proba probs probabilities transitionprobability transitionprob transprob",
    ),
    (ColumnRole::Reward, "reward rewards r rt rew payoff meanreward expectedreward"),
    (ColumnRole::Count, "count counts n freq frequency visits weight weights"),
    (ColumnRole::Cost, "cost costs c loss meancost expectedcost stagecost costmatrix"),
    (ColumnRole::Terminated, "terminated terminal done isterminal isdone isterminated terminates"),
    (ColumnRole::Truncated, "truncated truncation trunc timeout istruncated timelimittruncated"),
    (ColumnRole::Discount, "discount gamma γ discountfactor"),
    (ColumnRole::Model, "model idmodel modelid mdp"),
    (ColumnRole::Outcome, "idoutcome outcome outcomeid"),
    (ColumnRole::Index, "index idx id row no nr unnamed0"),
];

/// The further names in logs, among them those of Minari, RLlib, Tianshou, Stable-Baselines3 and MushroomRL. They go before
/// the names above, and may have an s at the end.
const LOG_NAMES: [(ColumnRole, &str); 5] = [
    (ColumnRole::Next, "newobs obsnext newobservation observationnext"),
    (ColumnRole::Terminated, "termination absorbing"),
    (ColumnRole::Done, "done isdone last islast"),
    (ColumnRole::Episode, "episode episodeid episodeindex ep epsid trajectory trajectoryid"),
    (ColumnRole::Environment, "env envid envindex envidx environment environmentid"),
];

/// In lower case, without accents, punctuation or a remark in brackets, and with a prime spelt out.
pub(super) fn key(name: &str) -> String {
    let bare =
        name.split(['(', '[']).map(str::trim).find(|part| !part.is_empty()).unwrap_or_default();
    let is_primed = bare.ends_with(['\'', '′', '’']) && !bare.starts_with('\'');
    let letters: String =
        bare.nfd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    if is_primed { letters + "prime" } else { letters }
}

pub(super) fn is_among(name: &str, names: &str) -> bool {
    let key = key(name);
    names.split(' ').any(|known| known == key)
}

impl ColumnRole {
    pub fn of(name: &str) -> Option<Self> {
        if key(name).is_empty() {
            return Some(Self::Index);
        }
        NAMES.iter().find(|(_, names)| is_among(name, names)).map(|&(role, _)| role)
    }

    /// The roles of a header's columns. Counts and costs have theirs only where probabilities and rewards are missing.
    pub fn of_header(names: &[String]) -> Vec<Option<Self>> {
        let mut roles: Vec<Option<Self>> = names.iter().map(|name| Self::of(name)).collect();
        for (usual, substitute) in [(Self::Probability, Self::Count), (Self::Reward, Self::Cost)] {
            if roles.contains(&Some(usual)) {
                for role in &mut roles {
                    role.take_if(|role| *role == substitute);
                }
            }
        }
        roles
    }

    /// The same for a log. Datasets for offline RL name their columns in the plural: observations, actions, terminals.
    pub fn of_log_header(names: &[String]) -> Vec<Option<Self>> {
        let mut roles = Self::of_header(names);
        for (column, name) in names.iter().enumerate() {
            let key = key(name);
            let stem = key.strip_suffix('s');
            let is_such =
                |names| is_among(name, names) || stem.is_some_and(|stem| is_among(stem, names));
            let singular = stem.and_then(Self::of);
            if let Some(&(role, _)) = LOG_NAMES.iter().find(|(_, names)| is_such(names)) {
                roles[column] = Some(role);
            } else if roles[column].is_none()
                && (singular == Some(Self::Truncated) || !roles.contains(&singular))
            {
                roles[column] = singular;
            }
        }
        roles
    }

    pub fn usual_name(self) -> &'static str {
        NAMES
            .iter()
            .chain(&LOG_NAMES)
            .find(|(role, _)| *role == self)
            .and_then(|(_, names)| names.split(' ').next())
            .unwrap_or_default()
    }
}
