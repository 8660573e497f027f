//! The signed-in person behind a request.

use std::sync::Arc;

use axum::Extension;
use axum::body::to_bytes;
use axum::extract::rejection::ExtensionRejection;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::uri::PathAndQuery;
use axum::http::{Method, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect};
use portcullis_core::accounts::User;
use portcullis_core::accounts::methods::Proven;
use portcullis_core::oauth::consent::Browser;
use portcullis_core::{Call, Core, Error, Timestamp};
use tower_sessions::Session;
use url::Url;

use super::page::Confirmation;
use super::session::USER_KEY;
use super::{Reply, with_query};

const PROOF_KEY: &str = "proved_at";
const CONFIRMATION_KEY: &str = "confirmation";
const LAST_FORM_KEY: &str = "last_form";
const ONCE: &str = "once=";

#[derive(Clone)]
pub struct Visitor {
    pub core: Arc<Core>,
    pub user: User,
    pub session: Session,
    pub session_id: String,
}

impl Visitor {
    pub async fn find(core: &Arc<Core>, session: &Session) -> Reply<Option<Self>> {
        let (Some(user_id), Some(session_id)) = (session.get(USER_KEY).await?, session.id()) else {
            return Ok(None);
        };
        let user = User::load(core, user_id).await?;
        Ok(user.map(|user| Self {
            core: core.clone(),
            user,
            session: session.clone(),
            session_id: session_id.to_string(),
        }))
    }

    pub fn call(&self) -> Call {
        self.user.call(&self.core)
    }

    pub fn browser(&self) -> Browser<'_> {
        Browser { user: &self.user, session_id: &self.session_id }
    }

    /// Ends a successful form: goes to `address`, whose page then says `message`.
    pub async fn done(&self, message: &str, address: &str) -> Reply {
        self.session.insert(CONFIRMATION_KEY, message).await?;
        Ok(Redirect::to(address).into_response())
    }

    pub async fn note_proof(&self) -> Reply<()> {
        Ok(self.session.insert(PROOF_KEY, self.core.now().0).await?)
    }

    pub async fn proof(&self) -> Reply<Option<Proven<'_>>> {
        Ok(self
            .session
            .get(PROOF_KEY)
            .await?
            .and_then(|at| Proven::since(&self.core, &self.user, Timestamp(at))))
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
    // A form is read first: otherwise it could be held back, and sent after its user was suspended.
    if request
        .headers()
        .get(CONTENT_TYPE)
        .is_none_or(|kind| !kind.as_bytes().starts_with(b"multipart/"))
    {
        let form = to_bytes(std::mem::take(request.body_mut()), super::FORM_LIMIT).await;
        *request.body_mut() = form
            .map_err(|_| Error::TooLarge("The form is too large, or was cut short.".into()))?
            .into();
    }
    let Some(visitor) = Visitor::find(&core, &session).await? else {
        return Ok(sign_in_address((request.method() == Method::GET).then(|| request.uri()))
            .into_response());
    };
    let form_id = request
        .uri()
        .query()
        .and_then(|query| query.split_once(ONCE))
        .filter(|_| request.method() == Method::POST)
        .map(|(_, id)| id.to_owned());
    if form_id.is_some() && form_id == session.get(LAST_FORM_KEY).await? {
        return Err(Error::conflict("This form has been sent already, so nothing was made a second time. A secret is shown only once.").into());
    }
    // Removing a key that is not there would still cause a write.
    let confirmation = session.get(CONFIRMATION_KEY).await?;
    if confirmation.is_some() {
        session.remove_value(CONFIRMATION_KEY).await?;
    }
    request.extensions_mut().insert(visitor);
    let response = next.run(request).await;
    if let Some(id) = form_id.filter(|_| response.status().is_success()) {
        session.insert(LAST_FORM_KEY, id).await?;
    }
    Ok((confirmation.map(|message| Extension(Confirmation(message))), response).into_response())
}

/// The action for a form that is answered with a secret, and that reloading must not send again.
pub fn once(action: &str) -> String {
    format!(
        "{action}{}{ONCE}{}",
        if action.contains('?') { '&' } else { '?' },
        rand::random::<u64>()
    )
}

pub fn sign_in_address(afterwards: Option<&Uri>) -> Redirect {
    let next = afterwards
        .and_then(Uri::path_and_query)
        .map(PathAndQuery::as_str)
        .filter(|next| *next != "/");
    Redirect::to(&with_query("/sign-in", &[("next", next.unwrap_or_default())]))
}

/// Redirects to `next` if a browser would take it for an address on this site, and else to the home page.
pub fn local_address(core: &Core, next: &str) -> Redirect {
    let home = core.addresses.url("/");
    let resolved = Url::parse(&home).and_then(|home| home.join(next)).map(String::from);
    Redirect::to(resolved.as_ref().ok().filter(|url| url.starts_with(&home)).unwrap_or(&home))
}
