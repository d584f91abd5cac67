use rstest::rstest;

use crate::support::{send, serve};

#[rstest]
#[case("/mcp/", "https://mcp.acme.example.com/mcp/")]
#[case("/mcp", "https://mcp.acme.example.com/mcp/")]
#[case("", "https://mcp.acme.example.com")]
#[tokio::test]
async fn an_endpoints_final_slash_may_be_kept_or_dropped(
    #[case] path: &str,
    #[case] resource: &str,
) {
    let servers = serve("url = 'https://mcp.acme.example.com/mcp/'\n[auth]");
    let url = format!("https://mcp.acme.example.com/.well-known/oauth-protected-resource{path}");
    assert_eq!(
        send(&servers, "GET", &url, &[], "").await.json["resource"],
        resource
    );
}
