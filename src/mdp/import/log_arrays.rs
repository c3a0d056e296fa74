//! A log as named arrays, from an `.npz` file or from memory.
//!
//! The rewards have the shape (T,), or (T, environments) for a vector environment. The other arrays begin with the same
//! axes, and any further ones make a state or an action a tuple. Axes of length 1 do not count.

use std::fmt::Write;

use super::columns::ColumnRole;
use super::log::RowSource;
use super::log_columns::LogColumns;
use super::log_rows::{Row, RowReader};
use super::malformed;
use super::npy::{Array, shape_of};
use super::number::Decimal;
use crate::mdp::MdpError;
use crate::message::Message;

/// The rows that are handed out at a time.
const ROWS_AT_ONCE: usize = 8192;
/// Beyond 2⁵³, doubles no longer tell whole numbers apart.
const MAX_WHOLE_NUMBER: f64 = 9_007_199_254_740_992.0;

/// One column of a log.
pub struct NamedArray {
    /// As a column of a file would be called.
    pub name: String,
    /// Its values, or why they cannot be read. That matters only if the column is needed.
    pub values: Result<Array, MdpError>,
    /// Whether the values are positions among the log's labels. NaN is a missing value either way.
    pub is_labelled: bool,
}

pub(super) struct LogArrays {
    arrays: Vec<NamedArray>,
    labels: Vec<String>,
    columns: LogColumns,
    /// For each column that is read: its array, and how many steps ahead it is.
    places: Vec<Option<(usize, usize)>>,
    steps: usize,
    environments: usize,
    /// The steps that have been handed out.
    done: usize,
}

impl LogArrays {
    pub fn new(arrays: Vec<NamedArray>, labels: Vec<String>) -> Result<Self, MdpError> {
        let mut names: Vec<String> = arrays.iter().map(|array| array.name.clone()).collect();
        let mut sources: Vec<(usize, usize)> = (0..arrays.len()).map(|array| (array, 0)).collect();
        let roles = ColumnRole::of_log_header(&names);
        let shape_of_role = |role: ColumnRole| {
            let array = roles.iter().position(|own| *own == Some(role))?;
            Some((array, arrays[array].values.as_ref().ok()?.shape()))
        };
        for (array, _) in
            arrays.iter().zip(&roles).filter(|(_, role)| **role == Some(ColumnRole::Reward))
        {
            array.values.as_ref().map_err(Clone::clone)?;
        }
        let payments = shape_of_role(ColumnRole::Reward).or(shape_of_role(ColumnRole::Cost));
        let mut axes = payments.map_or(&[][..], |(_, shape)| shape).iter().copied();
        let steps = axes.next().unwrap_or(0);
        let environments = axes.next().unwrap_or(1);
        // Minari keeps one more observation than there are steps.
        let mut longer = None;
        if let Some((states, shape)) = shape_of_role(ColumnRole::State)
            && shape.first() == Some(&(steps + 1))
            && !roles.contains(&Some(ColumnRole::Next))
        {
            longer = Some(states);
            names.push(ColumnRole::Next.usual_name().to_owned());
            sources.push((states, 1));
        }

        let columns = LogColumns::new(&names)?;
        let mut places = Vec::new();
        for (column, &(array, ahead)) in sources.iter().enumerate() {
            let length = steps + usize::from(longer == Some(array));
            let checked = check_shape(&arrays[array], columns.roles[column], length, environments);
            match checked {
                Err(error) if columns.roles[column].is_some() => return Err(error),
                _ => places.push(checked.is_ok().then_some((array, ahead))),
            }
        }
        Ok(Self { arrays, labels, columns, places, steps, environments, done: 0 })
    }

    /// Writes a column's value as a file would have it.
    fn write_field(
        &self,
        column: usize,
        step: usize,
        environment: usize,
        text: &mut String,
    ) -> Result<(), MdpError> {
        text.clear();
        let place = self.places[column].map(|(array, ahead)| (&self.arrays[array], ahead));
        let Some((NamedArray { values: Ok(values), is_labelled, name }, ahead)) = place else {
            text.push('?');
            return Ok(());
        };
        let is_name = is_name(self.columns.roles[column]);
        let parts = values.shape()[1..].iter().product::<usize>() / self.environments;
        let first = ((step + ahead) * self.environments + environment) * parts;
        for part in 0..parts {
            let value = values.get_flat(first + part);
            if value.is_nan() {
                // An empty name is a missing one, but an empty flag would be false.
                *text = if is_name { String::new() } else { "NaN".to_owned() };
                return Ok(());
            }
            if is_name && value.abs() >= MAX_WHOLE_NUMBER {
                return Err(malformed(format!(
                    "{name:?} has {value:e}, which is too large to tell from its neighbours; number its values from 0"
                )));
            }
            if parts > 1 {
                text.push_str(if part == 0 { "(" } else { ", " });
            }
            // Writing to a string cannot fail.
            let _ = match self.labels.get(value as usize).filter(|_| *is_labelled) {
                Some(label) => text.write_str(label),
                None if value.fract() == 0.0 && value.abs() < MAX_WHOLE_NUMBER => {
                    write!(text, "{}", value as i64)
                }
                None => write!(text, "{value:?}"),
            };
        }
        if parts > 1 {
            text.push(')');
        }
        Ok(())
    }
}

fn is_name(role: Option<ColumnRole>) -> bool {
    matches!(role, Some(ColumnRole::State | ColumnRole::Action | ColumnRole::Next))
}

fn check_shape(
    array: &NamedArray,
    role: Option<ColumnRole>,
    steps: usize,
    environments: usize,
) -> Result<(), MdpError> {
    let shape = array.values.as_ref().map_err(Clone::clone)?.shape();
    let leading: &[usize] = if environments > 1 { &[steps, environments] } else { &[steps] };
    let fits = shape
        .strip_prefix(leading)
        .is_some_and(|further| is_name(role) || further.iter().all(|&length| length == 1));
    if fits {
        return Ok(());
    }
    Err(malformed(format!(
        "the columns must be equally long, with one value for each reward: {:?} has the shape {}, where {} is wanted",
        array.name,
        shape_of(shape),
        shape_of(leading)
    )))
}

impl RowSource for LogArrays {
    fn columns(&self) -> &LogColumns {
        &self.columns
    }

    fn next_rows(&mut self, reader: &mut RowReader) -> Result<Option<Vec<Row>>, MdpError> {
        let mut rows = Vec::new();
        let mut fields = vec![String::new(); self.places.len()];
        while self.done < self.steps && rows.len() < ROWS_AT_ONCE {
            for environment in 0..self.environments {
                let in_row = |error: MdpError| malformed(format!("in row {}: {error}", self.done));
                for (column, text) in fields.iter_mut().enumerate() {
                    self.write_field(column, self.done, environment, text).map_err(in_row)?;
                }
                let mut row = reader.row(&self.columns, &fields, Decimal::Point).map_err(in_row)?;
                if self.environments > 1 {
                    row.environment = environment;
                }
                rows.push(row);
            }
            self.done += 1;
        }
        Ok((!rows.is_empty()).then_some(rows))
    }

    /// In steps.
    fn progress(&self) -> (u64, u64) {
        (self.done as u64, self.steps as u64)
    }

    fn rewind(&mut self) -> Result<(), MdpError> {
        self.done = 0;
        Ok(())
    }

    fn assumptions(&self) -> &[Message] {
        &[]
    }
}
