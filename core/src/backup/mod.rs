//! Backups: a tar archive of the key, a SQLite database and every blob.

mod rows;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use sea_orm::{EntityTrait, QuerySelect, Set, TransactionTrait};

use crate::db::Db;
use crate::instance::{DATABASE_FILE, DataDir, KEY_FILE, sqlite_url};
use crate::store::{Blobs, new_blob_folder};
use crate::tables::{instance, object, user};
use crate::{Core, Storage};

const BLOBS: &str = "objects";

/// Writes an embedded install to `file`, as it is at one moment, whether or not a server is using it.
pub async fn create(core: &Core, storage: &Storage, file: &Path) -> anyhow::Result<()> {
    ensure!(
        storage.database_url.is_none() && storage.store_url.is_none(),
        "this backs up an install that keeps everything in its data folder. Back up PostgreSQL and S3 with their own tools"
    );
    ensure!(!file.exists(), "{} exists already. Choose another name", file.display());
    let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    let output = tempfile::NamedTempFile::new_in(&folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let staging = tempfile::Builder::new().prefix("backup-").tempdir_in(&storage.data_dir)?;

    // A blob is deleted only after its row is. So while writers wait, every row's blob is there to be linked.
    let writers_wait = core.db.begin().await?;
    let snapshot = TransactionTrait::begin(&*core.db).await?;
    ensure!(
        user::Entity::find().one(&snapshot).await?.is_some(),
        "there is no user in {}, so nothing to back up. Check PORTCULLIS_DATA_DIR",
        storage.data_dir.display()
    );
    let blobs: Vec<String> = object::Entity::find()
        .select_only()
        .column(object::Column::Blob)
        .into_tuple()
        .all(&snapshot)
        .await?;
    for (number, blob) in blobs.iter().enumerate() {
        let stored = storage.data_dir.join(BLOBS).join(blob);
        fs::hard_link(&stored, staging.path().join(number.to_string()))
            .with_context(|| format!("cannot link {}", stored.display()))?;
    }
    writers_wait.rollback().await?;

    let database = staging.path().join(DATABASE_FILE);
    let copy = open_migrated(&sqlite_url(&database)?).await?;
    let txn = copy.begin().await?;
    rows::copy_all(&snapshot, &txn).await?;
    txn.commit().await?;
    copy.close().await?;
    let key = staging.path().join(KEY_FILE);
    fs::write(
        &key,
        storage.secret_key.clone().map_or_else(|| DataDir(&storage.data_dir).key(), Ok)?,
    )?;

    let mut archive = tar::Builder::new(BufWriter::new(output));
    archive.append_path_with_name(key, KEY_FILE)?;
    archive.append_path_with_name(database, DATABASE_FILE)?;
    for (number, blob) in blobs.iter().enumerate() {
        archive.append_path_with_name(
            staging.path().join(number.to_string()),
            Path::new(BLOBS).join(blob),
        )?;
    }
    let output = archive.into_inner()?.into_inner().map_err(std::io::IntoInnerError::into_error)?;
    output.as_file().sync_all()?;
    output.persist_noclobber(file)?;
    Ok(())
}

/// Fills an install that has no user yet, of any kind, from `file`. No row is written until every object has been checked.
pub async fn restore(storage: &Storage, file: &Path) -> anyhow::Result<()> {
    let damaged = || format!("{} is not a whole Portcullis backup", file.display());
    let mut archive = tar::Archive::new(BufReader::new(
        File::open(file).with_context(|| format!("cannot read {}", file.display()))?,
    ));
    let mut entries = archive.entries()?;
    let mut next =
        |name: &str| entries.next()?.ok().filter(|entry| *entry.path_bytes() == *name.as_bytes());

    let mut key = String::new();
    next(KEY_FILE)
        .with_context(damaged)?
        .take(4096)
        .read_to_string(&mut key)
        .with_context(damaged)?;
    if storage.secret_key.as_ref().is_some_and(|set| set.trim() != key.trim()) {
        bail!(
            "PORTCULLIS_SECRET_KEY is not this backup's key. Unset it, and the backup's key is written to the data folder"
        );
    }
    let dir = DataDir(&storage.data_dir);
    let target =
        open_migrated(&storage.database_url.clone().map_or_else(|| dir.database_url(), Ok)?)
            .await?;
    let occupied = "this install has users, and nothing is restored over them. Choose an empty data folder or database";
    ensure!(user::Entity::find().one(&*target).await?.is_none(), occupied);

    let staging = tempfile::tempdir()?;
    let database = staging.path().join(DATABASE_FILE);
    std::io::copy(&mut next(DATABASE_FILE).with_context(damaged)?, &mut File::create(&database)?)?;
    let source = open_migrated(&sqlite_url(&database)?).await.with_context(damaged)?;
    ensure!(instance::Entity::find().one(&*source).await?.is_some(), damaged());

    let expected = object::Entity::find()
        .select_only()
        .columns([object::Column::Blob, object::Column::Sha256]);
    let expected: Vec<(String, String)> = expected.into_tuple().all(&*source).await?;
    let mut expected: HashMap<PathBuf, _> = expected
        .into_iter()
        .map(|(blob, sha256)| (Path::new(BLOBS).join(&blob), (blob, sha256)))
        .collect();
    let blobs = Blobs::open(&storage.store_url.clone().map_or_else(|| dir.store_url(), Ok)?)?;
    for entry in entries {
        let entry = entry.with_context(damaged)?;
        let (blob, sha256) = expected.remove(&*entry.path()?).with_context(damaged)?;
        ensure!(blobs.put(blob, entry).await? == sha256, damaged());
    }
    ensure!(expected.is_empty(), damaged());

    let txn = target.begin().await?;
    ensure!(user::Entity::find().one(&txn).await?.is_none(), occupied);
    rows::copy_all(&*source, &txn).await?;
    // The original may still be running on the same store, and its new blobs are no orphans of ours.
    let own_folder =
        instance::ActiveModel { blob_folder: Set(new_blob_folder()), ..Default::default() };
    instance::Entity::update_many().set(own_folder).exec(&txn).await?;
    if storage.secret_key.is_none() {
        dir.replace_key(&key)?;
    }
    txn.commit().await?;
    Ok(target.close().await?)
}

async fn open_migrated(url: &str) -> anyhow::Result<Db> {
    let db = Db::connect(url).await?;
    db.migrate().await?;
    Ok(db)
}
