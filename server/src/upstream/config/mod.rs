//! What the operator has asked to run: an `mcp.json`, a command after `--`, or both.

mod entry;
mod exposure;
mod file;
mod secrets;
mod surroundings;
mod variables;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use portcullis_core::Storage;
use portcullis_core::net::Addresses;
use reqwest::header::HeaderMap;
use url::Url;

pub use secrets::Secrets;
pub use variables::USER_DIR;

use self::exposure::Protected;
use self::surroundings::Surroundings;
use super::names::Namer;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_mins(2);

/// All that defines one server. It has no `Debug`, because it holds secrets.
#[derive(Clone, PartialEq)]
pub struct Spec {
    pub name: String,
    pub launch: Launch,
    pub time_limit: Duration,
    /// Overrides of `readOnlyHint`, by the tool's own name.
    pub read_only: BTreeMap<String, bool>,
    pub namer: Namer,
    pub secrets: Secrets,
}

#[derive(Clone, PartialEq)]
pub enum Launch {
    Stdio(Program),
    Http { url: Url, headers: HeaderMap },
}

#[derive(Clone, PartialEq)]
pub struct Program {
    /// The program and its arguments. These and `env` may still hold [`USER_DIR`].
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// One process for everybody, and not one for each user.
    pub is_shared: bool,
    /// Holds each user's folder.
    pub user_dirs: PathBuf,
}

/// An entry that cannot be served.
pub struct Fault {
    pub server: String,
    place: String,
    reason: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, server {:?}: {}", self.place, self.server, self.reason)
    }
}

pub struct Reading {
    pub specs: Vec<Spec>,
    pub faults: Vec<Fault>,
}

pub struct Source {
    file: Option<PathBuf>,
    /// What the file held when it was last read, or why it could not be read.
    last_seen: Option<Result<Vec<u8>, String>>,
    command: Option<Spec>,
    surroundings: Surroundings,
}

impl Source {
    /// `addresses` and `port` are the server's own.
    pub fn new(
        storage: &Storage,
        addresses: Addresses,
        port: u16,
        file: Option<&Path>,
    ) -> anyhow::Result<Self> {
        let file = file
            .map(|file| std::path::absolute(variables::expand_home(&file.to_string_lossy())))
            .transpose()?;
        let surroundings = Surroundings {
            protected: Protected::new(storage, file.as_deref()),
            user_dirs: storage.data_dir.join("users"),
            addresses,
            port,
        };
        Ok(Self { file, last_seen: None, command: None, surroundings })
    }

    /// Adds the server of `serve -- CMD`. Each of `env` is a variable to pass on, or `NAME=value`.
    pub fn add_command(
        &mut self,
        name: Option<String>,
        env: &[String],
        words: Vec<String>,
    ) -> anyhow::Result<()> {
        let variable = |typed: &String| match typed.split_once('=') {
            Some((name, value)) => Ok((name.into(), value.into())),
            None => std::env::var(typed)
                .map(|value| (typed.clone(), value))
                .with_context(|| format!("--env {typed}")),
        };
        let name = name.unwrap_or_else(|| super::names::for_command(&words));
        let env = env.iter().map(variable).collect::<anyhow::Result<_>>()?;
        let program = Program {
            words,
            env,
            cwd: std::env::current_dir()?,
            is_shared: false,
            user_dirs: self.surroundings.user_dirs.clone(),
        };
        self.command = Some(
            Spec::new(name, Launch::Stdio(program), Vec::new(), &self.surroundings)
                .map_err(anyhow::Error::msg)?,
        );
        Ok(())
    }

    pub(super) fn is_configured(&self) -> bool {
        self.file.is_some() || self.command.is_some()
    }

    pub(super) fn read_first(&mut self) -> anyhow::Result<Reading> {
        let reading = self.read_if_changed().unwrap_or_else(|| Ok(self.base()));
        reading.map_err(|problem| {
            anyhow!("{problem} Correct the file that --servers or PORTCULLIS_SERVERS names")
        })
    }

    pub(super) fn read_if_changed(&mut self) -> Option<Result<Reading, String>> {
        let path = self.file.as_ref()?;
        let seen = std::fs::read(path)
            .map_err(|cause| format!("Cannot read {}: {cause}.", path.display()));
        if self.last_seen.as_ref() == Some(&seen) {
            return None;
        }
        let base = self.base();
        let reading = self
            .last_seen
            .insert(seen)
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|bytes| file::parse(path, bytes, &self.surroundings, base));
        Some(reading.map(Reading::settle_names))
    }

    /// Makes the next look at the file count as a change.
    pub(super) fn forget(&mut self) {
        self.last_seen = None;
    }

    /// What runs whatever the file says.
    fn base(&self) -> Reading {
        Reading { specs: self.command.iter().cloned().collect(), faults: Vec::new() }
    }
}

impl Reading {
    fn add(&mut self, spec: Spec) -> Result<(), String> {
        let prefix = spec.namer.prefix();
        if let Some(first) = self.specs.iter().find(|first| first.namer.prefix() == prefix) {
            return Err(format!(
                "Its tools would be named like those of {:?}. Rename one of the two.",
                first.name
            ));
        }
        self.specs.push(spec);
        Ok(())
    }

    /// Settles what depends on all the names together.
    fn settle_names(mut self) -> Self {
        let served = self.specs.iter().map(|spec| spec.name.clone());
        let names: Vec<_> =
            served.chain(self.faults.iter().map(|fault| fault.server.clone())).collect();
        self.specs.iter_mut().for_each(|spec| spec.namer.make_way_for(&names));
        self
    }
}

impl Spec {
    /// `expanded` holds the values that variables brought in.
    fn new(
        name: String,
        launch: Launch,
        expanded: Vec<String>,
        surroundings: &Surroundings,
    ) -> Result<Self, String> {
        if name.trim().is_empty() || name.len() > 100 || name.contains(char::is_control) {
            return Err("A server's name must have 1 to 100 printable characters.".into());
        }
        if surroundings.leads_here(&launch) {
            return Err("This is Portcullis itself, so it is skipped.".into());
        }
        if let Launch::Stdio(program) = &launch {
            surroundings.protected.check(program)?;
            if program.is_shared && program.uses_user_dir() {
                return Err(format!(
                    "A shared server has no single user. Remove either \"shared\" or {USER_DIR}."
                ));
            }
        }
        let secrets = Secrets::of(&launch, expanded);
        Ok(Self {
            namer: Namer::new(&name),
            name,
            launch,
            time_limit: DEFAULT_TIME_LIMIT,
            read_only: BTreeMap::new(),
            secrets,
        })
    }

    pub fn is_per_user(&self) -> bool {
        matches!(&self.launch, Launch::Stdio(program) if !program.is_shared)
    }
}

impl Program {
    pub fn uses_user_dir(&self) -> bool {
        self.words.iter().chain(self.env.values()).any(|text| text.contains(USER_DIR))
            || self.cwd.to_string_lossy().contains(USER_DIR)
    }
}
