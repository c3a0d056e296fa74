//! What all saved results need: folders, files that are either whole or not there, and digests.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::Error;

/// What to do about a file that is already there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Keep,
    Replace,
}

/// Makes the folder if it is not there.
pub(crate) fn make_folder(path: &Path) -> Result<(), Error> {
    if path.exists() && !path.is_dir() {
        return Err(Error::refusal(path, "it is a file".to_owned()));
    }
    std::fs::create_dir_all(path).map_err(|error| Error::io(path, &error))
}

/// Writes beside `path`, waits for the disk, and renames.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8], existing: Existing) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let create = |temporary: &Path| std::fs::File::create_new(temporary);
        // Made by hand, because a temporary file's own permissions would hide it from the group.
        let mut file = tempfile::Builder::new()
            .prefix(".qbias-")
            .make_in(path.parent().unwrap_or(Path::new("")), create)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        let moved = if existing == Existing::Keep {
            file.persist_noclobber(path)
        } else {
            file.persist(path)
        };
        moved.map(drop).map_err(io::Error::from)
    };
    match write() {
        Err(error) if existing == Existing::Keep && error.kind() == ErrorKind::AlreadyExists => {
            Ok(())
        }
        written => written.map_err(|error| Error::io(path, &error)),
    }
}

/// A digest as saved files hold it.
pub(crate) fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
