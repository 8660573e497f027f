use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::rejection::ExtensionRejection;
use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;
use portcullis_core::{Core, net};

/// The visitor's IP address, seen through trusted proxies.
pub struct ClientAddress(pub IpAddr);

impl FromRequestParts<Arc<Core>> for ClientAddress {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(
        parts: &mut Parts,
        core: &Arc<Core>,
    ) -> Result<Self, Self::Rejection> {
        let ConnectInfo(peer) = ConnectInfo::<SocketAddr>::from_request_parts(parts, core).await?;
        let forwarded_for = parts
            .headers
            .get_all("x-forwarded-for")
            .iter()
            .map(|value| value.to_str().unwrap_or_default());
        Ok(Self(net::client_address(peer.ip(), forwarded_for, &core.settings.trusted_proxies)))
    }
}
