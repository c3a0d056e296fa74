//! A transition list, with its columns found by name.

use std::collections::HashSet;

use super::columns::Role;
use super::lines::Record;
use super::listing::{Listing, Row, distinct};
use super::names::{is_missing, is_overfull, tidy};
use super::number::{Decimal, Evidence, weigh};
use super::records::Records;
use super::{costs_were_negated, counts_were_divided, listed, malformed, unsettled};
use crate::mdp::{LoadOptions, MdpError, Source, Transition};

struct Table<'a> {
    source: Source<'a>,
    records: Records,
    roles: Vec<Option<Role>>,
}

pub(in crate::mdp) fn read_table(
    source: Source<'_>,
    options: &LoadOptions,
) -> Result<Listing, MdpError> {
    options.allow(&["--model", "--decimal"], "a transition list")?;
    let records = Records::read(source)?;
    let mut table = Table { source, roles: Role::of_header(&records.header.fields), records };
    table.keep_counts_only_if_needed();
    table.check_columns()?;
    let decimal = table.decimal(options)?;
    let chosen = table.chosen(options, decimal)?;
    let mut listing = Listing {
        rows: chosen.iter().map(|record| table.row(record, decimal)).collect::<Result<_, _>>()?,
        discount: if options.discount.is_none() { table.discount(&chosen, decimal)? } else { None },
        assumptions: table.assumptions(),
        ..Listing::default()
    };
    let other = if decimal == Decimal::Point { Decimal::Comma } else { Decimal::Point };
    let is_doubtful =
        |text: &&str| decimal.parse_plain(text).is_none() && other.parse_plain(text).is_some();
    let payments = chosen.iter().filter_map(|record| table.field(record, table.payment()));
    let grouped = distinct(payments.filter(is_doubtful));
    if !grouped.is_empty() && options.decimal.is_none() {
        listing.assumptions.push(format!("The mark in these rewards was taken to group thousands, since other numbers have the other mark: {}.", listed(&grouped)));
    }
    if table.column(Role::Count).is_some() {
        listing.divide_counts();
    }
    listing.order_numbers(decimal);
    listing.fold_case();
    if table.column(Role::Probability).or(table.column(Role::Count)).is_none() {
        if is_overfull(listing.rows.iter().map(|row| &row.transition)) {
            return Err(table.lacks(Role::Probability));
        }
        listing.assumptions.push(
            "There is no column `prob`, so every transition was taken as certain.".to_owned(),
        );
    }
    Ok(listing)
}

