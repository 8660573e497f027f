//! Where a request comes from.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;

/// Walks `X-Forwarded-For` from its end for as long as each hop is a trusted proxy. What lies
/// before that is the client's own invention.
pub fn client_address<'a>(
    peer: IpAddr,
    forwarded_for: impl DoubleEndedIterator<Item = &'a str>,
    trusted: &[IpNet],
) -> IpAddr {
    let mut hops = forwarded_for.flat_map(|header| header.split(',')).map(str::trim).rev();
    let mut address = peer.to_canonical();
    while trusted.iter().any(|proxy| proxy.contains(&address)) {
        let parse = |hop: &str| {
            hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip())).ok()
        };
        let Some(earlier) = hops.next().and_then(parse) else { break };
        address = earlier.to_canonical();
    }
    address
}

/// The network that a throttle treats as one visitor: an IPv6 customer holds a whole /64.
pub fn visitor(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) => IpAddr::V6((v6.to_bits() & (u128::MAX << 64)).into()),
        IpAddr::V4(_) => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(peer: &str, forwarded_for: &str) -> String {
        client_address(
            peer.parse().unwrap(),
            [forwarded_for].into_iter(),
            &["10.0.0.0/8".parse().unwrap()],
        )
        .to_string()
    }

    #[test]
    fn forwarding_headers_count_only_from_trusted_proxies() {
        assert_eq!(address("192.0.2.1", "198.51.100.7"), "192.0.2.1");
        assert_eq!(address("10.0.0.1", "203.0.113.9, 198.51.100.7:4711, 10.0.0.2"), "198.51.100.7");
        assert_eq!(address("::ffff:10.0.0.1", "unknown"), "10.0.0.1");
    }
}
