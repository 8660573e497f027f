use axum::response::{IntoResponse, Redirect};
use leptos::prelude::*;
use portcullis_core::Error;
use portcullis_core::projects::tools::{self, List, Named, Project};

use crate::components::{Field, FormError, Header, MorePages, Section, Table, count, size};
use crate::web::{Fields, Page, Reply, Visitor, shown_inline, with_query};

pub async fn show(visitor: Visitor, fields: Fields) -> Reply<Page> {
    page(&visitor, fields, None).await
}

pub async fn create(visitor: Visitor, fields: Fields) -> Reply {
    match tools::create(
        &visitor.call(),
        Named { slug: fields.get("slug").into(), name: fields.get("name").into() },
    )
    .await
    {
        Ok(project) => Ok(Redirect::to(&format!("/projects/{}", project.slug)).into_response()),
        Err(error) => Ok(page(&visitor, fields, Some(&error)).await?.into_response()),
    }
}

async fn page(visitor: &Visitor, fields: Fields, failure: Option<&Error>) -> Reply<Page> {
    let cursor = fields.filled("cursor");
    let first = cursor.as_ref().map(|_| "/projects".into());
    let list = tools::list(&visitor.call(), List { cursor }).await?;
    let next = list.next_cursor.map(|cursor| with_query("/projects", &[("cursor", &cursor)]));
    let error = shown_inline(failure);
    let page = Page::dashboard(&visitor.user, "Projects", move || {
        view! {
            <Header title="Projects" lead="Everything stored belongs to a project. A token or app can be limited to some of them." />
            <Table headings=vec!["Project", "Your role", "Files", "Storage"]>{list.projects.into_iter().map(row).collect_view()}</Table>
            <MorePages first next />
            <Section id="new" title="New project">
                <FormError error />
                <form method="post" action="/projects#new" class="card row-form p-4">
                    <Field label="Name" name="name" value=fields.get("name") placeholder="Team notes" />
                    <Field label="Slug" name="slug" value=fields.get("slug") placeholder="team-notes" />
                    <button class="button primary">"Create project"</button>
                </form>
            </Section>
        }
    });
    Ok(page.failing(failure))
}

fn row(project: Project) -> impl IntoView {
    view! {
        <tr>
            <td>
                <a class="font-medium" href=format!("/projects/{}", project.slug)><bdi>{project.name}</bdi></a>
                {project.is_home.then(|| view! { <span class="badge ms-2">"default"</span> })}
                <span class="hint block">{project.slug.clone()}</span>
            </td>
            <td data-label="Your role">{project.role.to_string()}</td>
            <td data-label="Files"><a href=format!("/files?project={}", project.slug)>{count(project.object_count, "file")}</a></td>
            <td data-label="Storage">{format!("{} of {}", size(project.used_bytes), size(project.quota_bytes))}</td>
        </tr>
    }
}
