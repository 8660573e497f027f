//! The hosts at which the server answers. Requests name them in `Host`, as a proxy would.

use crate::support::*;

async fn split_deployment() -> (Server, Person) {
    Server::start_with(|options| {
        options.public_url = Some("https://auth.example");
        options.mcp_url = Some("https://mcp.example/mcp");
        options.alias_hosts = vec!["alias.internal".into()];
    })
    .await
}

async fn ping_at(bearer: &Bearer, host: &str) -> Reply {
    bearer.legacy("ping", json!({})).header("host", host).fetch().await
}

#[tokio::test]
async fn discovery_leads_from_the_mcp_host_to_the_issuer_and_tokens_work_there() {
    let (server, ada) = split_deployment().await;
    let challenge = server.post("/mcp").header("host", "mcp.example").fetch().await.expect(401);
    let path = "/.well-known/oauth-protected-resource";
    assert_has(challenge.header("www-authenticate"), &format!("\"https://mcp.example{path}\""));
    let metadata = server.get(path).header("host", "mcp.example").fetch().await.json();
    assert_eq!(metadata["resource"], "https://mcp.example/mcp");
    assert_eq!(metadata["authorization_servers"], json!(["https://auth.example"]));

    let app = server.register().await;
    let screen = ada.open(&app.authorize(&[("resource", "https://mcp.example/mcp")])).await;
    let back = ada.approve(&screen, Allow::WRITE).await;
    assert_eq!(back.redirect_parameter("iss").unwrap(), "https://auth.example");
    let tokens = app.tokens(app.exchange(&back.redirect_parameter("code").unwrap(), &[]).await);
    ping_at(&tokens.access, "MCP.example:443").await.expect(200);
}

#[tokio::test]
async fn an_alias_takes_personal_tokens_only() {
    let (server, ada) = split_deployment().await;
    let personal = ada.token(Allow::READ).await;
    ping_at(&personal, "alias.internal:8080").await.expect(200);
    let rest = personal.rest(Method::GET, "/whoami").header("host", "alias.internal");
    rest.fetch().await.expect(200);

    let app = server.register().await;
    let oauth = app.connect(&ada, Allow::READ).await.access;
    ping_at(&oauth, "mcp.example").await.expect(200);
    assert_has(
        ping_at(&oauth, "alias.internal").await.expect(401).text(),
        "https://mcp.example/mcp",
    );
    for resource in ["https://alias.internal/mcp", "https://auth.example/mcp"] {
        let back = ada.open(&app.authorize(&[("resource", resource)])).await;
        assert_eq!(back.redirect_parameter("error").unwrap(), "invalid_target");
    }
}

#[tokio::test]
async fn any_other_host_is_refused_with_the_setting_that_would_allow_it() {
    let (server, ada) = split_deployment().await;
    let bearer = ada.token(Allow::READ).await;
    for path in ["/mcp", "/api/v1/whoami", "/.well-known/oauth-authorization-server", "/sign-in"] {
        let request = bearer.request(Method::GET, path).header("host", "rebound.example");
        assert_has(request.fetch().await.expect(403).text(), "PORTCULLIS_ALIAS_HOSTS");
    }
    for path in ["/healthz", "/readyz"] {
        server.get(path).header("host", "rebound.example").fetch().await.expect(200);
    }
}

#[tokio::test]
async fn pages_live_at_the_public_url_alone() {
    let (server, _) = split_deployment().await;
    server.get("/sign-in").header("host", "auth.example").fetch().await.expect(200);
    for host in ["mcp.example", "alias.internal"] {
        let page = server.get("/files?prefix=a").header("host", host).fetch().await.expect(307);
        assert_eq!(page.header("location"), "https://auth.example/files?prefix=a");
        server.post("/sign-in").header("host", host).fetch().await.expect(404);
    }
}
