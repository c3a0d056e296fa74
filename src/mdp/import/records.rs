//! Finding the header and the rows of a transition list among its lines.

use std::collections::HashSet;

use super::columns::ColumnRole;
use super::features::name_columns;
use super::lines::{Lines, Record};
use super::number::Decimal;
use super::{listed, malformed};
use crate::mdp::{MdpError, Source};
use crate::message::Message;

/// A space stands for any run of them.
const DELIMITERS: [u8; 5] = *b",;\t| ";
/// More than any title and preamble have, and the header is no longer than this many bytes.
const MAX_PREAMBLE_LINES: usize = 200;
const MAX_HEADER_BYTES: usize = 1 << 16;
/// No list can do without these.
const NEEDED: [ColumnRole; 3] = [ColumnRole::State, ColumnRole::Action, ColumnRole::Next];

/// What a file's rows are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    /// The transitions of a model.
    List,
    /// Observed transitions.
    Log,
    /// Linear features.
    Features,
}

pub(super) struct Records {
    pub header: Record,
    /// Its fields as they stand in the file, by which a repeated header is known.
    written_header: Vec<String>,
    /// Each has a field for every name of the header.
    pub rows: Vec<Record>,
    pub delimiter: u8,
    /// What was taken as no row, though it might be one.
    pub assumptions: Vec<Message>,
}

fn is_payment(role: &Option<ColumnRole>) -> bool {
    matches!(role, Some(ColumnRole::Reward | ColumnRole::Cost))
}

/// The first line that is most like a header, how much so, and its delimiter. Each needed column counts 2, and being
/// neither a comment nor among other words 1.
fn best_header(text: &str, contents: Contents) -> Option<(usize, Record, u8)> {
    let starts = text
        .split_inclusive('\n')
        .scan(0, |start, line| Some(std::mem::replace(start, *start + line.len())));
    let mut best: Option<(usize, Record, u8)> = None;
    for (start, delimiter) in starts
        .take(MAX_PREAMBLE_LINES)
        .flat_map(|start| DELIMITERS.map(|delimiter| (start, delimiter)))
    {
        let head = &text[..text.floor_char_boundary(start + MAX_HEADER_BYTES)];
        let Some(mut line) = Lines::new(head, start, delimiter).next() else { continue };
        // NumPy writes its header as a comment.
        if delimiter == b' ' && line.fields.first().is_some_and(|field| field == "#") {
            line.fields.remove(0);
        }
        let roles = match contents {
            Contents::List => ColumnRole::of_header(&line.fields),
            Contents::Log => ColumnRole::of_log_header(&line.fields),
            Contents::Features => {
                let score = score_as_header_of_features(&line, delimiter, &text[start..]);
                if score > best.as_ref().map_or(0, |best| best.0) {
                    best = Some((score, line, delimiter));
                }
                continue;
            }
        };
        // A title may well speak of states and actions, but among other words.
        let is_prose = delimiter == b' ' && roles.contains(&None);
        let has_reward = roles.iter().any(is_payment);
        let is_clean = has_reward && !is_prose && !text[start..].starts_with("# ");
        let score = 2 * NEEDED.iter().filter(|&&role| roles.contains(&Some(role))).count()
            + usize::from(is_clean);
        if (!is_prose || has_reward && score == 2 * NEEDED.len())
            && score > best.as_ref().map_or(1, |best| best.0)
        {
            best = Some((score, line, delimiter));
        }
        if score > 2 * NEEDED.len() {
            break;
        }
    }
    best
}

/// Any word may name a feature, so a title is told from a header by having its state further on, or only spaces between its words.
fn score_as_header_of_features(line: &Record, delimiter: u8, text: &str) -> usize {
    let (Some(state), action) = name_columns(&line.fields) else { return 0 };
    if line.fields.len() < 2 || delimiter == b' ' && state > 1 {
        return 0;
    }
    1 + 4 * usize::from(delimiter != b' ')
        + 2 * usize::from(action.is_some())
        + usize::from(!text.starts_with("# "))
}

pub(in crate::mdp) fn has_header(text: &str) -> bool {
    best_header(text, Contents::List).is_some_and(|(score, ..)| score >= 2 * NEEDED.len())
}

impl Records {
    pub fn read(source: Source<'_>, contents: Contents) -> Result<Self, MdpError> {
        let Some((_, header, delimiter)) = best_header(source.text, contents) else {
            let usual_header = match contents {
                Contents::List => "state,action,next,prob,reward",
                Contents::Log => "state,action,reward,next,terminated",
                Contents::Features => "state,action,f1,f2",
            };
            return Err(source.point(malformed(format!("no line names the columns; put a header such as `{usual_header}` above the rows")), 0..0));
        };
        let after_header = Lines::new(source.text, header.span.end, delimiter).skip(1);
        let written_header = header.fields.clone();
        let mut records =
            Self { header, written_header, rows: Vec::new(), delimiter, assumptions: Vec::new() };
        records.read_rows(source, after_header)?;
        records.drop_commented_rows(source.text);
        if records.has_row_names(source.text) {
            records.header.fields.insert(0, String::new());
        }
        records.note_quoted_rows(source.text);
        records.fit_rows_to_header(source)?;
        Ok(records)
    }

