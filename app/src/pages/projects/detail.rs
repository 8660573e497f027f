use axum::extract::Path;
use axum::response::IntoResponse;
use leptos::prelude::*;
use portcullis_core::access::Role;
use portcullis_core::projects::members::{self, Member};
use portcullis_core::projects::tools::{self, Delete, Get, Named, Project};
use portcullis_core::{Error, Result};

use crate::components::{
    Confirm, Field, FormError, Header, Hidden, Html, Rendered, Section, Select, Table, count, size,
};
use crate::web::{Fields, Page, Reply, Visitor, shown_inline};

const ROLES: &str = "Viewers read. Editors also write and make app keys. Owners also share files and change the project.";

pub async fn show(visitor: Visitor, Path(slug): Path<String>) -> Reply<Page> {
    page(&visitor, slug, Fields::default(), None).await
}

pub async fn rename(visitor: Visitor, Path(slug): Path<String>, fields: Fields) -> Reply {
    let renamed = tools::rename(
        &visitor.call(),
        Named { slug: slug.clone(), name: fields.get("name").into() },
    )
    .await;
    finish(&visitor, slug, fields, renamed.map(|_| Stay::Here)).await
}

pub async fn set_member(visitor: Visitor, Path(slug): Path<String>, fields: Fields) -> Reply {
    let role = match fields.get("role") {
        "none" => None,
        _ => Some(fields.choice("role").ok_or_else(|| Error::invalid("Choose a role."))?),
    };
    let has_left = role.is_none() && fields.get("email") == visitor.user.caller.email;
    let changed =
        members::set_role(&visitor.core, &visitor.user, &slug, fields.get("email"), role).await;
    finish(&visitor, slug, fields, changed.map(|()| if has_left { Stay::No } else { Stay::Here }))
        .await
}

pub async fn delete(visitor: Visitor, Path(slug): Path<String>, fields: Fields) -> Reply {
    let deleted =
        tools::delete(&visitor.call(), Delete { slug: slug.clone(), confirm: slug.clone() }).await;
    finish(&visitor, slug, fields, deleted.map(|_| Stay::No)).await
}

/// Whether the project's page is still there for the visitor after a change.
enum Stay {
    Here,
    No,
}

async fn finish(visitor: &Visitor, slug: String, fields: Fields, outcome: Result<Stay>) -> Reply {
    let address = match outcome {
        Ok(Stay::Here) => format!("/projects/{}", visitor.user.caller.project(Some(&slug))?.slug),
        Ok(Stay::No) => "/projects".into(),
        Err(error) => return Ok(page(visitor, slug, fields, Some(&error)).await?.into_response()),
    };
    visitor.done("Done.", &address).await
}

async fn page(
    visitor: &Visitor,
    slug: String,
    fields: Fields,
    failure: Option<&Error>,
) -> Reply<Page> {
    let members = members::list(&visitor.core, &visitor.user, &slug).await?;
    let project = tools::get(&visitor.call(), Get { project: Some(slug) }).await?;
    let own_email = visitor.user.caller.email.clone();
    let error = shown_inline(failure);
    let page = Page::dashboard(&visitor.user, project.name.clone(), move || {
        let Project { slug, name, role, object_count, used_bytes, quota_bytes, .. } = &project;
        let lead = format!(
            "{slug} · {} · {} of {}",
            count(object_count, "file"),
            size(*used_bytes),
            size(*quota_bytes)
        );
        let files = format!("/files?project={slug}");
        let rows = members
            .into_iter()
            .map(|member| member_row(&project, member.email == own_email, member))
            .collect_view();
        let new_member = (*role == Role::Owner).then(|| new_member_form(slug, &fields));
        view! {
            <Header title=name.clone() lead><a class="button" href=files>"Open files"</a></Header>
            <FormError error />
            <Section id="members" title="Members" lead=ROLES>
                <Table headings=vec!["Member", "Role", ""]>{rows}</Table>
                {new_member}
            </Section>
            {(*role == Role::Owner).then(|| settings(&project, &fields))}
        }
    });
    Ok(page.failing(failure))
}

fn role_options() -> Vec<(String, String)> {
    Role::ALL.iter().map(|role| (role.to_string(), role.to_string())).collect()
}

fn member_row(project: &Project, is_self: bool, Member { email, name, role }: Member) -> Html {
    let action = format!("/projects/{}/members", project.slug);
    let is_fixed = is_self && project.is_home;
    let standing = if project.role == Role::Owner && !is_fixed {
        view! {
            <form method="post" action=action.clone() class="flex gap-2">
                <Hidden name="email" value=email.clone() />
                <Select class="field unlabelled" label=format!("Role of {email}") name="role" options=role_options() selected=role.to_string() />
                <button class="button">"Save"</button>
            </form>
        }
        .rendered()
    } else {
        role.to_string().rendered()
    };
    let removal = ((project.role == Role::Owner || is_self) && !is_fixed).then(|| {
        let (label, subject, whose) = if is_self { ("Leave", project.slug.clone(), "Your") } else { ("Remove", email.clone(), "Their") };
        let email = email.clone();
        view! {
            <Confirm label action subject consequence=format!("{whose} tokens, apps and public links lose this project at once.")
                fields=vec![("email", email), ("role", "none".into())] />
        }
    });
    view! {
        <tr>
            <td><bdi class="font-medium">{name}</bdi> <span class="hint block">{email}</span></td>
            <td data-label="Role">{standing}</td>
            <td class="actions">{removal}</td>
        </tr>
    }
    .rendered()
}

fn new_member_form(slug: &str, fields: &Fields) -> Html {
    view! {
        <form method="post" action=format!("/projects/{slug}/members") class="card row-form p-4">
            <Field label="Email" name="email" kind="email" value=fields.get("email") placeholder="Of someone with an account here" />
            <Select label="Role" name="role" options=role_options() selected=fields.get("role") />
            <button class="button">"Add member"</button>
        </form>
    }
    .rendered()
}

fn settings(project: &Project, fields: &Fields) -> Html {
    let (slug, is_default) = (project.slug.clone(), project.is_home);
    let name = fields.filled("name").unwrap_or_else(|| project.name.clone());
    view! {
        <Section id="settings" title="Settings">
            <form method="post" action=format!("/projects/{slug}") class="card row-form p-4">
                <Field label="Name" name="name" value=name />
                <button class="button">"Rename"</button>
            </form>
            {(!is_default).then(|| view! {
                <div class="card flex items-center justify-between gap-4 p-4">
                    <p class="muted">"A project can be deleted once it holds no files."</p>
                    <Confirm label="Delete" action=format!("/projects/{slug}/delete") subject=slug.clone()
                        consequence="Its members lose it, and its app keys and OAuth clients stop reaching anything." />
                </div>
            })}
        </Section>
    }
    .rendered()
}
