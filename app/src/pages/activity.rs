use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::get;
use leptos::prelude::*;
use portcullis_core::activity::history::{self, Record};
use portcullis_core::activity::{Filter, Outcome, chart, export};
use portcullis_core::{GrantId, grants};

use super::Routes;
use crate::components::{
    CallTable, Chart, Empty, Field, Glyph, Header, Html, MorePages, Rendered, Select, pairs,
};
use crate::web::{Fields, Page, Reply, Visitor, with_query};

const FILTERS: [&str; 5] = ["credential", "project", "tool", "outcome", "period"];

pub fn routes() -> Routes {
    Router::new().route("/activity", get(show)).route("/activity/export.csv", get(download))
}

fn filter(fields: &Fields) -> Filter {
    Filter {
        grant: fields.get("credential").parse().ok().map(GrantId),
        project: fields.filled("project"),
        tool: fields.filled("tool"),
        outcome: fields.choice("outcome"),
    }
}

async fn download(Visitor { core, user, .. }: Visitor, fields: Fields) -> Reply {
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"activity.csv\""),
    ];
    let rows = export::csv(core, &user, &filter(&fields)).await?;
    Ok((headers, Body::from_stream(rows)).into_response())
}

async fn show(visitor: Visitor, fields: Fields) -> Reply<Page> {
    let Visitor { core, user, .. } = &visitor;
    let selection = filter(&fields).selection(core, user).await?;
    let cursor = fields.filled("cursor");
    let records = history::browse(core, &selection, cursor.as_deref()).await?;
    let (period, hours, bar_count) = match fields.get("period") {
        "month" => ("30 days", 24, 30),
        "week" => ("7 days", 6, 28),
        _ => ("24 hours", 1, 24),
    };
    let bars = chart::bars(core, &selection, Duration::from_hours(hours), bar_count).await?;
    let filters = Filters::load(&visitor, &fields, &records.calls).await?;

    let link = |path, cursor: &str| {
        let kept = FILTERS.map(|name| (name, fields.get(name)));
        with_query(path, &[kept.as_slice(), &[("cursor", cursor)]].concat())
    };
    let (first, next) = (
        cursor.map(|_| link("/activity", "")),
        records.next_cursor.map(|cursor| link("/activity", &cursor)),
    );
    let export = link("/activity/export.csv", "");
    let with_users = user.is_admin;
    let lead = format!(
        "{} tool calls of the last 30 days. Arguments and results are not kept.",
        if with_users { "Everyone's" } else { "Your" }
    );

    Ok(Page::dashboard(user, "Activity", move || {
        let list = if records.calls.is_empty() {
            view! { <Empty glyph=Glyph::Pulse title="No calls to show">"Calls that match the filters appear here as apps and tokens use tools."</Empty> }.rendered()
        } else {
            view! { <CallTable calls=records.calls with_users /> }.rendered()
        };
        view! {
            <Header title="Activity" lead><a class="button" href=export>"Export CSV"</a></Header>
            <div class="stack">{filters.view()} <Chart bars period /> {list} <MorePages first next /></div>
        }
    }))
}

struct Filters {
    fields: Fields,
    credentials: Vec<(String, String)>,
    projects: Vec<(String, String)>,
}

impl Filters {
    /// Offers the visitor's own tokens and projects, those in the listed calls, and whatever is chosen now.
    async fn load(
        Visitor { core, user, .. }: &Visitor,
        fields: &Fields,
        calls: &[Record],
    ) -> Reply<Self> {
        let options = |name, all: &str, known: Vec<(String, String)>| {
            let chosen = fields.filled(name).map(|value| (value.clone(), value));
            let mut seen = std::collections::HashSet::new();
            [(String::new(), all.into())]
                .into_iter()
                .chain(known)
                .chain(chosen)
                .filter(|(value, _)| seen.insert(value.clone()))
                .collect()
        };
        let own = grants::list(core, user)
            .await?
            .into_iter()
            .map(|grant| (grant.id.to_string(), format!("{} ({})", grant.name, grant.hint)));
        let credentials = own
            .chain(calls.iter().map(|call| (call.grant_id.to_string(), call.credential.clone())));
        let slugs = user
            .caller
            .projects
            .iter()
            .map(|project| project.slug.clone())
            .chain(calls.iter().filter_map(|call| call.project.clone()));
        Ok(Self {
            credentials: options("credential", "All", credentials.collect()),
            projects: options("project", "All", slugs.map(|slug| (slug.clone(), slug)).collect()),
            fields: fields.clone(),
        })
    }

    fn view(self) -> Html {
        let Self { fields, credentials, projects } = self;
        let outcomes =
            Outcome::ALL.iter().map(|outcome| (outcome.to_string(), outcome.to_string()));
        let outcomes = pairs(&[("", "All")]).into_iter().chain(outcomes).collect();
        let periods = pairs(&[("", "24 hours"), ("week", "7 days"), ("month", "30 days")]);
        view! {
            <form method="get" action="/activity" class="row-form">
                <Select label="Token or app" name="credential" options=credentials selected=fields.get("credential") />
                <Select label="Project" name="project" options=projects selected=fields.get("project") />
                <Field label="Tool" name="tool" value=fields.get("tool") placeholder="All" optional=true />
                <Select label="Outcome" name="outcome" options=outcomes selected=fields.get("outcome") />
                <Select label="Chart" name="period" options=periods selected=fields.get("period") />
                <button class="button">"Filter"</button>
            </form>
        }
        .rendered()
    }
}
