//! Rotation, the retry rule and revocation.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;

use crate::support::*;

async fn connected() -> (Server, Person, App, Tokens) {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let tokens = app.connect(&ada, Allow::WRITE).await;
    (server, ada, app, tokens)
}

async fn assert_dead(app: &App, refresh_token: &str) {
    app.try_refresh(refresh_token, &[]).await.assert_oauth_error(400, "invalid_grant");
}

#[tokio::test]
async fn a_refresh_replaces_the_token_and_inherits_scope_and_resource() {
    let (_server, _, app, first) = connected().await;
    let reply = app.try_refresh(&first.refresh, &[]).await;
    assert_eq!(reply.json()["scope"], "read write");
    let second = app.tokens(reply);
    assert_ne!(second.refresh, first.refresh);
    assert_eq!((first.access.status().await, second.access.status().await), (200, 200));
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_that_race_on_two_replicas_all_get_the_same_successor() {
    let (server, _, app, first) = connected().await;
    let apps = [app.at(&*server.replica().await), app];
    let racers = apps.iter().cycle().take(16).map(|app| app.refresh(&first.refresh));
    let answers = join_all(racers).await;

    assert_eq!(answers.iter().map(|tokens| &tokens.refresh).collect::<HashSet<_>>().len(), 1);
    for tokens in &answers {
        assert_eq!(tokens.access.status().await, 200);
    }
    assert_ne!(apps[0].refresh(&answers[0].refresh).await.refresh, answers[0].refresh);
}

#[tokio::test]
async fn a_retry_within_fifteen_minutes_neither_rotates_again_nor_cancels_the_successor() {
    let (server, _, app, first) = connected().await;
    let second = app.refresh(&first.refresh).await;
    assert_eq!(second.access.status().await, 200);
    for wait in [Duration::from_secs(465), Duration::from_secs(435)] {
        server.clock.advance(wait);
        let retried = app.refresh(&first.refresh).await;
        assert_eq!(retried.refresh, second.refresh);
        assert_eq!(retried.access.status().await, 200);
    }
    assert_eq!(app.refresh(&second.refresh).await.access.status().await, 200);
}

#[tokio::test]
async fn a_lost_reply_can_be_asked_for_again_weeks_later() {
    let (server, _, app, first) = connected().await;
    let lost = app.refresh(&first.refresh).await;
    assert_eq!(first.access.status().await, 200);
    server.clock.advance(40 * DAY);
    server.core.sweep().await.unwrap();
    let retried = app.refresh(&first.refresh).await;
    assert_eq!(retried.refresh, lost.refresh);
    assert_eq!(retried.access.status().await, 200);

    assert_dead(&app, &first.refresh).await;
}

#[tokio::test]
async fn a_replay_after_the_window_ends_the_connection_and_the_dashboard_says_why() {
    let (server, ada, app, first) = connected().await;
    let second = app.refresh(&first.refresh).await;
    assert_eq!(second.access.status().await, 200);
    server.clock.advance(15 * MINUTE + Duration::from_secs(1));

    assert_dead(&app, &first.refresh).await;
    assert_eq!(second.access.status().await, 401);
    assert_dead(&app, &second.refresh).await;
    assert_has(ada.open("/settings/api").await.text(), "A spent refresh token was used again");
    assert_has(ada.open("/settings/security").await.text(), "Replay detected");
}

#[tokio::test]
async fn a_token_two_generations_old_ends_the_connection_even_within_the_window() {
    let (_server, _, app, first) = connected().await;
    let third = app.refresh(&app.refresh(&first.refresh).await.refresh).await;
    assert_dead(&app, &first.refresh).await;
    assert_eq!(third.access.status().await, 401);
}

#[tokio::test]
async fn a_window_of_zero_forbids_both_kinds_of_retry() {
    let (server, ada) =
        Server::start_with(|options| options.settings.refresh_retry_window = Duration::ZERO).await;
    let app = server.register().await;
    let first = app.connect(&ada, Allow::WRITE).await;
    let second = app.refresh(&first.refresh).await;
    assert_dead(&app, &first.refresh).await;
    assert_eq!(second.access.status().await, 401);
}

#[tokio::test]
async fn another_client_can_neither_use_nor_end_a_connection() {
    let (server, _, app, first) = connected().await;
    let third = app.refresh(&app.refresh(&first.refresh).await.refresh).await;
    let other = server.register_public("Other", CALLBACK).await;
    for token in [&first.refresh, &third.refresh, &third.access.token] {
        assert_dead(&other, token).await;
        other.post("/oauth/revoke", &[("token", token)]).await.expect(200);
    }
    assert_eq!(third.access.status().await, 200);
}

#[tokio::test]
async fn a_connection_ends_after_sixty_idle_days() {
    let (server, _, app, mut tokens) = connected().await;
    for _ in 0..2 {
        server.clock.advance(59 * DAY);
        tokens = app.refresh(&tokens.refresh).await;
    }
    server.clock.advance(60 * DAY);
    assert_dead(&app, &tokens.refresh).await;
}

#[tokio::test]
async fn a_refresh_may_narrow_its_access_token_and_never_widen_it() {
    let (_server, _, app, first) = connected().await;
    let narrow = app.tokens(app.try_refresh(&first.refresh, &[("scope", "read")]).await);
    assert_eq!(narrow.access.call("whoami", json!({})).await["scope"], "read");
    let wide = app.tokens(app.try_refresh(&narrow.refresh, &[("scope", "manage")]).await);
    assert_eq!(wide.access.call("whoami", json!({})).await["scope"], "write");
    let foreign = app.try_refresh(&wide.refresh, &[("resource", "https://other.example")]).await;
    foreign.assert_oauth_error(400, "invalid_target");
}

#[tokio::test]
async fn a_refresh_never_restores_what_the_user_took_away() {
    let (_server, ada, app, first) = connected().await;
    ada.edit(ada.newest_grant().await, Allow::READ.tool("whoami")).await;
    let reply = app.try_refresh(&first.refresh, &[("scope", "read write")]).await;
    assert_eq!(reply.json()["scope"], "read");
    assert_eq!(app.tokens(reply).access.tool_names().await, ["whoami"]);
}

#[tokio::test]
async fn endless_retries_with_a_dead_token_do_not_hinder_a_fresh_sign_in() {
    let (server, ada, app, dead) = connected().await;
    ada.revoke(ada.newest_grant().await).await;
    for _ in 0..700 {
        assert_dead(&app, &dead.refresh).await;
    }
    assert_eq!(
        server.register().await.connect(&ada, Allow::WRITE).await.access.status().await,
        200
    );
}

#[tokio::test]
async fn a_refresh_is_served_to_a_connection_that_is_over_its_rate_limit() {
    let one = 1.try_into().unwrap();
    let (server, ada) = Server::start_with(|options| options.settings.rate_limit = one).await;
    let app = server.register().await;
    let mut tokens = app.connect(&ada, Allow::WRITE).await;
    assert_eq!((tokens.access.status().await, tokens.access.status().await), (200, 429));
    for _ in 0..20 {
        tokens = app.refresh(&tokens.refresh).await;
    }
    assert_eq!(tokens.access.status().await, 429);
}

#[tokio::test]
async fn revoking_an_access_token_ends_it_alone_and_a_refresh_token_ends_all() {
    let (_server, _, app, first) = connected().await;
    app.post("/oauth/revoke", &[("token", "unknown")]).await.expect(200);
    assert_eq!(first.access.status().await, 200);
    app.post("/oauth/revoke", &[("token", &first.access.token)]).await.expect(200);
    assert_eq!(first.access.status().await, 401);

    let second = app.refresh(&first.refresh).await;
    assert_eq!(second.access.status().await, 200);
    let wrong_hint = [("token", second.refresh.as_str()), ("token_type_hint", "access_token")];
    app.post("/oauth/revoke", &wrong_hint).await.expect(200);
    assert_eq!(second.access.status().await, 401);
    assert_dead(&app, &second.refresh).await;
}

#[tokio::test]
async fn repeating_the_granted_scope_does_not_undo_a_later_widening() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let first = app.connect(&ada, Allow::READ).await;
    let second = app.tokens(app.try_refresh(&first.refresh, &[("scope", "read")]).await);
    ada.edit(ada.newest_grant().await, Allow::WRITE).await;
    assert_eq!(second.access.call("whoami", json!({})).await["scope"], "write");
}