    /// Replaces the rows by those of a later piece of the same file.
    pub fn read_next_piece(&mut self, source: Source<'_>) -> Result<(), MdpError> {
        self.rows.clear();
        self.read_rows(source, Lines::new(source.text, 0, self.delimiter))?;
        self.drop_commented_rows(source.text);
        self.note_quoted_rows(source.text);
        self.fit_rows_to_header(source)
    }

    /// All these `lines`, but for comments, empty lines, notes, units, rules and repeated headers.
    fn read_rows(
        &mut self,
        source: Source<'_>,
        lines: impl Iterator<Item = Record>,
    ) -> Result<(), MdpError> {
        let mut is_apart = false;
        for row in lines {
            if row.has_open_quote {
                let error =
                    malformed("a quote on this line is not closed on it; close it, or remove it");
                return Err(source.point(error, row.span));
            }
            let is_comment = source.text[row.span.clone()].starts_with('#')
                && (row.fields.len() < NEEDED.len()
                    || row.fields[0].starts_with("# ")
                    || row.fields[0] == "#");
            // A note stands below an empty row, and a row that was cut short does not.
            let filled = row.fields.iter().filter(|field| !field.is_empty()).count();
            let is_note = is_apart && filled == 1 && row.fields[0].contains(' ');
            is_apart = filled == 0 || is_note;
            let is_bracketed = |field: &String| {
                field.is_empty()
                    || field == "-"
                    || field.starts_with(['(', '[']) && field.ends_with([')', ']'])
            };
            let is_units = self.rows.is_empty() && row.fields.iter().all(is_bracketed);
            let is_rule = row.fields.iter().all(|field| field.chars().all(|c| "-:=`".contains(c)));
            if !is_apart
                && !is_comment
                && !is_units
                && !is_rule
                && row.fields != self.written_header
            {
                self.rows.push(row);
            }
        }
        Ok(())
    }

    /// A # without a space may begin a name, which some other field would then mention.
    fn drop_commented_rows(&mut self, text: &str) {
        let later_fields = self.rows.iter().flat_map(|row| &row.fields[1..]);
        let mentioned: HashSet<String> =
            later_fields.filter(|field| field.starts_with('#')).cloned().collect();
        if ColumnRole::of(&self.header.fields[0]) != Some(ColumnRole::State)
            && self.rows.iter().all(|row| row.fields[0].starts_with('#'))
        {
            return;
        }
        let is_commented = |row: &mut Record| {
            text[row.span.clone()].starts_with('#') && !mentioned.contains(&row.fields[0])
        };
        let commented: Vec<String> =
            self.rows.extract_if(.., is_commented).map(|mut row| row.fields.remove(0)).collect();
        if !commented.is_empty() {
            self.assumptions.push(
                format!("The rows that begin with {} were taken as comments.", listed(&commented))
                    .into(),
            );
        }
    }

    /// R's `write.table` begins each row with a name of its own, for which the header has no field.
    fn has_row_names(&self, text: &str) -> bool {
        let has_one_more = |row: &Record| {
            row.fields.len() == self.header.fields.len() + 1
                && row.fields.last().is_some_and(|last| !last.is_empty())
        };
        let firsts: HashSet<&String> = self.rows.iter().map(|row| &row.fields[0]).collect();
        // A decimal comma gives one more field too. R puts its row names in quotes, or they count from 1.
        let is_as_in_r = self.rows.iter().zip(1..).all(|(row, number): (_, usize)| {
            text[row.span.clone()].starts_with('"') || row.fields[0] == number.to_string()
        });
        self.rows.len() > 1
            && self.rows.iter().all(has_one_more)
            && firsts.len() == self.rows.len()
            && (self.delimiter != b',' || is_as_in_r)
    }

    /// Two stray quotes make the rows between them one valid field. Such rows have a number in the reward's place.
    fn note_quoted_rows(&mut self, text: &str) {
        let roles = ColumnRole::of_header(&self.header.fields);
        let Some(column) = roles.iter().position(is_payment) else { return };
        let is_number =
            |field: &str| Decimal::Point.parse(field).or(Decimal::Comma.parse(field)).is_some();
        let mut quoted_rows = Vec::new();
        for row in &self.rows {
            for line in text[row.span.clone()].lines().skip(1) {
                let inside_quotes = line.split('"').next().unwrap_or_default();
                if inside_quotes
                    .split(char::from(self.delimiter))
                    .nth(column)
                    .is_some_and(is_number)
                {
                    quoted_rows.push(line);
                }
            }
        }
        if !quoted_rows.is_empty() {
            self.assumptions.push(format!(
                "These lines look like rows, but stand inside quotes, and so were taken as text: {}. If they are rows, remove the quotes.",
                listed(&quoted_rows)
            ).into());
        }
    }

    fn fit_rows_to_header(&mut self, source: Source<'_>) -> Result<(), MdpError> {
        let names = &mut self.header.fields;
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(named);
        for row in &mut self.rows {
            if row.fields.iter().skip(named).any(|field| !field.is_empty()) {
                let hint = match self.delimiter {
                    b',' => "; a number or a name with a comma needs quotes",
                    _ => "",
                };
                let fields = row.fields.len();
                let message =
                    format!("this row has {fields} fields, and the header has {named}{hint}");
                return Err(source.point(malformed(message), row.span.clone()));
            }
            row.fields.resize(named, String::new());
        }
        Ok(())
    }
}
