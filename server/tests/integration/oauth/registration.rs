//! Dynamic registration, as real clients use it.

use crate::support::*;

fn public(uris: &[&str]) -> Value {
    json!({ "client_name": "Notes", "redirect_uris": uris, "token_endpoint_auth_method": "none" })
}

#[tokio::test]
async fn the_reply_fills_in_defaults_and_has_no_null_or_empty_field() {
    let server = Server::without_users(|_| {}).await;
    let metadata = json!({
        "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none", "client_name": null,
        "contacts": null, "client_uri": "", "grant_types": null, "x-unknown": { "a": 1 },
    });
    let reply = server.try_register(&metadata).await.expect(201);
    assert_eq!(reply.header("cache-control"), "no-store");
    assert_eq!(
        reply.json(),
        json!({
            "client_id": reply.json()["client_id"].as_str().unwrap(),
            "client_id_issued_at": 1_893_456_000,
            "client_name": "Unnamed app",
            "redirect_uris": ["http://localhost:8787/callback"],
            "token_endpoint_auth_method": "none",
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
        })
    );
}

#[tokio::test]
async fn mixed_lists_of_private_schemes_websites_and_loopback_all_connect() {
    let (server, ada) = Server::start().await;
    let uris = [
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "claude://claude.ai/mcp-auth-callback/sdk",
        "com.example.app:/oauth",
        "https://www.cursor.com/agents/mcp/oauth/callback",
        "https://global.consent.azure-apim.net/redirect/abc123",
        "https://vscode.dev/redirect",
        "http://127.0.0.1/",
        "http://localhost:8787/callback",
    ];
    let mut metadata = public(&uris);
    metadata["application_type"] = "web".into();
    let mut app = server.app(&server.try_register(&metadata).await.expect(201).json());
    for uri in uris {
        app.callback = uri.into();
        assert_eq!(app.connect(&ada, Allow::WRITE).await.access.status().await, 200, "{uri}");
    }
}

#[tokio::test]
async fn grants_that_the_server_lacks_are_left_out_and_not_refused() {
    let server = Server::without_users(|_| {}).await;
    let mut metadata = public(&[CALLBACK]);
    metadata["grant_types"] = json!([
        "authorization_code",
        "urn:ietf:params:oauth:grant-type:device_code",
        "urn:ietf:params:oauth:grant-type:jwt-bearer",
    ]);
    let registered = server.try_register(&metadata).await.expect(201).json();
    assert_eq!(registered["grant_types"], json!(["authorization_code", "refresh_token"]));
}

#[tokio::test]
async fn a_secret_comes_with_the_secret_methods_and_works_in_header_or_body() {
    let (server, ada) = Server::start().await;
    for (asked, answered) in [
        (json!("client_secret_post"), "client_secret_post"),
        (json!("client_secret_basic"), "client_secret_basic"),
        (Value::Null, "client_secret_basic"),
    ] {
        let metadata = json!({ "redirect_uris": [CALLBACK], "token_endpoint_auth_method": asked });
        let registered = server.try_register(&metadata).await.expect(201).json();
        assert_eq!(registered["token_endpoint_auth_method"], answered);
        assert_eq!(registered["client_secret_expires_at"], 0);

        let app = server.app(&registered);
        let tokens = app.connect(&ada, Allow::WRITE).await;
        let basic = server.post("/oauth/token").basic_auth(&app.id, app.secret.as_ref());
        let form = [("grant_type", "refresh_token"), ("refresh_token", &tokens.refresh)];
        basic.form(&form).fetch().await.expect(200);
    }
}

#[tokio::test]
async fn dangerous_and_ambiguous_redirects_are_refused() {
    let server = Server::without_users(|_| {}).await;
    for uri in [
        "javascript:alert(1)",
        "JaVaScRiPt://claude.ai/%0aalert(1)",
        "data:text/html,hello",
        "vbscript:x",
        "blob:https://a.example/1",
        "file:///tmp/x",
        "http://a.example/callback",
        "http://localhost.evil.example/callback",
        "https://*.a.example/callback",
        "https://claude.ai@evil.example/",
        "https://evil.example\\@claude.ai/",
        "https://a.example/callback#fragment",
        "https:a.example/callback",
        "http://2130706433/callback",
        "/callback",
        "",
    ] {
        let reply = server.try_register(&public(&[CALLBACK, uri])).await;
        assert_eq!(reply.json()["error"], "invalid_redirect_uri", "{uri}");
        reply.expect(400);
    }
}

