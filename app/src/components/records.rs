use leptos::prelude::*;
use portcullis_core::activity::Outcome;
use portcullis_core::activity::history::Record;

use super::{Html, Rendered, Table, Time};

#[component]
pub fn CallTable(calls: Vec<Record>, #[prop(optional)] with_users: bool) -> Html {
    let row = move |call: Record| {
        let badge = match call.outcome {
            Outcome::Ok => "badge good",
            Outcome::Error => "badge bad",
            Outcome::Denied => "badge warning",
            Outcome::Cancelled => "badge",
        };
        view! {
            <tr>
                <td><code>{call.tool}</code></td>
                <td data-label="By">
                    <a href=format!("/activity?credential={}", call.grant_id)><bdi>{call.credential}</bdi></a>
                    {with_users.then(|| view! { <span class="hint block">{call.user}</span> })}
                </td>
                <td data-label="Project">{call.project.unwrap_or_else(|| "–".into())}</td>
                <td data-label="Outcome"><span class=badge>{call.outcome.to_string()}</span></td>
                <td data-label="Took" class="whitespace-nowrap tabular-nums">{if call.duration_ms < 0.1 { "< 0.1 ms".into() } else { format!("{:.1} ms", call.duration_ms) }}</td>
                <td class="when"><Time at=call.at /></td>
            </tr>
        }
    };
    view! { <Table headings=vec!["Tool", "Token or app", "Project", "Outcome", "Took", "When"]>{calls.into_iter().map(row).collect_view()}</Table> }.rendered()
}
