//! What all saved results need: folders, files that are either whole or not there, and digests.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::study::Error;

/// A file has such a name, with random letters between the two, until it is whole.
const TEMPORARY_PREFIX: &str = ".qbias-";
const TEMPORARY_SUFFIX: &str = ".partial";

/// Makes the folder if it is not there.
pub(crate) fn make_folder(path: &Path) -> Result<(), Error> {
    if path.exists() && !path.is_dir() {
        return Err(Error::refusal(path, "it is a file".to_owned()));
    }
    std::fs::create_dir_all(path).map_err(|error| Error::io(path, &error))
}

/// Writes beside `path`, waits for the disk, and renames. It needs nothing that SMB shares or FUSE mounts may lack.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        // Made by hand, because a temporary file's own permissions would hide it from the group.
        let mut file = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .suffix(TEMPORARY_SUFFIX)
            .make_in(path.parent().unwrap_or(Path::new("")), |temporary| {
            File::create_new(temporary)
        })?;
        file.write_all(bytes)?;
        // These two are how a file system says that it has no fsync. Any other error means lost data.
        if let Err(error) = file.as_file().sync_all()
            && !matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
        {
            return Err(error);
        }
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| Error::io(path, &error))
}

/// One that cannot be removed does no harm, and stays.
pub(in crate::study) fn remove_temporary_files(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// A digest as saved files hold it.
pub(crate) fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}