impl Table<'_> {
    fn column(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|own| *own == Some(role))
    }

    fn field<'r>(&self, record: &'r Record, role: Role) -> Option<&'r str> {
        Some(&record.fields[self.column(role)?])
    }

    /// `Reward`, or `Cost` in a list of costs.
    fn payment(&self) -> Role {
        if self.column(Role::Cost).is_some() { Role::Cost } else { Role::Reward }
    }

    /// Where every action has one row there is nothing to count, and a column such as `n` means something else.
    fn keep_counts_only_if_needed(&mut self) {
        let mut entries = HashSet::new();
        let has_repeats = self.records.rows.iter().any(|record| {
            let entry =
                [Role::State, Role::Action, Role::Model].map(|role| self.field(record, role));
            !entries.insert(entry)
        });
        if !has_repeats {
            for role in &mut self.roles {
                role.take_if(|role| *role == Role::Count);
            }
        }
    }

    /// How the lines and the columns were read, where that is not obvious.
    fn assumptions(&self) -> Vec<String> {
        let mut assumptions = Vec::new();
        let mut ignored = Vec::new();
        for (name, role) in self.records.header.fields.iter().zip(&self.roles) {
            match role {
                None => ignored.push(name),
                Some(Role::Cost) => assumptions.push(costs_were_negated(name)),
                Some(Role::Count) => assumptions.push(counts_were_divided(name)),
                Some(_) => {}
            }
        }
        if !ignored.is_empty() {
            assumptions
                .push(format!("These columns were taken not to matter: {}.", listed(&ignored)));
        }
        assumptions.extend_from_slice(&self.records.assumptions);
        assumptions
    }

    fn at(&self, record: &Record, error: MdpError) -> MdpError {
        self.source.point(error, record.span.clone())
    }

    fn lacks(&self, role: Role) -> MdpError {
        self.at(&self.records.header, malformed(format!("no column is called `{}`, or anything that is known to mean it; rename the one that does", role.usual_name())))
    }

    fn check_columns(&self) -> Result<(), MdpError> {
        let names = &self.records.header.fields;
        for (column, role) in self.roles.iter().enumerate() {
            let Some(role) = role.filter(|&role| role != Role::Index) else { continue };
            if let Some(first) = self.column(role).filter(|&first| first != column) {
                let message = format!(
                    "both {:?} and {:?} could be the column `{}`; rename or remove one",
                    names[first],
                    names[column],
                    role.usual_name()
                );
                return Err(self.at(&self.records.header, malformed(message)));
            }
        }
        let missing = [Role::State, Role::Action, Role::Next, self.payment()]
            .into_iter()
            .find(|&role| self.column(role).is_none());
        missing.map_or(Ok(()), |role| Err(self.lacks(role)))
    }

    fn decimal(&self, options: &LoadOptions) -> Result<Decimal, MdpError> {
        match options.decimal.as_deref() {
            Some("point" | ".") => return Ok(Decimal::Point),
            Some("comma" | ",") => return Ok(Decimal::Comma),
            Some(other) => {
                return Err(malformed(format!(
                    "--decimal is {other:?}, but must be point or comma"
                )));
            }
            None => {}
        }
        // A probability or a discount is no thousand, so its mark is a decimal one.
        let fields = |role| {
            self.records.rows.iter().filter_map(move |record| {
                self.field(record, role).map(|text| (text, (text, record)))
            })
        };
        let mark = fields(Role::Probability)
            .chain(fields(Role::Discount))
            .find_map(|(text, _)| text.chars().find(|c| ".,".contains(*c)));
        if let Some(mark) = mark {
            return Ok(if mark == '.' { Decimal::Point } else { Decimal::Comma });
        }
        match weigh(
            fields(self.payment()).chain(fields(Role::Count)),
            self.records.delimiter == b',',
        ) {
            Evidence::For(decimal) => Ok(decimal),
            Evidence::Ambiguous((text, record)) => Err(self.at(
                record,
                unsettled(
                    format!("the mark in {text:?} may be a decimal one, or group thousands"),
                    "--decimal point or --decimal comma",
                ),
            )),
        }
    }

    /// The rows of the one model that is meant.
    fn chosen(&self, options: &LoadOptions, decimal: Decimal) -> Result<Vec<&Record>, MdpError> {
        let all: Vec<&Record> = self.records.rows.iter().collect();
        let Some(column) = self.column(Role::Model).or(self.column(Role::Outcome)) else {
            return options
                .allow(&["--decimal"], "a list without a column `model` or `idoutcome`")
                .map(|()| all);
        };
        let models = distinct(all.iter().map(|record| record.fields[column].as_str()));
        let Some(wanted) = options.model.as_deref().map(tidy) else {
            if models.len() > 1 {
                let rows: Vec<Row> =
                    all.iter().map(|record| self.row(record, decimal)).collect::<Result<_, _>>()?;
                if self.roles[column] == Some(Role::Model)
                    || is_overfull(rows.iter().map(|row| &row.transition))
                {
                    let cause = format!(
                        "the file holds {} models, told apart by {:?}: {}",
                        models.len(),
                        self.records.header.fields[column],
                        listed(&models)
                    );
                    return Err(unsettled(
                        cause,
                        format!("--model, as in --model {}", models[0].escape_debug()),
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
            return Err(malformed(format!(
                "there is no model {wanted:?} for --model; the file has {}",
                listed(&models)
            )));
        }
        Ok(all.into_iter().filter(|record| is_wanted(&record.fields[column])).collect())
    }

    fn number(
        &self,
        record: &Record,
        role: Role,
        decimal: Decimal,
    ) -> Result<Option<f64>, MdpError> {
        let Some(text) = self.field(record, role) else { return Ok(None) };
        let fault = || match text {
            "" => self.empty(record, role),
            _ => self.at(
                record,
                malformed(format!(
                    "the `{}` {text:?} is not a number with a decimal {}",
                    role.usual_name(),
                    if decimal == Decimal::Point { "point" } else { "comma" }
                )),
            ),
        };
        decimal.parse(text).map(Some).ok_or_else(fault)
    }

    fn empty(&self, record: &Record, role: Role) -> MdpError {
        self.at(
            record,
            malformed(format!(
                "this row has no `{}`; fill it in, or see whether the file is cut short",
                role.usual_name()
            )),
        )
    }

    fn row(&self, record: &Record, decimal: Decimal) -> Result<Row, MdpError> {
        let ends = match self
            .field(record, Role::Terminated)
            .unwrap_or_default()
            .to_lowercase()
            .as_str()
        {
            "true" | "t" | "yes" | "y" | "x" | "wahr" | "vrai" | "verdadero" => true,
            "" | "false" | "f" | "no" | "n" | "falsch" | "faux" | "falso" => false,
            other => match decimal.parse_plain(other) {
                Some(number @ (0.0 | 1.0)) => number == 1.0,
                _ => {
                    return Err(self.at(
                        record,
                        malformed(format!("`terminated` is {other:?}, but must be true or false")),
                    ));
                }
            },
        };
        let name = |role: Role| match self.field(record, role).unwrap_or_default() {
            "" if !(ends && role == Role::Next) => Err(self.empty(record, role)),
            name => Ok(name),
        };
        let transition = Transition::new(
            name(Role::State)?,
            name(Role::Action)?,
            name(Role::Next)?,
            self.weight(record, decimal)?,
        );
        let transition = transition.reward(self.reward(record, decimal)?);
        Ok(Row { transition, ends, span: record.span.clone() })
    }

    /// The row's probability, or its count.
    fn weight(&self, record: &Record, decimal: Decimal) -> Result<f64, MdpError> {
        match self.number(record, Role::Count, decimal)? {
            Some(count) if count >= 0.0 && count.is_finite() => Ok(count),
            Some(count) => Err(self
                .at(record, malformed(format!("the `count` is {count}, but must be 0 or more")))),
            None => Ok(self.number(record, Role::Probability, decimal)?.unwrap_or(1.0)),
        }
    }

    /// A cost counts as minus a reward. Either may be infinite, to mark an unavailable action.
    fn reward(&self, record: &Record, decimal: Decimal) -> Result<f64, MdpError> {
        let role = self.payment();
        let text =
            self.field(record, role).unwrap_or_default().replace('−', "-").replace('∞', "inf");
        let value = match text.parse::<f64>() {
            Ok(infinity) if infinity.is_infinite() && text.to_lowercase().contains("inf") => {
                infinity
            }
            _ => self.number(record, role, decimal)?.unwrap_or_default(),
        };
        // 0 − x, because −x would make a cost of 0 a reward of −0.
        Ok(if role == Role::Cost { 0.0 - value } else { value })
    }

    /// It may be given on some rows only.
    fn discount(&self, records: &[&Record], decimal: Decimal) -> Result<Option<f64>, MdpError> {
        let mut found = None;
        for record in records.iter().filter(|record| {
            self.field(record, Role::Discount).is_some_and(|text| !is_missing(text))
        }) {
            let own = self.number(record, Role::Discount, decimal)?;
            if found.is_some() && found != own {
                return Err(
                    self.at(record, unsettled("the rows give different discounts", "--discount"))
                );
            }
            found = own;
        }
        Ok(found)
    }
}
