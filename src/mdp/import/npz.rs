//! An archive of arrays, found by their names.

use std::io::{Read, Seek};

use zip::ZipArchive;

use super::arrays::Arrays;
use super::columns::{ColumnRole, is_among};
use super::log_arrays::NamedArray;
use super::log_columns::LogColumns;
use super::npy::{Array, Header, NumberKind, shape_of};
use super::other_formats::sparse_matrix;
use super::raw_mdp::RawMdp;
use super::{
    costs_were_negated, counts_were_divided, listed, malformed, needs_option, wrong_option,
};
use crate::linalg::sort_by_number;
use crate::mdp::{LoadOptions, MdpError, MdpErrorKind};
use crate::message::{message, option, option_with};

pub(in crate::mdp) const MAGIC: &[u8] = b"PK";

const TRANSITIONS: &str = "p t transitions transition transitionmatrix transitionprobabilities transitionprobs trans prob probs probability probabilities kernel";
const REWARDS: &str = "r reward rewards rew rewardmatrix";
/// These count only where no array has one of the usual names above, since a `Q` may as well hold values.
const OTHER_TRANSITIONS: &str =
    "txmat q counts count n next nextstate nextstates successor successors";
const OTHER_REWARDS: &str = "rmat c cost costs costmatrix";
const OTHER_DISCOUNT: &str = "beta";
/// The arrays of `scipy.sparse.save_npz`, in all its formats.
const SPARSE_MATRIX: [&str; 3] = ["data", "format", "shape"];
const START: &str = "start mu mu0 p0 d0 rho rho0 isd init initial initialstate startstate initialdistribution startdistribution initialstatedistribution initialstatedistrib";
const TERMINAL: &str = "terminal terminals terminalstates isterminal";

struct Archive<R> {
    zip: ZipArchive<R>,
    /// Of the arrays that have not been used yet.
    names: Vec<String>,
}

/// The arrays of a log. Those of a model are refused.
pub(super) fn read_log_archive(reader: impl Read + Seek) -> Result<Vec<NamedArray>, MdpError> {
    let mut archive = Archive::new(reader)?;
    if !ColumnRole::of_log_header(&archive.names).contains(&Some(ColumnRole::Action)) {
        return Err(MdpErrorKind::ModelForLog.into());
    }
    let mut arrays = Vec::new();
    for name in archive.names.clone() {
        arrays.push(NamedArray { values: archive.array(&name), name, is_labelled: false });
    }
    Ok(arrays)
}

