//! JSON-RPC over a pair of pipes. Requests are numbered here, so callers' ids never meet.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use super::messages::{MAX_LINE_BYTES, Message};
use super::{CANCEL_REASON, MAX_IN_FLIGHT, RequestError, STALL_LIMIT};
use crate::upstream::lock;

/// Lines that are ready together go in one write, up to the size of a pipe.
const WRITE_BYTES: usize = 64 * 1024;

type Outcome = Result<String, RequestError>;

pub struct Exchange {
    pub closed: CancellationToken,
    /// Told when the server says that one of its lists has changed.
    changes: Arc<Notify>,
    has_unsent: Notify,
    next_number: AtomicU32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    unsent: BTreeMap<u32, String>,
    waiting: HashMap<u32, oneshot::Sender<Outcome>>,
    writing_since: Option<Instant>,
    is_closed: bool,
}

impl Exchange {
    pub fn new(closed: CancellationToken, changes: Arc<Notify>) -> Self {
        let (has_unsent, next_number, state) = Default::default();
        Self { closed, changes, has_unsent, next_number, state }
    }

    /// Runs one direction of the exchange. When either ends, so do the other and every request.
    pub fn spawn(self: &Arc<Self>, work: impl Future<Output = io::Result<()>> + Send + 'static) {
        let exchange = self.clone();
        tokio::spawn(async move {
            exchange.closed.run_until_cancelled(work).await;
            exchange.closed.cancel();
            *lock(&exchange.state) = State { is_closed: true, ..State::default() };
        });
    }

    /// Sends the request that `line` writes for an id. Dropping the future cancels it.
    pub async fn ask(&self, line: impl FnOnce(u32) -> String) -> Outcome {
        let id = self.next_number.fetch_add(1, Ordering::Relaxed);
        let (line, (reply, outcome)) = (line(id), oneshot::channel());
        {
            let mut state = lock(&self.state);
            if state.is_closed {
                return Err(RequestError::Lost);
            }
            state.waiting.insert(id, reply);
            state.unsent.insert(id, line);
        }
        self.has_unsent.notify_one();
        let _pending = Pending(self, id);
        outcome.await.unwrap_or(Err(RequestError::Lost))
    }

    /// Sends what has no answer, unless the server has long stopped reading.
    pub fn tell(&self, message: &Value) {
        let mut state = lock(&self.state);
        if state.unsent.len() < 4 * MAX_IN_FLIGHT {
            state
                .unsent
                .insert(self.next_number.fetch_add(1, Ordering::Relaxed), message.to_string());
            self.has_unsent.notify_one();
        }
    }

    pub fn receive(&self, message: Message) {
        let Message { id, method, result, error, is_cut_short, .. } = message;
        match (method.as_deref(), id) {
            (Some("ping"), Some(id)) => {
                self.tell(&json!({ "jsonrpc": "2.0", "id": id, "result": {} }))
            }
            (Some(_), Some(id)) => {
                let error = rmcp::ErrorData::new(
                    rmcp::model::ErrorCode::METHOD_NOT_FOUND,
                    "This client takes no requests.",
                    None,
                );
                self.tell(&json!({ "jsonrpc": "2.0", "id": id, "error": error }));
            }
            (Some(method), None) if method.ends_with("/list_changed") => self.changes.notify_one(),
            (None, Some(id)) => {
                let id = id.get().trim_matches('"').parse().ok();
                let Some(reply) = id.and_then(|id| lock(&self.state).waiting.remove(&id)) else {
                    return;
                };
                let _ = reply.send(match (result, error) {
                    _ if is_cut_short => Err(RequestError::TooLarge(MAX_LINE_BYTES)),
                    (_, Some(error)) => Err(serde_json::from_str(error.get())
                        .map_or(RequestError::Malformed, RequestError::Refused)),
                    (Some(result), None) => Ok(result.get().into()),
                    (None, None) => Err(RequestError::Malformed),
                });
            }
            (_, None) => {}
        }
    }

    pub async fn write_to(self: Arc<Self>, mut stdin: impl AsyncWrite + Unpin) -> io::Result<()> {
        loop {
            self.has_unsent.notified().await;
            // Requests that are being read at this moment can join the write.
            tokio::task::yield_now().await;
            while let Some(lines) = self.take_unsent() {
                stdin.write_all(lines.as_bytes()).await?;
            }
        }
    }

    fn take_unsent(&self) -> Option<String> {
        let (mut state, mut lines) = (lock(&self.state), String::new());
        while lines.len() < WRITE_BYTES
            && let Some((_, line)) = state.unsent.pop_first()
        {
            lines.extend([line.as_str(), "\n"]);
        }
        state.writing_since = (!lines.is_empty()).then(Instant::now);
        state.writing_since.map(|_| lines)
    }
}

/// A request that is withdrawn, or cancelled upstream, if this is dropped before its answer has come.
struct Pending<'a>(&'a Exchange, u32);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Self(exchange, id) = *self;
        let mut state = lock(&exchange.state);
        if state.waiting.remove(&id).is_none() {
            return;
        }
        let was_sent = state.unsent.remove(&id).is_none();
        let is_stalled = state.writing_since.is_some_and(|since| since.elapsed() > STALL_LIMIT);
        drop(state);
        if is_stalled {
            exchange.closed.cancel();
        } else if was_sent {
            let params = json!({ "requestId": id, "reason": CANCEL_REASON });
            exchange.tell(
                &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
            );
        }
    }
}
