//! `portcullis doctor`, against the real server and against what a bad proxy would answer.

use axum::Router;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};

use crate::support::*;

/// What the command prints about a deployment that it must find broken.
async fn diagnosis(url: &str) -> String {
    let ended = Machine::new().portcullis(&["doctor", url]).run().await;
    assert_eq!(ended.code, Some(1), "{ended:?}");
    ended.stdout
}

#[tokio::test]
async fn a_working_local_server_passes_with_a_note_about_hosted_clients() {
    let (server, machine) = (Server::without_users(|_| {}).await, Machine::new());
    let report = machine.portcullis(&["doctor", &server.url]).run().await.success();
    assert_lacks(&report, "FAIL");
    assert_has(&report, "is not an address on the internet");
    assert_has(&report, "Clients on this network can connect.");
}

#[tokio::test]
async fn a_public_url_that_is_not_the_one_in_use_is_named_with_its_cure() {
    let server =
        Server::without_users(|options| options.public_url = Some("http://mcp.invalid")).await;
    let report = diagnosis(&server.url).await;
    assert_has(&report, "the server's address is http://mcp.invalid/mcp");
    assert_has(&report, &format!("PORTCULLIS_PUBLIC_URL={}", server.url));
}

#[tokio::test]
async fn what_a_proxy_does_wrong_is_named() {
    let redirects = Router::new().fallback(async || Redirect::permanent("/mcp/"));
    let blocks =
        Router::new().fallback(async || (StatusCode::FORBIDDEN, Html("<p>Are you a bot?")));
    let strips = Router::new().fallback(async || StatusCode::UNAUTHORIZED);
    for (proxy, finding) in [
        (redirects, "clients drop their token on a redirect"),
        (blocks, "a proxy, firewall or other program may be answering"),
        (strips, "the 401 has no WWW-Authenticate header"),
    ] {
        assert_has(diagnosis(&mock(proxy).await.url).await, finding);
    }
}
