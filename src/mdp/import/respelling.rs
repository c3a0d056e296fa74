//! Making one name of several spellings, such as 3 and 3.0, or "Left" and "left".

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::listed;
use super::names::{is_missing, is_overfull, whole_number, without_zero_fraction};
use super::number::Decimal;
use super::raw_mdp::{RawMdp, RawTransition};
use crate::linalg::sort_by_number;
use crate::mdp::Transition;

/// The names of one kind in a row. A row that ends the episode may have no next state.
type NamesOfKind = fn(&mut Transition) -> Vec<&mut String>;
const STATES: NamesOfKind =
    |t| [&mut t.state, &mut t.next].into_iter().filter(|name| !name.is_empty()).collect();
const ACTIONS: NamesOfKind = |t| vec![&mut t.action];

impl RawMdp {
    /// Where all states, or all actions, are whole numbers: spells them as such, since a program may print 3 as 3.0, and
    /// sorts the rows by them. The next state of a row may be missing.
    pub(super) fn order_numbers(&mut self, decimal: Decimal) {
        let whole = |name: &str| whole_number(name, decimal);
        for (kind, what) in [(ACTIONS, "actions"), (STATES, "states")] {
            let is_numbered = |row: &mut RawTransition| {
                let names = kind(&mut row.transition);
                whole(names[0]).is_some()
                    && names[1..].iter().all(|next| whole(next).is_some() || is_missing(next))
            };
            if !self.rows.iter_mut().all(is_numbered) {
                continue;
            }
            let respelt = |name: &str| without_zero_fraction(name, decimal);
            self.rename(
                kind,
                &respelt,
                &format!("These {what} were taken as others that are the same number"),
            );
            let first = |row: &RawTransition| whole(kind(&mut row.transition.clone())[0]);
            sort_by_number(&mut self.rows, |row| first(row).unwrap_or(0) as f64);
        }
    }

    /// Takes names that differ only in case as one.
    pub(super) fn fold_case(&mut self) {
        for (kind, what) in [(ACTIONS, "actions"), (STATES, "states")] {
            let names = self.rows.iter_mut().flat_map(|row| kind(&mut row.transition));
            let usual = usual_spellings(names.map(|name| &*name));
            let respelt = |name: &str| usual[&name.to_lowercase()].clone();
            self.rename(
                kind,
                &respelt,
                &format!("These {what} were taken as others that differ only in letter case"),
            );
        }
    }

    /// Respells all names of one kind. Where that makes one name of two, it is said after the words `merged`; and it is
    /// not done if some action would then have more than all the probability.
    fn rename(&mut self, kind: NamesOfKind, respelt: &dyn Fn(&str) -> String, merged: &str) {
        let mut renamed: Vec<Transition> =
            self.rows.iter().map(|row| row.transition.clone()).collect();
        let mut spellings: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for name in renamed.iter_mut().flat_map(kind) {
            let old = std::mem::replace(name, respelt(name));
            spellings.entry(name.clone()).or_default().insert(old);
        }
        let mut lost = Vec::new();
        for (new, old) in &spellings {
            if old.len() > 1 {
                lost.extend(old.iter().filter(|old| *old != new));
            }
        }
        if !lost.is_empty() {
            if is_overfull(renamed.iter()) {
                return;
            }
            self.assume(format!(
                "{merged}: {}. If they are different ones, rename them.",
                listed(&lost)
            ));
        }
        for (row, transition) in self.rows.iter_mut().zip(renamed) {
            row.transition = transition;
        }
    }
}

/// By lower case: the spelling that is used most, and among equals the first to be used so often.
fn usual_spellings<'a>(names: impl Iterator<Item = &'a String>) -> HashMap<String, String> {
    let mut counts = HashMap::<&String, usize>::new();
    let mut usual = HashMap::<String, &String>::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
        let leader = usual.entry(name.to_lowercase()).or_insert(name);
        if counts[name] > counts[*leader] {
            *leader = name;
        }
    }
    usual.into_iter().map(|(lower, name)| (lower, name.clone())).collect()
}
