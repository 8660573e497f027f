//! Stored objects as MCP resources. They need the store tool that does the same.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use portcullis_core::Error;
use portcullis_core::access::Scope;
use portcullis_core::operations::{self, STORE_LIST, STORE_READ};
use portcullis_core::store::objects::{self, Object};
use portcullis_core::store::read::{self, Piece, Read};
use serde_json::{Value, json};

use super::answer::{Answer, Failure, INVALID_PARAMS, LEGACY_RESOURCE_NOT_FOUND};
use super::envelope::Params;
use super::methods::Context;

const SCHEME: &str = "portcullis://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

fn uri(project: &str, slug: &str) -> String {
    format!("{SCHEME}{project}/{}", utf8_percent_encode(slug, ESCAPED))
}

fn parse_uri(uri: &str) -> Option<Read> {
    let (name, offset) =
        uri.strip_prefix(SCHEME)?.split_once("?offset=").unwrap_or((&uri[SCHEME.len()..], "0"));
    let (project, slug) = name.split_once('/')?;
    let slug = percent_decode_str(slug).decode_utf8().ok()?.into();
    Some(Read {
        project: Some(project.into()),
        slug,
        offset: Some(offset.parse().ok()?),
        limit: None,
    })
}

fn allows(context: &Context, tool: &str) -> bool {
    operations::find(tool).is_some_and(|operation| context.may_use(operation))
}

pub async fn list(context: &Context<'_>, params: &Params<'_>) -> Result<Answer, Failure> {
    if !allows(context, STORE_LIST) {
        return Ok(Answer::of(&json!({ "resources": [] })));
    }
    let page = objects::list_everywhere(&context.call(), params.cursor()).await;
    let page = page.map_err(|error| {
        context.at_http_level(&error).unwrap_or_else(|| Failure::invalid_params(error.to_string()))
    })?;
    let describe = |Object { project, slug, title, content_type, size, .. }| json!({ "uri": uri(&project, &slug), "title": title.unwrap_or_else(|| slug.clone()), "name": slug, "mimeType": content_type, "size": size });
    let mut result =
        json!({ "resources": page.objects.into_iter().map(describe).collect::<Value>() });
    if let Some(cursor) = page.next_cursor {
        result["nextCursor"] = cursor.into();
    }
    Ok(Answer::of(&result))
}

pub fn templates(context: &Context) -> Answer {
    let template = json!({
        "uriTemplate": format!("{SCHEME}{{project}}/{{+slug}}"),
        "name": "object",
        "title": "Stored object",
        "description": "An object in a project's store. The project `default` is the home project.",
    });
    Answer::of(
        &json!({ "resourceTemplates": Vec::from_iter(allows(context, STORE_READ).then_some(template)) }),
    )
}

pub async fn read(context: &Context<'_>, params: &Params<'_>) -> Result<Answer, Failure> {
    let uri = params
        .uri
        .as_deref()
        .ok_or_else(|| Failure::invalid_params("The params need the uri of a resource."))?;
    let call = context.call();
    let piece = match parse_uri(uri).filter(|_| context.core.settings.builtin_tools) {
        Some(input) => call.perform(STORE_READ, Scope::Read, read::read(&call, input)).await,
        None => Err(Error::not_found("There is no such resource.")),
    };
    match piece {
        Ok(piece) => Ok(Answer::of(&json!({ "contents": contents(uri, piece) }))),
        Err(error) => Err(context.at_http_level(&error).unwrap_or_else(|| {
            let code =
                if context.era.is_modern() { INVALID_PARAMS } else { LEGACY_RESOURCE_NOT_FOUND };
            Failure::new(code, error.to_string())
                .with_data(json!({ "uri": format!("{uri:.2048}") }))
        })),
    }
}

/// A long object comes in pieces, each followed by a note with the address of the next.
fn contents(uri: &str, piece: Piece) -> Vec<Value> {
    let mut content = json!({ "uri": uri, "mimeType": piece.content_type });
    match piece.text {
        Some(text) => content["text"] = text.into(),
        None => content["blob"] = piece.content_base64.into(),
    }
    let note = piece.next_offset.map(|offset| {
        let next = format!("{}?offset={offset}", uri.split("?offset=").next().unwrap_or(uri));
        let text = format!(
            "This piece ends at byte {offset} of {}. The object continues in the resource {next}",
            piece.size
        );
        json!({ "uri": next, "mimeType": "text/plain", "text": text })
    });
    [content].into_iter().chain(note).collect()
}
