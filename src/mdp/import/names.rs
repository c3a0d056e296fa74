//! The names of states and actions, as people type them and programs print them.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::malformed;
use super::number::Decimal;
use crate::mdp::limits::SUM_TOLERANCE;
use crate::mdp::{MdpError, MdpErrorKind, Transition, nearest};
use crate::message::{message, option};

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

pub(super) fn whole_number(name: &str, decimal: Decimal) -> Option<i64> {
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
        Some((name, probability)) if find(name).is_some() => malformed(message![
            format!("{probability:?} in "),
            option(flag),
            " is not a probability"
        ]),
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

/// Whether the probabilities of some state and action sum to more than 1.
pub(super) fn is_overfull<'a>(transitions: impl Iterator<Item = &'a Transition>) -> bool {
    let mut sums: HashMap<(&str, &str), f64> = HashMap::new();
    for t in transitions {
        *sums.entry((&t.state, &t.action)).or_default() += t.prob;
    }
    sums.values().any(|&sum| sum > 1.0 + 2.0 * SUM_TOLERANCE)
}
