use leptos::prelude::*;
use leptos_router::components::{A, Router};
use portcullis_core::accounts::User;

use super::{Glyph, Html, Icon, Mark, Rendered};

#[component]
pub fn Dashboard(user: User, children: Children) -> Html {
    let link = |href: &'static str, glyph, label: &'static str| {
        view! {
            <A href exact=href == "/">
                <Icon glyph />
                {label}
            </A>
        }
        .rendered()
    };
    let is_admin = user.is_admin;
    view! {
        <a class="skip-link" href="#content">"Skip to content"</a>
        <div class="shell">
            <header class="sidebar">
                <a href="/" class="px-2"><Mark /></a>
                <nav aria-label="Main">
                    <Router>
                        {link("/", Glyph::Home, "Home")}
                        {link("/files", Glyph::File, "Files")}
                        {link("/projects", Glyph::Folder, "Projects")}
                        {link("/servers", Glyph::Server, "Servers")}
                        {link("/activity", Glyph::Pulse, "Activity")}
                        <p>"Settings"</p>
                        {link("/settings/api", Glyph::Key, "API & MCP")}
                        {link("/settings/clients", Glyph::Window, "OAuth clients")}
                        {link("/settings/account", Glyph::Person, "Account")}
                        {link("/settings/security", Glyph::Shield, "Security log")}
                        {is_admin.then(|| view! {
                            <p>"Admin"</p>
                            {link("/admin/people", Glyph::People, "People")}
                            {link("/admin/storage", Glyph::Disk, "Storage")}
                        })}
                    </Router>
                </nav>
                <form class="account" method="post" action="/sign-out">
                    <bdi class="truncate" title=user.caller.email.clone()>{user.caller.email.clone()}</bdi>
                    <button class="button small">"Sign out"</button>
                </form>
            </header>
            <main id="content">{children()}</main>
        </div>
    }
    .rendered()
}

#[component]
pub fn Standalone(children: Children) -> Html {
    view! {
        <div class="standalone">
            <header><Mark /></header>
            <main class="card">{children()}</main>
        </div>
    }
    .rendered()
}
