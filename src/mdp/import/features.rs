//! Linear features from a CSV file or a NumPy array.

use std::io::Cursor;
use std::path::Path;

use super::columns::{ColumnRole, is_among};
use super::lines::Record;
use super::names::without_zero_fraction;
use super::npy::{Array, MAGIC, shape_of};
use super::number::{Decimal, Evidence, detect_decimal_mark};
use super::records::{Contents, Records};
use super::{malformed, other_format, were_ignored};
use crate::mdp::features::{FeatureRows, Features, Row, terms_of};
use crate::mdp::file::{decode, open, read_all};
use crate::mdp::{Mdp, MdpError, Source};

impl Mdp {
    pub(in crate::mdp) fn read_features(&self, path: &Path) -> Result<Features, MdpError> {
        let (file, size) = open(path)?;
        let bytes = read_all(file, size, path)?;
        let name = path.to_string_lossy();
        if bytes.starts_with(MAGIC) {
            let array =
                Array::read(&mut Cursor::new(&bytes), bytes.len() as u64, &format!("{name:?}"))?;
            return of_array(self, &array);
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if extension == "npz" {
            return Err(malformed(
                "features are one array; save it with `numpy.save`, as an `.npy` file",
            ));
        }
        let text = decode(&bytes).map_err(|error| other_format(&extension).unwrap_or(error))?;
        of_table(self, Source::new(&name, &text))
    }
}

/// The same MDP with the features in an array of shape (S, A, d), (S, d) or (entries, d).
pub fn mdp_with_feature_array(mdp: &Mdp, array: &Array) -> Result<Mdp, MdpError> {
    Ok(mdp.with_unnamed_features(of_array(mdp, array)?))
}

/// The columns of a header that name the state and the action. A feature may well be called `a` or `s`, so such short names
/// count only where no column is called `state`.
pub(super) fn name_columns(header: &[String]) -> (Option<usize>, Option<usize>) {
    let named = |names: &str| header.iter().position(|name| is_among(name, names));
    let with_role = |role| header.iter().position(|name| ColumnRole::of(name) == Some(role));
    let action = named("action actions");
    match named("state states") {
        Some(state) => (Some(state), action),
        None => (with_role(ColumnRole::State), action.or(with_role(ColumnRole::Action))),
    }
}

fn of_table(mdp: &Mdp, source: Source<'_>) -> Result<Features, MdpError> {
    let records = Records::read(source, Contents::Features)?;
    let header = &records.header;
    let at = |record: &Record, error: MdpError| source.point(error, record.span.clone());
    let (state_column, action_column) = name_columns(&header.fields);
    let mut columns = Vec::new();
    let mut ignored = Vec::new();
    for (column, name) in header.fields.iter().enumerate() {
        let is_name = Some(column) == state_column || Some(column) == action_column;
        let is_row_number =
            Some(column) < state_column && ColumnRole::of(name) == Some(ColumnRole::Index);
        if is_name || is_row_number {
            continue;
        }
        // NaN counts as a number here, so that it is refused with its line.
        let is_number = |field: &str| {
            number(field, Decimal::Point).or(number(field, Decimal::Comma)).is_some()
                || field.parse::<f64>().is_ok()
        };
        if records.rows.is_empty() || records.rows.iter().any(|row| is_number(&row.fields[column]))
        {
            columns.push(column);
        } else {
            ignored.push(name);
        }
    }
    let numbers = records
        .rows
        .iter()
        .flat_map(|row| columns.iter().map(move |&column| (row.fields[column].as_str(), row)));
    let decimal = match detect_decimal_mark(numbers, records.delimiter == b',') {
        Evidence::For(decimal) => decimal,
        Evidence::Ambiguous(row) => {
            let cause = "a mark in this row may be a decimal one, or group thousands; save the file with commas between its fields and decimal points";
            return Err(at(row, malformed(cause)));
        }
    };

    let mut rows = FeatureRows::new(mdp, columns.len(), action_column.is_none())
        .map_err(|kind| at(header, kind.into()))?;
    for record in &records.rows {
        let name = |column: usize, is_known: &dyn Fn(&str) -> bool| {
            let field = &record.fields[column];
            if is_known(field) { field.clone() } else { without_zero_fraction(field, decimal) }
        };
        let state = name(state_column.unwrap_or_default(), &|name| rows.has_state(name));
        let action = action_column.map(|column| name(column, &|name| rows.has_action(name)));
        let Some(row) =
            rows.find(&state, action.as_deref()).map_err(|kind| at(record, kind.into()))?
        else {
            continue;
        };
        let mut values = Vec::new();
        for &column in &columns {
            let field = &record.fields[column];
            let no_number = || {
                malformed(format!(
                    "{field:?} in the column {:?} is not a number",
                    header.fields[column]
                ))
            };
            values.push(number(field, decimal).ok_or_else(|| at(record, no_number()))?);
        }
        rows.add(row, terms_of(values).collect()).map_err(|kind| at(record, kind.into()))?;
    }
    let mut features =
        rows.finish().map_err(|kind| at(records.rows.last().unwrap_or(header), kind.into()))?;
    features.assumption = were_ignored("columns of the features have no numbers, and", &ignored);
    Ok(features)
}

/// pandas writes one-hot columns as `True` and `False`.
fn number(field: &str, decimal: Decimal) -> Option<f64> {
    decimal.parse(field).or_else(|| field.to_lowercase().parse::<bool>().ok().map(f64::from))
}

/// The name at each position of an axis of this `length`: the `names` in their order, or else the positions' own numbers. Those
/// may go up to `most`, since terminal states have numbers too.
fn axis(names: &[&str], length: usize, most: usize) -> Option<Vec<String>> {
    if length == names.len() {
        return Some(names.iter().map(|&name| name.to_owned()).collect());
    }
    let fits = |name: &&str| name.parse().is_ok_and(|number: usize| number < length);
    (length <= most && names.iter().all(fits))
        .then(|| (0..length).map(|number| number.to_string()).collect())
}

/// One more than the largest number among the `names`.
fn numbered_length<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    names
        .filter_map(|name| name.parse::<usize>().ok())
        .max()
        .map_or(0, |last| last.saturating_add(1))
}

