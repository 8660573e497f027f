//! An object's bytes as a stream. These count as the tools that read and upload content.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use portcullis_app::web::send;
use portcullis_core::Core;
use portcullis_core::access::Scope;
use portcullis_core::operations::{Arguments, STORE_READ, STORE_UPLOAD, Schema, input_schema};
use portcullis_core::store::objects::{Get, Object};
use portcullis_core::store::read;
use portcullis_core::store::upload::{self, Destination};

use super::{Problem, Template, admit};
use crate::http::bearer::Rejection;
use crate::http::body::chunks;

pub const PATH: Template = Template("/projects/{project}/content/{*slug}");
pub static DOWNLOAD_ARGUMENTS: LazyLock<Schema> = LazyLock::new(input_schema::<Get>);
pub static UPLOAD_ARGUMENTS: LazyLock<Schema> = LazyLock::new(input_schema::<Destination>);

pub async fn download(
    State(core): State<Arc<Core>>,
    request: Request,
) -> Result<Response, Problem> {
    let (call, texts) = admit(core, &mut request.into_parts().0, PATH).await?;
    let work = async {
        read::download(&call, Arguments::default().with_texts(texts).read(&DOWNLOAD_ARGUMENTS)?)
            .await
    };
    Ok(send(
        call.perform(STORE_READ, Scope::Read, work)
            .await
            .map_err(|error| Rejection::of(&call.core, &error))?,
    ))
}

pub async fn upload(
    State(core): State<Arc<Core>>,
    request: Request,
) -> Result<(StatusCode, Json<Object>), Problem> {
    let (mut request, body) = request.into_parts();
    let (call, texts) = admit(core, &mut request, PATH).await?;
    let size = body.size_hint().exact();
    // The second type is what curl sends when it is told none.
    let stated = request
        .headers
        .get(CONTENT_TYPE)
        .filter(|stated| *stated != "application/x-www-form-urlencoded");
    let content_type = stated.map(|stated| String::from_utf8_lossy(stated.as_bytes()).into_owned());
    let work = async {
        let to = Destination {
            content_type,
            ..Arguments::default().with_texts(texts).read(&UPLOAD_ARGUMENTS)?
        };
        upload::upload_stream(&call, to, size, chunks(body)).await
    };
    let object = call
        .perform(STORE_UPLOAD, Scope::Write, work)
        .await
        .map_err(|error| Rejection::of(&call.core, &error))?;
    Ok((StatusCode::CREATED, Json(object)))
}
