//! The router, and what its API routes have in common.

pub(crate) mod bearer;
pub(crate) mod body;
pub(crate) mod hosts;
mod linger;
mod listen;
mod observe;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, ETAG, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use portcullis_app::web::{self, Islands};
use portcullis_core::Core;
use tower_http::cors::{AllowHeaders, AllowMethods, Any, CorsLayer};

pub use listen::serve;

pub use crate::mcp::Origins;
use crate::upstream::Upstreams;
use crate::{mcp, oauth, rest};

#[cfg(feature = "islands")]
const ISLANDS: Option<Islands> = Some(Islands {
    script: include_bytes!("../../../target/islands/portcullis.js"),
    wasm: include_bytes!("../../../target/islands/portcullis.wasm"),
});
#[cfg(not(feature = "islands"))]
const ISLANDS: Option<Islands> = None;

pub fn router(core: &Arc<Core>, origins: Origins, upstreams: Arc<Upstreams>) -> Router {
    let api = mcp::routes(core, origins, upstreams)
        .merge(oauth::routes())
        .merge(rest::routes(core))
        .layer(middleware::from_fn_with_state(core.clone(), hosts::guard_api))
        .layer(cors());
    let pages = web::router(core, ISLANDS)
        .layer(middleware::from_fn_with_state(core.clone(), hosts::guard_pages));
    api.merge(pages)
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .with_state(core.clone())
}

/// No API route reads a cookie, so any page may see the answers. `/mcp` checks `Origin` for itself.
fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([WWW_AUTHENTICATE, RETRY_AFTER, ETAG, CONTENT_DISPOSITION])
        .max_age(Duration::from_hours(2))
        .vary([])
}

async fn ready(State(core): State<Arc<Core>>) -> (StatusCode, &'static str) {
    match core.check_ready().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

/// A response whose body is JSON already.
pub(crate) fn json(status: StatusCode, body: String) -> Response {
    let mut response = (status, axum::body::Body::from(body)).into_response();
    response
        .headers_mut()
        .insert(axum::http::header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
