use std::path::PathBuf;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::TestStorage;

/// An empty home folder and a clean environment, in which to run the real binary.
pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(machine.path("home")).unwrap();
        machine
    }

    /// The home folder is `home`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn portcullis(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_portcullis"));
        command.args(arguments).env_clear().current_dir(self.path("home")).kill_on_drop(true);
        command.env("HOME", self.path("home")).env("PORTCULLIS_LISTEN", "127.0.0.1:0");
        command
    }

    /// A command that works on `storage`.
    pub fn portcullis_on(&self, storage: &TestStorage, arguments: &[&str]) -> Command {
        let mut command = self.portcullis(arguments);
        command.env("PORTCULLIS_DATA_DIR", storage.folder.path());
        command.envs(storage.postgres.iter().map(|url| ("PORTCULLIS_DATABASE_URL", url.as_str())));
        command
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    /// The standard error of a command that must have failed, and not by a panic.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.code, Some(1), "{self:?}");
        self.stderr
    }
}

pub trait Run {
    async fn run_with_input(&mut self, input: &str) -> Ended;

    async fn run(&mut self) -> Ended {
        self.run_with_input("").await
    }
}

impl Run for Command {
    async fn run_with_input(&mut self, input: &str) -> Ended {
        let piped = self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let output = child.wait_with_output().await.unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ended { code: output.status.code(), stdout, stderr }
    }
}
