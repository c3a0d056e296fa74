//! Results as tidy CSV: one observation to a line, and an empty field where a value does not exist. A comparison also
//! has a LaTeX table.

pub(super) mod compare;
pub(super) mod estimate;
mod latex;
pub(super) mod predict;
pub(super) mod run;

use crate::estimate::Interval;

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

/// An entry's state, action and status, and then the numbers.
fn entry(
    (state, action): &(String, String),
    status: crate::study::Status,
    numbers: &[Option<f64>],
) -> Vec<String> {
    [text(state), text(action), status.to_string()]
        .into_iter()
        .chain(numbers.iter().copied().map(number))
        .collect()
}

fn table(header: &[&str], records: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(format!("{}\n", header.join(",")).into_bytes());
    for record in records {
        writer.write_record(record).expect("memory takes records of equal length");
    }
    writer.into_inner().expect("memory needs no flushing")
}
