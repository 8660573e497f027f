//! Prometheus metrics, on a listener of their own.

use std::sync::OnceLock;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::net::TcpListener;

const BUCKETS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];
const UPKEEP: Duration = Duration::from_secs(2);

static EXPORTER: OnceLock<PrometheusHandle> = OnceLock::new();

pub fn are_on() -> bool {
    EXPORTER.get().is_some()
}

pub fn serve(listener: TcpListener) -> anyhow::Result<()> {
    let installed = PrometheusBuilder::new().set_buckets(&BUCKETS)?.install_recorder()?;
    let exporter = EXPORTER.get_or_init(|| installed);
    tokio::spawn(async {
        // Samples pile up until this folds them into their buckets.
        loop {
            tokio::time::sleep(UPKEEP).await;
            exporter.run_upkeep();
        }
    });
    let router = Router::new().route("/metrics", get(async || exporter.render()));
    tokio::spawn(crate::http::serve(listener, router, std::future::pending()));
    Ok(())
}
