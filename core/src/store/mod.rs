//! The file store: rows in the database, bytes in an object store.

mod blobs;
mod checkup;
mod content;
pub mod objects;
mod orphans;
pub mod read;
pub mod shares;
mod slug;
pub mod upload;

pub(crate) use blobs::{Blobs, new_blob_folder};
pub(crate) use checkup::find_problem;
pub(crate) use content::Checksum;
pub(crate) use orphans::{STAGING_PREFIX, sweep_orphans};
pub use read::Download;