pub(in crate::mdp) fn read_archive(
    reader: impl Read + Seek,
    options: &LoadOptions,
) -> Result<RawMdp, MdpError> {
    options.allow(&["transitions", "rewards", "axes", "model"], "an .npz file")?;
    let mut archive = Archive::new(reader)?;
    if archive.is_log() {
        return Err(MdpErrorKind::LogForModel.into());
    }
    let (transitions, rewards) = archive.pair(options)?;
    let is_cost = ColumnRole::of(&rewards) == Some(ColumnRole::Cost);
    let arrays = Arrays {
        transitions: archive.array(&transitions)?,
        rewards: archive.array(&rewards)?,
        are_counts: ColumnRole::of(&transitions) == Some(ColumnRole::Count),
        are_costs: is_cost && options.rewards.is_none(),
    };
    let (mut raw, states) = arrays.list(options)?;
    if arrays.are_counts {
        raw.assumptions.push(counts_were_divided(&transitions));
    }
    if arrays.are_costs {
        raw.assumptions.push(costs_were_negated(&rewards));
    } else if is_cost {
        raw.assumptions.push(message![
            format!("{rewards:?} was taken as rewards, which are maximised. Without "),
            option("rewards"),
            ", an array of that name is taken as costs."
        ]);
    }

    let is_discount = |name: &str| ColumnRole::of(name) == Some(ColumnRole::Discount);
    let has_usual_name = archive.names.iter().any(|name| is_discount(name));
    if let Some((name, array)) = archive.optional(
        |name| if has_usual_name { is_discount(name) } else { is_among(name, OTHER_DISCOUNT) },
        options.discount.is_some(),
    )? {
        raw.discount = Some(single(&array).ok_or_else(|| {
            needs_option(format!("{name:?} is not one number"), option("discount"))
        })?);
        if !has_usual_name {
            raw.assumptions.push(message![
                format!("{name:?} was taken as the discount. "),
                option("discount"),
                " replaces it."
            ]);
        }
    }
    if let Some((name, array)) =
        archive.optional(|name| is_among(name, START), !options.start.is_empty())?
    {
        raw.start = match (single(&array), array.shape()) {
            (_, &[length]) if length == states => (0..states)
                .map(|state| (state.to_string(), array.get(&[state])))
                .filter(|&(_, p)| p != 0.0)
                .collect(),
            (Some(state), _) => vec![(state.to_string(), 1.0)],
            _ => {
                return Err(needs_option(
                    format!("{name:?} is neither a state nor a probability for each"),
                    option("start"),
                ));
            }
        };
    }
    if let Some((name, array)) = archive.optional(|name| is_among(name, TERMINAL), false)? {
        let values: Vec<f64> =
            (0..array.shape().first().copied().unwrap_or(1)).map(|i| array.get(&[i])).collect();
        let is_mask = values.len() == states
            && (array.header.kind == NumberKind::Bool
                || values.iter().all(|&x| x == 0.0 || x == 1.0));
        let given: Vec<f64> = if is_mask {
            (0..states).filter(|&state| values[state] != 0.0).map(|state| state as f64).collect()
        } else {
            values
        };
        if array.shape().len() > 1
            || (array.header.kind == NumberKind::Bool && !is_mask)
            || given
                .iter()
                .any(|&state| state.fract() != 0.0 || !(0.0..states as f64).contains(&state))
        {
            return Err(malformed(format!(
                "{name:?} is neither a list of states nor a truth value for each"
            )));
        }
        raw.terminal.extend(given.iter().map(f64::to_string));
        raw.knows_terminal = true;
    }
    raw.assumptions.extend(super::were_ignored("arrays", &archive.names));
    Ok(raw)
}

fn single(array: &Array) -> Option<f64> {
    array.shape().iter().all(|&length| length == 1).then(|| array.get(&[]))
}

