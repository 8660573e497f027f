//! Where a person types the code that `portcullis login` shows.

use axum::Router;
use axum::routing::{get, post};
use leptos::prelude::*;
use portcullis_core::Error;
use portcullis_core::oauth::device;

use super::{Routes, consent};
use crate::components::{Field, FormError};
use crate::web::{Fields, Page, Visitor, shown_inline};

/// The code is posted, so that no link can fill it in.
pub fn routes() -> Routes {
    Router::new()
        .route(device::PATH, get(async || page(Fields::default(), None)))
        .route("/oauth/device/code", post(submit))
}

async fn submit(visitor: Visitor, fields: Fields) -> Page {
    match device::enter_code(&visitor.core, visitor.browser(), fields.get("code")).await {
        Ok(question) => consent::screen(&visitor, question, device::PATH.into(), None),
        Err(error) => page(fields, Some(&error)),
    }
}

fn page(fields: Fields, failure: Option<&Error>) -> Page {
    let error = shown_inline(failure);
    let page = Page::standalone("Connect a terminal", move || {
        view! {
            <div>
                <h1>"Connect a terminal"</h1>
                <p class="muted mt-1">"Type the code that " <code>"portcullis login"</code> " shows. Never type one that someone else gave you."</p>
            </div>
            <FormError error />
            <form method="post" action="/oauth/device/code" class="stack">
                <Field label="Code" name="code" value=fields.get("code") placeholder="XXXX-XXXX" autofocus=true />
                <button class="button primary large">"Continue"</button>
            </form>
        }
    });
    page.failing(failure)
}
