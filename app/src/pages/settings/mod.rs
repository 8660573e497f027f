mod api;
mod apps;
mod attempts;
mod clients;
mod edit;
mod guide;
mod recipes;
mod security;
mod tokens;

use axum::Router;
use axum::routing::{get, post};

pub use guide::ConnectGuide;

use super::Routes;

pub fn routes() -> Routes {
    Router::new()
        .route("/settings", get(axum::response::Redirect::to(api::PATH)))
        .route(api::PATH, get(api::show).post(api::create_token))
        .route("/settings/api/{id}", get(edit::show).post(edit::save))
        .route("/settings/api/{id}/revoke", post(api::revoke))
        .route("/settings/api/apps/{id}/disconnect", post(api::disconnect_client))
        .route(clients::PATH, get(clients::show).post(clients::create))
        .route("/settings/clients/delete", post(clients::delete))
        .route("/settings/security", get(security::show))
}
