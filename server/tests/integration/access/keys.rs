//! App keys that a credential makes.

use crate::support::*;

#[tokio::test]
async fn a_key_is_listed_without_its_token_until_it_is_revoked() {
    let (_server, ada) = Server::start().await;
    let manager = ada.token(Allow::MANAGE).await;
    let (key, id) = manager.create_key("ada").await;
    assert_eq!(key.status().await, 200);
    assert_eq!(
        manager.call("key_list", json!({})).await["keys"],
        json!([{
            "keyId": id, "name": "key", "project": "ada", "scope": "write",
            "createdAt": "2030-01-01T00:00:00Z", "expiresAt": "2030-04-01T00:00:00Z",
            "lastUsedAt": "2030-01-01T00:00:00Z",
        }])
    );
    let unconfirmed = manager.refusal("key_revoke", json!({ "keyId": id, "confirm": "yes" })).await;
    assert_has(unconfirmed, "must repeat");
    manager.call("key_revoke", json!({ "keyId": id, "confirm": id })).await;
    assert_eq!(key.status().await, 401);
    assert_eq!(manager.call("key_list", json!({})).await["keys"], json!([]));
}

#[tokio::test]
async fn the_key_tools_see_neither_personal_tokens_nor_keys_out_of_reach() {
    let (_server, ada) = Server::start().await;
    ada.create_project("team").await;
    let personal = ada.token(Allow::MANAGE).await;
    let personal_id = ada.newest_grant().await.to_string();
    let (_, key_id) = personal.create_key("ada").await;

    let limited = ada.token(Allow::MANAGE.project("team", "full")).await;
    assert_eq!(limited.call("key_list", json!({})).await["keys"], json!([]));
    for (caller, id) in [(&personal, personal_id), (&limited, key_id)] {
        let refusal = caller.refusal("key_revoke", json!({ "keyId": id, "confirm": id })).await;
        assert_has(refusal, "There is no app key");
    }
}

#[tokio::test]
async fn a_key_that_never_expires_still_ends_with_its_parent() {
    let (server, ada) = Server::start().await;
    let input = json!({ "name": "key", "expiresAt": "never" });
    let key = ada.token(Allow::MANAGE).await.call("key_create_app", input).await;
    let key = server.bearer(key["token"].as_str().unwrap());
    server.clock.advance(89 * DAY);
    assert_eq!(key.status().await, 200);
    server.clock.advance(DAY);
    assert_eq!(key.status().await, 401);

    server.clock.advance(100 * DAY);
    server.core.sweep().await.unwrap();
    assert_eq!(key.at(&*server.replica().await).status().await, 401);
}
