//! The dashboard's account of how far each client got.

use portcullis_core::oauth::attempts;

use crate::support::*;

/// One line for each attempt that `person` sees.
async fn seen_by(server: &Server, person: &Person) -> Vec<String> {
    let notes = attempts::recent(&server.core, &person.user().await).await.unwrap();
    let line = |note: attempts::Note| {
        let step = note.step.map(|step| step.to_string());
        let parts = [Some(note.attempt.client_name), step, note.problem];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" | ")
    };
    notes.into_iter().map(line).collect()
}

#[tokio::test]
async fn an_attempt_shows_each_step_as_it_is_reached() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    assert_eq!(seen_by(&server, &ada).await, ["Notes | Registered"]);
    let screen = ada.open(&app.authorize(&[])).await;
    assert_eq!(seen_by(&server, &ada).await, ["Notes | Consent shown"]);
    let code = ada.approve(&screen, Allow::WRITE).await.redirect_parameter("code").unwrap();
    assert_eq!(seen_by(&server, &ada).await, ["Notes | Approved"]);
    let tokens = app.tokens(app.exchange(&code, &[]).await);
    assert_eq!(seen_by(&server, &ada).await, ["Notes | Token issued"]);
    tokens.access.tool_names().await;
    assert_eq!(seen_by(&server, &ada).await, ["Notes | First call"]);
}

#[tokio::test]
async fn a_refusal_is_shown_with_its_cure_and_to_admins_only_if_nobody_was_signed_in() {
    let (server, ada) =
        Server::start_with(|options| options.public_url = Some("https://b.example")).await;
    let bob = server.add_user("bob").await;
    let request = server.register().await.authorize(&[("resource", "https://a.example/mcp")]);
    server.browser().open(&request).await;

    let problem = "The client asked for \"https://a.example/mcp\", but this server's address is \
                   https://b.example/mcp. Give the client that address.";
    assert_eq!(seen_by(&server, &ada).await, [format!("Notes | Registered | {problem}")]);
    assert_has(ada.open("/settings/api").await.text(), "https://a.example/mcp");
    assert_lacks(bob.open("/settings/api").await.text(), "https://a.example/mcp");
}

#[tokio::test]
async fn strangers_cannot_grow_the_list_or_push_out_a_users_attempts() {
    let (server, ada) = Server::start().await;
    server.register().await.connect(&ada, Allow::WRITE).await;
    for number in 0..40 {
        server.register_public(&format!("Stranger {number}"), CALLBACK).await;
        seen_by(&server, &ada).await;
    }
    let lines = seen_by(&server, &ada).await;
    assert_eq!(lines.len(), 26);
    assert_eq!([&lines[0], &lines[25]], ["Stranger 39 | Registered", "Notes | Token issued"]);

    server.clock.advance(7 * DAY);
    assert_eq!(seen_by(&server, &ada).await, [""; 0]);
}
