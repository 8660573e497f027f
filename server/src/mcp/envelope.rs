//! JSON-RPC messages, borrowed from the body and parsed only as deep as is needed.

use std::borrow::Cow;

use axum::http::StatusCode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::answer::Failure;
use crate::http::bearer::Rejection;

const MAX_BATCH_LENGTH: usize = 100;
const MAX_BATCH_BYTES: usize = 4 << 20;
const MAX_ID_BYTES: usize = 1024;

pub enum Body<'a> {
    Single(&'a str),
    Batch(Vec<&'a str>),
}

pub fn split(body: &str) -> Result<Body<'_>, Failure> {
    if !body.starts_with('[') {
        return Ok(Body::Single(body));
    }
    let too_large = || {
        Rejection::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "A batch may have {MAX_BATCH_LENGTH} messages and {} MiB.",
                MAX_BATCH_BYTES >> 20
            ),
        )
    };
    if body.len() > MAX_BATCH_BYTES {
        return Err(too_large().into());
    }
    let messages: Vec<&RawValue> =
        serde_json::from_str(body).map_err(|cause| Failure::unparsable(&cause))?;
    match messages.len() {
        0 => Err(Failure::invalid_request("The batch is empty.")),
        1..=MAX_BATCH_LENGTH => Ok(Body::Batch(messages.into_iter().map(RawValue::get).collect())),
        _ => Err(too_large().into()),
    }
}

pub enum Message<'a> {
    Request(Request<'a>),
    /// A notification, or a response to a request that this server never sends.
    NeedsNoAnswer,
    Invalid(Option<&'a RawValue>, Failure),
}

pub struct Request<'a> {
    pub id: &'a RawValue,
    pub method: Cow<'a, str>,
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

fn even_if_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub fn parse(message: &str) -> Message<'_> {
    let invalid = |id, reason: &str| Message::Invalid(id, Failure::invalid_request(reason));
    // serde would also read a struct from an array.
    let parsed = Some(message)
        .filter(|message| message.starts_with('{'))
        .and_then(|message| serde_json::from_str::<Envelope>(message).ok());
    let Some(envelope) = parsed else {
        return match serde_json::from_str::<IgnoredAny>(message) {
            Ok(_) => invalid(None, "A message must be a JSON-RPC object with no repeated member."),
            Err(cause) => Message::Invalid(None, Failure::unparsable(&cause)),
        };
    };
    if envelope.method.is_none() && (envelope.result.is_some() || envelope.error.is_some()) {
        return Message::NeedsNoAnswer;
    }
    if envelope.id.is_some_and(|id| !is_valid_id(id.get())) {
        return invalid(None, "The id must be a short string or an integer.");
    }
    let method = envelope.method.and_then(|method| serde_json::from_str(method.get()).ok());
    match (envelope.id, method) {
        (id, _) if envelope.jsonrpc.is_none_or(|version| version.get() != r#""2.0""#) => {
            invalid(id, r#"A message needs "jsonrpc": "2.0"."#)
        }
        (id, None) => invalid(id, "A request needs a method, which is a string."),
        (None, Some(_)) => Message::NeedsNoAnswer,
        (Some(id), Some(Text(method))) => {
            Message::Request(Request { id, method, params: envelope.params })
        }
    }
}

fn is_valid_id(json: &str) -> bool {
    json.len() <= MAX_ID_BYTES
        && (json.starts_with('"')
            || json.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()))
}

/// The parameters of every method that this server has.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params<'a> {
    #[serde(borrow)]
    pub name: Option<Text<'a>>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    pub uri: Option<String>,
    pub cursor: Option<String>,
    pub protocol_version: Option<String>,
    #[serde(borrow, rename = "_meta")]
    pub meta: Option<Meta<'a>>,
}

#[derive(Deserialize)]
pub struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    pub protocol_version: Option<Text<'a>>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientCapabilities")]
    pub client_capabilities: Option<&'a RawValue>,
}

impl<'a> Request<'a> {
    pub fn params(&self) -> Result<Params<'a>, Failure> {
        match self.params.map(RawValue::get) {
            // Some libraries write an empty object as an empty array.
            None | Some("[]") => Ok(Params::default()),
            Some(json) if json.starts_with('{') => serde_json::from_str(json).map_err(|cause| {
                Failure::invalid_params(format!(
                    "The params are malformed: {:.200}.",
                    cause.to_string()
                ))
            }),
            Some(_) => Err(Failure::invalid_params("The params must be an object.")),
        }
    }
}

impl Params<'_> {
    pub fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|name| &*name.0)
    }

    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref().filter(|cursor| !cursor.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_request_keeps_its_id_and_method(id in any::<i64>(), text_id in ".{0,20}", method in ".{0,20}") {
            for id in [serde_json::json!(id), text_id.into()] {
                let json = serde_json::json!({ "method": method, "id": id, "jsonrpc": "2.0" }).to_string();
                let Message::Request(request) = parse(&json) else { return Err(TestCaseError::fail(json)) };
                prop_assert_eq!((request.id.get(), &*request.method), (&*id.to_string(), &*method));
            }
        }

        #[test]
        fn a_damaged_message_is_a_request_only_if_it_is_still_well_formed(at in 0..60_usize, cut in 0..4_usize, noise in r#"[{}\[\]",:0a \\]{0,2}"#) {
            let mut json = String::from(r#"{"jsonrpc":"2.0","id":12,"method":"ping","params":{"name":"a"}}"#);
            json.replace_range(at..at + cut, &noise);
            if let Message::Request(request) = parse(&json) {
                let whole: serde_json::Value = serde_json::from_str(&json).unwrap();
                prop_assert_eq!((whole["jsonrpc"].as_str(), whole["method"].as_str()), (Some("2.0"), Some(&*request.method)));
                prop_assert!(whole["id"].is_i64() || whole["id"].is_string());
            }
        }
    }
}
