//! From text to a header and rows of fields.

use std::collections::HashSet;
use std::ops::Range;

use super::columns::Role;
use super::malformed;
use super::names::tidy;
use crate::mdp::{MdpError, Source};

/// A space stands for any run of them.
const DELIMITERS: [u8; 5] = *b",;\t| ";
/// More than any title and preamble have, and the header is no longer than this many bytes.
const MAX_PREAMBLE_LINES: usize = 200;
const MAX_HEADER_BYTES: usize = 1 << 16;
/// No list can do without these.
const NEEDED: [Role; 3] = [Role::State, Role::Action, Role::Next];

pub(super) struct Record {
    pub fields: Vec<String>,
    pub span: Range<usize>,
}

pub(super) struct Records {
    pub header: Record,
    /// Each has a field for every name of the header.
    pub rows: Vec<Record>,
    pub delimiter: u8,
    /// The first fields of the rows that were taken as commented out, though they might be data.
    pub commented: Vec<String>,
}

/// The csv crate takes a quote that follows a space as part of the field, so spaces before a field are dropped first.
fn fields(line: &str, delimiter: u8) -> Vec<String> {
    let (mut packed, mut is_quoted, mut is_fresh) = (String::new(), false, true);
    for c in line.trim_end_matches(['\r', '\n', ' ']).chars() {
        if c == ' ' && is_fresh {
            continue;
        }
        is_quoted ^= c == '"' && (is_fresh || is_quoted || packed.ends_with('"'));
        is_fresh = !is_quoted && c == char::from(delimiter);
        packed.push(c);
    }
    if !packed.contains('"') {
        return packed.split(char::from(delimiter)).map(tidy).collect();
    }
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .from_reader(packed.as_bytes());
    reader
        .records()
        .next()
        .and_then(Result::ok)
        .map_or_else(Vec::new, |record| record.iter().map(tidy).collect())
}

/// The lines from byte `from` on, with their places. One goes on past a line break inside a quoted field.
fn lines(text: &str, from: usize, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut start = from;
    std::iter::from_fn(move || {
        let (rest, mut is_quoted, mut before) =
            (text.get(start..).filter(|rest| !rest.is_empty())?, false, delimiter);
        let is_comment = rest.starts_with("# ");
        let end = rest.bytes().position(|byte| {
            is_quoted ^= byte == b'"' && (is_quoted || before == delimiter || before == b'"');
            before = if byte == b' ' && delimiter != b' ' { before } else { byte };
            (is_comment || !is_quoted) && matches!(byte, b'\n' | b'\r')
        });
        let span = start..start + end.unwrap_or(rest.len());
        start = span.end + if text[span.end..].starts_with("\r\n") { 2 } else { 1 };
        Some(Record { fields: fields(&text[span.clone()], delimiter), span })
    })
}

