use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;

/// Copies the text of the element before it. Taking it from the page keeps secrets out of island props.
#[island]
pub fn CopyButton() -> impl IntoView {
    let (can_copy, set_can_copy) = signal(false);
    let (label, set_label) = signal("Copy");
    // Browsers have no clipboard on plain HTTP, except on localhost.
    Effect::new(move || set_can_copy.set(window().is_secure_context()));

    let report = move |outcome: &'static str| {
        Closure::once(move |_: JsValue| {
            set_label.set(outcome);
            set_timeout(move || set_label.set("Copy"), Duration::from_secs(2));
        })
    };
    let copy = move |click: leptos::ev::MouseEvent| {
        let island = event_target::<web_sys::Element>(&click).parent_element();
        let text = island
            .and_then(|island| island.previous_element_sibling()?.text_content())
            .unwrap_or_default();
        let (copied, failed) = (report("Copied"), report("Not copied"));
        let _ = window().navigator().clipboard().write_text(&text).then2(&copied, &failed);
        copied.forget();
        failed.forget();
    };
    view! {
        <button type="button" class="button small" aria-live="polite" hidden=move || !can_copy.get() on:click=copy>
            {move || label.get()}
        </button>
    }
}
