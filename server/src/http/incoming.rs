//! A request's body as it arrives: it must keep coming, and what is left unread is discarded politely.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::BoxError;
use axum::http::Request;
use axum::http::header::EXPECT;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::time::{Instant, Sleep};

const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// Each kilobyte buys this much waiting, so that a trickle cannot hold a connection for long.
const WAIT_PER_KILOBYTE: Duration = Duration::from_millis(250);
const LINGER: Duration = Duration::from_secs(5);

pub struct PacedBody {
    rest: Option<Incoming>,
    /// Whether the client waits to be asked for its body.
    is_held_back: bool,
    /// How much longer the client may keep the server waiting.
    patience: Duration,
    /// Runs out with the patience, while the server waits.
    timer: Option<Pin<Box<Sleep>>>,
}

impl PacedBody {
    pub fn wrap(request: Request<Incoming>) -> Request<Self> {
        let is_held_back = request.headers().contains_key(EXPECT);
        request.map(|body| Self {
            rest: Some(body),
            is_held_back,
            patience: LONGEST_PAUSE,
            timer: None,
        })
    }

    fn note_arrival(&mut self, bytes: usize) {
        let left =
            self.timer.take().map_or(self.patience, |timer| timer.deadline() - Instant::now());
        let bought = WAIT_PER_KILOBYTE * u32::try_from(bytes).unwrap_or(u32::MAX) / 1000;
        self.patience = (left + bought).min(LONGEST_PAUSE);
    }
}

impl Body for PacedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.is_held_back = false;
        let Some(rest) = &mut self.rest else { return Poll::Ready(None) };
        let Poll::Ready(next) = Pin::new(rest).poll_frame(context) else {
            let patience = self.patience;
            let timer = self.timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(patience)));
            return timer
                .as_mut()
                .poll(context)
                .map(|()| Some(Err("it arrived too slowly".into())));
        };
        match &next {
            Some(Ok(frame)) => self.note_arrival(frame.data_ref().map_or(0, Bytes::len)),
            _ => self.rest = None,
        }
        Poll::Ready(next.map(|frame| frame.map_err(Into::into)))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.as_ref().is_none_or(Incoming::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.rest.as_ref().map_or_else(|| SizeHint::with_exact(0), Incoming::size_hint)
    }
}

/// Closing a connection on a client that is still sending would lose the reply that says why.
impl Drop for PacedBody {
    fn drop(&mut self) {
        if let Some(mut rest) =
            self.rest.take().filter(|rest| !self.is_held_back && !rest.is_end_stream())
        {
            let discard = async move {
                while let Some(Ok(_)) =
                    std::future::poll_fn(|context| Pin::new(&mut rest).poll_frame(context)).await
                {
                }
            };
            tokio::spawn(tokio::time::timeout(LINGER, discard));
        }
    }
}
