//! A public link.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::routing::get;
use portcullis_core::Core;
use portcullis_core::store::shares;

use super::Routes;
use crate::web::{Reply, send};

pub fn routes() -> Routes {
    Router::new().route("/s/{token}", get(open))
}

async fn open(State(core): State<Arc<Core>>, Path(token): Path<String>) -> Reply {
    Ok(send(shares::open(&core, &token).await?))
}
