//! What saved results need: whole files, locks on their folders, and the version of their format.

pub(super) mod files;
pub(super) mod lock;
pub(super) mod version;