#[tokio::test]
async fn malformed_metadata_is_refused() {
    let server = Server::without_users(|_| {}).await;
    for body in [
        "",
        "{",
        "[]",
        r#"{"redirect_uris":7}"#,
        r#"{"redirect_uris":["https://a.example/"],"grant_types":["client_credentials"]}"#,
        r#"{"redirect_uris":["https://a.example/"],"token_endpoint_auth_method":"tls_client_auth"}"#,
    ] {
        let reply = server.post("/oauth/register").body(body).fetch().await;
        reply.assert_oauth_error(400, "invalid_client_metadata");
    }
}

#[tokio::test]
async fn the_body_and_its_fields_are_bounded() {
    let server = Server::without_users(|_| {}).await;
    let long = format!("https://a.example/{}", "x".repeat(600));
    for uris in [&[][..], &[CALLBACK; 21], &[long.as_str()]] {
        server.try_register(&public(uris)).await.assert_oauth_error(400, "invalid_redirect_uri");
    }
    let mut metadata = public(&[CALLBACK]);
    metadata["client_name"] = format!("\0\u{202E}{}", "n".repeat(5000)).into();
    let registered = server.try_register(&metadata).await.expect(201).json();
    assert_eq!(registered["client_name"], format!("{}…", "n".repeat(80)));

    metadata["client_name"] = "n".repeat(40_000).into();
    server.try_register(&metadata).await.assert_oauth_error(413, "invalid_client_metadata");
}

#[tokio::test]
async fn identical_public_registrations_share_an_id_and_confidential_ones_do_not() {
    let server = Server::without_users(|_| {}).await;
    let (first, again) = tokio::join!(server.register(), server.register());
    assert_eq!(again.id, first.id);
    let other_port = server.register_public("Notes", "http://127.0.0.1:999/callback").await;
    assert_eq!(other_port.id, first.id);
    assert_ne!(server.register_public("Other", CALLBACK).await.id, first.id);
    assert_ne!(server.register_public("Notes", "http://localhost/other").await.id, first.id);

    let confidential = json!({ "client_name": "Notes", "redirect_uris": [CALLBACK] });
    let one = server.app(&server.try_register(&confidential).await.json());
    let two = server.app(&server.try_register(&confidential).await.json());
    assert_ne!(one.id, two.id);
}

#[tokio::test]
async fn a_flood_evicts_only_clients_that_nobody_approved_or_is_looking_at() {
    let (server, ada) = Server::start().await;
    let approved = server.register_public("Approved", CALLBACK).await;
    approved.connect(&ada, Allow::WRITE).await;
    ada.revoke(ada.newest_grant().await).await;
    let on_screen = server.register_public("On screen", CALLBACK).await;
    let screen = ada.open(&on_screen.authorize(&[])).await;
    let idle = server.register_public("Idle", CALLBACK).await;

    let flood = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) \
        INSERT INTO clients (public_id, source, name, redirect_uris, registered_at, authorized) \
        SELECT 'flood' || i, source, name, redirect_uris, registered_at + 1, authorized \
        FROM n, clients WHERE name = 'Idle'";
    server.storage.execute(flood).await;
    server.clock.advance(MINUTE);
    let newcomer = server.register_public("Newcomer", CALLBACK).await;

    ada.open(&idle.authorize(&[])).await.expect(400);
    ada.open(&approved.authorize(&[])).await.expect(200);
    ada.open(&newcomer.authorize(&[])).await.expect(200);
    ada.approve(&screen, Allow::WRITE).await.expect(303);
    assert_eq!(server.register_public("Idle", CALLBACK).await.id, idle.id);
}

#[tokio::test]
async fn a_client_that_was_once_approved_can_ask_again_years_later() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    app.connect(&ada, Allow::WRITE).await;
    server.clock.advance(800 * DAY);
    server.core.sweep().await.unwrap();
    ada.sign_in(&ada.email, PASSWORD).await.expect(303);
    assert_eq!(app.connect(&ada, Allow::WRITE).await.access.status().await, 200);
}

#[tokio::test]
async fn an_unknown_client_is_told_how_to_recover_at_both_endpoints() {
    let server = Server::without_users(|_| {}).await;
    let pruned = server.app(&json!({ "client_id": "pruned" }));
    let page = server.browser().open(&pruned.authorize(&[])).await.expect(400);
    assert_has(page.text(), "add it again");
    pruned.try_refresh("pcr_x", &[]).await.assert_oauth_error(401, "invalid_client");
}
