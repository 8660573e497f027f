//! Static files, embedded in the binary and cached for good under a path that changes with them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use leptos::config::LeptosOptions;

const STYLES: &[u8] = include_bytes!("../../../style/portcullis.css");
const MARK: &[u8] = include_bytes!("../../../style/mark.svg");

/// The compiled islands.
#[derive(Clone, Copy, Hash)]
pub struct Islands {
    pub script: &'static [u8],
    pub wasm: &'static [u8],
}

pub struct Assets {
    folder: String,
    islands: Option<Islands>,
    /// Tells Leptos where the islands are, if there are any.
    pub hydration: Option<LeptosOptions>,
}

impl Assets {
    pub fn new(islands: Option<Islands>) -> Self {
        let mut version = DefaultHasher::new();
        (STYLES, MARK, islands).hash(&mut version);
        let folder = format!("assets/{:x}", version.finish());
        let hydration = islands.map(|_| {
            LeptosOptions::builder().output_name("portcullis").site_pkg_dir(folder.as_str()).build()
        });
        Self { folder, islands, hydration }
    }

    pub fn path(&self, file: &str) -> String {
        format!("/{}/{file}", self.folder)
    }
}

pub async fn serve(
    State(assets): State<Arc<Assets>>,
    Path((_, file)): Path<(String, String)>,
) -> Response {
    let (content_type, bytes) = match (file.as_str(), assets.islands) {
        ("portcullis.css", _) => ("text/css; charset=utf-8", STYLES),
        ("mark.svg", _) => ("image/svg+xml", MARK),
        ("portcullis.js", Some(islands)) => ("text/javascript; charset=utf-8", islands.script),
        ("portcullis.wasm", Some(islands)) => ("application/wasm", islands.wasm),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(CONTENT_TYPE, content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")], bytes)
        .into_response()
}
