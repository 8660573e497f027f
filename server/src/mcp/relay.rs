//! Tools, prompts and resources of the operator's servers, under the same checks and record as built-in ones.

use std::sync::Arc;

use portcullis_core::Error;
use portcullis_core::access::Scope;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::answer::{Answer, Failure, INTERNAL_ERROR, INVALID_PARAMS, LEGACY_RESOURCE_NOT_FOUND};
use super::envelope::Params;
use super::methods::Context;
use super::relayed::Relayed;
use crate::upstream::{Offer, RequestError, Upstream};

const MAX_ARGUMENT_BYTES: usize = 8 << 20;

/// The definitions of the upstream tools that the caller may call.
pub fn tool_definitions(context: &Context, mut each: impl FnMut(&str)) {
    for upstream in context.upstreams.all().iter() {
        let Some(widest) = context.caller.scope_on_server(upstream.name()) else { continue };
        for (name, tool) in &upstream.offer().tools {
            if tool.scope <= widest && context.caller.may_use(name, tool.scope) {
                each(&tool.definition);
            }
        }
    }
}

/// `None` if no server has the tool.
pub async fn call_tool(
    context: &Context<'_>,
    name: &str,
    params: &Params<'_>,
) -> Option<portcullis_core::Result<Answer>> {
    let upstreams = context.upstreams.all();
    let (upstream, offer) = upstreams
        .iter()
        .map(|upstream| (upstream, upstream.offer()))
        .find(|(_, offer)| offer.tools.contains_key(name))?;
    let tool = offer.tools.get(name)?;
    let call = context.call();
    let work = async {
        let params = named(&tool.own_name, params)?;
        let result = upstream
            .request(context.caller.user_id, "tools/call", &params)
            .await
            .map_err(|error| failed(upstream, &error))?;
        let relayed =
            Relayed::parse(&result, "content").map_err(|error| failed(upstream, &error))?;
        if relayed.is_error() {
            call.note_failure();
        }
        Ok(relayed.into_answer(context.era))
    };
    Some(call.perform_on_server(upstream.name(), name, tool.scope, Box::pin(work)).await)
}

/// The servers whose prompts and resources the caller may use.
pub fn whole_servers(context: &Context) -> Vec<(Arc<Upstream>, Arc<Offer>)> {
    let upstreams = context.upstreams.all();
    upstreams
        .iter()
        .filter(|upstream| context.caller.has_whole_server(upstream.name()))
        .map(|upstream| (upstream.clone(), upstream.offer()))
        .collect()
}

pub fn list_prompts(context: &Context) -> Answer {
    let servers = whole_servers(context);
    let definitions: Vec<_> = servers
        .iter()
        .flat_map(|(_, offer)| offer.prompts.values())
        .map(|prompt| prompt.definition.as_str())
        .collect();
    Answer::new(format!(r#""prompts":[{}]"#, definitions.join(",")))
}

pub async fn get_prompt(context: &Context<'_>, params: &Params<'_>) -> Result<Answer, Failure> {
    let name = params
        .name()
        .ok_or_else(|| Failure::invalid_params("The params need the name of a prompt."))?;
    let servers = whole_servers(context);
    let found =
        servers.iter().find_map(|(upstream, offer)| Some((upstream, offer.prompts.get(name)?)));
    let (upstream, prompt) = found.ok_or_else(|| {
        Failure::invalid_params(format!("There is no prompt \"{name:.100}\" within reach."))
    })?;
    let params = named(&prompt.own_name, params)
        .map_err(|error| Failure::invalid_params(error.to_string()))?;
    fetch(context, upstream, Wanted::Prompt, &params).await
}

/// `None` if no server within reach could have the resource. URIs pass through unchanged, since results link to them.
pub async fn read_resource(context: &Context<'_>, uri: &str) -> Option<Result<Answer, Failure>> {
    let mut servers = whole_servers(context);
    servers.retain(|(_, offer)| offer.has_resources);
    // Of equal claims, the first server's wins.
    let (upstream, offer) = servers.iter().rev().max_by_key(|(_, offer)| offer.claim_on(uri))?;
    if offer.claim_on(uri) == 0 && servers.len() > 1 {
        return None;
    }
    Some(fetch(context, upstream, Wanted::Resource(uri), &json!({ "uri": uri }).to_string()).await)
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Prompt,
    Resource(&'a str),
}

async fn fetch(
    context: &Context<'_>,
    upstream: &Arc<Upstream>,
    wanted: Wanted<'_>,
    params: &str,
) -> Result<Answer, Failure> {
    let call = context.call();
    let (method, list) = match wanted {
        Wanted::Prompt => ("prompts/get", "messages"),
        Wanted::Resource(_) => ("resources/read", "contents"),
    };
    let work = async {
        match upstream.request(context.caller.user_id, method, params).await {
            Ok(result) => Relayed::parse(&result, list)
                .map(|relayed| Ok(relayed.into_answer(context.era)))
                .map_err(|error| failed(upstream, &error)),
            Err(RequestError::Refused(error)) => {
                call.note_failure();
                Ok(Err(match (error.code.0, wanted) {
                    (INVALID_PARAMS | LEGACY_RESOURCE_NOT_FOUND, Wanted::Resource(uri)) => {
                        context.resource_not_found(uri, &error.message)
                    }
                    (INVALID_PARAMS, Wanted::Prompt) => Failure::invalid_params(error.message),
                    _ => Failure::new(INTERNAL_ERROR, error.message),
                }))
            }
            Err(error) => Err(failed(upstream, &error)),
        }
    };
    let outcome = call
        .perform_on_server(
            upstream.name(),
            &format!("{} {method}", upstream.name()),
            Scope::Read,
            Box::pin(work),
        )
        .await;
    outcome.map_err(|error| {
        context
            .at_http_level(&error)
            .unwrap_or_else(|| Failure::new(INTERNAL_ERROR, error.to_string()))
    })?
}

fn failed(upstream: &Upstream, error: &RequestError) -> Error {
    Error::Upstream(format!("The server \"{}\" {error}", upstream.name()))
}

/// The params for the server, with the name that it knows and the arguments as they were written.
fn named(name: &str, params: &Params) -> portcullis_core::Result<String> {
    let json = params.arguments.map_or("{}", RawValue::get);
    if json.len() > MAX_ARGUMENT_BYTES {
        return Err(Error::TooLarge(format!(
            "The arguments for this server may have {} MiB.",
            MAX_ARGUMENT_BYTES >> 20
        )));
    }
    // Some models send the object as a string.
    let unquoted =
        json.starts_with('"').then(|| serde_json::from_str::<String>(json).ok()).flatten();
    let json =
        unquoted.as_deref().map_or(json, |text| if text.trim().is_empty() { "{}" } else { text });
    let params = format!(r#"{{"name":{},"arguments":{json}}}"#, Value::from(name));
    // Parsed in full, so that no server meets what is too deep or not Unicode.
    let is_one_value = unquoted.is_none() || serde_json::from_str::<IgnoredAny>(json).is_ok();
    let parsed = serde_json::from_str::<Value>(&params).ok().filter(|_| is_one_value);
    match parsed {
        Some(parsed) if parsed["arguments"].is_object() => Ok(params),
        _ => Err(Error::invalid("The arguments must be a JSON object.")),
    }
}
