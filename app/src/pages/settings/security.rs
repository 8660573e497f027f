use leptos::prelude::*;
use portcullis_core::activity::{self, Event, EventKind};

use crate::components::{Header, Html, Rendered, Table, Time};
use crate::web::{Page, Reply, Visitor};

pub async fn show(Visitor { core, user, .. }: Visitor) -> Reply<Page> {
    let events = activity::recent_events(&core, &user).await?;
    Ok(Page::dashboard(&user, "Security log", move || {
        view! {
            <Header title="Security log" lead="Your latest sign-ins, approvals and changes to credentials." />
            <EventTable events />
        }
    }))
}

#[component]
pub fn EventTable(events: Vec<Event>) -> Html {
    view! { <Table headings=vec!["Event", "Details", "When"]>{events.into_iter().map(row).collect_view()}</Table> }.rendered()
}

fn row(Event { at, kind, detail }: Event) -> impl IntoView {
    view! {
        <tr>
            <td class="font-medium @table:whitespace-nowrap" class:text-bad=kind == EventKind::Replay>{kind.to_string()}</td>
            <td><bdi>{detail}</bdi></td>
            <td class="when"><Time at /></td>
        </tr>
    }
}
