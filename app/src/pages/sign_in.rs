use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use leptos::prelude::*;
use portcullis_core::accounts::{self, SignIn};
use portcullis_core::{Core, Error};
use tower_sessions::Session;

use super::Routes;
use crate::components::{Field, FormError, Hidden, Notice, Tone};
use crate::web::{
    ClientAddress, Fields, Page, Reply, Visitor, local_address, shown_inline, start_session,
    with_query,
};

const DEVICE_COOKIE: &str = "portcullis_device";

pub fn routes() -> Routes {
    Router::new().route("/sign-in", get(show).post(submit)).route("/sign-out", post(sign_out))
}

async fn show(State(core): State<Arc<Core>>, session: Session, fields: Fields) -> Reply {
    if Visitor::find(&core, &session).await?.is_some() {
        return Ok(local_address(&core, fields.get("next")).into_response());
    }
    page(&core, fields, None).await.map(IntoResponse::into_response)
}

async fn submit(
    State(core): State<Arc<Core>>,
    ClientAddress(address): ClientAddress,
    session: Session,
    cookies: CookieJar,
    fields: Fields,
) -> Reply {
    let device_mark = cookies.get(DEVICE_COOKIE).map(Cookie::value);
    let attempt = SignIn {
        email: fields.get("email"),
        password: fields.get("password"),
        address,
        device_mark,
    };
    let signed_in = match accounts::sign_in(&core, attempt).await {
        Ok(signed_in) => signed_in,
        Err(error) => {
            let retry_after = error.retry_after().map(|seconds| [(RETRY_AFTER, seconds)]);
            return Ok((retry_after, page(&core, fields, Some(&error)).await?).into_response());
        }
    };
    start_session(&session, signed_in.user_id).await?;
    let device = Cookie::build((DEVICE_COOKIE, signed_in.device_mark))
        .path("/sign-in")
        .http_only(true)
        .secure(core.addresses.is_https())
        .same_site(SameSite::Strict)
        .max_age(time::Duration::days(365));
    Ok((cookies.add(device), local_address(&core, fields.get("next"))).into_response())
}

async fn sign_out(session: Session, fields: Fields) -> Reply<Redirect> {
    session.flush().await?;
    Ok(Redirect::to(&with_query("/sign-in", &[("next", fields.get("next"))])))
}

async fn page(core: &Core, fields: Fields, failure: Option<&Error>) -> Reply<Page> {
    let needs_setup = accounts::setup_link(core).await?.is_some();
    let error = shown_inline(failure);
    let is_for_an_app =
        ["/oauth/", "/authorize"].iter().any(|path| fields.get("next").starts_with(path));
    let page = Page::standalone("Sign in", move || {
        view! {
            <div>
                <h1>"Sign in"</h1>
                {is_for_an_app.then(|| view! { <p class="muted mt-1">"An app is asking to connect. You will see what it wants next."</p> })}
            </div>
            {needs_setup.then(|| view! {
                <Notice tone=Tone::Info>"There is no account yet. Open the set-up link that the server printed when it started."</Notice>
            })}
            <FormError error />
            <form method="post" action="/sign-in" class="stack">
                <Hidden name="next" value=fields.get("next") />
                <Field label="Email" name="email" kind="email" autocomplete="username" value=fields.get("email") autofocus=true />
                <Field label="Password" name="password" kind="password" autocomplete="current-password" />
                <button class="button primary large">"Sign in"</button>
            </form>
        }
    });
    Ok(page.failing(failure))
}
