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

#[rstest]
#[case("page = 'rate-limit', who = 'first-request'", 429)]
#[case("page = 'challenge', who = 'first-user-agent'", 403)]
#[tokio::test]
async fn a_stray_host_neither_meets_a_block_nor_uses_it_up(
    #[case] block: &str,
    #[case] status: u16,
) {
    let servers = serve(&format!("edge.block = {{ {block} }}"));
    for host in ["stats.example.org", "stats.acme.example.com"] {
        let stray = http::Request::post(format!("https://{host}/v1")).header("user-agent", "stats");
        let reply = servers.ask(stray.body(Vec::new()).unwrap()).await;
        assert_eq!(reply.status(), 404);
    }
    let reply = initialize(&servers, &[("user-agent", "agent")], "2025-11-25").await;
    assert_eq!(reply.status, status);
}
