//! What the authorization endpoint accepts.

use crate::support::*;

#[tokio::test]
async fn sign_in_leads_back_to_consent_and_approval_back_to_the_client() {
    let (server, ada) = Server::start().await;
    let app = server.register_public("Notes", "https://claude.ai/back?tenant=a%20b").await;
    let request = app.authorize(&[("state", "a b&c=é"), ("prompt", "whatever")]);
    ada.submit("/sign-out", &[]).await;

    let to_sign_in = ada.open(&request).await.expect(303);
    let query = to_sign_in.header("location").strip_prefix("/sign-in?").unwrap();
    let (_, next) = url::form_urlencoded::parse(query.as_bytes()).next().unwrap();
    let form = [("email", ada.email.as_str()), ("password", PASSWORD), ("next", &next)];
    let signed_in = ada.submit("/sign-in", &form).await;
    assert_eq!(signed_in.header("location"), format!("{}{request}", server.url));

    let back = ada.approve(&ada.open(&request).await, Allow::WRITE).await.expect(303);
    assert!(back.header("location").starts_with("https://claude.ai/back?tenant=a%20b&code=pcc_"));
    assert_eq!(back.redirect_parameter("state").unwrap(), "a b&c=é");
    assert_eq!(back.redirect_parameter("iss").unwrap(), server.url);
}

#[tokio::test]
async fn a_redirect_that_was_not_registered_is_never_followed() {
    let (server, ada) = Server::start().await;
    let website = server.register_public("Notes", "https://claude.ai/back").await;
    let local = server.register().await;
    for (app, uri) in [
        (&website, "https://evil.example/back"),
        (&website, "https://claude.ai.evil.example/back"),
        (&website, "https://claude.ai/back/../other"),
        (&website, "https://claude.ai/back/"),
        (&website, "https://claude.ai/back?x=1"),
        (&website, "https://claude.ai:8443/back"),
        (&local, "http://localhost:8787/other"),
        (&local, "http://localhost:8787@evil.example/callback"),
        (&local, "https://localhost:8787/callback"),
    ] {
        let request = app.authorize(&[("redirect_uri", uri), ("response_type", "token")]);
        let page = ada.open(&request).await.expect(400);
        assert_eq!(page.header("location"), "");
        assert_has(page.text(), "not among its registered redirect URIs");
    }
}

#[tokio::test]
async fn loopback_redirects_may_change_port_and_spelling_and_the_code_is_bound_to_the_one_asked() {
    let (server, ada) = Server::start().await;
    let app = server.register_public("Notes", "http://localhost/callback").await;
    for host in ["localhost:58135", "127.0.0.1:33418", "[::1]:4000"] {
        let uri = format!("http://{host}/callback");
        let screen = ada.open(&app.authorize(&[("redirect_uri", &uri)])).await;
        let back = ada.approve(&screen, Allow::WRITE).await;
        assert!(back.header("location").starts_with(&format!("{uri}?code=")));

        let code = back.redirect_parameter("code").unwrap();
        app.exchange(&code, &[]).await.assert_oauth_error(400, "invalid_grant");
        app.exchange(&code, &[("redirect_uri", &uri)]).await.expect(200);
    }
}

#[tokio::test]
async fn faults_in_a_trusted_clients_request_go_back_to_it_with_state_and_issuer() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let cases: [(&[_], _); 10] = [
        (&[("code_challenge", "")], "invalid_request"),
        (&[("code_challenge", "short")], "invalid_request"),
        (&[("code_challenge_method", "plain")], "invalid_request"),
        (&[("code_challenge_method", "")], "invalid_request"),
        (&[("scope", "read"), ("scope", "write")], "invalid_request"),
        (&[("response_type", "")], "invalid_request"),
        (&[("response_type", "token")], "unsupported_response_type"),
        (&[("resource", "https://other.example/mcp")], "invalid_target"),
        (&[("resource", "mcp")], "invalid_target"),
        (&[("resource", &server.url), ("resource", "https://other.example")], "invalid_target"),
    ];
    for (changes, error) in cases {
        let back = ada.open(&app.authorize(changes)).await;
        assert_eq!(back.redirect_parameter("error").unwrap(), error, "{changes:?}");
        assert_eq!(back.redirect_parameter("state").unwrap(), "xyz");
        assert_eq!(back.redirect_parameter("iss").unwrap(), server.url);
    }
}

#[tokio::test]
async fn a_confidential_client_needs_pkce_too() {
    let (server, ada) = Server::start().await;
    let app =
        server.app(&server.try_register(&json!({ "redirect_uris": [CALLBACK] })).await.json());
    let without = app.authorize(&[("code_challenge", ""), ("code_challenge_method", "")]);
    assert_eq!(ada.open(&without).await.redirect_parameter("error").unwrap(), "invalid_request");
}

#[tokio::test]
async fn empty_parameters_count_as_absent() {
    let (server, ada) = Server::start().await;
    let request = server.register().await.authorize(&[("state", "")]);
    let screen = ada.open(&format!("{request}&state=&scope=&resource=&client_id=")).await;
    assert_eq!(ada.approve(&screen, Allow::WRITE).await.redirect_parameter("state"), None);
}

#[tokio::test]
async fn every_spelling_of_this_resource_gives_a_token_that_works() {
    let (server, ada) =
        Server::start_with(|options| options.public_url = Some("https://app.example")).await;
    let app = server.register().await;
    for resource in [
        "https://app.example/mcp",
        "https://app.example/mcp/",
        "https://app.example/",
        "https://app.example",
        "HTTPS://APP.Example:443/mcp",
        "",
    ] {
        let screen = ada.open(&app.authorize(&[("resource", resource)])).await.expect(200);
        let code = ada.approve(&screen, Allow::WRITE).await.redirect_parameter("code").unwrap();
        let tokens = app.tokens(app.exchange(&code, &[("resource", resource)]).await);
        assert_eq!(tokens.access.status().await, 200, "{resource}");
    }
}

#[tokio::test]
async fn unknown_scopes_are_dropped_and_a_default_stands_in() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    for (scope, shown) in [
        ("openid email profile", "read and write as you"),
        ("offline_access", "read and write as you"),
        ("", "read and write as you"),
        ("openid read offline_access", "read as you"),
    ] {
        let screen = ada.open(&app.authorize(&[("scope", scope)])).await.expect(200);
        assert_has(screen.text().replace("<!>", ""), &format!("asks to {shown}"));
    }
}
