//! The tests' clock is years ahead of the files' own times, so every blob is old enough to be swept.

use std::path::{Path, PathBuf};

use portcullis_core::{Config, Core, Settings, Storage};
use url::Url;

use crate::support::*;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[tokio::test]
async fn the_sweep_removes_its_own_orphans_and_nothing_of_another_database() {
    let (server, ada) = Server::start().await;
    ada.token(Allow::WRITE).await.upload("ada", "kept.txt", "kept").await;
    let store = server.storage.folder.path().join("objects");
    let kept = files_under(&store);
    for name in ["orphan.blob", "half-written.blob#1"] {
        std::fs::write(kept[0].with_file_name(name), "left by a crash").unwrap();
    }

    let elsewhere = TestStorage::new().await;
    let storage = Storage { store_url: Url::from_file_path(&store).ok(), ..elsewhere.config() };
    let (addresses, clock) = (server.core.addresses.clone(), server.clock.clone());
    let stranger =
        Box::pin(Core::open(Config { addresses, storage, settings: Settings::default(), clock }));
    stranger.await.unwrap().sweep().await.unwrap();
    assert_eq!(files_under(&store).len(), 3);

    let staging = store.join("portcullis-staging-killed");
    std::fs::create_dir(&staging).unwrap();
    std::fs::hard_link(&kept[0], staging.join("1")).unwrap();

    server.core.sweep().await.unwrap();
    assert_eq!(files_under(&store), kept);
}
