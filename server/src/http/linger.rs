//! Closing a connection on a client that is still sending would lose the reply that says why.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::http::Request;
use axum::http::header::EXPECT;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming};

const LINGER: Duration = Duration::from_secs(5);

/// A request's body. If it is dropped early, the rest is read and discarded for a moment.
pub struct Lingering {
    rest: Option<Incoming>,
    /// Whether the client waits to be asked for its body.
    is_held_back: bool,
}

impl Lingering {
    pub fn wrap(request: Request<Incoming>) -> Request<Self> {
        let is_held_back = request.headers().contains_key(EXPECT);
        request.map(|body| Self { rest: Some(body), is_held_back })
    }
}

impl Body for Lingering {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        self.is_held_back = false;
        let Some(rest) = &mut self.rest else { return Poll::Ready(None) };
        let next = ready!(Pin::new(rest).poll_frame(context));
        if !matches!(next, Some(Ok(_))) {
            self.rest = None;
        }
        Poll::Ready(next)
    }
}

impl Drop for Lingering {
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
