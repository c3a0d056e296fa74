//! An [`EstimateResult`] as tidy tables.

use super::{entry, table};
use crate::report::estimates::CSV_HEADER;
use crate::study::EstimateResult;

pub(in crate::report) const NAMES: [&str; 2] = ["entries.csv", "levels.csv"];

pub(in crate::report) fn all(result: &EstimateResult) -> [Option<Vec<u8>>; 2] {
    [Some(entries(result)), Some(levels(result))]
}

fn entries(result: &EstimateResult) -> Vec<u8> {
    let record =
        |i: usize| entry(&result.entries[i], result.status[i], &result.estimates().numbers(i));
    table(&["state,action,status", CSV_HEADER], (0..result.entries.len()).map(record))
}

fn levels(result: &EstimateResult) -> Vec<u8> {
    let mut records = Vec::new();
    for level in &result.levels {
        for i in 0..result.entries.len() {
            let numbers = [
                Some(level.alpha),
                Some(level.mean[i]),
                Some(level.stderr[i]),
                level.bias[i],
                level.bias_stderr[i],
            ];
            let mut record = entry(&result.entries[i], result.status[i], &numbers);
            record.push(level.visits[i].to_string());
            records.push(record);
        }
    }
    table(&["state,action,status,alpha,mean,stderr,bias,bias_stderr,visits"], records.into_iter())
}
