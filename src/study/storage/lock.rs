//! Keeping two processes from writing into one folder at once.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::study::Error;
use crate::study::storage::files::{make_folder, remove_temporary_files};

/// Held for the moment in which a result's files are written.
const WRITING: &str = ".qbias-writing";
/// Held from before the work until its result is saved.
const RESERVED: &str = ".qbias-reserved";
/// A try is lost only when another process finishes meanwhile, and no folder has this many writers.
const MAX_TRIES: usize = 1000;

/// The operating system's lock on a file in a folder. It ends with the process, even a killed one, so a file that is left
/// behind blocks nobody. On a file system without locks it always succeeds.
#[derive(Debug)]
pub(crate) struct Lock {
    path: PathBuf,
    file: File,
    /// False on a file system without locks.
    is_exclusive: bool,
}

impl Lock {
    /// Waits until nobody else is writing into the folder.
    pub fn for_writing(folder: &Path) -> Result<Self, Error> {
        Self::take(folder, WRITING, |file| file.lock().map_err(TryLockError::Error))
    }

    /// Removes the temporary files that a killed writer left in `folder`. Every writer holds this lock, so none is in use.
    pub fn clean(&self, folder: &Path) {
        if self.is_exclusive {
            remove_temporary_files(folder);
        }
    }

    fn take(
        folder: &Path,
        name: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Self, Error> {
        let path = folder.join(name);
        for _ in 0..MAX_TRIES {
            let opened =
                File::options().read(true).write(true).create(true).truncate(false).open(&path);
            let file = opened.map_err(|error| Error::io(folder, &error))?;
            match lock(&file) {
                Err(TryLockError::WouldBlock) => break,
                // The last holder has removed the file that was opened, so its lock guards nothing.
                Ok(()) if !is_at(&file, &path).unwrap_or(false) => {}
                locked => return Ok(Self { path, file, is_exclusive: locked.is_ok() }),
            }
        }
        Err(Error::refusal(
            folder,
            "another qbias is working on it; wait for that, or choose another folder".to_owned(),
        ))
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    Ok(Handle::from_file(file.try_clone()?)? == Handle::from_path(path)?)
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // Closing the file would not end the lock if a forked child still has it open.
        let _ = self.file.unlock();
    }
}

/// Keeps a folder for one result while that is being computed: until this is dropped, nobody else can reserve it.
///
/// `qbias run --out` holds one, so that a second run is refused before it does any work.
#[derive(Debug)]
pub struct ReservedFolder {
    lock: Option<Lock>,
    /// The folder, if it was made for this.
    made: Option<PathBuf>,
}

impl ReservedFolder {
    /// Makes the folder if need be. If nothing is saved in a folder that was made, it is removed again.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let made = folder.symlink_metadata().is_err().then(|| folder.to_owned());
        make_folder(folder)?;
        Ok(Self { lock: Some(Lock::take(folder, RESERVED, File::try_lock)?), made })
    }
}

impl Drop for ReservedFolder {
    fn drop(&mut self) {
        drop(self.lock.take());
        if let Some(folder) = &self.made {
            // This fails on a folder that holds anything.
            let _ = fs::remove_dir(folder);
        }
    }
}
