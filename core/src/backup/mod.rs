//! Backups: a tar archive of the key, a SQLite database, every object and their checksums.

mod archive;
mod create;
mod restore;
mod rows;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;
use tempfile::TempDir;

pub use create::create;
pub use restore::restore;

/// A private folder in `parent`. One that a crash leaves in a store's folder is swept.
fn staging_in(parent: &Path) -> anyhow::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(crate::store::STAGING_PREFIX)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
        .with_context(|| format!("cannot write to {}", parent.display()))
}
