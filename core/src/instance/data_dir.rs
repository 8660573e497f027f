//! The folder that holds the key, the database and the objects of an embedded install.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use url::Url;

use super::OpenError;
use crate::secret;

pub struct DataDir<'a>(pub &'a Path);

impl DataDir<'_> {
    /// Reads the key, which the first process to ask for it generates.
    pub fn key(&self) -> Result<String, OpenError> {
        self.inside(|dir| {
            let path = dir.join("secret.key");
            if !path.exists() {
                let mut file = tempfile::NamedTempFile::new_in(dir)?;
                writeln!(file, "{}", secret::random_text::<64>())?;
                file.as_file().sync_all()?;
                if let Err(failure) = file.persist_noclobber(&path)
                    && failure.error.kind() != ErrorKind::AlreadyExists
                {
                    return Err(failure.error);
                }
            }
            fs::read_to_string(path)
        })
    }

    pub fn database_url(&self) -> Result<String, OpenError> {
        self.inside(|dir| {
            // SQLite gives its journal the mode of this file.
            let path = dir.join("portcullis.db");
            if !path.exists() {
                OpenOptions::new().mode(0o600).create(true).append(true).open(&path)?;
            }
            Ok(format!("sqlite://{}", file_url(&path)?.path()))
        })
    }

    pub fn store_url(&self) -> Result<Url, OpenError> {
        self.inside(|dir| file_url(&create_private(&dir.join("objects"))?))
    }

    fn inside<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, OpenError> {
        create_private(self.0)
            .and_then(|dir| work(&dir))
            .map_err(|cause| OpenError::DataDir(self.0.into(), cause))
    }
}

fn create_private(dir: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().mode(0o700).recursive(true).create(dir)?;
    dir.canonicalize()
}

fn file_url(path: &Path) -> io::Result<Url> {
    Url::from_file_path(path).map_err(|()| ErrorKind::InvalidFilename.into())
}
