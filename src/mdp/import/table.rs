//! A transition list, with its columns found by name.

use std::collections::HashSet;

use super::columns::ColumnRole;
use super::fields::CsvTable;
use super::lines::Record;
use super::names::{is_missing, is_overfull, tidy};
use super::number::Decimal;
use super::raw_mdp::{RawMdp, RawTransition, distinct};
use super::records::{Contents, Records};
use super::{
    IF_IT_IS_A_LOG, costs_were_negated, counts_were_divided, listed, malformed, needs_option,
    wrong_option,
};
use crate::mdp::{LoadOptions, MdpError, Source, Transition};
use crate::message::{Message, message, option, option_with};

pub(in crate::mdp) fn read_table(
    source: Source<'_>,
    options: &LoadOptions,
) -> Result<RawMdp, MdpError> {
    options.allow(&["model", "decimal"], "a transition list")?;
    let records = Records::read(source, Contents::List)?;
    let mut table = CsvTable {
        source,
        roles: ColumnRole::of_header(&records.header.fields),
        records: &records,
    };
    table.keep_counts_only_if_needed();
    table.check_columns()?;
    let decimal = table.decimal(options)?;
    let chosen = table.chosen(options, decimal)?;
    let mut raw = RawMdp {
        rows: chosen.iter().map(|record| table.row(record, decimal)).collect::<Result<_, _>>()?,
        discount: if options.discount.is_none() { table.discount(&chosen, decimal)? } else { None },
        assumptions: table.assumptions(),
        ..RawMdp::default()
    };
    let other = if decimal == Decimal::Point { Decimal::Comma } else { Decimal::Point };
    let is_doubtful =
        |text: &&str| decimal.parse_plain(text).is_none() && other.parse_plain(text).is_some();
    let payments = chosen.iter().filter_map(|record| table.field(record, table.payment()));
    let grouped = distinct(payments.filter(is_doubtful));
    if !grouped.is_empty() && options.decimal.is_none() {
        raw.assume(format!("The mark in these rewards was taken to group thousands, since other numbers have the other mark: {}.", listed(&grouped)));
    }
    if table.column(ColumnRole::Count).is_some() {
        raw.divide_counts();
    }
    raw.order_numbers(decimal);
    raw.fold_case();
    if table.column(ColumnRole::Probability).or(table.column(ColumnRole::Count)).is_none() {
        if is_overfull(raw.rows.iter().map(|row| &row.transition)) {
            return Err(table.lacks(ColumnRole::Probability).with_advice(IF_IT_IS_A_LOG));
        }
        raw.assume("There is no column `prob`, so every transition was taken as certain.");
    }
    Ok(raw)
}

impl CsvTable<'_> {
    /// Where every action has one row there is nothing to count, and a column such as `n` means something else.
    fn keep_counts_only_if_needed(&mut self) {
        let mut entries = HashSet::new();
        let has_repeats = self.records.rows.iter().any(|record| {
            let entry = [ColumnRole::State, ColumnRole::Action, ColumnRole::Model]
                .map(|role| self.field(record, role));
            !entries.insert(entry)
        });
        if !has_repeats {
            for role in &mut self.roles {
                role.take_if(|role| *role == ColumnRole::Count);
            }
        }
    }

    /// How the lines and the columns were read, where that is not obvious.
    fn assumptions(&self) -> Vec<Message> {
        let mut assumptions = Vec::new();
        let mut ignored = Vec::new();
        for (name, role) in self.records.header.fields.iter().zip(&self.roles) {
            match role {
                None | Some(ColumnRole::Truncated) => ignored.push(name),
                Some(ColumnRole::Cost) => assumptions.push(costs_were_negated(name)),
                Some(ColumnRole::Count) => assumptions.push(counts_were_divided(name)),
                Some(_) => {}
            }
        }
        assumptions.extend(super::were_ignored("columns", &ignored));
        assumptions.extend_from_slice(&self.records.assumptions);
        assumptions
    }

    /// The rows of the one model that is meant.
    fn chosen(&self, options: &LoadOptions, decimal: Decimal) -> Result<Vec<&Record>, MdpError> {
        let all: Vec<&Record> = self.records.rows.iter().collect();
        let Some(column) = self.column(ColumnRole::Model).or(self.column(ColumnRole::Outcome))
        else {
            return options
                .allow(&["decimal"], "a list without a column `model` or `idoutcome`")
                .map(|()| all);
        };
        let models = distinct(all.iter().map(|record| record.fields[column].as_str()));
        let Some(wanted) = options.model.as_deref().map(tidy) else {
            if models.len() > 1 {
                let rows: Vec<RawTransition> =
                    all.iter().map(|record| self.row(record, decimal)).collect::<Result<_, _>>()?;
                if self.roles[column] == Some(ColumnRole::Model)
                    || is_overfull(rows.iter().map(|row| &row.transition))
                {
                    let cause = format!(
                        "the file holds {} models, told apart by {:?}: {}",
                        models.len(),
                        self.records.header.fields[column],
                        listed(&models)
                    );
                    return Err(needs_option(
                        cause,
                        message![option("model"), ", as in ", option_with("model", models[0])],
                    ));
                }
            }
            return Ok(all);
        };
        let is_wanted = |model: &str| {
            model == wanted
                || decimal
                    .parse_plain(model)
                    .is_some_and(|number| Some(number) == wanted.parse().ok())
        };
        if !models.iter().any(|model| is_wanted(model)) {
            return Err(wrong_option("model", &wanted, &format!("one of {}", listed(&models))));
        }
        Ok(all.into_iter().filter(|record| is_wanted(&record.fields[column])).collect())
    }

    fn row(&self, record: &Record, decimal: Decimal) -> Result<RawTransition, MdpError> {
        let ends = self.is_true(record, ColumnRole::Terminated, decimal)?;
        let name = |role: ColumnRole| self.name(record, role, ends);
        let transition = Transition::new(
            name(ColumnRole::State)?,
            name(ColumnRole::Action)?,
            name(ColumnRole::Next)?,
            self.weight(record, decimal)?,
        );
        let transition = transition.reward(self.reward(record, decimal)?);
        Ok(RawTransition { transition, ends, span: record.span.clone() })
    }

    /// The row's probability, or its count.
    fn weight(&self, record: &Record, decimal: Decimal) -> Result<f64, MdpError> {
        match self.number(record, ColumnRole::Count, decimal)? {
            Some(count) if count >= 0.0 && count.is_finite() => Ok(count),
            Some(count) => Err(self
                .at(record, malformed(format!("the `count` is {count}, but must be 0 or more")))),
            None => Ok(self.number(record, ColumnRole::Probability, decimal)?.unwrap_or(1.0)),
        }
    }

    /// It may be given on some rows only.
    fn discount(&self, records: &[&Record], decimal: Decimal) -> Result<Option<f64>, MdpError> {
        let mut found = None;
        for record in records.iter().filter(|record| {
            self.field(record, ColumnRole::Discount).is_some_and(|text| !is_missing(text))
        }) {
            let own = self.number(record, ColumnRole::Discount, decimal)?;
            if found.is_some() && found != own {
                return Err(self.at(
                    record,
                    needs_option("the rows give different discounts", option("discount")),
                ));
            }
            found = own;
        }
        Ok(found)
    }
}
