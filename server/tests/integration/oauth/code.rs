//! Exchanging an authorization code.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_code_gives_tokens_for_an_hour_with_the_granted_scope() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let reply = app.exchange(&app.code(&ada, Allow::READ).await, &[("redirect_uri", "")]).await;
    assert_eq!(reply.header("cache-control"), "no-store");
    assert_eq!(
        reply.json(),
        json!({
            "access_token": reply.secret("pca_"), "token_type": "Bearer", "expires_in": 3600,
            "refresh_token": reply.secret("pcr_"), "scope": "read",
        })
    );
    let tokens = app.tokens(reply);
    assert_eq!(server.bearer(&tokens.refresh).status().await, 401);
    server.clock.advance(59 * MINUTE);
    assert_eq!(tokens.access.status().await, 200);

    // The call also lacks its scope, but a client refreshes only on a 401.
    server.clock.advance(MINUTE);
    let expired = tokens.access.try_call("store_delete_object", json!({})).await.expect(401);
    assert_has(expired.header("www-authenticate"), r#"error="invalid_token""#);
}

#[tokio::test]
async fn a_faulty_exchange_is_refused_and_does_not_spend_the_code() {
    let (server, ada) = Server::start().await;
    let (app, other) = (server.register().await, server.register_public("Other", CALLBACK).await);
    let code = app.code(&ada, Allow::WRITE).await;
    let cases: [(&[_], _); 11] = [
        (&[("code_verifier", "")], "invalid_request"),
        (&[("code_verifier", "aBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk")], "invalid_grant"),
        (&[("code_verifier", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM")], "invalid_grant"),
        (&[("redirect_uri", "http://localhost:1/callback")], "invalid_grant"),
        (&[("client_id", &other.id)], "invalid_grant"),
        (&[("code", "pcc_unknown")], "invalid_grant"),
        (&[("code", &code), ("code", &code)], "invalid_request"),
        (&[("resource", "https://other.example/mcp")], "invalid_target"),
        (&[("grant_type", "")], "invalid_request"),
        (&[("grant_type", "password")], "unsupported_grant_type"),
        (&[("grant_type", "client_credentials")], "unsupported_grant_type"),
    ];
    for (changes, error) in cases {
        app.exchange(&code, changes).await.assert_oauth_error(400, error);
    }
    app.exchange(&code, &[("unknown", "ignored")]).await.expect(200);
}

#[tokio::test]
async fn a_verifier_that_is_too_short_is_refused_although_it_matches() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let challenge_of_abc = "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0";
    let screen = ada.open(&app.authorize(&[("code_challenge", challenge_of_abc)])).await;
    let code = ada.approve(&screen, Allow::WRITE).await.redirect_parameter("code").unwrap();
    app.exchange(&code, &[("code_verifier", "abc")]).await.assert_oauth_error(400, "invalid_grant");
}

#[tokio::test]
async fn a_code_expires_after_five_minutes() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let code = app.code(&ada, Allow::WRITE).await;
    server.clock.advance(5 * MINUTE);
    app.exchange(&code, &[]).await.assert_oauth_error(400, "invalid_grant");
}

#[tokio::test]
async fn only_a_valid_second_use_of_a_code_ends_what_the_first_issued() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let code = app.code(&ada, Allow::WRITE).await;
    let tokens = app.tokens(app.exchange(&code, &[]).await);

    let without_proof = app.exchange(&code, &[("code_verifier", &"x".repeat(43))]).await;
    without_proof.assert_oauth_error(400, "invalid_grant");
    assert_eq!(tokens.access.status().await, 200);

    app.exchange(&code, &[]).await.assert_oauth_error(400, "invalid_grant");
    assert_eq!(tokens.access.status().await, 401);
    app.try_refresh(&tokens.refresh, &[]).await.assert_oauth_error(400, "invalid_grant");
}

#[tokio::test(flavor = "multi_thread")]
async fn of_requests_that_race_for_one_code_on_two_replicas_one_wins() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let apps = [app.at(&*server.replica().await), app];
    let code = apps[1].code(&ada, Allow::WRITE).await;
    let replies = join_all(apps.iter().cycle().take(8).map(|app| app.exchange(&code, &[]))).await;

    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
    assert_eq!(won.len(), 1);
    for reply in lost {
        reply.assert_oauth_error(400, "invalid_grant");
    }
}

#[tokio::test]
async fn a_confidential_client_needs_its_secret_for_every_request() {
    let (server, ada) = Server::start().await;
    let app =
        server.app(&server.try_register(&json!({ "redirect_uris": [CALLBACK] })).await.json());
    let tokens = app.connect(&ada, Allow::WRITE).await;
    let code = app.code(&ada, Allow::WRITE).await;
    for secret in ["", "pcs_wrong"] {
        let wrong = [("client_secret", secret)];
        app.exchange(&code, &wrong).await.assert_oauth_error(401, "invalid_client");
        app.try_refresh(&tokens.refresh, &wrong).await.assert_oauth_error(401, "invalid_client");
        let revoke = app.post("/oauth/revoke", &[wrong[0], ("token", &tokens.refresh)]).await;
        revoke.assert_oauth_error(401, "invalid_client");
    }
    let basic = server.post("/oauth/token").basic_auth(&app.id, Some("wrong")).fetch().await;
    basic.assert_oauth_error(401, "invalid_client");
    assert_eq!(basic.header("www-authenticate"), r#"Basic realm="portcullis""#);
    assert_eq!(tokens.access.status().await, 200);
}
