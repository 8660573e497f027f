//! Sixty days in the life of a client whose processes share one stored token.

use std::time::Duration;

use futures_util::future::join_all;

use crate::support::*;

const PROCESSES: usize = 8;

/// Loses one reply in twenty, the same ones in every run.
struct Network(u64);

impl Network {
    fn loses_reply(&mut self) -> bool {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33).is_multiple_of(20)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_processes_stay_signed_in_for_sixty_days_until_a_stolen_token_is_replayed() {
    let (server, ada) = Server::start().await;
    let app = server.register().await;
    let replicas = [app.at(&*server.replica().await), app];
    let mut stored = replicas[1].connect(&ada, Allow::WRITE).await;
    let mut stolen = String::new();
    let (mut network, mut lost) = (Network(7), 0);

    for hour in 1..=60 * 24 {
        server.clock.advance(HOUR);
        assert_eq!(stored.access.status().await, 401, "hour {hour}");

        // Every process has read the store before any has written to it. One whose reply is lost
        // asks again a little later, when the others are already using what they got.
        let spent = stored.refresh.clone();
        let mut waiting = PROCESSES;
        while waiting > 0 {
            let racers = replicas.iter().cycle().take(waiting).map(|app| app.refresh(&spent));
            for tokens in join_all(racers).await {
                if network.loses_reply() {
                    lost += 1;
                } else {
                    assert!(stored.refresh == spent || stored.refresh == tokens.refresh);
                    stored = tokens;
                    waiting -= 1;
                }
            }
            if waiting < PROCESSES {
                assert_eq!(stored.access.status().await, 200, "hour {hour}");
            }
            server.clock.advance(Duration::from_secs(10));
        }
        stolen = spent;
        if hour % 24 == 0 {
            server.core.sweep().await.unwrap();
        }
    }
    assert!((500..700).contains(&lost), "{lost} of about 12,000 replies were lost");

    server.clock.advance(16 * MINUTE);
    assert_eq!(stored.access.status().await, 200);
    replicas[0].try_refresh(&stolen, &[]).await.assert_oauth_error(400, "invalid_grant");
    assert_eq!(stored.access.status().await, 401);
    replicas[1].try_refresh(&stored.refresh, &[]).await.assert_oauth_error(400, "invalid_grant");
}
