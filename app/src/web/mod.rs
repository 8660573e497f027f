//! What every page stands on: sessions, rendering, assets and the guards around them.

mod address;
mod arrival;
mod assets;
mod download;
mod form;
mod page;
mod problem;
mod session;
mod visitor;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
use portcullis_core::{Core, Error};
use tower_http::csrf::CsrfLayer;

pub use address::ClientAddress;
pub(crate) use arrival::{Arrival, DESCRIPTION_KEY};
pub(crate) use assets::Assets;
pub use assets::Islands;
pub use download::send;
pub(crate) use form::{Fields, with_query};
pub(crate) use page::Page;
pub use problem::status_of;
pub(crate) use problem::{Problem, Reply, shown_inline};
pub(crate) use visitor::{Visitor, local_address, once, sign_in_address};

use crate::pages;

const FORM_LIMIT: usize = 256 * 1024;

/// Every page. Without `islands`, pages load no script at all.
pub fn router(core: &Arc<Core>, islands: Option<Islands>) -> Router<Arc<Core>> {
    // Fails only when another router in this process has done it already.
    let _ = any_spawner::Executor::init_tokio();
    let assets = Arc::new(Assets::new(islands));
    let cross_site = |_| {
        Problem(Error::forbidden("This form was sent from another site, so it was not accepted."))
            .into_response()
    };
    let csrf = CsrfLayer::new()
        .add_trusted_origin(core.addresses.issuer())
        .expect("the issuer is an origin")
        .with_rejection_response(cross_site);

    let private = pages::private()
        .route_layer(middleware::from_fn_with_state(core.clone(), visitor::require));
    pages::public()
        .merge(private)
        .fallback(|| async { Problem(Error::not_found("There is no page at this address.")) })
        .layer(DefaultBodyLimit::max(FORM_LIMIT))
        .layer(session::layer(core))
        .layer(csrf)
        .layer(middleware::from_fn_with_state((core.clone(), assets.clone()), page::render))
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
        .route("/assets/{version}/{file}", get(assets::serve).with_state(assets))
}
