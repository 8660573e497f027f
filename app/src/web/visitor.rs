//! The signed-in person behind a request.

use std::sync::Arc;

use axum::Extension;
use axum::extract::rejection::ExtensionRejection;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect};
use portcullis_core::accounts::User;
use portcullis_core::oauth::consent::Browser;
use portcullis_core::{Call, Core, UserId};
use tower_sessions::Session;
use url::Url;

use super::session::USER_KEY;
use super::{Reply, with_query};

#[derive(Clone)]
pub struct Visitor {
    pub core: Arc<Core>,
    pub user: User,
    session_id: String,
}

impl Visitor {
    pub async fn find(core: &Arc<Core>, session: &Session) -> Reply<Option<Self>> {
        let (Some(user_id), Some(session_id)) = (session.get(USER_KEY).await?, session.id()) else {
            return Ok(None);
        };
        Ok(User::load(core, user_id).await?.map(|user| Self {
            core: core.clone(),
            user,
            session_id: session_id.to_string(),
        }))
    }

    pub fn call(&self) -> Call {
        self.user.call(&self.core)
    }

    pub fn browser(&self) -> Browser<'_> {
        Browser { user: &self.user, session_id: &self.session_id }
    }
}

/// Works behind [`require`] only.
impl<S: Send + Sync> FromRequestParts<S> for Visitor {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Self::Rejection> {
        Extension::from_request_parts(parts, state).await.map(|Extension(visitor)| visitor)
    }
}

/// Guards every private page.
pub async fn require(
    State(core): State<Arc<Core>>,
    session: Session,
    mut request: Request,
    next: Next,
) -> Reply {
    let Some(visitor) = Visitor::find(&core, &session).await? else {
        return Ok(sign_in_address((request.method() == Method::GET).then(|| request.uri()))
            .into_response());
    };
    request.extensions_mut().insert(visitor);
    Ok(next.run(request).await)
}

/// Signs the browser in under a new id, so that one planted beforehand is worth nothing.
pub async fn start_session(session: &Session, user: UserId) -> Reply<()> {
    session.clear().await;
    session.cycle_id().await?;
    session.insert(USER_KEY, user).await?;
    Ok(session.save().await?)
}

pub fn sign_in_address(afterwards: Option<&Uri>) -> Redirect {
    let next = afterwards
        .and_then(Uri::path_and_query)
        .map(axum::http::uri::PathAndQuery::as_str)
        .filter(|next| *next != "/");
    Redirect::to(&with_query("/sign-in", &[("next", next.unwrap_or_default())]))
}

/// Redirects to `next` if a browser would take it for an address on this site, and else to the home page.
pub fn local_address(core: &Core, next: &str) -> Redirect {
    let home = core.addresses.url("/");
    let resolved = Url::parse(&home).and_then(|home| home.join(next)).map(String::from);
    Redirect::to(resolved.as_ref().ok().filter(|url| url.starts_with(&home)).unwrap_or(&home))
}
