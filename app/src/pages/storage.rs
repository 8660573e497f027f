//! Where an admin sets each project's quota.

use axum::Router;
use axum::response::IntoResponse;
use axum::routing::get;
use leptos::prelude::*;
use portcullis_core::Error;
use portcullis_core::projects::quota::{self, Usage};

use super::Routes;
use crate::components::{FormError, Header, Hidden, MorePages, Table, size};
use crate::web::{Fields, Page, Reply, Visitor, shown_inline, with_query};

const PATH: &str = "/admin/storage";

pub fn routes() -> Routes {
    Router::new()
        .route(PATH, get(async |visitor, fields| page(visitor, fields, None).await).post(set_quota))
}

async fn set_quota(visitor: Visitor, fields: Fields) -> Reply {
    match quota::set(&visitor.core, &visitor.user, fields.get("project"), fields.get("quota")).await
    {
        Ok(()) => {
            visitor
                .done("The quota is saved.", &with_query(PATH, &[("cursor", fields.get("cursor"))]))
                .await
        }
        Err(error) => Ok(page(visitor, fields, Some(error)).await?.into_response()),
    }
}

async fn page(
    Visitor { core, user, .. }: Visitor,
    fields: Fields,
    failure: Option<Error>,
) -> Reply<Page> {
    let cursor = fields.filled("cursor");
    let (projects, next) = quota::list(&core, &user, cursor.as_deref()).await?;
    let (first, next) =
        (cursor.map(|_| PATH.into()), next.map(|cursor| with_query(PATH, &[("cursor", &cursor)])));
    let error = shown_inline(failure.as_ref());
    let row = move |Usage { slug, name, used_bytes, quota_bytes }| {
        let typed = if fields.get("project") == slug {
            fields.get("quota").into()
        } else {
            size(quota_bytes)
        };
        view! {
            <tr>
                <td><bdi class="font-medium">{name}</bdi> <span class="hint block">{slug.clone()}</span></td>
                <td data-label="Used">{size(used_bytes)}</td>
                <td data-label="Quota">
                    <form method="post" action=PATH class="flex gap-2">
                        <Hidden name="project" value=slug.clone() />
                        <Hidden name="cursor" value=fields.get("cursor") />
                        <input type="text" class="w-32" name="quota" value=typed aria-label=format!("Quota of {slug}") required />
                        <button class="button">"Save"</button>
                    </form>
                </td>
            </tr>
        }
    };
    let page = Page::dashboard(&user, "Storage", move || {
        view! {
            <Header title="Storage" lead="How much each project may store. Lowering a quota deletes nothing." />
            <FormError error />
            <Table headings=vec!["Project", "Used", "Quota"]>{projects.into_iter().map(row).collect_view()}</Table>
            <MorePages first next />
        }
    });
    Ok(page.failing(failure.as_ref()))
}
