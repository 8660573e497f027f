//! A fault of the database is a 503: never a yes, and never a reason to throw a token away.

use std::time::Duration;

use sea_orm::{ConnectionTrait, TransactionTrait};

use crate::support::*;

/// Runs `check` while the server cannot use a table.
async fn without_table(server: &Server, table: &str, check: impl AsyncFnOnce()) {
    server.storage.execute(&format!("ALTER TABLE {table} RENAME TO away")).await;
    check().await;
    server.storage.execute(&format!("ALTER TABLE away RENAME TO {table}")).await;
}

#[tokio::test]
async fn a_cached_token_is_not_trusted_while_revocations_cannot_be_seen() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    assert_eq!(bearer.status().await, 200);
    without_table(&server, "instance", async || {
        let longer_than_the_lease = Duration::from_millis(150);
        tokio::time::sleep(longer_than_the_lease).await;
        for request in [bearer.legacy("ping", json!({})), bearer.rest(Method::GET, "/whoami")] {
            let reply = request.fetch().await.expect(503);
            assert_eq!((reply.header("retry-after"), reply.header("www-authenticate")), ("5", ""));
            assert_lacks(reply.text(), "instance");
        }
        server.get("/readyz").fetch().await.expect(503);
        server.get("/healthz").fetch().await.expect(200);
    })
    .await;
    assert_eq!(bearer.status().await, 200);
}

#[tokio::test]
async fn a_token_that_cannot_be_looked_up_is_not_called_invalid() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for table in ["bearers", "grants", "users", "members"] {
        without_table(&server, table, async || assert_eq!(bearer.status().await, 503)).await;
    }
    assert_eq!(bearer.status().await, 200);
}

#[tokio::test]
async fn a_failed_exchange_or_refresh_blames_nobody_and_spends_nothing() {
    let (server, ada) =
        Server::start_with(|options| options.settings.refresh_retry_window = Duration::ZERO).await;
    let app = server.register().await;
    let (tokens, code) = (app.connect(&ada, Allow::READ).await, app.code(&ada, Allow::READ).await);
    for table in ["clients", "grants", "refresh_chains", "bearers"] {
        without_table(&server, table, async || {
            let refreshed = app.try_refresh(&tokens.refresh, &[]).await;
            refreshed.assert_oauth_error(503, "temporarily_unavailable");
            app.exchange(&code, &[]).await.assert_oauth_error(503, "temporarily_unavailable");
        })
        .await;
    }
    app.try_refresh(&tokens.refresh, &[]).await.expect(200);
    app.exchange(&code, &[]).await.expect(200);
}

#[tokio::test]
async fn a_refresh_waits_for_a_busy_database() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let tokens = app.connect(&ada, Allow::READ).await;
    let other_process = server.storage.connect().await.begin().await.unwrap();
    other_process.execute_unprepared("UPDATE grants SET name = name").await.unwrap();
    let (reply, ()) = tokio::join!(app.try_refresh(&tokens.refresh, &[]), async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        other_process.commit().await.unwrap();
    });
    reply.expect(200);
}
