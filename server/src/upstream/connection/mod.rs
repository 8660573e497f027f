//! One MCP session with an upstream.

mod exchange;
mod http;
mod messages;
mod stdio;

use std::sync::Arc;
use std::time::Duration;

use portcullis_core::UserId;
use rmcp::ErrorData;
use rmcp::model::{
    ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, ServerCapabilities,
};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::config::Launch;
use super::output::Tail;

/// Long enough for `npx` to download a package.
const START_LIMIT: Duration = Duration::from_secs(90);
/// A server that takes no message for this long while a caller gives up is ended.
const STALL_LIMIT: Duration = Duration::from_secs(10);
const MAX_IN_FLIGHT: usize = 256;
const CANCEL_REASON: &str = "The caller left, or ran out of time.";

/// Each message follows "The server X".
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("answered with an error: {}", .0.message)]
    Refused(ErrorData),
    #[error("did not answer within {} seconds. The call was cancelled, but may have taken effect.", .0.as_secs())]
    TimedOut(Duration),
    #[error("answered with more than {} MiB, which is the limit. Ask for less.", .0 >> 20)]
    TooLarge(usize),
    /// rmcp does not say which.
    #[error(
        "broke off its answer, or answered with more than 16 MiB, which is the limit. The call may have taken effect, and was not sent again."
    )]
    BrokenOff,
    #[error("gave a malformed answer.")]
    Malformed,
    #[error("needs to ask the user something or to run a task, which cannot be passed on.")]
    Incomplete,
    #[error(
        "stopped or went away during the call, which may or may not have taken effect. It was not sent again."
    )]
    Lost,
    #[error("is not available, so nothing was sent. An admin can see why on the Servers page.")]
    Down,
    #[error("is still starting, so nothing was sent. Try again shortly.")]
    Starting,
    #[error("cannot start, because too many server processes are busy. Try again shortly.")]
    Crowded,
}

/// Which protocol era to open with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Legacy,
    Modern,
}

/// What a new connection needs.
pub struct Dial<'a> {
    pub launch: &'a Launch,
    pub user: Option<UserId>,
    pub tail: &'a Tail,
    /// Told when the server says that one of its lists has changed.
    pub changes: Arc<Notify>,
}

pub struct DialError {
    pub reason: String,
    /// Whether the server was there, and might accept the other opening.
    pub was_answered: bool,
}

impl DialError {
    fn unanswered(reason: impl std::fmt::Display) -> Self {
        Self { reason: reason.to_string(), was_answered: false }
    }
}

pub struct Connection {
    session: Session,
    pub capabilities: ServerCapabilities,
    in_flight: Semaphore,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

enum Session {
    Stdio(stdio::Session),
    Http(http::Session),
}

impl Connection {
    /// A stdio server needs a `permit` for its process.
    pub async fn open(
        dial: &Dial<'_>,
        opening: Opening,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Self, DialError> {
        let ended = CancellationToken::new();
        let end_on_drop = ended.clone().drop_guard();
        let handshake = async {
            match (dial.launch, permit) {
                (Launch::Stdio(program), Some(permit)) => {
                    let opened = stdio::Session::open(dial, program, opening, permit, &ended).await;
                    opened.map(|(session, capabilities)| (Session::Stdio(session), capabilities))
                }
                (Launch::Stdio(_), None) => Err(DialError::unanswered("no process may be started")),
                (Launch::Http { url, headers }, _) => {
                    let opened = http::Session::open(dial, url, headers, opening, &ended).await;
                    opened.map(|(session, capabilities)| (Session::Http(session), capabilities))
                }
            }
        };
        let silent = |_| {
            let seconds = START_LIMIT.as_secs();
            DialError::unanswered(format!(
                "It did not answer within {seconds} seconds of starting."
            ))
        };
        let (session, capabilities) =
            tokio::time::timeout(START_LIMIT, Box::pin(handshake)).await.map_err(silent)??;
        let in_flight = Semaphore::new(MAX_IN_FLIGHT);
        Ok(Self { session, capabilities, in_flight, ended, _end_on_drop: end_on_drop })
    }

    pub fn is_open(&self) -> bool {
        match &self.session {
            Session::Stdio(session) => session.is_open(),
            Session::Http(session) => session.is_open(),
        }
    }

    pub fn close(&self) {
        self.ended.cancel();
    }

    /// Sends a request once, and returns its result. `params` is a JSON object.
    /// Dropping the future cancels the request upstream.
    pub async fn request(
        &self,
        method: &str,
        params: &str,
        limit: Duration,
    ) -> Result<String, RequestError> {
        let exchange = async {
            let _turn = self.in_flight.acquire().await;
            match &self.session {
                Session::Stdio(session) => session.request(method, params).await,
                Session::Http(session) => Box::pin(session.request(method, params)).await,
            }
        };
        tokio::time::timeout(limit, exchange).await.map_err(|_| RequestError::TimedOut(limit))?
    }
}

/// Declares no capability: there is no stream on which to pass a server's questions on.
fn introduction() -> ClientConfig {
    let identity = Implementation::new("portcullis", env!("CARGO_PKG_VERSION"));
    ClientConfig::new(ClientCapabilities::default(), identity)
        .with_protocol_version(ProtocolVersion::V_2025_11_25)
}
