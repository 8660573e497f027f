//! A change of access holds from the moment that it returns, on every replica.

use crate::support::*;

/// The status here and on `replica`, after which both have the token in their cache.
async fn statuses(bearer: &Bearer, replica: &Server) -> [u16; 2] {
    [bearer.at(replica).status().await, bearer.status().await]
}

#[tokio::test]
async fn a_revoked_token_and_a_disconnected_app_are_refused_everywhere() {
    let (server, ada) = Server::start().await;
    let (replica, app) = (server.replica().await, server.register().await);
    let token = (ada.token(Allow::WRITE).await, ada.newest_grant().await);
    let connection = (app.connect(&ada, Allow::WRITE).await.access, ada.newest_grant().await);
    for (bearer, grant) in [token, connection] {
        assert_eq!(statuses(&bearer, &replica).await, [200, 200]);
        ada.revoke(grant).await;
        assert_eq!(statuses(&bearer, &replica).await, [401, 401]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replica_that_is_busy_with_the_token_refuses_it_once_either_revocation_returns() {
    let (server, ada) = Server::start().await;
    let replica = server.replica().await;
    for _ in 0..5 {
        let (bearer, grant) = (ada.token(Allow::READ).await.at(&replica), ada.newest_grant().await);
        let revoke_and_try = async || {
            ada.revoke(grant).await;
            assert_eq!(bearer.status().await, 401);
        };
        let keep_busy = async { while bearer.status().await == 200 {} };
        tokio::join!(keep_busy, revoke_and_try(), revoke_and_try());
    }
}

#[tokio::test]
async fn an_edit_and_a_change_of_role_act_on_the_next_call() {
    let (server, ada) = Server::start().await;
    let bob = server.add_user("bob").await;
    ada.set_role("ada", &bob, "editor").await.expect(303);
    let connection = server.register().await.connect(&bob, Allow::WRITE).await.access;
    let (connection, grant) = (connection.at(&*server.replica().await), bob.newest_grant().await);
    let write = || connection.rest(Method::PUT, "/projects/ada/content/a?overwrite=true").fetch();

    write().await.expect(201);
    bob.edit(grant, Allow::READ).await;
    write().await.expect(403);
    bob.edit(grant, Allow::WRITE).await;
    write().await.expect(201);
    ada.set_role("ada", &bob, "viewer").await.expect(303);
    write().await.expect(403);
    ada.set_role("ada", &bob, "none").await.expect(303);
    write().await.expect(404);
}

#[tokio::test]
async fn a_token_expires_although_it_is_cached() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    let form = [("name", "for good"), ("days", "never")];
    let lasting = ada.submit_access("/settings/api", &form, Allow::READ).await.secret("pc_");
    server.clock.advance(89 * DAY + 23 * HOUR);
    assert_eq!(bearer.status().await, 200);
    server.clock.advance(HOUR);
    assert_eq!((bearer.status().await, server.bearer(&lasting).status().await), (401, 200));
}

#[tokio::test]
async fn nobody_else_can_see_edit_or_revoke_a_token_not_even_an_admin() {
    let (server, ada) = Server::start().await;
    let bob = server.add_user("bob").await;
    let (bearer, grant) = (bob.named_token("Bobs", Allow::READ).await, bob.newest_grant().await);
    assert_lacks(ada.open("/settings/api").await.text(), "Bobs");
    ada.submit_access(&format!("/settings/api/{grant}"), &[], Allow::MANAGE).await.expect(404);
    ada.submit(&format!("/settings/api/{grant}/revoke"), &[]).await;
    assert_eq!(bearer.call("whoami", json!({})).await["scope"], "read");
}
