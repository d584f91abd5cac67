use coldconnect_servers::Config;
use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed};
use rstest::rstest;
use serde_json::json;

use super::*;

fn names() -> Names {
    let report = json!({
        "schema_version": 1, "outcome": "open",
        "url": "https://ann:hunter22@api.shop.co.uk/mcp",
        "findings": [{ "code": "private-address", "quotes": ["https://db.shop.co.uk/"] }],
    });
    Names::new(&serde_json::from_value(report).unwrap())
}

#[rstest]
#[case("https://API.shop.co.uk:8443/mcp/?token=a#b", "{origin}/mcp/")]
#[case("http://u:p@api.shop.co.uk", "http://mcp.acme.example.com")]
#[case("https://id.shop.co.uk/a", "https://host-1.acme.example.com/a")]
#[case("See https://other.co.uk.", "See https://host-1.example.org.")]
#[case(
    "postgres://root:pw@db.other.test:5432/a",
    "postgres://host-1.example.org/a"
)]
#[case("https://db.shop.co.uk/", "https://host-1.internal/")]
#[case("a=\"http://10.1.2.3:80/x\"", "a=\"http://127.0.0.1:{bait_port}/x\"")]
#[case("realm=shop.co.uk, hunter22", "realm=acme.example.com, redacted")]
#[case(
    "Invalid Host: lb.corp.net in main.py",
    "Invalid Host: host-1.example.org in main.py"
)]
#[case("/s/a1b2c3d4e5f6a7b8c9d0e1/mcp?k=v", "/s/id-1/mcp")]
#[case("{nonce} {\"a\":1} \u{1b}[0m", r#"{{nonce}} {"a":1} \u{1b}[0m"#)]
fn carries_text(#[case] real: &str, #[case] ours: &str) {
    assert_eq!(names().text(real), ours);
}

#[rstest]
#[case("api.shop.ne.jp", "shop.ne.jp")]
#[case("shop.vercel.app", "shop.vercel.app")]
#[case("mcp.acme.example.com", "acme.example.com")]
#[case("localhost", "localhost")]
fn the_domain_ends_at_a_public_suffix(#[case] host: &str, #[case] domain: &str) {
    assert_eq!(registered_domain(host), domain);
}

proptest! {
    #![proptest_config(Cases { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Cases::default() })]

    #[test]
    fn no_name_secret_or_placeholder_gets_through(
        text in r#"(https?:|HTTP:|ws:|=|//|\\|/|\{|\}|name|@|:81|\[::2\]|api\.shop\.co\.uk/|hunter22|é|\?|\.| |")*"#
    ) {
        let ours = names().text(&text);
        prop_assert!(!ours.contains("shop") && !ours.contains("hunter"), "{}", ours);
        prop_assert_eq!(Config::default().check_placeholders(&json!([ours])), Ok(()));
    }
}

#[rstest::rstest]
#[case("a.b.acme.co.uk", "acme.co.uk")]
#[case("mcp.acme.dev.", "acme.dev")]
#[case("acme.dev", "acme.dev")]
#[case("mcp.me.github.io", "me.github.io")]
#[case("co.uk", "co.uk")]
#[case("localhost", "localhost")]
fn a_registered_domain_has_one_label_before_its_suffix(#[case] host: &str, #[case] domain: &str) {
    assert_eq!(super::registered_domain(host), domain);
}
