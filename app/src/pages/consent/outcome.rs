//! Where a request ends on this site, and not back at the client.

use axum::http::StatusCode;
use leptos::prelude::*;
use portcullis_core::oauth::{Refusal, Return};

use crate::components::{Notice, Tone};
use crate::web::Page;

pub fn refused(refusal: Refusal, way_back: Option<Return>) -> (StatusCode, Page) {
    let page = Page::standalone("This app cannot connect", move || {
        view! {
            <h1>"This app cannot connect"</h1>
            <Notice tone=Tone::Bad>{refusal.description}</Notice>
            <p class="muted">"Nothing was granted. Error code: " <code>{refusal.code.to_string()}</code></p>
            {onward(way_back)}
        }
    });
    (StatusCode::BAD_REQUEST, page)
}

pub fn denied(way_back: Option<Return>) -> Page {
    Page::standalone("Request denied", move || {
        view! {
            <h1>"Request denied"</h1>
            <p class="muted">"The app was given no access. You can close this tab."</p>
            {onward(way_back)}
        }
    })
}

pub fn device_approved() -> Page {
    Page::standalone("Terminal connected", || {
        view! {
            <h1>"Terminal connected"</h1>
            <Notice tone=Tone::Good>"You can close this tab and return to your terminal."</Notice>
            {onward(None)}
        }
    })
}

fn onward(way_back: Option<Return>) -> impl IntoView {
    view! {
        <a class="button" href="/settings/api">"Open API & MCP settings"</a>
        {way_back.map(|Return { url, destination, .. }| view! {
            <a class="link text-center wrap-anywhere" href=url rel="noreferrer">"Return to " {destination.address().to_owned()}</a>
        })}
    }
}
