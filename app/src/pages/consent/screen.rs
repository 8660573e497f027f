use leptos::prelude::*;
use portcullis_core::Error;
use portcullis_core::access::Scope;
use portcullis_core::oauth::Destination;
use portcullis_core::oauth::consent::{Question, Recipient};

use crate::components::{
    AccessChoices, AccessFields, FormError, Glyph, Hidden, Html, Icon, Notice, Rendered, Tone,
};
use crate::web::{Page, Visitor, shown_inline};

/// `address` is where the request starts again if the person changes accounts.
pub fn screen(
    visitor: &Visitor,
    question: Question,
    address: String,
    failure: Option<&Error>,
) -> Page {
    let Question {
        token,
        recipient,
        client_name,
        publisher,
        asked_scope,
        preselected,
        confinement,
    } = question;
    let choices = AccessChoices::of(visitor, confinement);
    let email = visitor.user.caller.email.clone();
    let error = shown_inline(failure);
    let wants = match asked_scope {
        Scope::Read => "read",
        Scope::Write => "read and write",
        Scope::Manage => "read, write and manage",
    };
    let page = Page::standalone("Connect an app", move || {
        let identity = match publisher {
            Some(host) => {
                view! { "The app is described by " <strong>{host}</strong> " as " }.rendered()
            }
            None => "The app calls itself ".rendered(),
        };
        view! {
            <h1>"Connect this app?"</h1>
            <FormError error />
            {destination(&recipient)}
            <p>{identity} <strong class="wrap-anywhere">"“" <bdi>{client_name}</bdi> "”"</strong> " and asks to " {wants} " as you."</p>
            <form method="post" action="/oauth/consent" class="stack">
                <Hidden name="consent" value=token />
                <Hidden name="next" value=address.clone() />
                <AccessFields choices access=preselected />
                {recipient.needs_confirmation().then(|| unfamiliar_host(recipient.address().into()))}
                <div class="grid grid-cols-2 gap-3">
                    <button class="button large" name="decision" value="deny" formnovalidate>"Deny"</button>
                    <button class="button large primary" name="decision" value="approve">"Approve"</button>
                </div>
                <p class="hint text-center">"Access lasts until you disconnect the app in Settings, or it goes unused for 60 days."</p>
            </form>
            <form method="post" action="/sign-out" class="card-footer">
                <Hidden name="next" value=address />
                <span class="min-w-0 wrap-anywhere">"Signed in as " <strong><bdi>{email}</bdi></strong></span>
                <button class="link shrink-0">"Switch account"</button>
            </form>
        }
    });
    page.failing(failure)
}

/// Comes before the name, which the client chose for itself and which proves nothing.
fn destination(recipient: &Recipient) -> Html {
    let (glyph, lead, explanation) = match recipient {
        Recipient::Redirect { destination: Destination::Website(_), .. } => {
            (Glyph::Globe, "Access will be sent to the website", None)
        }
        Recipient::Redirect { destination: Destination::Loopback(_), .. } => (
            Glyph::Laptop,
            "Access will be sent to a program on this computer",
            Some(
                "Any program here can use that address. Go on only if you have just asked one to connect.",
            ),
        ),
        Recipient::Redirect { destination: Destination::App(_), .. } => {
            (Glyph::Window, "Access will be sent to the app on this device that opens", None)
        }
        Recipient::Device { .. } => (
            Glyph::Laptop,
            "Access will be sent to a terminal at",
            Some(
                "Go on only if you ran “portcullis login” yourself, and never for a code that someone gave you.",
            ),
        ),
    };
    view! {
        <div class="destination">
            <Icon glyph />
            <div class="min-w-0">
                <p class="hint">{lead}</p>
                <p class="address">{recipient.address().to_owned()}</p>
                {explanation.map(|text| view! { <p class="hint mt-1">{text}</p> })}
            </div>
        </div>
    }
    .rendered()
}

fn unfamiliar_host(host: String) -> Html {
    view! {
        <Notice tone=Tone::Warning>
            <p>"This website is not a well-known MCP client. Anyone can register an app under any name."</p>
            <label class="check mt-1">
                <input type="checkbox" name="trusted" required />
                <span>"I started this, and I trust " <strong class="wrap-anywhere">{host}</strong></span>
            </label>
        </Notice>
    }
    .rendered()
}
