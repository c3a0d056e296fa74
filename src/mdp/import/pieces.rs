//! A long text file as pieces of whole lines.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::malformed;
use crate::mdp::MdpError;
use crate::mdp::file::{decode, unreadable};

/// Some thousands of rows: more than any preamble and header, and little memory.
const PIECE_BYTES: usize = 1 << 17;
/// A file with a longer line is no table.
const MAX_LINE_BYTES: usize = 1 << 24;

pub(super) struct Pieces<'a, R> {
    reader: DecodeReaderBytes<R, Vec<u8>>,
    path: &'a Path,
    /// What was read after the last piece's last line.
    rest: Vec<u8>,
    pub is_at_end: bool,
}

impl<'a, R: Read> Pieces<'a, R> {
    pub fn new(reader: R, path: &'a Path) -> Self {
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(reader);
        Self { reader, path, rest: Vec::new(), is_at_end: false }
    }

    /// `None` after the last one.
    pub fn next(&mut self) -> Result<Option<String>, MdpError> {
        while !self.is_at_end {
            let mut limited = (&mut self.reader).take(PIECE_BYTES as u64);
            let read = limited.read_to_end(&mut self.rest).map_err(unreadable(self.path))?;
            self.is_at_end = read < PIECE_BYTES;
            let end =
                if self.is_at_end { Some(self.rest.len()) } else { end_of_last_row(&self.rest) };
            if let Some(end) = end {
                let rest = self.rest.split_off(end);
                return decode(&std::mem::replace(&mut self.rest, rest)).map(Some);
            }
            if self.rest.len() > MAX_LINE_BYTES {
                return Err(malformed("the file has a line of many megabytes, so it is no table"));
            }
        }
        Ok(None)
    }
}

/// Just after the last line break that is outside quotes, or after the last of all if a stray quote leaves no such.
fn end_of_last_row(bytes: &[u8]) -> Option<usize> {
    // A carriage return at the very end may have its line feed still to come.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let line_break = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut is_quoted = false;
    let mut last = None;
    let mut last_unquoted = None;
    for (position, &byte) in bytes.iter().enumerate() {
        is_quoted ^= byte == b'"';
        if byte == line_break {
            last = Some(position + 1);
            if !is_quoted {
                last_unquoted = last;
            }
        }
    }
    last_unquoted.or(last)
}
