use rstest::rstest;

use crate::support::{initialize, serve};

#[rstest]
#[case("python-httpx/0.29.0", 403)]
#[case("python-httpx2/2.18.2", 403)]
#[case("node", 403)]
#[case("mcp-posture/1.1.2", 200)]
#[tokio::test]
async fn a_librarys_default_name_is_blocked(#[case] agent: &str, #[case] status: u16) {
    let servers = serve("edge.block = { page = 'browser-signature', who = 'library-user-agents' }");
    let reply = initialize(&servers, &[("user-agent", agent)], "2025-11-25").await;
    assert_eq!(reply.status, status);
}