fn of_array(mdp: &Mdp, array: &Array) -> Result<Features, MdpError> {
    let state_names = mdp.state_names();
    let action_names = mdp.action_names();
    let all_states = mdp.states().iter().chain(mdp.terminal_states()).map(String::as_str);
    let most_states = mdp.squares().unwrap_or(numbered_length(all_states));
    let misfit = || {
        malformed(format!(
            "the features have the shape {}, but {:?} needs ({states}, {}, d) by state and action, or ({states}, d) by state",
            shape_of(array.shape()),
            mdp.name(),
            action_names.len(),
            states = state_names.len(),
        ))
    };
    let (states, actions, width) = match *array.shape() {
        [states, width] => (axis(&state_names, states, most_states), None, width),
        [states, actions, width] => {
            let most_actions = numbered_length(action_names.iter().copied());
            let actions = axis(&action_names, actions, most_actions).ok_or_else(misfit)?;
            (axis(&state_names, states, most_states), Some(actions), width)
        }
        _ => return Err(misfit()),
    };
    let terms =
        |row: usize| terms_of((0..width).map(|i| array.get_flat(row * width + i))).collect();
    let Some(states) = states else {
        if array.shape() != [mdp.entries().len(), width] {
            return Err(misfit());
        }
        let mut rows = FeatureRows::new(mdp, width, false)?;
        for entry in 0..mdp.entries().len() {
            rows.add(Row::Entry(entry), terms(entry))?;
        }
        return Ok(rows.finish()?);
    };
    let mut rows = FeatureRows::new(mdp, width, actions.is_none())?;
    let actions: Vec<Option<&str>> = match &actions {
        Some(names) => names.iter().map(|name| Some(name.as_str())).collect(),
        None => vec![None],
    };
    for (i, state) in states.iter().enumerate() {
        for (j, &action) in actions.iter().enumerate() {
            if rows.has_state(state)
                && action.is_none_or(|action| rows.has_action(action))
                && let Some(row) = rows.find(state, action)?
            {
                rows.add(row, terms(i * actions.len() + j))?;
            }
        }
    }
    Ok(rows.finish()?)
}
