//! From text to lines of fields. Quotes are parsed by the `csv` crate's core, one field at a time, so that fields may be
//! padded with spaces.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::names::tidy;

/// One line, or several if a quoted field holds line breaks.
#[derive(Default)]
pub(super) struct Record {
    pub fields: Vec<String>,
    pub span: Range<usize>,
    /// Whether some field runs over a line break without being properly quoted.
    pub has_open_quote: bool,
}

pub(super) struct Lines<'a> {
    text: &'a str,
    position: usize,
    delimiter: u8,
    reader: Reader,
}

impl<'a> Lines<'a> {
    /// From byte `position` on. A space as the `delimiter` stands for any run of them.
    pub fn new(text: &'a str, position: usize, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { text, position, delimiter, reader }
    }

    /// Adds the field that begins at `start`, reading no further than `limit`. Returns where it ends, which is at a
    /// delimiter, a line break or the limit.
    fn read_field(&mut self, record: &mut Record, start: usize, limit: usize) -> usize {
        let input = &self.text.as_bytes()[..limit];
        let mut end = start;
        let mut content = Vec::new();
        self.reader.reset();
        while end < limit {
            let mut buffer = [0; 64];
            let (result, read, written) = self.reader.read_field(&input[end..], &mut buffer);
            content.extend_from_slice(&buffer[..written]);
            end += read;
            if matches!(result, ReadFieldResult::Field { .. }) {
                end -= 1;
                break;
            }
        }
        let content = String::from_utf8_lossy(&content);
        if content.contains('\n') {
            // A proper field has a quote at each end, and two for each quote of its content.
            let written = self.text[start..end].trim_end_matches(' ');
            let is_proper = written.ends_with('"')
                && written.matches('"').count() == 2 + 2 * content.matches('"').count();
            record.has_open_quote |= !is_proper;
        }
        record.fields.push(tidy(&content));
        end
    }
}

impl Iterator for Lines<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let rest = self.text.get(self.position..).filter(|rest| !rest.is_empty())?;
        // A comment ends with its line, whatever quotes it has.
        let length = if rest.starts_with("# ") { rest.find(['\n', '\r']) } else { None };
        let limit = self.position + length.unwrap_or(rest.len());

        let mut record = Record::default();
        let mut end = self.position;
        loop {
            let field = self.text[end..limit].trim_start_matches(' ');
            end = limit - field.len();
            if field.is_empty() || field.starts_with(['\n', '\r']) {
                if self.delimiter != b' ' || record.fields.is_empty() {
                    record.fields.push(String::new());
                }
                break;
            }
            end = self.read_field(&mut record, end, limit);
            if end == limit || self.text.as_bytes()[end] != self.delimiter {
                break;
            }
            end += 1;
        }
        record.span = self.position..end;
        self.position = end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 };
        Some(record)
    }
}
