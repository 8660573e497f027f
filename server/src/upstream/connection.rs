//! One MCP session with an upstream, through rmcp's client. rmcp numbers the requests itself, so
//! callers' ids never meet.

use std::sync::Arc;
use std::time::Duration;

use portcullis_core::UserId;
use reqwest::header::HeaderMap;
use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientRequest, CustomRequest, Implementation,
    ProtocolVersion, ServerCapabilities,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, Peer,
    PeerRequestOptions, RequestHandle, ServiceError,
};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::Value;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::io::StreamReader;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::config::Launch;
use super::output::Tail;
use super::{child, keeper};

/// Long enough for `npx` to download a package.
const START_LIMIT: Duration = Duration::from_secs(90);
const STALL_LIMIT: Duration = Duration::from_secs(10);
const MAX_IN_FLIGHT: usize = 256;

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

pub struct Connection {
    peer: Peer<RoleClient>,
    is_http: bool,
    in_flight: Semaphore,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

impl Connection {
    /// A stdio server needs a `permit` for its process.
    pub async fn open(
        dial: &Dial<'_>,
        opening: Opening,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Self, DialError> {
        let local = |cause: &dyn std::fmt::Display| DialError {
            reason: cause.to_string(),
            was_answered: false,
        };
        let ended = CancellationToken::new();
        let end_on_drop = ended.clone().drop_guard();
        let client = Client(dial.changes.clone());
        let lifecycle = match opening {
            Opening::Legacy => ClientLifecycleMode::Initialize,
            Opening::Modern => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        };
        let handshake = match (dial.launch, permit) {
            (Launch::Stdio(program), Some(permit)) => {
                let (stdout, stdin) =
                    child::spawn(program, dial.user, dial.tail.clone(), permit, ended.clone())
                        .map_err(|cause| local(&cause))?;
                let messages = StreamReader::new(Box::pin(dial.tail.clone().messages_in(stdout)));
                tokio::time::timeout(
                    START_LIMIT,
                    Box::pin(client.serve_with_lifecycle((messages, stdin), lifecycle)),
                )
                .await
            }
            (Launch::Stdio(_), None) => return Err(local(&"no process may be started")),
            (Launch::Http { url, headers }, _) => {
                let transport = http_transport(url, headers).map_err(|cause| local(&cause))?;
                tokio::time::timeout(
                    START_LIMIT,
                    Box::pin(client.serve_with_lifecycle(transport, lifecycle)),
                )
                .await
            }
        };
        let silent = |_| {
            local(&format!(
                "It did not answer within {} seconds of starting.",
                START_LIMIT.as_secs()
            ))
        };
        let service = match handshake.map_err(silent)?.map_err(|error| explain(dial.launch, &error))
        {
            Ok(service) => service,
            Err(error) => {
                if !error.was_answered {
                    // The process is ending, and its last words belong in the report.
                    let _ = tokio::time::timeout(keeper::GRACE, ended.cancelled()).await;
                }
                return Err(error);
            }
        };
        let peer = service.peer().clone();
        tokio::spawn({
            let ended = ended.clone();
            // Dropping the service closes its transport.
            async move {
                ended.run_until_cancelled(service.waiting()).await;
                ended.cancel();
            }
        });
        Ok(Self {
            peer,
            is_http: matches!(dial.launch, Launch::Http { .. }),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            ended,
            _end_on_drop: end_on_drop,
        })
    }

    pub fn capabilities(&self) -> ServerCapabilities {
        self.peer.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default()
    }

    pub fn is_open(&self) -> bool {
        !self.ended.is_cancelled() && !self.peer.is_transport_closed()
    }

    pub fn close(&self) {
        self.ended.cancel();
    }

    /// Sends a request once, and returns its result as JSON. Dropping the future cancels it upstream.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> Result<String, RequestError> {
        let exchange = async {
            let _turn = self.in_flight.acquire().await;
            let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
            let mut pending = Pending(None, &self.ended);
            let handle = pending.0.insert(
                self.peer
                    .send_cancellable_request(request, PeerRequestOptions::no_options())
                    .await?,
            );
            let answer = (&mut handle.rx).await;
            pending.0 = None;
            answer.unwrap_or(Err(ServiceError::TransportClosed))
        };
        match tokio::time::timeout(limit, self.ended.run_until_cancelled(exchange))
            .await
            .map_err(|_| RequestError::TimedOut(limit))?
        {
            Some(Ok(result)) => serde_json::to_string(&result).map_err(|_| RequestError::Malformed),
            Some(Err(ServiceError::McpError(error))) => Err(RequestError::Refused(error)),
            Some(Err(ServiceError::ResponseTooLarge { max_line_length })) => {
                Err(RequestError::TooLarge(max_line_length))
            }
            Some(Err(ServiceError::TransportSend(failure))) => {
                Err(match failure.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
                    Some(StreamableHttpError::ResponseBodyTooLarge { max_size }) => {
                        RequestError::TooLarge(*max_size)
                    }
                    _ => RequestError::Lost,
                })
            }
            Some(Err(ServiceError::TransportClosed)) if self.is_http => {
                Err(RequestError::BrokenOff)
            }
            Some(Err(_)) | None => Err(RequestError::Lost),
        }
    }
}

