//! Components that show things.

use std::time::Duration;

use bytesize::ByteSize;
use leptos::prelude::*;
use portcullis_core::Timestamp;

use super::{Glyph, Html, Icon, Rendered};
use crate::islands::CopyButton;

#[component]
pub fn Header(
    #[prop(into)] title: String,
    #[prop(into)] lead: String,
    #[prop(optional)] children: Option<Children>,
) -> Html {
    view! {
        <div class="flex flex-wrap items-end justify-between gap-4">
            <div class="min-w-0">
                <h1><bdi>{title}</bdi></h1>
                <p class="muted mt-1">{lead}</p>
            </div>
            {children.map(|children| children())}
        </div>
    }
    .rendered()
}

#[component]
pub fn Section(
    id: &'static str,
    title: &'static str,
    #[prop(optional)] lead: Option<&'static str>,
    children: Children,
) -> Html {
    let heading = format!("{id}-heading");
    view! {
        <section id=id aria-labelledby=heading.clone() class="stack">
            <div>
                <h2 id=heading.clone()>{title}</h2>
                {lead.map(|lead| view! { <p class="muted mt-0.5">{lead}</p> })}
            </div>
            {children()}
        </section>
    }
    .rendered()
}

#[derive(Clone, Copy)]
pub enum Tone {
    Info,
    Good,
    Warning,
    Bad,
}

#[component]
pub fn Notice(tone: Tone, children: Children) -> Html {
    let (class, glyph, role) = match tone {
        Tone::Info => ("notice", Glyph::Info, "note"),
        Tone::Good => ("notice good", Glyph::Check, "status"),
        Tone::Warning => ("notice warning", Glyph::Warning, "note"),
        Tone::Bad => ("notice bad", Glyph::Warning, "alert"),
    };
    view! {
        <div class=class role=role>
            <Icon glyph />
            <div class="min-w-0 flex-1">{children()}</div>
        </div>
    }
    .rendered()
}

/// Text to copy.
#[component]
pub fn Code(#[prop(into)] text: String) -> Html {
    view! {
        <div class="code">
            <pre><code>{text}</code></pre>
            <CopyButton />
        </div>
    }
    .rendered()
}

/// A secret that has just been made and cannot be shown again.
#[component]
pub fn ShownOnce(
    what: &'static str,
    #[prop(into)] secret: String,
    #[prop(optional)] children: Option<Children>,
) -> Html {
    view! {
        <Notice tone=Tone::Good>
            <div class="stack gap-2">
                <p><strong>"Copy your new " {what} " now."</strong> " It will not be shown again."</p>
                <Code text=secret />
                {children.map(|children| children())}
            </div>
        </Notice>
    }
    .rendered()
}

#[component]
pub fn Empty(glyph: Glyph, title: &'static str, children: Children) -> Html {
    view! {
        <div class="empty">
            <Icon glyph />
            <p class="font-medium">{title}</p>
            <p class="muted">{children()}</p>
        </div>
    }
    .rendered()
}

/// On a phone, each row becomes a block whose cells are named by their `data-label`. An empty heading is for actions.
#[component]
pub fn Table(headings: Vec<&'static str>, children: Children) -> Html {
    let heading = |text: &'static str| match text {
        "" => view! { <th scope="col"><span class="sr-only">"Actions"</span></th> }.rendered(),
        _ => view! { <th scope="col">{text}</th> }.rendered(),
    };
    view! {
        <div class="card table">
            <table>
                <thead><tr>{headings.into_iter().map(heading).collect_view()}</tr></thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
    .rendered()
}

/// Links to the first and the next page of a list, where there are such pages.
#[component]
pub fn MorePages(first: Option<String>, next: Option<String>) -> impl IntoView {
    (first.is_some() || next.is_some()).then(|| {
        view! {
            <div class="flex justify-end gap-2">
                {first.map(|href| view! { <a class="button" href=href>"First page"</a> })}
                {next.map(|href| view! { <a class="button" rel="next" href=href>"Next page"</a> })}
            </div>
        }
    })
}

/// A time relative to now, with the exact one on hover.
#[component]
pub fn Time(
    #[prop(into)] at: Option<Timestamp>,
    #[prop(default = "Never")] otherwise: &'static str,
) -> Html {
    let Some(at) = at else { return view! { <span class="muted">{otherwise}</span> }.rendered() };
    let now = use_context::<Timestamp>().unwrap_or(at);
    let relative = match (span(now.since(at)), span(at.since(now))) {
        (Some(past), _) => format!("{past} ago"),
        (_, Some(future)) => format!("in {future}"),
        _ if at > now => "in a moment".into(),
        _ => "just now".into(),
    };
    let exact = at.to_string();
    let title = exact.trim_end_matches('Z').replace('T', " ") + " UTC";
    view! { <time datetime=exact title=title>{relative}</time> }.rendered()
}

fn span(duration: Duration) -> Option<String> {
    let seconds = duration.as_secs();
    let (unit, name) = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(unit, _)| seconds >= *unit)?;
    Some(count((seconds + unit / 2) / unit, name))
}

/// "1 day", "2 days".
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn size(bytes: impl TryInto<u64>) -> String {
    ByteSize(bytes.try_into().unwrap_or(0)).to_string()
}
