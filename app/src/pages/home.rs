use std::time::Duration;

use axum::Router;
use axum::routing::get;
use leptos::prelude::*;
use portcullis_core::activity::chart;
use portcullis_core::activity::history::{self, Filter};
use portcullis_core::grants::{self, GrantKind};

use super::Routes;
use super::settings::ConnectGuide;
use crate::components::{CallTable, Chart, Header, Section, count};
use crate::web::{Page, Reply, Visitor};

const RECENT_CALLS: usize = 8;

pub fn routes() -> Routes {
    Router::new().route("/", get(show))
}

async fn show(Visitor { core, user, .. }: Visitor) -> Reply<Page> {
    let own = Filter { own_only: true, ..Filter::default() };
    let mut calls = history::browse(&core, &user, &own, None).await?.calls;
    calls.truncate(RECENT_CALLS);
    let bars = chart::bars(&core, &user, &own, Duration::from_hours(1), 24).await?;
    let live = grants::list(&core, &user).await?.into_iter().filter(|grant| grant.is_live);
    let (apps, tokens): (Vec<_>, Vec<_>) =
        live.partition(|grant| grant.kind == GrantKind::Connection);
    let connected =
        format!("{} and {}", count(apps.len(), "connected app"), count(tokens.len(), "token"));
    let is_new = calls.is_empty() && apps.is_empty();
    let addresses = core.addresses.clone();

    Ok(Page::dashboard(&user, "Home", move || {
        if is_new {
            return view! {
                <Header title="Connect your first client" lead="Give an MCP client this URL, approve it in the browser, and ask it to call whoami." />
                <ConnectGuide addresses />
            }
            .into_any();
        }
        view! {
            <Header title="Home" lead=format!("You have {connected}.")>
                <a class="button primary" href="/settings/api">"Connect a client"</a>
            </Header>
            <Chart bars period="24 hours" />
            {(!calls.is_empty()).then(|| view! {
                <Section id="recent" title="Recent calls">
                    <CallTable calls />
                    <a class="link" href="/activity">"All activity"</a>
                </Section>
            })}
        }
        .into_any()
    }))
}
