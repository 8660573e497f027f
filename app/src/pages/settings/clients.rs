//! OAuth clients that a user registers by hand.

use leptos::prelude::*;
use portcullis_core::Result;
use portcullis_core::access::Role;
use portcullis_core::oauth::own_clients::{self, Client, Create, Created, Delete, List};

use crate::components::{
    Code, Confirm, Empty, Field, FormError, Glyph, Header, Html, MorePages, Notice, Rendered,
    Section, Select, ShownOnce, Table, Tone, pairs,
};
use crate::web::{Fields, Page, Reply, Visitor, once, shown_inline, with_query};

pub const PATH: &str = "/settings/clients";

pub async fn show(visitor: Visitor, fields: Fields) -> Reply<Page> {
    page(&visitor, fields, Ok(None)).await
}

pub async fn create(visitor: Visitor, fields: Fields) -> Reply<Page> {
    let input = Create {
        name: fields.get("name").into(),
        redirect_uris: fields.get("redirect_uris").split_whitespace().map(String::from).collect(),
        client_type: fields.choice("client_type"),
        project: fields.filled("project"),
    };
    let created = own_clients::create(&visitor.call(), input).await;
    page(&visitor, if created.is_ok() { Fields::default() } else { fields }, created.map(Some))
        .await
}

pub async fn delete(visitor: Visitor, fields: Fields) -> Reply {
    let client_id = fields.get("client_id").to_owned();
    own_clients::delete(&visitor.call(), Delete { confirm: client_id.clone(), client_id }).await?;
    visitor.done("The client is deleted.", PATH).await
}

async fn page(visitor: &Visitor, fields: Fields, outcome: Result<Option<Created>>) -> Reply<Page> {
    let cursor = fields.filled("cursor");
    let first = cursor.as_ref().map(|_| PATH.into());
    let listing = own_clients::list(&visitor.call(), List { project: None, cursor }).await?;
    let next = listing.next_cursor.map(|cursor| with_query(PATH, &[("cursor", &cursor)]));
    let owned = visitor.user.caller.projects.iter().filter(|project| project.role == Role::Owner);
    let homes = pairs(&[("", "None: each person chooses")])
        .into_iter()
        .chain(owned.map(|project| (project.slug.clone(), project.slug.clone())))
        .collect();
    let (created, failure) =
        outcome.map_or_else(|error| (None, Some(error)), |created| (created, None));
    let error = shown_inline(failure.as_ref());

    let page = Page::dashboard(&visitor.user, "OAuth clients", move || {
        let list = if listing.clients.is_empty() {
            view! { <Empty glyph=Glyph::Window title="No OAuth clients">"Most MCP clients register themselves and need nothing here."</Empty> }.rendered()
        } else {
            view! { <Table headings=vec!["Client", "Returns to", "Home project", ""]>{listing.clients.into_iter().map(row).collect_view()}</Table> }.rendered()
        };
        view! {
            <Header title="OAuth clients" lead="For your own apps, and for clients that ask for a client ID and secret." />
            {created.map(announcement)}
            {list}
            <MorePages first next />
            <Section id="new" title="New client"><FormError error /> {form(&fields, homes)}</Section>
        }
    });
    Ok(page.failing(failure.as_ref()))
}

fn announcement(Created { client, client_secret }: Created) -> Html {
    let id = view! { <p>"Its client ID:"</p> <Code text=client.client_id /> };
    match client_secret {
        Some(secret) => view! { <ShownOnce what="client secret" secret=secret.expose()>{id}</ShownOnce> }.rendered(),
        None => view! { <Notice tone=Tone::Good><div class="stack gap-2"><strong>"The client is ready."</strong> {id}</div></Notice> }.rendered(),
    }
}

fn row(
    Client { client_id, name, client_type, redirect_uris, project, .. }: Client,
) -> impl IntoView {
    view! {
        <tr>
            <td>
                <bdi class="font-medium">{name.clone()}</bdi>
                <span class="badge ms-2">{client_type.to_string()}</span>
                <code class="hint block">{client_id.clone()}</code>
            </td>
            <td data-label="Returns to">{redirect_uris.into_iter().map(|uri| view! { <code class="block">{uri}</code> }).collect_view()}</td>
            <td data-label="Home project">{project.unwrap_or_else(|| "–".into())}</td>
            <td class="actions">
                <Confirm label="Delete" action="/settings/clients/delete" subject=name consequence="Everyone who has connected it is cut off at once." fields=vec![("client_id", client_id)] />
            </td>
        </tr>
    }
}

fn form(fields: &Fields, homes: Vec<(String, String)>) -> Html {
    let types = pairs(&[
        ("confidential", "Confidential: has a secret"),
        ("public", "Public: cannot keep a secret"),
    ]);
    view! {
        <form method="post" action=once(PATH) class="card stack p-4">
            <div class="row-form">
                <Field label="Name" name="name" value=fields.get("name") />
                <Select label="Type" name="client_type" options=types selected=fields.get("client_type") />
                <Select label="Home project" name="project" options=homes selected=fields.get("project") />
            </div>
            <Field label="Redirect URIs" name="redirect_uris" value=fields.get("redirect_uris") placeholder="https://app.example/callback"
                hint="Separate several with spaces. With a home project, the client's tokens reach only that project." />
            <div><button class="button primary">"Create client"</button></div>
        </form>
    }
    .rendered()
}
