//! The names of states and actions, as people type them and programs print them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::number::Decimal;
use super::raw_mdp::{RawMdp, RawTransition};
use super::{listed, malformed};
use crate::mdp::limits::SUM_TOLERANCE;
use crate::mdp::{MdpError, MdpErrorKind, Transition, nearest};

/// Without what cannot be seen: spaces at the ends, the kind and number of those within, and the way that accents are encoded.
pub(super) fn tidy(name: &str) -> String {
    // Most fields are like this, and a log has millions.
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.to_owned();
    }
    let visible: String = name.nfc().filter(|c| !matches!(c, '\u{200b}' | '\u{feff}')).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a field is empty, or says so as R, pandas or a database does.
pub(super) fn is_missing(field: &str) -> bool {
    ["", "na", "<na>", "nan", "none", "null"].iter().any(|word| field.eq_ignore_ascii_case(word))
}

fn whole_number(name: &str, decimal: Decimal) -> Option<i64> {
    // Beyond this, doubles no longer tell whole numbers apart.
    decimal.parse_plain(name).filter(|x| x.fract() == 0.0 && x.abs() < 1e15).map(|x| x as i64)
}

/// A program may print 3 as 3.0. Digits alone stay as they are, so that 01 and 001 remain two names.
pub(super) fn without_zero_fraction(name: &str, decimal: Decimal) -> String {
    match whole_number(name, decimal) {
        Some(number) if name.parse::<i64>().is_err() => number.to_string(),
        _ => name.to_owned(),
    }
}

/// The states that the items of a flag name, each with its probability if it has one. A name may itself hold commas.
pub(super) fn resolve(
    items: &[String],
    known: &[&str],
    flag: &str,
) -> Result<Vec<(String, Option<f64>)>, MdpError> {
    let exact: HashSet<&str> = known.iter().copied().collect();
    let find = |name: &str| {
        [name.to_owned(), tidy(name)].into_iter().find(|name| exact.contains(name.as_str()))
    };
    let one = |item: &str| {
        find(item).map(|state| (state, None)).or_else(|| {
            let (name, probability) = item.rsplit_once('=')?;
            Some((find(name)?, Some(Decimal::Point.parse(probability)?)))
        })
    };
    let unknown = |part: &str| match part.rsplit_once('=') {
        Some((name, probability)) if find(name).is_some() => {
            malformed(format!("{probability:?} in {flag} is not a probability"))
        }
        split => {
            let name = split.map_or(part, |(name, _)| name);
            MdpErrorKind::UnknownState {
                state: name.to_owned(),
                flag: flag.to_owned(),
                suggestion: nearest(name, known.iter().copied()),
            }
            .into()
        }
    };
    let mut states = Vec::new();
    for item in items {
        match one(item) {
            Some(state) => states.push(state),
            None => item.split(',').try_for_each(|part| {
                one(part).map(|state| states.push(state)).ok_or_else(|| unknown(part))
            })?,
        }
    }
    Ok(states)
}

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
            let mut keyed: Vec<(Option<i64>, RawTransition)> = self
                .rows
                .drain(..)
                .map(|mut row| (whole(kind(&mut row.transition)[0]), row))
                .collect();
            keyed.sort_by_key(|(key, _)| *key);
            self.rows = keyed.into_iter().map(|(_, row)| row).collect();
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
            self.assumptions.push(format!(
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
    let (mut counts, mut usual) =
        (HashMap::<&String, usize>::new(), HashMap::<String, &String>::new());
    for name in names {
        *counts.entry(name).or_default() += 1;
        let leader = usual.entry(name.to_lowercase()).or_insert(name);
        if counts[name] > counts[*leader] {
            *leader = name;
        }
    }
    usual.into_iter().map(|(lower, name)| (lower, name.clone())).collect()
}

/// Whether the probabilities of some state and action sum to more than 1.
pub(super) fn is_overfull<'a>(transitions: impl Iterator<Item = &'a Transition>) -> bool {
    let mut sums: HashMap<(&str, &str), f64> = HashMap::new();
    transitions.for_each(|t| *sums.entry((&t.state, &t.action)).or_default() += t.prob);
    sums.values().any(|&sum| sum > 1.0 + 2.0 * SUM_TOLERANCE)
}
