//! The official Rust client, as an implementation that shares no code with `/mcp`.

use rmcp::ServiceExt;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::{AuthClient, AuthorizationRequest, OAuthState};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use crate::support::*;

async fn lists_and_calls_tools(mode: ClientLifecycleMode, expected_version: &str) {
    let (server, ada) = Server::start().await;
    let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", server.url))
        .auth_header(ada.token(Allow::WRITE).await.token);
    let transport = StreamableHttpClientTransport::with_client(server.client.clone(), config);
    let client = ().serve_with_lifecycle(transport, mode).await.unwrap();
    assert_eq!(client.peer_info().unwrap().protocol_version.as_str(), expected_version);
    assert_eq!(client.list_all_tools().await.unwrap().len(), 9);

    let arguments = json!({ "slug": "a.txt", "contentType": "text/plain", "text": "héllo" });
    let upload = CallToolRequestParams::new("store_upload_content")
        .with_arguments(arguments.as_object().unwrap().clone());
    let stored = client.call_tool(upload.clone()).await.unwrap();
    assert_eq!(stored.structured_content.unwrap()["size"], 6);
    assert_eq!(client.call_tool(upload.clone()).await.unwrap().is_error, Some(true));
    assert_eq!(client.list_all_resources().await.unwrap()[0].uri, "portcullis://ada/a.txt");

    ada.revoke(ada.newest_grant().await).await;
    assert!(client.call_tool(upload).await.is_err());
}

#[tokio::test]
async fn opening_with_initialize() {
    lists_and_calls_tools(ClientLifecycleMode::Initialize, "2025-11-25").await;
}

#[tokio::test]
async fn opening_with_discover() {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    lists_and_calls_tools(ClientLifecycleMode::Discover { preferred_versions }, "2026-07-28").await;
}

#[tokio::test]
async fn probing_for_the_era() {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let mode = ClientLifecycleMode::Auto { preferred_versions, legacy_version: None };
    lists_and_calls_tools(mode, "2026-07-28").await;
}

#[tokio::test]
async fn signing_in_by_oauth_from_the_url_alone() {
    let (server, ada) = Server::start().await;
    let url = format!("{}/mcp", server.url);
    let mut oauth = OAuthState::new(&url, Some(server.client.clone())).await.unwrap();
    let request = AuthorizationRequest::new(CALLBACK).with_client_name("rmcp");
    oauth.start_authorization(request).await.unwrap();
    let address = oauth.get_authorization_url().await.unwrap();
    let screen = ada.open(address.strip_prefix(&server.url).unwrap()).await;
    let back = ada.approve(&screen, Allow::WRITE).await.expect(303);
    oauth.handle_callback_url(back.header("location")).await.unwrap();

    server.clock.advance(2 * HOUR);
    oauth.refresh_token().await.unwrap();
    let http = AuthClient::new(server.client.clone(), oauth.into_authorization_manager().unwrap());
    let config = StreamableHttpClientTransportConfig::with_uri(url);
    let client = ().serve(StreamableHttpClientTransport::with_client(http, config)).await.unwrap();
    let identity = client.call_tool(CallToolRequestParams::new("whoami")).await.unwrap();
    assert_eq!(identity.structured_content.unwrap()["credential"], "rmcp");
}
