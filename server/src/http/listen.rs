//! Accepts connections, with the limits that `axum::serve` does not offer.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tower::ServiceExt;
use tower_http::timeout::TimeoutBody;

use super::body::STALL_LIMIT;
use super::linger::Lingering;
use super::observe::observed;

const MAX_CONNECTIONS: usize = 10_000;
/// Covers idle time too, so it outlasts the 60 seconds for which proxies reuse a connection.
const HEADER_LIMIT: Duration = Duration::from_secs(65);
const MAX_HEADER_BYTES: usize = 128 * 1024;
const DRAIN_LIMIT: Duration = Duration::from_secs(20);

/// Serves until `stop` completes, and then lets the requests in flight finish.
pub async fn serve(mut listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let mut stop = pin!(stop);
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let open = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_LIMIT).max_buf_size(MAX_HEADER_BYTES);

    loop {
        let next =
            async { (room.clone().acquire_owned().await, Listener::accept(&mut listener).await) };
        let (permit, (stream, peer)) = tokio::select! {
            accepted = next => accepted,
            () = &mut stop => break,
        };
        let _ = stream.set_nodelay(true);
        let router = router.clone();
        let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo::<SocketAddr>(peer));
            let router = router.clone();
            observed(
                Lingering::wrap(request).map(|body| TimeoutBody::new(STALL_LIMIT, body)),
                |request| router.oneshot(request),
            )
        });
        let connection = open.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            if let Err(cause) = connection.await {
                tracing::debug!("a connection ended early: {cause}");
            }
            drop(permit);
        });
    }
    drop(listener);
    if tokio::time::timeout(DRAIN_LIMIT, open.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
}
