//! A fixed policy's file: `{"state": {"action": probability, …}, …}`.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::{Source, text};
use crate::mdp::error::PathStep::Index;
use crate::mdp::limits::{check_probability, check_sum};
use crate::mdp::{Mdp, MdpError, MdpErrorKind, nearest, pairs};

#[derive(Deserialize)]
#[serde(transparent)]
struct States(#[serde(deserialize_with = "pairs")] Vec<(String, Actions)>);

#[derive(Deserialize)]
#[serde(transparent)]
struct Actions(#[serde(deserialize_with = "pairs")] Vec<(String, f64)>);

/// The probability of each entry. An action that is left out is never played, and a state may be
/// left out if it has only one action. What is parsed is the `edit` of the file's text.
pub(crate) fn read_policy(
    path: &Path,
    mdp: &Mdp,
    edit: &dyn Fn(&str) -> String,
) -> Result<Vec<f64>, MdpError> {
    let text = edit(&text::read(path)?);
    let origin = path.to_string_lossy();
    let source = Source::new(&origin, &text);
    by_entry(&source.parse()?, mdp).map_err(|error| source.place(error))
}

fn by_entry(States(states): &States, mdp: &Mdp) -> Result<Vec<f64>, MdpError> {
    let dynamics = mdp.dynamics();
    let index: HashMap<&str, usize> = mdp.states().iter().map(String::as_str).zip(0..).collect();
    let unknown = |what: String, suggestion| MdpErrorKind::NotInEnvironment {
        what,
        env: mdp.name().to_owned(),
        suggestion,
    };
    let mut given: Vec<Option<f64>> = vec![None; dynamics.entries()];
    for (i, (name, Actions(actions))) in states.iter().enumerate() {
        let suggest_state = || nearest(name, mdp.states().iter().map(String::as_str));
        let &state = index.get(name.as_str()).ok_or_else(|| {
            unknown(format!("non-terminal state {name:?}"), suggest_state()).at(&[Index(i)])
        })?;
        let row = dynamics.row(state);
        if given[row.clone()].iter().any(Option::is_some) {
            return Err(
                MdpErrorKind::Repeated { what: "the state", key: name.clone() }.at(&[Index(i)])
            );
        }
        let names = || row.clone().map(|entry| mdp.entry(entry).1);
        let entry_of: HashMap<&str, usize> = names().zip(row.clone()).collect();
        let mut sum = 0.0;
        for (j, (action, p)) in actions.iter().enumerate() {
            let at = |kind: MdpErrorKind| kind.at(&[Index(i), Index(j)]);
            let &entry = entry_of.get(action.as_str()).ok_or_else(|| {
                at(unknown(
                    format!("action {action:?} in state {name:?}"),
                    nearest(action, names()),
                ))
            })?;
            let p = check_probability(*p, || {
                format!("the probability of state {name:?}, action {action:?}")
            })
            .map_err(at)?;
            if given[entry].replace(p).is_some() {
                return Err(at(MdpErrorKind::Repeated { what: "the action", key: action.clone() }));
            }
            sum += p;
        }
        check_sum(sum, || format!("the probabilities of state {name:?}"))
            .map_err(|kind| kind.at(&[Index(i)]))?;
        for p in given[row].iter_mut() {
            *p = Some(p.unwrap_or(0.0) / sum);
        }
    }
    let probability = |entry: usize| {
        let only_action = (dynamics.row(dynamics.state_of(entry)).len() == 1).then_some(1.0);
        given[entry]
            .or(only_action)
            .ok_or_else(|| MdpErrorKind::NoPolicy(mdp.entry(entry).0.to_owned()).into())
    };
    (0..dynamics.entries()).map(probability).collect()
}
