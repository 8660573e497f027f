//! Where an invitation or a password-reset link leads.

use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use leptos::prelude::*;
use portcullis_core::Error;
use portcullis_core::accounts::invitations::{self, Invitation};

use super::Routes;
use super::sign_in::SsoButton;
use crate::components::{Field, FormError, Hidden, NewPassword};
use crate::web::{Arrival, Fields, Page, Reply, shown_inline};

pub fn routes() -> Routes {
    let handlers = get(async |arrival, fields| page(&arrival, fields, None).await).post(accept);
    Router::new().route("/invite", handlers.clone()).route("/reset", handlers)
}

async fn accept(arrival: Arrival, fields: Fields) -> Reply {
    match invitations::accept(
        &arrival.core,
        fields.get("token"),
        fields.get("name"),
        fields.get("password"),
    )
    .await
    {
        Ok(user) => arrival.sign_in(user).await.map(|()| Redirect::to("/").into_response()),
        Err(error) => Ok(page(&arrival, fields, Some(&error)).await?.into_response()),
    }
}

async fn page(
    Arrival { core, .. }: &Arrival,
    fields: Fields,
    failure: Option<&Error>,
) -> Reply<Page> {
    let Invitation { email, is_reset, .. } = invitations::open(core, fields.get("token")).await?;
    let provider =
        core.settings.sso.as_ref().filter(|_| !is_reset).map(|provider| provider.name.clone());
    let (title, lead, action, button) = if is_reset {
        ("Choose a new password", "This signs out every browser of ", "/reset", "Set password")
    } else {
        (
            "Join Portcullis",
            "You are invited to create an account for ",
            "/invite",
            "Create account",
        )
    };
    let error = shown_inline(failure);
    let page = Page::standalone(title, move || {
        view! {
            <div><h1>{title}</h1> <p class="muted mt-1 wrap-anywhere">{lead} <strong>{email.clone()}</strong> "."</p></div>
            <FormError error />
            <form method="post" action=action class="stack">
                <Hidden name="token" value=fields.get("token").to_owned() />
                <input hidden autocomplete="username" value=email />
                {(!is_reset).then(|| view! { <Field label="Name" name="name" autocomplete="name" value=fields.get("name").to_owned() optional=true placeholder="Optional" /> })}
                <NewPassword label="Password" />
                <button class="button primary large">{button}</button>
            </form>
            {provider.map(|provider| view! { <p class="or">"or"</p> <SsoButton provider fields=Fields::default().with("invitation", fields.get("token")) /> })}
        }
    });
    Ok(page.failing(failure))
}
