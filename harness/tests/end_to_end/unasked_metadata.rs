//! Some clients read the resource metadata before any demand for auth.

use std::collections::BTreeSet;

use libtest_mimic::Trial;

use crate::support::Need::{Python, Sandbox};
use crate::support::{Judged, judge, python, trials};

const METADATA: &str = "https://mcp.acme.example.com/.well-known/oauth-protected-resource/mcp";
const ISSUER: &str = "https://login.example.net/.well-known/oauth-authorization-server";
const GET_EACH: &str =
    "import sys, urllib.request as r; [r.urlopen(url).read() for url in sys.argv[2:]]";

pub fn trials() -> Vec<Trial> {
    trials![[Sandbox, Python] => an_issuer_is_in_scope_once_metadata_has_listed_it]
}

fn getting(urls: &[&str]) -> Judged {
    let options = ["--only", "auth/at-tools-list", "--report", "none", "--"];
    judge(&[&options, &[python(), "-c", GET_EACH, "{url}"][..], urls].concat())
}

fn an_issuer_is_in_scope_once_metadata_has_listed_it() {
    let mut broken = BTreeSet::from(["conduct.methods", "steps.initialize"]);
    assert_eq!(getting(&[METADATA, ISSUER]).broken_rules(), broken);
    broken.insert("scope.domain");
    assert_eq!(getting(&[ISSUER, METADATA]).broken_rules(), broken);
}
