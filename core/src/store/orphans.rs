//! Removes the bytes that a crash has left in the store. It keeps to this database's own folder, so
//! that starting once with the wrong database costs no file.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::path::Path;
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::blobs::KEY_ENDING;
use crate::db::Fetch;
use crate::tables::object;
use crate::{Core, Error, Result, Timestamp};

/// Names the working folders of `backup` and `restore`.
pub const STAGING_PREFIX: &str = "portcullis-staging-";
/// What is younger may be work in progress.
const ORPHAN_AGE: Duration = Duration::from_hours(24);

pub async fn sweep_orphans(core: &Core) -> Result<()> {
    let cutoff = core.now() - ORPHAN_AGE;
    if let Some(root) = core.blobs.root.clone() {
        let folder = root.join(&core.blob_folder);
        let sweep = move || sweep_unfinished(&root, &folder, cutoff.utc().into());
        tokio::task::spawn_blocking(sweep).await.map_err(Error::fault)?;
    }
    let mut batches = core.blobs.list(&core.blob_folder).chunks(500);
    while let Some(batch) = batches.next().await {
        let mut old = HashSet::new();
        for blob in batch {
            let blob = blob?;
            if blob.location.as_ref().ends_with(KEY_ENDING)
                && Timestamp(blob.last_modified.timestamp_millis()) < cutoff
            {
                old.insert(blob.location.to_string());
            }
        }
        let named = object::Entity::find().filter(object::Column::Blob.is_in(&old));
        for row in named.rows(&core.db).await? {
            old.remove(&row.blob);
        }
        for key in old {
            core.blobs.delete(&key).await;
        }
    }
    Ok(())
}

/// A file store writes to `<key>#<number>` first, and never lists such files.
fn sweep_unfinished(root: &Path, folder: &Path, cutoff: SystemTime) {
    let is_old_with = |mark: &str, entry: &DirEntry| {
        entry.file_name().to_string_lossy().contains(mark)
            && entry.metadata().and_then(|facts| facts.modified()).is_ok_and(|at| at < cutoff)
    };
    let partial = format!("{KEY_ENDING}#");
    let files = entries(folder).flat_map(|shelf| entries(&shelf.path()));
    let files = files.filter(|file| is_old_with(&partial, file));
    let stagings = entries(root).filter(|entry| is_old_with(STAGING_PREFIX, entry));
    let removals = files
        .map(|file| fs::remove_file(file.path()))
        .chain(stagings.map(|staging| fs::remove_dir_all(staging.path())));
    for cause in removals.filter_map(Result::err) {
        tracing::warn!("cannot remove what a crash has left in the store: {cause}");
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
