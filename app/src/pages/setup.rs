//! Making the first admin, with the link that the server prints.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use leptos::prelude::*;
use portcullis_core::accounts::{self, NewUser};
use portcullis_core::{Core, Error};

use super::Routes;
use crate::components::{Field, FormError, Hidden, NewPassword};
use crate::web::{Arrival, Fields, Page, Reply, shown_inline};

pub fn routes() -> Routes {
    Router::new().route("/setup", get(show).post(submit))
}

async fn show(State(core): State<Arc<Core>>, fields: Fields) -> Reply<Page> {
    accounts::check_setup_token(&core, fields.get("token")).await?;
    Ok(page(fields, None))
}

async fn submit(arrival: Arrival, fields: Fields) -> Reply {
    let new = NewUser {
        email: fields.get("email"),
        name: fields.get("name"),
        password: fields.get("password"),
    };
    match accounts::set_up(&arrival.core, fields.get("token"), new).await {
        Ok(user) => arrival.sign_in(user).await.map(|()| Redirect::to("/").into_response()),
        Err(error @ Error::Invalid(_)) => Ok(page(fields, Some(&error)).into_response()),
        Err(error) => Err(error.into()),
    }
}

fn page(fields: Fields, failure: Option<&Error>) -> Page {
    let error = shown_inline(failure);
    let page = Page::standalone("Set up", move || {
        view! {
            <div>
                <h1>"Welcome to Portcullis"</h1>
                <p class="muted mt-1">"Create the first account. It will be this server's admin."</p>
            </div>
            <FormError error />
            <form method="post" action="/setup" class="stack">
                <Hidden name="token" value=fields.get("token") />
                <Field label="Email" name="email" kind="email" autocomplete="username" value=fields.get("email") autofocus=true />
                <Field label="Name" name="name" autocomplete="name" value=fields.get("name") optional=true placeholder="Optional" />
                <NewPassword label="Password" />
                <button class="button primary large">"Create account"</button>
            </form>
        }
    });
    page.failing(failure)
}
