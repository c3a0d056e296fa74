//! Results as tidy CSV: one observation to a line, and an empty field where a value does not exist.

pub(super) mod compare;
pub(super) mod estimates;
pub(super) mod predict;

use crate::estimate::Interval;
use crate::study::{Level, Status, Weights};

/// A name from a user's file. A spreadsheet would run one that begins like a formula and is no plain number, so that gets an
/// apostrophe first.
fn text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@'])
        && !name.parse::<f64>().is_ok_and(f64::is_finite);
    // These would act on a terminal that shows the file.
    let visible: String = name
        .chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() })
        .collect();
    if is_formula { format!("'{visible}") } else { visible }
}

fn number(x: impl Into<Option<f64>>) -> String {
    x.into().map(|x| format!("{x:?}")).unwrap_or_default()
}

fn interval(interval: &Interval) -> [String; 3] {
    [Some(interval.value), interval.lower, interval.upper].map(number)
}

/// An entry's state, action and status, and then the `fields`.
fn entry(
    (state, action): &(String, String),
    status: Status,
    fields: impl IntoIterator<Item = String>,
) -> Vec<String> {
    [text(state), text(action), status.to_string()].into_iter().chain(fields).collect()
}

/// A line for each entry at each of the `levels`, with the further `fields` and their names.
fn entry_table<Key: Copy>(
    entries: &[(String, String)],
    status: &[Status],
    levels: impl IntoIterator<Item = Key>,
    fields: impl Fn(Key, usize) -> Vec<(&'static str, String)>,
) -> Vec<u8> {
    let mut header = vec!["state,action,status"];
    let mut records = Vec::new();
    for level in levels {
        for i in 0..entries.len() {
            let (names, cells): (Vec<_>, Vec<_>) = fields(level, i).into_iter().unzip();
            header.splice(1.., names);
            records.push(entry(&entries[i], status[i], cells));
        }
    }
    table(&header, records.into_iter())
}

/// A line for each weight of each vector. The averages are those at the `levels`.
fn weights(weights: &Weights, levels: &[Level]) -> Vec<u8> {
    let mut vectors = vec![
        ("fixed_point", None, &weights.fixed_point),
        ("coefficient", None, &weights.coefficient),
    ];
    vectors.extend(
        levels.iter().zip(&weights.mean).map(|(level, mean)| ("mean", Some(level.alpha), mean)),
    );
    vectors.extend([
        ("extrapolated", None, &weights.extrapolated),
        ("plug_in", None, &weights.plug_in),
    ]);
    let mut records = Vec::new();
    for (name, alpha, vector) in vectors {
        for (feature, &weight) in vector.iter().enumerate() {
            records.push(vec![name.to_owned(), number(alpha), feature.to_string(), number(weight)]);
        }
    }
    table(&["vector,alpha,feature,weight"], records.into_iter())
}

fn table(header: &[&str], records: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(format!("{}\n", header.join(",")).into_bytes());
    for record in records {
        writer.write_record(record).expect("memory takes records of equal length");
    }
    writer.into_inner().expect("memory needs no flushing")
}
