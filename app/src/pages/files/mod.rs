//! The Files page. Its forms carry the project and the listed prefix in their address.

mod upload;
mod view;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Query};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use portcullis_core::store::objects::{self, Delete, Get, List};
use portcullis_core::store::read;
use portcullis_core::store::shares::{self, Link, Share};
use portcullis_core::{Error, Result};
use serde::Deserialize;

use super::Routes;
use crate::web::{Fields, Page, Reply, Visitor, send, with_query};

pub fn routes() -> Routes {
    Router::new()
        .route("/files", get(async |visitor, Query(place)| page(&visitor, place, Ok(None)).await))
        .route("/files/download", get(download))
        // Core limits each file as it streams in.
        .route("/files/upload", post(upload::upload).layer(DefaultBodyLimit::disable()))
        .route("/files/delete", post(delete))
        .route("/files/share", post(share))
        .route("/files/unshare", post(unshare))
}

/// Which files are listed.
#[derive(Clone, Deserialize)]
struct Place {
    project: Option<String>,
    prefix: Option<String>,
    cursor: Option<String>,
}

impl Place {
    fn address(&self, path: &str) -> String {
        let fields =
            [("project", &self.project), ("prefix", &self.prefix), ("cursor", &self.cursor)];
        with_query(path, &fields.map(|(name, value)| (name, value.as_deref().unwrap_or_default())))
    }

    fn file(&self, fields: &Fields) -> Get {
        Get { project: self.project.clone(), slug: fields.get("slug").into() }
    }
}

async fn download(visitor: Visitor, Query(place): Query<Place>, fields: Fields) -> Reply {
    Ok(send(read::download(&visitor.call(), place.file(&fields)).await?))
}

async fn delete(visitor: Visitor, Query(place): Query<Place>, fields: Fields) -> Reply {
    let Get { project, slug } = place.file(&fields);
    let deleted =
        objects::delete(&visitor.call(), Delete { project, confirm: slug.clone(), slug }).await;
    finish(&visitor, place, deleted.map(drop)).await
}

async fn share(visitor: Visitor, Query(place): Query<Place>, fields: Fields) -> Reply<Page> {
    let Get { project, slug } = place.file(&fields);
    let days = fields
        .get("days")
        .parse::<u16>()
        .ok()
        .map(|days| std::time::Duration::from_hours(24) * days.into());
    let expires_at = days.map(|days| (visitor.core.now() + days).to_string());
    let link = shares::share(&visitor.call(), Share { project, slug, expires_at }).await;
    page(&visitor, place, link.map(Some)).await
}

async fn unshare(visitor: Visitor, Query(place): Query<Place>, fields: Fields) -> Reply {
    let withdrawn = shares::unshare(&visitor.call(), place.file(&fields)).await;
    finish(&visitor, place, withdrawn.map(drop)).await
}

async fn finish(visitor: &Visitor, place: Place, outcome: Result<()>) -> Reply {
    Ok(match outcome {
        Ok(()) => Redirect::to(&place.address("/files")).into_response(),
        Err(error) => page(visitor, place, Err(error)).await?.into_response(),
    })
}

/// `outcome` is a link that has just been made, or what has just gone wrong.
async fn page(
    visitor: &Visitor,
    place: Place,
    outcome: Result<Option<Link>, Error>,
) -> Reply<Page> {
    let project = visitor.user.caller.project(place.project.as_deref())?.clone();
    let place = Place { project: Some(project.slug.clone()), ..place };
    let Place { prefix, cursor, .. } = place.clone();
    let listing =
        objects::browse(&visitor.call(), List { project: place.project.clone(), prefix, cursor })
            .await?;
    let (link, failure) = outcome.map_or_else(|error| (None, Some(error)), |link| (link, None));
    let files = view::Files {
        projects: visitor.user.caller.projects.clone(),
        project,
        place,
        listing,
        link,
        error: crate::web::shown_inline(failure.as_ref()),
    };
    Ok(Page::dashboard(&visitor.user, "Files", move || files.view()).failing(failure.as_ref()))
}
