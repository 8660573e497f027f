//! Each page's loader, form handlers and view.

mod activity;
mod consent;
mod device;
mod files;
mod home;
mod invitation;
mod people;
mod projects;
mod servers;
mod settings;
mod setup;
mod shared_file;
mod sign_in;
mod storage;

use std::sync::Arc;

use axum::Router;
use portcullis_core::Core;

type Routes = Router<Arc<Core>>;

/// What a stranger may ask for.
pub fn public() -> Routes {
    Router::new()
        .merge(setup::routes())
        .merge(sign_in::routes())
        .merge(invitation::routes())
        .merge(consent::public_routes())
        .merge(shared_file::routes())
}

/// What needs a signed-in user.
pub fn private() -> Routes {
    Router::new()
        .merge(home::routes())
        .merge(files::routes())
        .merge(projects::routes())
        .merge(servers::routes())
        .merge(activity::routes())
        .merge(settings::routes())
        .merge(people::routes())
        .merge(storage::routes())
        .merge(consent::routes())
        .merge(device::routes())
}
