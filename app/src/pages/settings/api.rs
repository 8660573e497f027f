//! Settings > API & MCP.

use std::time::Duration;

use axum::extract::Path;
use leptos::prelude::*;
use portcullis_core::access::{Access, Projects, Scope};
use portcullis_core::grants::{self, GrantKind, NewToken};
use portcullis_core::oauth::attempts;
use portcullis_core::{ClientId, Error, GrantId, Result, Secret};

use super::ConnectGuide;
use super::apps::ConnectedApps;
use super::attempts::Attempts;
use super::tokens::{TokenForm, Tokens};
use crate::components::{AccessChoices, Header, Section, read_access};
use crate::web::{Fields, Page, Reply, Visitor, shown_inline};

pub const PATH: &str = "/settings/api";

const PAGE_LENGTH: usize = 25;

pub async fn show(visitor: Visitor, query: Fields) -> Reply<Page> {
    page(&visitor, None, query, None).await
}

/// Answers with the page and not a redirect, so that the token is stored nowhere on its way.
pub async fn create_token(visitor: Visitor, fields: Fields) -> Reply<Page> {
    match mint(&visitor, &fields).await {
        Ok(token) => page(&visitor, Some(token), Fields::default(), None).await,
        Err(error) => page(&visitor, None, fields, Some(&error)).await,
    }
}

async fn mint(Visitor { core, user, .. }: &Visitor, fields: &Fields) -> Result<Secret> {
    let expires_at = match fields.get("days") {
        "never" => None,
        days => Some(
            core.now()
                + days.parse::<u16>().map_or(grants::DEFAULT_LIFETIME, |days| {
                    Duration::from_hours(24) * days.into()
                }),
        ),
    };
    let mut access = read_access(fields, &user.caller)?;
    let key_project = fields.get("key-project").parse().ok().map(portcullis_core::ProjectId);
    if let Some(home) = key_project {
        // The form hides its other choices of project for a key.
        access = Access { home, projects: Projects::All, ..access };
    }
    grants::create_token(
        core,
        user,
        NewToken {
            name: fields.get("name"),
            access,
            expires_at,
            is_app_key: key_project.is_some(),
        },
    )
    .await
}

pub async fn revoke(visitor: Visitor, Path(id): Path<GrantId>) -> Reply {
    grants::revoke(&visitor.core, &visitor.user, id).await?;
    visitor.done("It is cut off.", PATH).await
}

pub async fn disconnect_client(visitor: Visitor, Path(id): Path<ClientId>) -> Reply {
    grants::disconnect_client(&visitor.core, &visitor.user, id).await?;
    visitor.done("All of its connections are cut off.", PATH).await
}

/// Cuts `items` down to the page whose number the query gives as `name`, which is also the list's id.
fn page_of<T>(items: &mut Vec<T>, name: &str, query: &Fields) -> (Option<String>, Option<String>) {
    let number =
        query.get(name).parse().unwrap_or(0).min(items.len().saturating_sub(1) / PAGE_LENGTH);
    items.drain(..number * PAGE_LENGTH);
    let next = (items.len() > PAGE_LENGTH).then(|| format!("{PATH}?{name}={}#{name}", number + 1));
    items.truncate(PAGE_LENGTH);
    ((number > 0).then(|| format!("{PATH}#{name}")), next)
}

async fn page(
    visitor: &Visitor,
    created: Option<Secret>,
    fields: Fields,
    failure: Option<&Error>,
) -> Reply<Page> {
    let Visitor { core, user, .. } = visitor;
    let (mut connections, mut tokens): (Vec<_>, Vec<_>) = grants::list(core, user)
        .await?
        .into_iter()
        .partition(|grant| grant.kind == GrantKind::Connection);
    connections.sort_by_key(|connection| std::cmp::Reverse(connection.client_id));
    let (app_pages, token_pages) =
        (page_of(&mut connections, "apps", &fields), page_of(&mut tokens, "tokens", &fields));
    let attempts = attempts::recent(core, user).await?;
    let form = TokenForm {
        choices: AccessChoices::of(visitor, None),
        access: read_access(&fields, &user.caller)
            .unwrap_or(Access::everywhere(Scope::Write, user.caller.access.home)),
        error: shown_inline(failure),
        fields,
    };
    let (addresses, caller) = (core.addresses.clone(), user.caller.clone());
    let page = Page::dashboard(user, "API & MCP", move || {
        let mcp_url = addresses.mcp_url().to_owned();
        view! {
            <Header title="API & MCP" lead="One URL for every MCP client. Apps sign in through the browser; scripts send a token." />
            <Section id="connect" title="Connect a client"><ConnectGuide addresses /></Section>
            <ConnectedApps connections pages=app_pages user=caller.clone() />
            <Tokens tokens pages=token_pages user=caller created mcp_url form />
            <Attempts attempts />
        }
    });
    Ok(page.failing(failure))
}
