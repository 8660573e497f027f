//! The authorization endpoint and the consent screen.

mod outcome;
mod screen;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use portcullis_core::oauth::consent::{self, Answer};
use portcullis_core::oauth::{self, OAuthError, Params, Rejection};
use portcullis_core::{Core, Error};
use tower_sessions::Session;

pub use screen::screen;

use super::Routes;
use crate::components::read_access;
use crate::web::{ClientAddress, Fields, Reply, Visitor, sign_in_address};

/// A bad request is reported before sign-in. The second path is for clients that guess.
pub fn public_routes() -> Routes {
    Router::new().route("/oauth/authorize", get(authorize)).route("/authorize", get(authorize))
}

pub fn routes() -> Routes {
    Router::new().route("/oauth/consent", post(decide))
}

async fn authorize(
    State(core): State<Arc<Core>>,
    ClientAddress(from): ClientAddress,
    session: Session,
    uri: Uri,
) -> Reply {
    let visitor = Visitor::find(&core, &session).await?;
    let params = Params::from_form(uri.query().unwrap_or_default().as_bytes());
    let request = match oauth::check_request(
        &core,
        &params,
        visitor.as_ref().map(|visitor| visitor.user.id),
        from,
    )
    .await
    {
        Ok(request) => request,
        Err(Rejection::Local(OAuthError::Other(error))) => return Err(error.into()),
        Err(Rejection::Local(OAuthError::Refused(refusal))) => {
            return Ok(outcome::refused(refusal, None).into_response());
        }
        Err(Rejection::Returnable(_, way_back)) if way_back.is_familiar => {
            return Ok(Redirect::to(&way_back.url).into_response());
        }
        Err(Rejection::Returnable(refusal, way_back)) => {
            return Ok(outcome::refused(refusal, Some(way_back)).into_response());
        }
    };
    let Some(visitor) = visitor else { return Ok(sign_in_address(Some(&uri)).into_response()) };
    let question = consent::ask(&core, visitor.browser(), request).await?;
    Ok(screen(&visitor, question, uri.to_string(), None).into_response())
}

async fn decide(visitor: Visitor, fields: Fields) -> Reply {
    let (core, token) = (&visitor.core, fields.get("consent"));
    let access = (fields.get("decision") == "approve")
        .then(|| read_access(&fields, &visitor.user.caller))
        .transpose()?;
    let confirmed = fields.filled("trusted").is_some();
    let answer =
        access.clone().map_or(Answer::Deny, |access| Answer::Approve { access, confirmed });

    Ok(match (consent::answer(core, visitor.browser(), token, answer).await, access) {
        (Ok(Some(way_back)), None) if !way_back.is_familiar => {
            outcome::denied(Some(way_back)).into_response()
        }
        (Ok(Some(way_back)), _) => Redirect::to(&way_back.url).into_response(),
        (Ok(None), None) => outcome::denied(None).into_response(),
        (Ok(None), Some(_)) => outcome::device_approved().into_response(),
        (Err(error @ Error::Invalid(_)), Some(preselected)) => {
            let question = consent::Question {
                preselected,
                ..consent::pending(core, visitor.browser(), token).await?
            };
            screen(&visitor, question, fields.get("next").into(), Some(&error)).into_response()
        }
        (Err(error), _) => return Err(error.into()),
    })
}
