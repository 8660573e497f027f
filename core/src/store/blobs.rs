//! The bytes of objects. Each version has a random key of its own and is never changed, so a row
//! always describes a whole blob.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{GetOptions, ObjectStore, ObjectStoreExt};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use tokio::io::AsyncWriteExt;
use url::Url;

use super::content::Survey;
use crate::tables::object;
use crate::{Core, Error, OpenError, Result, Timestamp, secret};

/// The least that S3 accepts as one part of an upload.
const PART_SIZE: usize = 5 * 1024 * 1024;
/// A blob without a row may be an upload in progress, until it is this old.
const ORPHAN_AGE: Duration = Duration::from_hours(24);
/// What an upload holds in memory at most: the part that it fills, and two on their way.
pub(super) const UPLOAD_MEMORY: u64 = 3 * PART_SIZE as u64;
const KEY_ENDING: &str = ".blob";

#[derive(Clone)]
pub struct Blobs(Arc<dyn ObjectStore>);

impl Blobs {
    pub fn open(url: &Url) -> Result<Self, OpenError> {
        Self::connect(url).map(Self).map_err(|cause| OpenError::Store(cause.to_string()))
    }

    fn connect(url: &Url) -> Result<Arc<dyn ObjectStore>, Box<dyn std::error::Error>> {
        match url.scheme() {
            "file" => {
                let folder = url
                    .to_file_path()
                    .map_err(|()| "a file URL needs an absolute path, as in file:///srv/objects")?;
                std::fs::create_dir_all(&folder)?;
                Ok(Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true)))
            }
            "s3" => {
                let bucket = AmazonS3Builder::from_env().with_url(url.as_str()).build()?;
                Ok(Arc::new(PrefixStore::new(bucket, url.path())))
            }
            _ => Err("the URL must begin with file:// or s3://".into()),
        }
    }

    pub(super) fn create(&self, folder: &str) -> NewBlob {
        self.create_at(format!(
            "{folder}/{}/{}{KEY_ENDING}",
            secret::random_text::<2>(),
            secret::random_text::<30>()
        ))
    }

    fn create_at(&self, key: String) -> NewBlob {
        let writer = BufWriter::with_capacity(self.0.clone(), key.as_str().into(), PART_SIZE)
            .with_max_concurrency(2);
        NewBlob { key, writer: Some(writer), owner: Some(self.clone()) }
    }

    /// Puts back a blob from a backup, and returns its SHA-256.
    pub async fn put(
        &self,
        key: String,
        mut content: impl std::io::Read,
    ) -> anyhow::Result<String> {
        let (mut blob, mut survey) = (self.create_at(key), Survey::default());
        let mut buffer = vec![0; 256 * 1024];
        while let length @ 1.. = content.read(&mut buffer)? {
            survey.take(&buffer[..length]);
            blob.write(Bytes::copy_from_slice(&buffer[..length])).await?;
        }
        blob.finish().await?;
        blob.keep();
        Ok(survey.sha256())
    }

    /// `None` if the blob has been replaced or deleted since its row was read.
    pub(super) async fn read(
        &self,
        key: &str,
        range: Range<u64>,
    ) -> Result<Option<BoxStream<'static, Result<Bytes>>>> {
        if range.is_empty() {
            return Ok(Some(futures_util::stream::empty().boxed()));
        }
        match self.0.get_opts(&key.into(), GetOptions::new().with_range(Some(range))).await {
            Ok(found) => Ok(Some(found.into_stream().err_into().boxed())),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(cause) => Err(cause.into()),
        }
    }

    /// A failure leaves an orphan, which the sweep removes.
    pub(super) async fn delete(&self, key: &str) {
        match self.0.delete(&key.into()).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
            Err(cause) => tracing::warn!("cannot delete a blob: {cause}"),
        }
    }
}

/// A blob being written. Unless it is kept, dropping it removes what was written.
pub(super) struct NewBlob {
    pub key: String,
    writer: Option<BufWriter>,
    owner: Option<Blobs>,
}

impl NewBlob {
    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let Some(writer) = &mut self.writer else {
            return Err(Error::fault("wrote to a finished blob"));
        };
        Ok(writer.put(bytes).await?)
    }

    pub async fn finish(&mut self) -> Result<()> {
        let Some(mut writer) = self.writer.take() else { return Ok(()) };
        writer.shutdown().await.map_err(Error::fault)
    }

    pub fn keep(&mut self) {
        self.owner = None;
    }
}

impl Drop for NewBlob {
    fn drop(&mut self) {
        let (Some(blobs), Ok(runtime)) = (self.owner.take(), tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let (key, writer) = (std::mem::take(&mut self.key), self.writer.take());
        runtime.spawn(async move {
            match writer {
                Some(mut writer) => drop(writer.abort().await),
                None => blobs.delete(&key).await,
            }
        });
    }
}

pub fn new_blob_folder() -> String {
    secret::random_text::<12>()
}

/// Deletes blobs that no row names, which a crash can leave behind. It keeps to this database's own
/// folder, so that starting once with the wrong database costs no file.
pub async fn sweep_orphans(core: &Core) -> Result<()> {
    let cutoff = core.now() - ORPHAN_AGE;
    let mut batches = core.blobs.0.list(Some(&core.blob_folder.as_str().into())).chunks(500);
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
        for row in
            object::Entity::find().filter(object::Column::Blob.is_in(&old)).all(&*core.db).await?
        {
            old.remove(&row.blob);
        }
        for key in old {
            core.blobs.delete(&key).await;
        }
    }
    Ok(())
}
