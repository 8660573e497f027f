//! Projects and their members.

use crate::support::*;

#[tokio::test]
async fn a_project_is_made_renamed_and_deleted_once_it_is_empty() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    bearer.call("project_create", json!({ "slug": "Team", "name": "Old" })).await;
    bearer.call("project_set", json!({ "slug": "team", "name": "New" })).await;
    let listed = bearer.call("project_list", json!({})).await;
    assert_eq!(column(&listed["projects"], "name"), ["ada", "New"]);

    bearer.upload("team", "plan.md", "abc").await;
    let delete = json!({ "slug": "team", "confirm": "team" });
    assert_eq!(
        bearer.refusal("project_delete", delete.clone()).await,
        r#"Project "team" still holds 1 object (3 B): "plan.md". Delete them first."#
    );
    let object = json!({ "project": "team", "slug": "plan.md", "confirm": "plan.md" });
    bearer.call("store_delete_object", object).await;
    assert_eq!(bearer.call("project_delete", delete).await, json!({ "deleted": "team" }));
    assert_eq!(column(&bearer.call("project_list", json!({})).await["projects"], "slug"), ["ada"]);
}

#[tokio::test]
async fn taken_reserved_and_malformed_slugs_are_refused() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    for (slug, reason) in [("ADA", "taken"), ("default", "taken"), ("a/b", "not a project slug")] {
        let input = json!({ "slug": slug, "name": "x" });
        assert_has(bearer.refusal("project_create", input).await, reason);
    }
}

#[tokio::test]
async fn a_project_out_of_reach_looks_like_one_that_does_not_exist_even_to_an_admin() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    let before = bearer.refusal("project_get", json!({ "project": "bob" })).await;
    server.add_user("bob").await;
    assert_eq!(bearer.refusal("project_get", json!({ "project": "bob" })).await, before);
}

#[tokio::test]
async fn only_owners_change_members_and_the_last_owner_stays() {
    let (server, ada) = Server::start().await;
    let bob = server.add_user("bob").await;
    ada.create_project("team").await;
    ada.set_role("team", &bob, "editor").await.expect(303);
    bob.set_role("team", &bob, "owner").await.expect(403);
    bob.set_role("team", &ada, "none").await.expect(403);
    for role in ["editor", "none"] {
        assert_has(ada.set_role("team", &ada, role).await.expect(409).text(), "needs an owner");
    }
    ada.set_role("team", &bob, "owner").await.expect(303);
    ada.set_role("team", &ada, "none").await.expect(303);
    ada.open("/projects/team").await.expect(404);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_owners_who_leave_at_once_leave_one_behind() {
    let (server, ada) = Server::start().await;
    let bob = server.add_user("bob").await;
    ada.create_project("team").await;
    ada.set_role("team", &bob, "owner").await.expect(303);
    let left = tokio::join!(ada.set_role("team", &ada, "none"), bob.set_role("team", &bob, "none"));
    let mut statuses = [left.0.status, left.1.status];
    statuses.sort_unstable();
    assert_eq!(statuses, [303, 409]);
}

#[tokio::test]
async fn a_user_cannot_lose_their_default_project() {
    let (server, ada) = Server::start().await;
    let bob = server.add_user("bob").await;
    ada.set_role("ada", &bob, "owner").await.expect(303);
    bob.set_role("ada", &ada, "none").await.expect(409);
    bob.submit("/projects/ada/delete", &[]).await.expect(409);
}