/// The first line that is most like a header, how much so, and its delimiter. Each needed column counts 2, and being
/// neither a comment nor among other words 1.
fn best_header(text: &str) -> Option<(usize, Record, u8)> {
    let starts = text
        .split_inclusive('\n')
        .scan(0, |start, line| Some(std::mem::replace(start, *start + line.len())));
    let mut best: Option<(usize, Record, u8)> = None;
    for (start, delimiter) in starts
        .take(MAX_PREAMBLE_LINES)
        .flat_map(|start| DELIMITERS.map(|delimiter| (start, delimiter)))
    {
        let Some(mut line) =
            lines(&text[..text.floor_char_boundary(start + MAX_HEADER_BYTES)], start, delimiter)
                .next()
        else {
            continue;
        };
        // NumPy writes its header as a comment.
        if delimiter == b' ' && line.fields.first().is_some_and(|field| field == "#") {
            line.fields.remove(0);
        }
        let roles: Vec<Option<Role>> = line.fields.iter().map(|name| Role::of(name)).collect();
        // A title may well speak of states and actions, but among other words.
        let is_prose = delimiter == b' ' && roles.contains(&None);
        let has_reward = roles.contains(&Some(Role::Reward));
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

pub(in crate::mdp) fn has_header(text: &str) -> bool {
    best_header(text).is_some_and(|(score, ..)| score >= 2 * NEEDED.len())
}

impl Record {
    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

impl Records {
    pub fn read(source: Source<'_>) -> Result<Self, MdpError> {
        let Some((_, mut header, delimiter)) = best_header(source.text) else {
            return Err(source.point(malformed("no line names the columns; put a header such as `state,action,next,prob,reward` above the rows"), 0..0));
        };
        let (mut rows, mut is_apart): (Vec<Record>, _) = (Vec::new(), false);
        for row in lines(source.text, header.span.end, delimiter).skip(1) {
            let is_comment = source.text[row.span.clone()].starts_with('#')
                && (row.fields.len() < NEEDED.len()
                    || row.fields[0].starts_with("# ")
                    || row.fields[0] == "#");
            // A line break in a name is rare, and a quote that swallows the rows below it would go unseen.
            let line = &source.text[row.span.clone()];
            let is_row = |part: &str| {
                part.matches(char::from(delimiter)).count() + 1
                    >= header.fields.len().saturating_sub(1).max(NEEDED.len())
            };
            if line.contains('\n')
                && (line.matches('"').count() % 2 == 1
                    || line
                        .lines()
                        .skip(1)
                        .any(|part| is_row(part.split('"').next().unwrap_or_default())))
            {
                return Err(source.point(
                    malformed("a quote on this line is not closed on it; close it, or remove it"),
                    row.span,
                ));
            }
            // A note stands below an empty row, and a row that was cut short does not.
            let is_note = is_apart && row.filled() == 1 && row.fields[0].contains(' ');
            is_apart = row.filled() == 0 || is_note;
            let is_bracketed = |field: &String| {
                field.is_empty()
                    || field == "-"
                    || field.starts_with(['(', '[']) && field.ends_with([')', ']'])
            };
            let is_units = rows.is_empty() && row.fields.iter().all(is_bracketed);
            let is_rule = row.fields.iter().all(|field| field.chars().all(|c| "-:=`".contains(c)));
            if !is_apart && !is_comment && !is_units && !is_rule && row.fields != header.fields {
                rows.push(row);
            }
        }
        // A # without a space may begin a name, which some other field would then mention.
        let mentioned: HashSet<String> = rows
            .iter()
            .flat_map(|row| &row.fields[1..])
            .filter(|field| field.starts_with('#'))
            .cloned()
            .collect();
        let is_data = Role::of(&header.fields[0]) != Some(Role::State)
            && rows.iter().all(|row| row.fields[0].starts_with('#'));
        let is_commented = |row: &mut Record| {
            !is_data
                && source.text[row.span.clone()].starts_with('#')
                && !mentioned.contains(&row.fields[0])
        };
        let commented =
            rows.extract_if(.., is_commented).map(|mut row| row.fields.remove(0)).collect();
        // R gives its row names no name in the header.
        let has_one_more = |row: &Record| {
            row.fields.len() == header.fields.len() + 1
                && row.fields.last().is_some_and(|last| !last.is_empty())
        };
        let firsts: HashSet<&String> = rows.iter().map(|row| &row.fields[0]).collect();
        if rows.len() > 1
            && rows.iter().all(has_one_more)
            && firsts.len() == rows.len()
            && delimiter != b','
        {
            header.fields.insert(0, String::new());
        }
        let named =
            header.fields.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        header.fields.truncate(named);
        for row in &mut rows {
            if row.fields.iter().skip(named).any(|field| !field.is_empty()) {
                let hint = if delimiter == b',' {
                    "; a number or a name with a comma needs quotes"
                } else {
                    ""
                };
                return Err(source.point(
                    malformed(format!(
                        "this row has {} fields, and the header has {named}{hint}",
                        row.fields.len()
                    )),
                    row.span.clone(),
                ));
            }
            row.fields.resize(named, String::new());
        }
        Ok(Self { header, rows, delimiter, commented })
    }
}
