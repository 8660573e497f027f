//! Which IP addresses are ordinary ones on the internet, after IANA's special-purpose registries.

use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;

static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
        192.0.0.0/24 192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16
        192.175.48.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
        2001::/23 2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20";
    ranges
        .split_whitespace()
        .map(|range| range.parse().expect("the ranges are well-formed"))
        .collect()
});

pub fn is_public(address: IpAddr) -> bool {
    // Outside 2000::/3 lie loopback, local and multicast addresses, and most forms that embed IPv4.
    let is_global_unicast = match address {
        IpAddr::V4(_) => true,
        IpAddr::V6(v6) => v6.segments()[0] >> 13 == 0b001,
    };
    is_global_unicast && !SPECIAL.iter().any(|range| range.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_addresses_are_not_public_in_any_spelling() {
        let special = "0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 169.254.169.254 172.31.255.255 192.168.0.1
            198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::ffff:8.8.8.8 ::10.0.0.1 64:ff9b::a00:1
            2002:a00:1:: 2001:0:4136:e378:8000:63bf:f5ff:fffe fc00::1 fd00:ec2::254 fe80::1 ff02::1";
        for address in special.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn ordinary_addresses_are_public() {
        for address in ["1.1.1.1", "100.128.0.1", "172.32.0.1", "2606:4700::1111"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
