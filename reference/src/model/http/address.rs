//! Which addresses are globally reachable, by IANA's special-purpose address registries.
//! The standard library's `is_global` is not stable.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const V4_NOT_GLOBAL: &[([u8; 4], u32)] = &[
    ([0, 0, 0, 0], 8),       // this network
    ([10, 0, 0, 0], 8),      // private use
    ([100, 64, 0, 0], 10),   // carrier-grade NAT
    ([127, 0, 0, 0], 8),     // loopback
    ([169, 254, 0, 0], 16),  // link local
    ([172, 16, 0, 0], 12),   // private use
    ([192, 0, 0, 0], 24),    // protocol assignments
    ([192, 0, 2, 0], 24),    // documentation
    ([192, 88, 99, 0], 24),  // 6to4 relays, deprecated
    ([192, 168, 0, 0], 16),  // private use
    ([198, 18, 0, 0], 15),   // benchmarking
    ([198, 51, 100, 0], 24), // documentation
    ([203, 0, 113, 0], 24),  // documentation
    ([224, 0, 0, 0], 3),     // multicast, reserved and broadcast
];

pub fn is_global(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_global_v4(address),
        IpAddr::V6(address) => is_global_v6(address),
    }
}

fn is_global_v4(address: Ipv4Addr) -> bool {
    let is_anycast_service = matches!(address.octets(), [192, 0, 0, 9 | 10]);
    is_anycast_service
        || !V4_NOT_GLOBAL.iter().any(|&(network, prefix)| {
            (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= prefix
        })
}

fn is_global_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads wherever the embedded address does.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => {
            is_global_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        // The global exceptions among the protocol assignments.
        [0x2001, 1, 0, 0, 0, 0, 0, 1..=3]
        | [0x2001, 3 | 0x20..=0x3f, ..]
        | [0x2001, 4, 0x112, ..] => true,
        // Protocol assignments, documentation and 6to4.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("93.184.216.34", true)]
    #[case("172.32.0.1", true)]
    #[case("100.128.0.1", true)]
    #[case("192.0.0.9", true)]
    #[case("2606:2800:220:1::1", true)]
    #[case("64:ff9b::5db8:d822", true)]
    #[case("0.0.0.0", false)]
    #[case("127.8.8.8", false)]
    #[case("172.31.255.255", false)]
    #[case("100.64.0.1", false)]
    #[case("169.254.7.7", false)]
    #[case("198.19.0.1", false)]
    #[case("203.0.113.5", false)]
    #[case("255.255.255.255", false)]
    #[case("::1", false)]
    #[case("::ffff:10.0.0.1", false)]
    #[case("64:ff9b::a00:1", false)]
    #[case("2001:db8::1", false)]
    #[case("2002:a00:1::", false)]
    #[case("fd12::1", false)]
    #[case("fe80::1", false)]
    fn follows_the_registries(#[case] address: &str, #[case] global: bool) {
        assert_eq!(super::is_global(address.parse().unwrap()), global);
    }
}
