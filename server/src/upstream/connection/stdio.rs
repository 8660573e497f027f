//! A session with a child process. Arguments and results pass as they were written.

use std::sync::Arc;

use rmcp::model::{ProtocolVersion, ServerCapabilities};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::exchange::Exchange;
use super::{Dial, DialError, Opening, RequestError, introduction, messages};
use crate::json::members_of;
use crate::upstream::config::Program;
use crate::upstream::{child, keeper};

const MODERN: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub struct Session {
    exchange: Arc<Exchange>,
    /// The member of the params in which a modern request describes its client.
    meta: Option<String>,
}

/// What `initialize` and `server/discover` answer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Welcome {
    capabilities: ServerCapabilities,
    protocol_version: Option<ProtocolVersion>,
    #[serde(default)]
    supported_versions: Vec<ProtocolVersion>,
}

impl Session {
    pub async fn open(
        dial: &Dial<'_>,
        program: &Program,
        opening: Opening,
        permit: OwnedSemaphorePermit,
        ended: &CancellationToken,
    ) -> Result<(Self, ServerCapabilities), DialError> {
        let (stdout, stdin) =
            child::spawn(program, dial.user, dial.tail.clone(), permit, ended.clone())
                .map_err(DialError::unanswered)?;
        let exchange = Arc::new(Exchange::new(ended.child_token(), dial.changes.clone()));
        exchange.spawn({
            let (exchange, tail) = (exchange.clone(), dial.tail.clone());
            async move { messages::read(stdout, &tail, |message| exchange.receive(message)).await }
        });
        exchange.spawn(exchange.clone().write_to(stdin));

        let mut session = Self { exchange, meta: None };
        let refusal = match session.greet(opening).await {
            Ok(Some(capabilities)) => {
                let (closed, ended) = (session.exchange.closed.clone(), ended.clone());
                tokio::spawn(async move {
                    closed.cancelled().await;
                    ended.cancel();
                });
                return Ok((session, capabilities));
            }
            Ok(None) => "It speaks no revision of MCP that Portcullis knows.".into(),
            Err(RequestError::Lost) => {
                // The process is ending, and its last words belong in the report.
                let _ = tokio::time::timeout(keeper::GRACE, ended.cancelled()).await;
                return Err(DialError::unanswered("It stopped before it had answered."));
            }
            Err(error) => format!("It refused the handshake: it {error}"),
        };
        Err(DialError { reason: refusal, was_answered: true })
    }

    /// `None` if there is no revision in common.
    async fn greet(
        &mut self,
        opening: Opening,
    ) -> Result<Option<ServerCapabilities>, RequestError> {
        let answer = match opening {
            Opening::Legacy => {
                self.request("initialize", &json!(introduction()).to_string()).await?
            }
            Opening::Modern => {
                self.meta = Some(modern_meta());
                self.request("server/discover", "{}").await?
            }
        };
        let welcome: Welcome =
            serde_json::from_str(&answer).map_err(|_| RequestError::Malformed)?;
        let is_understood = match (opening, welcome.protocol_version) {
            (Opening::Modern, _) => welcome.supported_versions.contains(&MODERN),
            (Opening::Legacy, None) => false,
            (Opening::Legacy, Some(version)) => {
                self.meta = (version == MODERN).then(modern_meta);
                self.exchange
                    .tell(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
                ProtocolVersion::KNOWN_VERSIONS.contains(&version)
            }
        };
        Ok(is_understood.then_some(welcome.capabilities))
    }

    pub fn is_open(&self) -> bool {
        !self.exchange.closed.is_cancelled()
    }

    pub async fn request(&self, method: &str, params: &str) -> Result<String, RequestError> {
        let members = members_of(params);
        let meta = self.meta.as_deref().unwrap_or_default();
        let comma = if meta.is_empty() || members.is_empty() { "" } else { "," };
        let line = |id| {
            let json = format!(
                r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{members}{comma}{meta}}}}}"#
            );
            // In JSON a line break can only be spacing.
            if json.contains(['\n', '\r']) { json.replace(['\n', '\r'], " ") } else { json }
        };
        self.exchange.ask(line).await
    }
}

fn modern_meta() -> String {
    let client = introduction();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientInfo": client.client_info,
        "io.modelcontextprotocol/clientCapabilities": client.capabilities,
    });
    format!(r#""_meta":{meta}"#)
}
