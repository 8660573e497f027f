//! A handler loads its data and returns a [`Page`]; one layer renders it and sets its headers.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, future, stream};
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use portcullis_core::accounts::User;
use portcullis_core::{Core, Error};

use super::{Assets, status_of};
use crate::components::{Dashboard, Html, Rendered, Standalone};

pub struct Page {
    title: String,
    status: StatusCode,
    /// With a user, the page stands inside the dashboard's navigation.
    user: Option<User>,
    has_islands: bool,
    content: Box<dyn FnOnce() -> Html + Send>,
}

impl Page {
    /// A page on its own, such as sign-in or consent.
    pub fn standalone<V: IntoView + 'static>(
        title: impl Into<String>,
        content: impl FnOnce() -> V + Send + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            status: StatusCode::OK,
            user: None,
            has_islands: false,
            content: Box::new(|| content().rendered()),
        }
    }

    pub fn dashboard<V: IntoView + 'static>(
        user: &User,
        title: impl Into<String>,
        content: impl FnOnce() -> V + Send + 'static,
    ) -> Self {
        Self { user: Some(user.clone()), ..Self::standalone(title, content).with_islands() }
    }

    /// Without this, a page may run no script at all.
    pub fn with_islands(self) -> Self {
        Self { has_islands: true, ..self }
    }

    /// Gives the page the status of the error that it shows, if it shows one.
    pub fn failing(self, error: Option<&Error>) -> Self {
        Self { status: error.map_or(self.status, status_of), ..self }
    }
}

/// Says that the form which led to this page has worked.
#[derive(Clone)]
pub struct Confirmation(pub String);

/// A response's extensions must be `Clone`, which a view is not.
#[derive(Clone)]
struct Unrendered(Arc<Mutex<Option<Page>>>);

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(Unrendered(Arc::new(Mutex::new(Some(self)))))).into_response()
    }
}

pub async fn render(
    State((core, assets)): State<(Arc<Core>, Arc<Assets>)>,
    request: Request,
    next: Next,
) -> Response {
    let mut location = Request::new(Body::empty());
    location.uri_mut().clone_from(request.uri());
    let mut response = next.run(request).await;
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    let unrendered = response.extensions_mut().remove::<Unrendered>();
    let Some(page) = unrendered.and_then(|page| page.0.lock().ok()?.take()) else {
        return response;
    };
    if location.uri().path_and_query().is_none() {
        return StatusCode::BAD_REQUEST.into_response();
    }

    let now = core.now();
    let confirmation = response.extensions_mut().remove();
    let rendered = leptos_axum::handle_response_inner(
        move || provide_context(now),
        move || document(page, confirmation, &assets),
        location,
        |view, _, _| Box::pin(async { stream::once(future::ready(view.to_html())).boxed() }),
    );
    let (rendered, body) = rendered.await.into_parts();
    let (mut parts, _) = response.into_parts();
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.extend(rendered.headers);
    // No Cross-Origin-Opener-Policy: it would cut a client's sign-in popup off from its opener.
    for (name, value) in [
        (X_FRAME_OPTIONS, "DENY"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
    ] {
        parts.headers.insert(name, HeaderValue::from_static(value));
    }
    Response::from_parts(parts, body)
}

fn document(page: Page, confirmation: Option<Confirmation>, assets: &Assets) -> Html {
    set_content_security_policy(page.has_islands);
    let Page { title, user, has_islands, content, .. } = page;
    let hydration = assets.hydration.clone().filter(|_| has_islands);
    // Only an island's own markup is hydrated.
    if let Some(context) = Owner::current_shared_context() {
        context.set_is_hydrating(false);
    }
    let body = match user {
        Some(user) => view! { <Dashboard user>{content()}</Dashboard> }.rendered(),
        None => view! { <Standalone>{content()}</Standalone> }.rendered(),
    };
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="robots" content="noindex" />
                <title>{format!("{title} · Portcullis")}</title>
                <link rel="icon" href=assets.path("mark.svg") />
                <link rel="stylesheet" href=assets.path("portcullis.css") />
                {hydration.map(|options| view! { <HydrationScripts options islands=true /> })}
            </head>
            <body>
                {body}
                {confirmation.map(|Confirmation(message)| view! { <p class="toast" role="status">{message}</p> })}
            </body>
        </html>
    }
    .rendered()
}

/// Has no `form-action`, which browsers also apply to the redirect to a client or a sign-in provider.
fn set_content_security_policy(has_islands: bool) {
    const BASE: &str = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";
    let policy = match use_nonce().filter(|_| has_islands) {
        Some(nonce) => format!(
            "{BASE}; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; connect-src 'self'"
        ),
        None => BASE.into(),
    };
    if let (Some(response), Ok(policy)) = (use_context::<ResponseOptions>(), policy.try_into()) {
        response.insert_header(CONTENT_SECURITY_POLICY, policy);
    }
}
