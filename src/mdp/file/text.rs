//! From a path to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::mdp::limits::{MAX_FILE_BYTES, check_count};
use crate::mdp::{MdpError, MdpErrorKind};

pub(in crate::mdp) fn unreadable(path: &Path) -> impl Fn(io::Error) -> MdpError {
    move |error| {
        MdpErrorKind::Unreadable {
            path: path.to_string_lossy().into_owned(),
            reason: error.to_string(),
        }
        .into()
    }
}

/// The file and its size. A pipe has none, and gets the largest.
pub(in crate::mdp) fn open(path: &Path) -> Result<(File, u64), MdpError> {
    let file = File::open(path).map_err(unreadable(path))?;
    let metadata = file.metadata().map_err(unreadable(path))?;
    Ok((file, if metadata.is_file() { metadata.len() } else { u64::MAX }))
}

pub(crate) fn read(path: &Path) -> Result<String, MdpError> {
    let (file, size) = open(path)?;
    decode(&read_all(file, size, path)?)
}

/// A result, which may be larger than any environment.
pub(crate) fn read_saved(path: &Path) -> Result<String, MdpError> {
    decode(&std::fs::read(path).map_err(unreadable(path))?)
}

pub(in crate::mdp) fn read_all(
    reader: impl Read,
    size: u64,
    path: &Path,
) -> Result<Vec<u8>, MdpError> {
    let check_size = |bytes: u64| check_count("bytes in the file", bytes, MAX_FILE_BYTES);
    check_size(if size == u64::MAX { 0 } else { size })?;
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 with its byte order mark.
pub(in crate::mdp) fn decode(bytes: &[u8]) -> Result<String, MdpError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(normalise(&text).into_owned()),
        _ => Err(MdpErrorKind::Encoding.into()),
    }
}

/// The text without a byte order mark, which ron rejects, or the end mark of DOS; and with line feeds for a file that has
/// only carriage returns, whose first comment would otherwise swallow the rest.
pub(super) fn normalise(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    if text.contains('\n') { Cow::Borrowed(text) } else { Cow::Owned(text.replace('\r', "\n")) }
}
