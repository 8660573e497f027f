//! Objects as MCP resources.

use crate::support::*;

#[tokio::test]
async fn objects_of_every_project_in_reach_are_listed_and_read() {
    let (server, ada) = Server::start().await;
    ada.create_project("team").await;
    let bearer = ada.token(Allow::WRITE).await;
    bearer.upload("ada", "notes/é ?#%.txt", "hello").await;
    let binary = json!({ "project": "team", "slug": "b.bin", "contentBase64": "AP8=" });
    bearer.call("store_upload_content", binary).await;
    server.add_user("bob").await.token(Allow::WRITE).await.upload("bob", "private", "x").await;

    let uris = ["portcullis://ada/notes/%C3%A9%20%3F%23%25.txt", "portcullis://team/b.bin"];
    assert_eq!(column(&bearer.result("resources/list", json!({})).await["resources"], "uri"), uris);
    assert_eq!(
        bearer.result("resources/read", json!({ "uri": uris[0] })).await["contents"],
        json!([{ "uri": uris[0], "mimeType": "text/plain", "text": "hello" }])
    );
    assert_eq!(
        bearer.result("resources/read", json!({ "uri": uris[1] })).await["contents"],
        json!([{ "uri": uris[1], "mimeType": "application/octet-stream", "blob": "AP8=" }])
    );
}

#[tokio::test]
async fn a_resource_that_is_missing_or_out_of_reach_is_the_error_of_each_era() {
    let (server, ada) = Server::start().await;
    server.add_user("bob").await.token(Allow::WRITE).await.upload("bob", "private", "x").await;
    let bearer = ada.token(Allow::MANAGE).await;
    let key_file = format!("file://{}/secret.key", server.storage.folder.path().display());
    for uri in [
        "portcullis://ada/missing",
        "portcullis://bob/private",
        "portcullis://ada/../bob/private",
        "portcullis://ada/%2e%2e/secret.key",
        "portcullis://",
        &key_file,
    ] {
        let params = json!({ "uri": uri });
        bearer.legacy("resources/read", params.clone()).fetch().await.assert_rpc_error(200, -32002);
        bearer.modern("resources/read", params).fetch().await.assert_rpc_error(200, -32602);
    }
}

#[tokio::test]
async fn resources_are_no_way_around_a_choice_of_tools() {
    let (_server, ada) = Server::start().await;
    ada.token(Allow::WRITE).await.upload("ada", "a.txt", "hello").await;
    let bearer = ada.token(Allow::WRITE.tool("whoami")).await;
    assert_eq!(bearer.result("resources/list", json!({})).await, json!({ "resources": [] }));
    let read = bearer.legacy("resources/read", json!({ "uri": "portcullis://ada/a.txt" }));
    read.fetch().await.assert_rpc_error(200, -32002);
}

#[tokio::test]
async fn a_long_resource_names_the_address_of_its_next_piece() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    bearer.upload("ada", "long", &format!("{}end", "x".repeat(20_000))).await;
    let first = bearer.result("resources/read", json!({ "uri": "portcullis://ada/long" })).await;
    let next = "portcullis://ada/long?offset=20000";
    assert_eq!(first["contents"][1]["uri"], next);
    let rest = bearer.result("resources/read", json!({ "uri": next })).await;
    assert_eq!(column(&rest["contents"], "text"), ["end"]);
}
