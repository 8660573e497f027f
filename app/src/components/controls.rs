//! Parts of forms. None needs JavaScript.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use leptos::prelude::*;
use portcullis_core::accounts::MIN_PASSWORD_LENGTH;

use super::{Html, Notice, Rendered, Tone};

/// An id that no other element of the page has.
fn unique_id() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("e{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

#[component]
pub fn Field(
    label: &'static str,
    name: &'static str,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional, into)] value: Option<String>,
    #[prop(optional, into)] hint: Option<String>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] optional: bool,
    #[prop(optional)] autofocus: bool,
) -> Html {
    let id = unique_id();
    let hint_id = hint.as_ref().map(|_| format!("{id}-hint"));
    // Browsers rewrite or refuse international addresses in an input of type email.
    let (kind, inputmode) = if kind == "email" { ("text", Some("email")) } else { (kind, None) };
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <input
                id=id.clone() name=name type=kind inputmode=inputmode value=value placeholder=placeholder
                autocomplete=autocomplete autocapitalize="none" dir="auto" required=!optional autofocus=autofocus
                aria-describedby=hint_id.clone()
            />
            {hint.map(|hint| view! { <p id=hint_id.clone() class="hint">{hint}</p> })}
        </div>
    }
    .rendered()
}

#[component]
pub fn NewPassword(label: &'static str) -> impl IntoView {
    let hint = format!("At least {MIN_PASSWORD_LENGTH} characters.");
    view! { <Field label name="password" kind="password" autocomplete="new-password" hint /> }
}

/// `options` are pairs of a value and its text.
#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] name: String,
    options: Vec<(String, String)>,
    #[prop(into)] selected: String,
    #[prop(default = "field")] class: &'static str,
) -> Html {
    let id = unique_id();
    let option = |(value, text): (String, String)| {
        let is_selected = value == selected;
        view! { <option value=value selected=is_selected>{text}</option> }
    };
    view! {
        <div class=class>
            <label for=id.clone()>{label}</label>
            <select id=id.clone() name=name>{options.into_iter().map(option).collect_view()}</select>
        </div>
    }
    .rendered()
}

pub fn pairs(options: &[(&str, &str)]) -> Vec<(String, String)> {
    options.iter().map(|(value, text)| ((*value).into(), (*text).into())).collect()
}

#[component]
pub fn Hidden(name: &'static str, #[prop(into)] value: String) -> impl IntoView {
    view! { <input type="hidden" name=name value=value /> }
}

#[component]
pub fn FormError(error: Option<String>) -> impl IntoView {
    error.map(|error| view! { <Notice tone=Tone::Bad>{error}</Notice> })
}

/// A button that opens a box which says what will happen, and posts from there.
#[component]
pub fn Confirm(
    label: &'static str,
    /// For an action that destroys nothing.
    #[prop(optional)]
    harmless: bool,
    #[prop(into)] action: String,
    #[prop(into)] subject: String,
    #[prop(into)] consequence: Cow<'static, str>,
    /// The words before and after the subject, where the label alone makes no question.
    #[prop(optional)]
    wording: Option<(&'static str, &'static str)>,
    /// The names and values of hidden fields.
    #[prop(optional)]
    fields: Vec<(&'static str, String)>,
    /// What the user can choose in the box.
    #[prop(optional)]
    choice: Option<Html>,
) -> Html {
    let id = unique_id();
    let (before, after) = wording.unwrap_or((label, ""));
    let question = [before, " “\u{2068}", &subject, "\u{2069}”", after, "?"].concat();
    let (opener, sender) = if harmless {
        ("button small", "button primary")
    } else {
        ("button small danger", "button primary danger")
    };
    // A list has hundreds of these, so the markup is spare.
    let (id, question) = (id.as_str(), question.as_str());
    view! {
        <button type="button" class=opener popovertarget=id aria-description=subject>{label}</button>
        <div id=id popover class="dialog" role="alertdialog" aria-label=question>
            <form method="post" action=action>
                <p>{question}</p>
                <p>{consequence}</p>
                {fields.into_iter().map(|(name, value)| view! { <Hidden name value /> }).collect_view()}
                {choice}
                <footer>
                    <button type="button" class="button" popovertarget=id autofocus>"Cancel"</button>
                    <button class=sender>{label}</button>
                </footer>
            </form>
        </div>
    }
    .rendered()
}
