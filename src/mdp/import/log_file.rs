//! A log in a CSV or TSV file, read piece by piece.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use super::fields::CsvTable;
use super::lines::Record;
use super::log::RowSource;
use super::log_columns::{LogColumns, is_model};
use super::log_rows::{Row, RowReader};
use super::number::Decimal;
use super::pieces::Pieces;
use super::records::{Contents, Records};
use super::{malformed, other_format};
use crate::mdp::file::{is_ron, open, unreadable};
use crate::mdp::{LoadOptions, MdpError, MdpErrorKind, Source};
use crate::message::Message;

/// Each piece may add a remark about its comments or quotes, and the first few are enough.
const MAX_ASSUMPTIONS: usize = 4;

pub(super) struct LogFile<'a> {
    path: &'a Path,
    pieces: Pieces<'a, File>,
    /// The same file, to ask how far it has been read.
    file: File,
    size: u64,
    origin: String,
    /// Of these, only `decimal` applies.
    options: LoadOptions,
    /// The first piece, until its rows are handed out.
    first_piece: Option<String>,
    lines_before: usize,
    records: Records,
    columns: LogColumns,
    /// `None` until a reward shows it.
    decimal: Option<Decimal>,
}

impl<'a> LogFile<'a> {
    /// Reads the header.
    pub fn open(
        path: &'a Path,
        extension: &str,
        decimal: Option<String>,
    ) -> Result<Self, MdpError> {
        let origin = path.to_string_lossy().into_owned();
        let (file, size) = open(path)?;
        let mut pieces = Pieces::new(file.try_clone().map_err(unreadable(path))?, path);
        let name_the_format = |error: MdpError| match other_format(extension) {
            Some(_) => malformed(format!(
                "a log must be CSV, TSV or .npz, and this is a .{extension} file; convert it, or give its columns to `qbias.estimate` in Python"
            )),
            None => error,
        };
        let text = pieces.next().map_err(name_the_format)?.unwrap_or_default();
        if is_ron(&text) {
            return Err(MdpErrorKind::ModelForLog.into());
        }
        let source = Source::new(&origin, &text);
        let records = Records::read(source, Contents::Log).map_err(name_the_format)?;
        let columns = LogColumns::new(&records.header.fields)
            .map_err(|error| name_the_format(source.point(error, records.header.span.clone())))?;
        if !records.rows.is_empty() && is_model(source, &records, pieces.is_at_end) {
            return Err(MdpErrorKind::ModelForLog.into());
        }
        Ok(Self {
            path,
            pieces,
            file,
            size,
            origin,
            options: LoadOptions { decimal, ..LoadOptions::default() },
            first_piece: Some(text),
            lines_before: 0,
            records,
            columns,
            decimal: None,
        })
    }
}

impl RowSource for LogFile<'_> {
    fn columns(&self) -> &LogColumns {
        &self.columns
    }

    fn next_rows(&mut self, reader: &mut RowReader) -> Result<Option<Vec<Row>>, MdpError> {
        let is_first = self.first_piece.is_some();
        let text = if is_first { self.first_piece.take() } else { self.pieces.next()? };
        let Some(text) = text else { return Ok(None) };
        let source = Source { lines_before: self.lines_before, ..Source::new(&self.origin, &text) };
        if !is_first {
            self.records.read_next_piece(source)?;
            self.records.assumptions.truncate(MAX_ASSUMPTIONS);
        }
        self.lines_before += text.matches('\n').count();

        let table = CsvTable { source, records: &self.records, roles: self.columns.roles.clone() };
        let decimal = self.decimal.map_or_else(|| table.decimal(&self.options), Ok)?;
        let has_mark = |record: &Record| {
            table.field(record, table.payment()).is_some_and(|reward| reward.contains(['.', ',']))
        };
        if self.records.rows.iter().any(has_mark) {
            self.decimal = Some(decimal);
        }
        let mut rows = Vec::new();
        for record in &self.records.rows {
            let row = reader.row(&self.columns, &record.fields, decimal);
            rows.push(row.map_err(|error| table.at(record, error))?);
        }
        Ok(Some(rows))
    }

    /// In bytes. Of a pipe neither is known.
    fn progress(&self) -> (u64, u64) {
        (&self.file).stream_position().map_or((0, 0), |position| (position, self.size))
    }

    fn rewind(&mut self) -> Result<(), MdpError> {
        if !self.path.is_file() {
            return Err(malformed(
                "this log has to be read twice, to find out how its episodes end, and a pipe cannot be; save it as a file",
            ));
        }
        *self = Self::open(self.path, "", self.options.decimal.take())?;
        Ok(())
    }

    fn assumptions(&self) -> &[Message] {
        &self.records.assumptions
    }
}
