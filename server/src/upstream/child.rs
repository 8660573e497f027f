//! Starting and stopping a stdio server.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::Stdio;

use portcullis_core::UserId;
use rustix::process::{self, Pid, Signal};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::config::{Program, USER_DIR};
use super::keeper;
use super::output::Tail;

/// All that a server inherits of our environment.
const INHERITED: [&str; 10] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

/// Runs until `ended` is cancelled, and cancels it on ending by itself. `permit` is held until all of it is gone.
pub fn spawn(
    program: &Program,
    user: Option<UserId>,
    tail: Tail,
    permit: OwnedSemaphorePermit,
    ended: CancellationToken,
) -> io::Result<(ChildStdout, ChildStdin)> {
    let mut keeper = command(program, user)?.spawn().map_err(|cause| {
        io::Error::other(format!("cannot start in {}: {cause}", program.cwd.display()))
    })?;
    let pid = keeper.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let (Some(pid), Some(stdin), Some(stdout), Some(stderr)) =
        (pid, keeper.stdin.take(), keeper.stdout.take(), keeper.stderr.take())
    else {
        return Err(io::Error::other("the process has no pipes"));
    };
    let following = tokio::spawn(async move { tail.follow(stderr).await });
    tokio::spawn(async move {
        if ended.run_until_cancelled(keeper.wait()).await.is_none() {
            let _ = process::kill_process(pid, Signal::TERM);
            let _ = tokio::time::timeout(keeper::GRACE * 3, keeper.wait()).await;
        }
        // In case the keeper itself was killed.
        let _ = process::kill_process_group(pid, Signal::KILL);
        let _ = keeper.wait().await;
        let _ = tokio::time::timeout(
            keeper::GRACE,
            tokio_util::task::AbortOnDropHandle::new(following),
        )
        .await;
        ended.cancel();
        drop(permit);
    });
    Ok((stdout, stdin))
}

fn command(program: &Program, user: Option<UserId>) -> io::Result<Command> {
    let user_dir =
        program.user_dirs.join(user.map_or_else(|| "probe".into(), |user| user.to_string()));
    if program.uses_user_dir() {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&user_dir)?;
    }
    let fill = |text: &str| text.replace(USER_DIR, &user_dir.to_string_lossy());
    let words: Vec<_> = program.words.iter().map(|word| fill(word)).collect();

    // On Linux, this still works after an upgrade has replaced the file.
    let own_program = if cfg!(target_os = "linux") {
        PathBuf::from("/proc/self/exe")
    } else {
        std::env::current_exe()?
    };
    let mut command = Command::new(own_program);
    command
        .arg0("portcullis-keeper")
        .env_clear()
        .envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(program.env.iter().map(|(name, value)| (name, fill(value))))
        .env(keeper::ORDERS, serde_json::to_string(&(std::process::id(), words))?)
        .current_dir(fill(&program.cwd.to_string_lossy()))
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(command)
}
