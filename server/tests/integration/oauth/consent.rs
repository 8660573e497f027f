//! The consent screen.

use crate::support::*;

/// The scope whose radio button is checked.
fn preselected(screen: &Reply) -> &'static str {
    let html = screen.text();
    let is_checked = |scope: &&str| {
        let mut tags = html.split('<').filter(|tag| tag.contains(r#"name="scope""#));
        tags.any(|tag| tag.contains(&format!(r#"value="{scope}""#)) && tag.contains("checked"))
    };
    ["manage", "write", "read"].into_iter().find(is_checked).unwrap()
}

#[tokio::test]
async fn the_destination_comes_before_the_name_which_is_escaped() {
    let (server, ada) = Server::start().await;
    let name = "Claude<script>alert(1)</script>";
    let app = server.register_public(name, "https://lookalike.example/back").await;
    let html = ada.open(&app.authorize(&[])).await.expect(200).text();
    assert!(html.find("lookalike.example").unwrap() < html.find("Claude&lt;script").unwrap());
    assert_has(&html, "ada@example.com");

    app.connect(&ada, Allow::WRITE).await.access.call("whoami", json!({})).await;
    assert_lacks(html, "<script>alert");
    for page in ["/settings/api", "/activity", "/settings/security"] {
        let html = ada.open(page).await.text();
        assert_has(&html, "Claude&lt;script");
        assert_lacks(html, "<script>alert");
    }
}

#[tokio::test]
async fn denying_returns_to_a_familiar_client_with_access_denied() {
    let (server, ada) = Server::start().await;
    let screen = ada.open(&server.register().await.authorize(&[])).await;
    let back = ada.deny(&screen).await;
    assert_eq!(back.redirect_parameter("error").unwrap(), "access_denied");
    assert_eq!(back.redirect_parameter("iss").unwrap(), server.url);
    assert_eq!(back.redirect_parameter("code"), None);
    ada.approve(&screen, Allow::WRITE).await.expect(404);
}

#[tokio::test]
async fn errors_and_denials_for_an_unfamiliar_host_stay_on_this_site() {
    let (server, ada) = Server::start().await;
    let app = server.register_public("Notes", "https://stranger.example/back").await;
    let error = server.browser().open(&app.authorize(&[("code_challenge", "")])).await.expect(400);
    assert_has(error.text(), r#"href="https://stranger.example/back?error=invalid_request"#);
    let denial = ada.deny(&ada.open(&app.authorize(&[])).await).await.expect(200);
    assert_has(denial.text(), r#"href="https://stranger.example/back?error=access_denied"#);
}

#[tokio::test]
async fn approving_an_unfamiliar_host_takes_a_deliberate_step() {
    let (server, ada) = Server::start().await;
    let app = server.register_public("Notes", "https://stranger.example/back").await;
    let consent = ada.open(&app.authorize(&[])).await.secret("pcf_");
    let fields = [("consent", consent.as_str()), ("decision", "approve")];
    let again = ada.submit_access("/oauth/consent", &fields, Allow::WRITE).await.expect(400);
    assert_has(again.text(), "first confirm that you trust stranger.example");
    ada.approve(&again, Allow::WRITE).await.expect(303);
}

#[tokio::test]
async fn an_answer_counts_once_by_post_from_the_session_that_was_asked() {
    let (server, ada) = Server::start().await;
    let screen = ada.open(&server.register().await.authorize(&[])).await;
    let consent = screen.secret("pcf_");
    ada.open(&format!("/oauth/consent?consent={consent}&decision=approve")).await.expect(405);
    server.add_user("bob").await.approve(&screen, Allow::WRITE).await.expect(404);
    let other_session = server.browser();
    other_session.sign_in(&ada.email, PASSWORD).await;
    other_session.submit("/oauth/consent", &[("consent", &consent)]).await.expect(404);

    ada.approve(&screen, Allow::WRITE).await.expect(303);
    ada.approve(&screen, Allow::WRITE).await.expect(404);
}

#[tokio::test]
async fn consent_is_asked_every_time_and_each_makes_its_own_connection() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let first = app.connect(&ada, Allow::WRITE).await;
    ada.open(&app.authorize(&[("prompt", "none")])).await.expect(200);
    let second = app.connect(&ada, Allow::WRITE).await;
    ada.revoke(ada.newest_grant().await).await;
    assert_eq!((first.access.status().await, second.access.status().await), (200, 401));
}

#[tokio::test]
async fn no_more_is_preselected_than_was_asked_for_or_left_last_time_and_never_manage() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    for (asked, expected) in [("read", "read"), ("read write", "write"), ("manage", "write")] {
        assert_eq!(preselected(&ada.open(&app.authorize(&[("scope", asked)])).await), expected);
    }
    app.connect(&ada, Allow::MANAGE).await;
    assert_eq!(preselected(&ada.open(&app.authorize(&[("scope", "manage")])).await), "write");
    ada.edit(ada.newest_grant().await, Allow::READ).await;
    assert_eq!(preselected(&ada.open(&app.authorize(&[("scope", "write")])).await), "read");
}
