//! Standard input and output, on which every request gets its answer, even after the input has ended.

use std::collections::HashSet;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{self, AsyncReadExt, BufReader, Chain, DuplexStream, Stdin};
use tokio::sync::watch;
use tokio::task::JoinHandle;

const GATHERED_BYTES: usize = 256 * 1024;

pub struct Pipes {
    lines: AsyncRwTransport<RoleServer, Chain<Stdin, &'static [u8]>, DuplexStream>,
    unanswered: watch::Sender<HashSet<RequestId>>,
}

impl Pipes {
    /// The task writes the output, and ends once the pipes are dropped and all of it is written.
    pub fn open() -> (Self, JoinHandle<io::Result<u64>>) {
        // Each write to standard output waits for another thread, so answers gather here meanwhile.
        let (answers, gathered) = io::duplex(GATHERED_BYTES);
        let mut gathered = BufReader::with_capacity(GATHERED_BYTES, gathered);
        let writing =
            tokio::spawn(async move { io::copy_buf(&mut gathered, &mut io::stdout()).await });
        // The last request may lack its line break.
        let lines = AsyncRwTransport::new(io::stdin().chain(b"\n".as_slice()), answers);
        (Self { lines, unanswered: watch::Sender::default() }, writing)
    }
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.lines.receive().await;
        match &message {
            Some(JsonRpcMessage::Request(request)) => {
                self.unanswered.send_modify(|ids| ids.extend([request.id.clone()]));
            }
            Some(JsonRpcMessage::Notification(note)) => {
                if let ClientNotification::CancelledNotification(cancel) = &note.notification {
                    settle(&self.unanswered, cancel.params.request_id.as_ref());
                }
            }
            Some(_) => {}
            // Once it hears of the end, rmcp drops what takes longer than 5 seconds.
            None => drop(self.unanswered.subscribe().wait_for(HashSet::is_empty).await),
        }
        message
    }

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let (sending, unanswered) = (self.lines.send(message), self.unanswered.clone());
        async move {
            let outcome = sending.await;
            settle(&unanswered, id.as_ref());
            outcome
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}

fn settle(unanswered: &watch::Sender<HashSet<RequestId>>, id: Option<&RequestId>) {
    unanswered.send_if_modified(|ids| id.is_some_and(|id| ids.remove(id)));
}
