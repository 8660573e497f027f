//! Refuses to hand a server a folder through which its users could take over the installation.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use portcullis_core::{DATABASE_FILE, KEY_FILE, Storage};

use super::Program;
use super::variables::{USER_DIR, expand_home};

pub struct Protected {
    files: Vec<(&'static str, PathBuf)>,
    any_user_dir: PathBuf,
}

impl Protected {
    pub fn new(storage: &Storage, servers_file: Option<&Path>) -> Self {
        let sqlite = storage.database_url.as_deref().and_then(|url| {
            url.strip_prefix("sqlite:")?.trim_start_matches("//").split('?').next()
        });
        let database = sqlite.map_or_else(
            || storage.data_dir.join(DATABASE_FILE),
            |path| percent_decode_str(path).decode_utf8_lossy().as_ref().into(),
        );
        let mut files = vec![
            ("the database of Portcullis", database),
            ("the key of Portcullis", storage.data_dir.join(KEY_FILE)),
        ];
        // Whoever can write to it can name a command.
        files.extend(servers_file.map(|file| ("the servers file", file.into())));
        Self { files, any_user_dir: storage.data_dir.join("users/0") }
    }

    pub fn check(&self, program: &Program) -> Result<(), String> {
        // A path may be part of an argument, as in --root=DIR or DIR:/data.
        let arguments = program
            .words
            .iter()
            .skip(1)
            .flat_map(|argument| argument.split(['=', ':', ',']).chain([argument.as_str()]));
        for argument in arguments.filter(|argument| !argument.is_empty()) {
            let given = real(&program.cwd.join(expand_home(
                &argument.replace(USER_DIR, &self.any_user_dir.to_string_lossy()),
            )));
            if let Some((what, file)) = self
                .files
                .iter()
                .find(|(_, file)| real(file).starts_with(&given) || file.starts_with(&given))
            {
                return Err(format!(
                    "The argument {} encloses {what} ({}), which the server's users could then read and change. Give it a narrower folder, or move that file.",
                    given.display(),
                    file.display()
                ));
            }
        }
        Ok(())
    }
}

/// With links and dots resolved, as far as the path exists.
fn real(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into()).components().fold(
        PathBuf::new(),
        |mut resolved, part| {
            if part == std::path::Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
            }
            resolved.canonicalize().unwrap_or(resolved)
        },
    )
}