/// A request that is cancelled upstream if this is dropped before its answer has come.
struct Pending<'a>(Option<RequestHandle<RoleClient>>, &'a CancellationToken);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Some(handle) = self.0.take() else { return };
        let ended = self.1.clone();
        tokio::spawn(async move {
            let cancel = handle.cancel(Some("The caller left, or ran out of time.".into()));
            // A server that has stopped reading would have every further request pile up in memory.
            if tokio::time::timeout(STALL_LIMIT, cancel).await.is_err() {
                ended.cancel();
            }
        });
    }
}

/// Only the headers from the file are sent, and no redirect can carry them elsewhere.
fn http_transport(
    url: &Url,
    headers: &HeaderMap,
) -> reqwest::Result<StreamableHttpClientTransport<reqwest::Client>> {
    let builder = reqwest::Client::builder()
        .default_headers(headers.clone())
        .redirect(reqwest::redirect::Policy::none());
    let client =
        builder.connect_timeout(Duration::from_secs(10)).retry(reqwest::retry::never()).build()?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.max_concurrent_requests = MAX_IN_FLIGHT;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn explain(launch: &Launch, error: &ClientInitializeError) -> DialError {
    let deepest = deepest_cause(error);
    let is_refusal = matches!(
        error,
        ClientInitializeError::JsonRpcError(_)
            | ClientInitializeError::NoCompatibleProtocolVersion { .. }
    );
    let reason = match launch {
        _ if is_refusal => format!("It refused the handshake: {error}"),
        Launch::Stdio(_) => "It stopped before it had answered.".into(),
        Launch::Http { .. } if error.is_authorization_required() || deepest.contains("401") => {
            "It wants a sign-in of its own, which Portcullis cannot do. Put a valid token in the entry's \"headers\".".into()
        }
        Launch::Http { .. } => format!("It could not be reached as a Streamable HTTP server: {deepest}"),
    };
    DialError { reason, was_answered: is_refusal || matches!(launch, Launch::Http { .. }) }
}

/// rmcp's wrappers name Rust types, and do not give their causes as `source`.
fn deepest_cause(error: &ClientInitializeError) -> String {
    let ClientInitializeError::TransportError { error, .. } = error else {
        return error.to_string();
    };
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(cause)) => {
            anyhow::Chain::new(cause).last().map(ToString::to_string).unwrap_or_default()
        }
        _ => error.error.to_string(),
    }
}

/// Declares no capability: there is no stream on which to pass a server's questions on.
struct Client(Arc<Notify>);

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new("portcullis", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}
