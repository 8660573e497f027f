use leptos::prelude::*;
use portcullis_core::activity::chart::Bar;

use super::{Html, Rendered, count};

const HEIGHT: u64 = 100;
const PITCH: usize = 10;

/// Calls over time, with the share of errors at the foot of each bar.
#[component]
pub fn Chart(bars: Vec<Bar>, period: &'static str) -> Html {
    let (calls, errors) =
        bars.iter().fold((0, 0), |(calls, errors), bar| (calls + bar.calls, errors + bar.errors));
    let peak = bars.iter().map(|bar| bar.calls).max().unwrap_or(0);
    let rectangle = |index: usize, value: u64, class: &'static str| {
        let height = (value * HEIGHT).div_ceil(peak.max(1));
        view! { <rect class=class x=index * PITCH + 1 y=HEIGHT - height width=PITCH - 2 height=height /> }
    };
    let column = |(index, bar): (usize, &Bar)| {
        let start = bar.start.to_string().replace('T', " ").replace(":00Z", " UTC");
        view! {
            <g>
                <title>{format!("From {start}: {}, {}", count(bar.calls, "call"), count(bar.errors, "error"))}</title>
                <rect class="track" x=index * PITCH + 1 y=0 width=PITCH - 2 height=HEIGHT />
                {rectangle(index, bar.calls, "calls")}
                {rectangle(index, bar.errors, "errors")}
            </g>
        }
    };
    let description =
        format!("{} and {} in the last {period}", count(calls, "call"), count(errors, "error"));
    view! {
        <figure class="card chart">
            <figcaption>
                <span><span class="figure">{calls}</span> <span class="legend calls">{format!("Calls, last {period}")}</span></span>
                <span><span class="figure">{errors}</span> <span class="legend errors">"Errors and refusals"</span></span>
                {(peak > 0).then(|| view! { <span class="hint ms-auto">{format!("Tallest bar: {peak}")}</span> })}
            </figcaption>
            <svg role="img" aria-label=description viewBox=format!("0 0 {} {HEIGHT}", bars.len() * PITCH) preserveAspectRatio="none">
                {bars.iter().enumerate().map(column).collect_view()}
            </svg>
            <div class="hint flex justify-between"><span>{format!("{period} ago")}</span> <span>"now"</span></div>
        </figure>
    }
    .rendered()
}
