//! The revisions from 2025-03-26 to 2025-11-25.

use crate::support::*;

#[tokio::test]
async fn initialize_echoes_a_supported_version_and_otherwise_offers_one() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for (asked, answered) in [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("2024-11-05", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
        ("2099-01-01", "2025-11-25"),
    ] {
        let request = bearer.legacy("initialize", json!({ "protocolVersion": asked }));
        let reply = request.header("mcp-protocol-version", asked).fetch().await.expect(200).json();
        assert_eq!(reply["result"]["protocolVersion"], answered);
        assert_eq!(reply["result"]["serverInfo"]["name"], "portcullis");
        assert_eq!(reply["result"]["capabilities"]["tools"], json!({}));
        assert_eq!(reply["result"]["capabilities"]["resources"], json!({}));
    }
}

#[tokio::test]
async fn an_unsupported_version_header_is_refused() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for version in ["2020-01-01", "latest"] {
        let request = bearer.legacy("ping", json!({})).header("mcp-protocol-version", version);
        request.fetch().await.assert_rpc_error(400, -32022);
    }
}

#[tokio::test]
async fn results_have_no_modern_fields_and_an_unknown_method_is_an_error_in_a_200() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    let listed = bearer.result("tools/list", json!({ "_meta": { "progressToken": 1 } })).await;
    assert_eq!(listed.as_object().unwrap().keys().collect::<Vec<_>>(), ["tools"]);
    bearer.legacy("nothing/here", json!({})).fetch().await.assert_rpc_error(200, -32601);
}

#[tokio::test]
async fn batches_work_in_the_oldest_revision_alone() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let batch = json!([
        { "jsonrpc": "2.0", "id": 1, "method": "ping" },
        notification,
        { "jsonrpc": "2.0", "id": 2, "method": "initialize" },
    ]);
    let replies = bearer.mcp().json(&batch).fetch().await.expect(200).json();
    assert_eq!(replies.as_array().unwrap().len(), 2);
    assert_eq!(replies[0], json!({ "jsonrpc": "2.0", "id": 1, "result": {} }));
    assert_eq!(replies[1]["error"]["code"], -32600);

    bearer.mcp().json(&json!([notification])).fetch().await.expect(202);
    bearer.mcp().json(&vec![notification; 101]).fetch().await.expect(413);
    let later = bearer.mcp().header("mcp-protocol-version", "2025-06-18").json(&batch);
    later.fetch().await.assert_rpc_error(400, -32600);
}
