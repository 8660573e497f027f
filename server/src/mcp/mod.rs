//! `/mcp`: stateless Streamable HTTP that always answers in plain JSON.

mod answer;
mod envelope;
mod methods;
mod origins;
mod relay;
mod relayed;
mod resources;
mod revision;
mod tools;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use portcullis_core::Core;

pub use origins::Origins;
pub use revision::LATEST_LEGACY;

use self::answer::{Failure, Reply};
use self::envelope::{Body, Message};
use crate::http::bearer::{self, Rejection};
use crate::http::{self, body, hosts};
use crate::upstream::Upstreams;

/// Both spellings are served directly, because clients drop their token on a redirect.
pub const PATHS: [&str; 2] = ["/mcp", "/mcp/"];

pub struct Endpoint {
    core: Arc<Core>,
    origins: Origins,
    upstreams: Arc<Upstreams>,
}

impl Endpoint {
    pub fn new(core: Arc<Core>, origins: Origins, upstreams: Arc<Upstreams>) -> Self {
        Self { core, origins, upstreams }
    }

    pub async fn respond(&self, request: Request) -> Response {
        if let Some(refusal) = hosts::refusal(&self.core, request.headers()) {
            return refusal;
        }
        let outcome = self.try_respond(request).await;
        outcome.unwrap_or_else(|failure| Reply::failure(None, failure).into_response())
    }

    async fn try_respond(&self, request: Request) -> Result<Response, Failure> {
        let (request, body) = request.into_parts();
        self.origins.check(&self.core, &request.headers)?;
        let caller = bearer::authenticate(&self.core, &request).await?;
        if request.method != Method::POST {
            let mut rejection = Rejection::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This server offers no stream and keeps no session. Send requests by POST.",
            );
            rejection.headers.insert(ALLOW, HeaderValue::from_static("POST"));
            return Err(rejection.into());
        }
        let text = body::read_json(&self.core, caller.user_id, &request.headers, body).await?;
        let reply = match envelope::split(text.as_str())? {
            Body::Single(message) => {
                self.answer(&request, message, false).await.map(IntoResponse::into_response)
            }
            Body::Batch(messages) => Box::pin(self.answer_batch(&request, messages)).await?,
        };
        Ok(reply.unwrap_or_else(|| StatusCode::ACCEPTED.into_response()))
    }

    async fn answer_batch(
        &self,
        http: &Parts,
        messages: Vec<&str>,
    ) -> Result<Option<Response>, Failure> {
        revision::check_batches_allowed(&http.headers)?;
        let mut replies = Vec::new();
        for message in messages {
            replies.extend(self.answer(http, message, true).await.map(|reply| reply.json));
        }
        Ok((!replies.is_empty())
            .then(|| http::json(StatusCode::OK, [b"[", &*replies.join(&b','), b"]"].concat())))
    }

    /// `None` for a message that needs no answer.
    async fn answer(&self, http: &Parts, message: &str, is_in_batch: bool) -> Option<Reply> {
        let request = match envelope::parse(message) {
            Message::Request(request) => request,
            Message::NeedsNoAnswer => return None,
            Message::Invalid(id, failure) => return Some(Reply::failure(id, failure)),
        };
        let outcome = async {
            // Again, because a caller can hold back its body until after a revocation.
            let caller = &bearer::authenticate(&self.core, http).await?;
            self.core.charge(caller).map_err(|error| Rejection::of(&self.core, &error))?;
            let params = request.params();
            let era = revision::era(&http.headers, &request.method, params.as_ref().ok())?;
            if is_in_batch && (request.method == "initialize" || era.is_modern()) {
                return Err(Failure::invalid_request("This request cannot be part of a batch."));
            }
            let context =
                methods::Context { core: &self.core, upstreams: &self.upstreams, caller, era };
            Ok((era, context.dispatch(&request.method, params).await?))
        };
        Some(match outcome.await {
            Ok((era, answer)) => Reply::success(request.id, era, &answer),
            Err(failure) => Reply::failure(Some(request.id), failure),
        })
    }
}
