//! What `/mcp` asks of HTTP and of the JSON-RPC envelope.

use crate::support::*;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[tokio::test]
async fn the_documented_curl_line_works_with_no_initialize() {
    let (_server, ada) = Server::start().await;
    let request = ada.token(Allow::WRITE).await.mcp().header("content-type", "application/json");
    let request = request.header("mcp-protocol-version", "2025-11-25");
    let reply = request.body(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#).fetch().await;
    assert_eq!(reply.header("content-type"), "application/json");
    assert_eq!(reply.expect(200).json()["result"]["tools"][0]["name"], "whoami");
}

#[tokio::test]
async fn only_the_servers_own_and_the_listed_origins_may_call() {
    let listed = vec!["https://inspector.example/".into()];
    let (server, ada) = Server::start_with(|options| options.allowed_origins = listed).await;
    let bearer = ada.token(Allow::READ).await;
    for (origin, status) in [
        (server.url.as_str(), 200),
        ("https://inspector.example", 200),
        ("https://inspector.example.evil.example", 403),
        ("http://inspector.example", 403),
        ("null", 403),
    ] {
        bearer.mcp().header("origin", origin).body(PING).fetch().await.expect(status);
    }
    let same_as_host = bearer.mcp().header("host", "localhost:1");
    same_as_host.header("origin", "http://localhost:1").body(PING).fetch().await.expect(403);
    server.post("/mcp").header("origin", "https://evil.example").fetch().await.expect(403);
}

#[tokio::test]
async fn a_token_counts_only_in_one_authorization_header() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    let post = |path: &str| server.post(path).body(PING);
    post(&format!("/mcp?access_token={}", bearer.token)).fetch().await.expect(401);
    ada.send(post("/mcp")).await.expect(401);
    ada.send(server.get("/api/v1/whoami")).await.expect(401);
    bearer.mcp().bearer_auth(&bearer.token).body(PING).fetch().await.expect(400);
    let loosely = format!("bearer  {}", bearer.token);
    post("/mcp").header("authorization", loosely).fetch().await.expect(200);
}

#[tokio::test]
async fn there_is_no_stream_and_no_session() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for method in [Method::GET, Method::DELETE] {
        let request = bearer.request(method, "/mcp").header("accept", "text/event-stream");
        assert_eq!(request.fetch().await.expect(405).header("allow"), "POST");
    }
    let request = bearer.legacy("initialize", json!({})).header("mcp-session-id", "stale");
    let reply = request.header("last-event-id", "7").fetch().await.expect(200);
    assert_eq!(reply.header("mcp-session-id"), "");
}

#[tokio::test]
async fn any_accept_header_and_either_spelling_of_the_path_get_json() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for accept in ["*/*", "application/*", "application/json", "text/event-stream"] {
        for path in ["/mcp", "/mcp/"] {
            let request = bearer.request(Method::POST, path).header("accept", accept).body(PING);
            let reply = request.fetch().await.expect(200);
            assert_eq!(reply.text(), r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
        }
    }
    let without_accept = format!("Content-Length: 40\r\n\r\n{PING}");
    assert_eq!(bearer.raw("POST /mcp", &without_accept).await, "HTTP/1.1 200 OK");
}

#[tokio::test]
async fn a_body_of_another_type_or_too_large_is_refused() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    let typed = |media_type| bearer.mcp().header("content-type", media_type).body(PING).fetch();
    typed("text/plain").await.expect(415);
    typed("Application/JSON; charset=utf-8").await.expect(200);
    let huge = bearer.raw("POST /mcp", "Content-Length: 100000000\r\n\r\n").await;
    assert_eq!(huge, "HTTP/1.1 413 Payload Too Large");
}

#[tokio::test]
async fn a_broken_envelope_gets_its_error_and_its_id_if_that_is_readable() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for (body, code, id) in [
        ("", -32700, json!(null)),
        (r#"{"jsonrpc":"#, -32700, json!(null)),
        (&"[".repeat(100_000), -32700, json!(null)),
        ("42", -32600, json!(null)),
        ("[]", -32600, json!(null)),
        (r#"{"id":7,"method":"ping"}"#, -32600, json!(7)),
        (r#"{"jsonrpc":"2.0","id":"a","method":1}"#, -32600, json!("a")),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, json!(null)),
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, -32600, json!(null)),
        (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, json!(null)),
    ] {
        let reply = bearer.mcp().body(body.to_owned()).fetch().await;
        reply.assert_rpc_error(400, code);
        assert_eq!(reply.json()["id"], id);
    }
    bearer.mcp().body(vec![0xFF, 0xFE]).fetch().await.assert_rpc_error(400, -32700);
}

#[tokio::test]
async fn an_id_comes_back_exactly_as_it_was_sent() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for id in ["0", "-1", "123456789012345678901234567890", r#""""#, r#""é\"""#] {
        let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#);
        let reply = bearer.mcp().body(body).fetch().await;
        assert_eq!(reply.text(), format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#));
    }
}

#[tokio::test]
async fn a_notification_is_accepted_with_no_body_in_either_era() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for version in ["2025-06-18", "2026-07-28"] {
        let request = bearer.mcp().header("mcp-protocol-version", version);
        let request = request.body(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        assert_eq!(request.fetch().await.expect(202).text(), "");
    }
}

#[tokio::test]
async fn the_rate_limit_is_for_each_credential_across_mcp_and_rest() {
    let two = 2.try_into().unwrap();
    let (_server, ada) = Server::start_with(|options| options.settings.rate_limit = two).await;
    let (busy, quiet) = (ada.token(Allow::READ).await, ada.token(Allow::READ).await);
    busy.call("whoami", json!({})).await;
    busy.rest(Method::GET, "/whoami").fetch().await.expect(200);
    assert_ne!(busy.try_call("whoami", json!({})).await.expect(429).header("retry-after"), "");
    busy.rest(Method::GET, "/whoami").fetch().await.expect(429);
    assert_eq!(quiet.status().await, 200);
}
