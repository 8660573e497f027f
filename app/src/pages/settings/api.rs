//! Settings > API & MCP.

use std::time::Duration;

use axum::extract::Path;
use axum::response::Redirect;
use leptos::prelude::*;
use portcullis_core::access::{Access, Scope};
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

pub async fn show(visitor: Visitor) -> Reply<Page> {
    page(&visitor, None, Fields::default(), None).await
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
    access.home = key_project.unwrap_or(access.home);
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

pub async fn revoke(
    Visitor { core, user, .. }: Visitor,
    Path(id): Path<GrantId>,
) -> Reply<Redirect> {
    grants::revoke(&core, &user, id).await?;
    Ok(Redirect::to(PATH))
}

pub async fn disconnect_client(
    Visitor { core, user, .. }: Visitor,
    Path(id): Path<ClientId>,
) -> Reply<Redirect> {
    grants::disconnect_client(&core, &user, id).await?;
    Ok(Redirect::to(PATH))
}

async fn page(
    visitor: &Visitor,
    created: Option<Secret>,
    fields: Fields,
    failure: Option<&Error>,
) -> Reply<Page> {
    let Visitor { core, user, .. } = visitor;
    let (connections, tokens) = grants::list(core, user)
        .await?
        .into_iter()
        .partition(|grant| grant.kind == GrantKind::Connection);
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
            <ConnectedApps connections user=caller.clone() />
            <Tokens tokens user=caller created mcp_url form />
            <Attempts attempts />
        }
    });
    Ok(page.failing(failure))
}