impl<R: Read + Seek> Archive<R> {
    fn new(reader: R) -> Result<Self, MdpError> {
        let zip = ZipArchive::new(reader)
            .map_err(|error| malformed(format!("the archive is cut short or damaged: {error}")))?;
        let names: Vec<String> = zip
            .file_names()
            .filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned()))
            .collect();
        if names.is_empty() {
            return Err(malformed(
                "the archive holds no NumPy arrays; if it is a workbook, save its sheet as CSV",
            ));
        }
        if SPARSE_MATRIX.iter().all(|part| names.iter().any(|name| name == part)) {
            return Err(sparse_matrix());
        }
        Ok(Self { zip, names })
    }

    /// A model may list its states and actions too, but it has probabilities and no flags.
    fn is_log(&self) -> bool {
        LogColumns::new(&self.names).is_ok_and(|columns| columns.has_terminations())
            && !self.names.iter().any(|name| is_among(name, TRANSITIONS))
    }

    fn open(&mut self, name: &str) -> Result<(impl Read, u64), MdpError> {
        let file = self
            .zip
            .by_name(&format!("{name}.npy"))
            .map_err(|error| malformed(format!("the array {name:?} cannot be read: {error}")))?;
        let size = file.size();
        Ok((file, size))
    }

    fn array(&mut self, name: &str) -> Result<Array, MdpError> {
        let (mut file, size) = self.open(name)?;
        Array::read(&mut file, size, &format!("the array {name:?}"))
    }

    fn header(&mut self, name: &str) -> Result<Header, MdpError> {
        Header::read(&mut self.open(name)?.0, &format!("the array {name:?}"))
    }

    /// The only array of such a name, unless a flag replaces it or it is empty.
    fn optional(
        &mut self,
        is_such: impl Fn(&str) -> bool,
        is_replaced: bool,
    ) -> Result<Option<(String, Array)>, MdpError> {
        let found: Vec<String> = self.names.extract_if(.., |name| is_such(name)).collect();
        match &found[..] {
            [name] if !is_replaced && !self.header(name)?.shape.contains(&0) => {
                Ok(Some((name.clone(), self.array(name)?)))
            }
            [_, _, ..] if !is_replaced => Err(malformed(format!(
                "the arrays {} stand for the same thing; keep one",
                listed(&found)
            ))),
            _ => Ok(None),
        }
    }

    fn named(
        &mut self,
        given: Option<&str>,
        usual: &str,
        flag: &str,
    ) -> Result<Option<String>, MdpError> {
        let all = listed(&self.names);
        let found: Vec<String> = self
            .names
            .extract_if(.., |name| {
                given.map_or_else(|| is_among(name, usual), |given| given == name)
            })
            .collect();
        match (&found[..], given) {
            ([], Some(given)) => {
                Err(wrong_option(flag, given, &format!("one of the arrays {all}")))
            }
            ([_, _, ..], _) => Err(needs_option(
                format!("any of the arrays {} could be the {flag}", listed(&found)),
                option_with(flag, "NAME"),
            )),
            _ => Ok(found.into_iter().next()),
        }
    }

    /// The names of the transitions and the rewards. Of two arrays without telling names, the one with more axes is the transitions.
    fn pair(&mut self, options: &LoadOptions) -> Result<(String, String), MdpError> {
        let all = self.names.clone();
        let mut rewards = self.named(
            options.rewards.as_ref().map(|name| name.to_string_lossy()).as_deref(),
            if options.transitions.is_some() { "" } else { REWARDS },
            "rewards",
        )?;
        let transitions = self.named(options.transitions.as_deref(), TRANSITIONS, "transitions")?;
        if rewards.is_none() {
            rewards = self.named(None, REWARDS, "rewards")?;
        }
        let mut shapes = Vec::new();
        for name in self.names.clone() {
            let is_other = ColumnRole::of(&name) == Some(ColumnRole::Discount)
                || is_among(&name, START)
                || is_among(&name, TERMINAL);
            shapes.extend(
                self.header(&name)
                    .ok()
                    .filter(|header| !is_other && !header.shape.is_empty())
                    .map(|header| (header.shape, name)),
            );
        }
        sort_by_number(&mut shapes, |(shape, _)| shape.len() as f64);
        let only_among = |names: &str| {
            let mut found =
                shapes.iter().map(|(_, name)| name).filter(|name| is_among(name, names));
            let first = found.next()?;
            found.next().is_none().then(|| first.clone())
        };
        let transitions = transitions.or_else(|| only_among(OTHER_TRANSITIONS));
        let rewards = rewards.or_else(|| only_among(OTHER_REWARDS));
        let pair = match (transitions, rewards, &shapes[..]) {
            (Some(transitions), Some(rewards), _) => (transitions, rewards),
            (Some(transitions), None, [(_, only)]) if only.starts_with("arr_") => {
                (transitions, only.clone())
            }
            (None, Some(rewards), [(_, only)]) => (only.clone(), rewards),
            (None, None, [(fewer, rewards), (more, transitions)])
                if fewer.len() < more.len() && rewards.starts_with("arr_") =>
            {
                (transitions.clone(), rewards.clone())
            }
            _ => {
                let describe = |name: &String| {
                    format!(
                        "{name:?} {}",
                        self.header(name).map(|header| shape_of(&header.shape)).unwrap_or_default()
                    )
                };
                let arrays: Vec<String> = all.iter().take(12).map(describe).collect();
                return Err(needs_option(
                    format!(
                        "the names do not tell which of {} are the transitions and the rewards",
                        arrays.join(", ")
                    ),
                    message![
                        option_with("transitions", "NAME"),
                        " and ",
                        option_with("rewards", "NAME")
                    ],
                ));
            }
        };
        self.names.retain(|name| *name != pair.0 && *name != pair.1);
        Ok(pair)
    }
}
