//! `store_upload_file`, which streams a local file to the REST API.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use portcullis_core::access::HOME_ALIAS;
use portcullis_core::operations::{Arguments, input_schema};
use reqwest::Body;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use rmcp::model::{JsonObject, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use crate::remote::connection::Connection;
use crate::remote::local_files::LocalFiles;
use crate::rest;

pub const NAME: &str = "store_upload_file";
const TITLE: &str = "Upload file";
const CHUNK_SIZE: usize = 256 * 1024;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The project's slug. Defaults to the home project.
    project: Option<String>,
    /// The file on this computer, absolute or relative to the working folder.
    path: String,
    /// A name for the object, such as `reports/q3.md`. Defaults to the file's name.
    slug: Option<String>,
    /// A title for people.
    title: Option<String>,
    /// Replaces an object that has this slug, and withdraws its public links. Defaults to false.
    overwrite: Option<bool>,
}

/// Turns the hosted upload tool into this one, which has the same output and annotations.
pub fn swap(tool: &mut Tool, files: &LocalFiles) {
    let description = "Saves a local file of up to 1 GiB as a private object. Use it to keep or hand over a file without reading it \
                       yourself. It fails if the slug is taken, unless `overwrite` is true.";
    tool.name = NAME.into();
    tool.title = Some(TITLE.into());
    tool.description = Some(format!("{description} {}", files.describe()).into());
    tool.input_schema = Arc::new(input_schema::<Input>());
    if let Some(annotations) = &mut tool.annotations {
        annotations.title = Some(TITLE.into());
    }
}

pub async fn upload(
    connection: &Connection,
    files: &LocalFiles,
    arguments: Option<JsonObject>,
) -> anyhow::Result<Value> {
    let json = serde_json::to_string(&arguments)?;
    let input: Input = Arguments::json(Some(&json)).read(&input_schema::<Input>())?;
    let path = files.resolve(&input.path)?;
    let file_name =
        || Path::new(&input.path).file_name().unwrap_or_default().to_string_lossy().into();
    let slug = input.slug.clone().unwrap_or_else(file_name);

    let mut url = connection.mcp_url.join(rest::ROOT)?;
    let project = input.project.as_deref().unwrap_or(HOME_ALIAS);
    // A URL cannot hold these as a segment.
    if let Some(dots) = [project, &slug].into_iter().find(|segment| matches!(*segment, "." | ".."))
    {
        bail!("\"{dots}\" is not a slug.");
    }
    url.path_segments_mut()
        .ok()
        .context("the server's URL has no path")?
        .extend(["projects", project, "content", &slug]);
    let query = [
        ("title", input.title),
        ("overwrite", input.overwrite.map(|overwrite| overwrite.to_string())),
    ];

    let response = connection.send(|http| {
        let file = std::fs::File::open(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let size = file.metadata()?.len();
        let body = Body::wrap_stream(ReaderStream::with_capacity(
            tokio::fs::File::from_std(file).take(size),
            CHUNK_SIZE,
        ));
        let mut request =
            http.put(url.clone()).query(&query).header(CONTENT_LENGTH, size).body(body);
        if let Some(media_type) = mime_guess::from_path(&input.path).first_raw() {
            request = request.header(CONTENT_TYPE, media_type);
        }
        Ok(request)
    });
    let response = response.await?;
    let status = response.status();
    match response.json::<Value>().await {
        Ok(object) if status.is_success() => Ok(object),
        reply => bail!(
            reply
                .ok()
                .and_then(|problem| Some(problem["detail"].as_str()?.to_owned()))
                .unwrap_or_else(|| format!("The server answered {status}."))
        ),
    }
}
