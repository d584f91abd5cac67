use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const A: &str = "https://mcp.a.example.com/mcp";
const B: &str = "https://b.example.com/mcp?x=1,2;3";

/// `{a}` and `{b}` stand for the two URLs.
fn read(text: &str) -> Result<List> {
    List::parse("list", &text.replace("{a}", A).replace("{b}", B), None)
}

fn urls(list: &List) -> Vec<&str> {
    list.endpoints.iter().map(|it| &*it.url).collect()
}

#[rstest]
#[case("{a}\n{b}")]
#[case("# Ours, all of them\r\n\r\n {a}  # the first\r\n\"{b}\"\r\n")]
#[case("{a}\r{b}\r")]
#[case("URL\n{a}\n\"{b}\"\n")]
#[case("name,url\n\"A, Inc.\nand more\",{a}\n,\nB,\"{b}\"\n")]
#[case(
    "Our servers;;\n;;\nName;MCP Endpoint;Homepage URL\nA;{a};https://a.example.com\nB;\"{b}\";\n"
)]
#[case("sep=;\nname;url\nA;{a}\nB;\"{b}\"\n")]
#[case("Exported from https://example.com/admin\n\nname,url\nA,{a}\nB,\"{b}\"\n")]
#[case("name\tserverUrl\nA\t{a}\nname\tserverUrl\nB\t{b}\n")]
#[case("Name,Adresse\nA,{a}\nB,\"{b}\"\n")]
#[case("url,note\n{a},\"never closed\n\"{b}\",b\n")]
#[case("name,url\n#N/A,{a}\n#1 in search,\"{b}\"\n# C,https://c.example.com/mcp\n")]
#[case("name;url\n#WERT!;{a}\n#NV;\"{b}\"\n#note\n")]
#[case("Name,Website URL,MCP server\nA,https://a.example.com,{a}\nB,,\"{b}\"\n")]
#[case("MCP docs URL,Connect\nhttps://a.example.com,{a}\nhttps://b.example.com,{a}\n,\"{b}\"\n")]
#[case("Server,URL\nA,{a}\nB,\"{b}\"\n")]
#[case("{a},\n\"{b}\",\n")]
#[case("{a} ;\n{b};\n")]
fn lists_as_people_save_them_read_alike(#[case] text: &str) {
    let list = read(text).unwrap();
    assert_eq!((urls(&list), &list.bad_lines[..]), (vec![A, B], &[][..]));
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let text = format!("\u{feff}url,name\r\n{A},é\r\n");
    let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [wide, text.into_bytes()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(urls(&List::read(file.path(), None).unwrap()), [A]);
    }
}

#[test]
fn each_url_has_its_own_domain() {
    let list = read("Proven Domain,url\na.example.com,{a}\n,\"{b}\"\n").unwrap();
    let domains = Vec::from_iter(list.endpoints.iter().map(|it| it.domain.as_deref()));
    assert_eq!(domains, [Some("a.example.com"), None]);
}

#[test]
fn a_repeated_url_is_kept_once_as_it_was_first_written() {
    let list = read("{a}\nHTTPS://MCP.A.example.com:443/mcp#top\n{a}/\n{a}\n").unwrap();
    assert_eq!(urls(&list), [A, &format!("{A}/")]);
    assert_eq!(list.skipped.repeated, 2);
}

#[rstest]
#[case("{a}\n\nb.example.com/mcp\n{b}", "is not a URL")]
#[case("{a}\n\nhttps://{tenant}.example.com\n{b}", "is a template")]
#[case("{a}\n\nhttps://c.example.com/a b\n{b}", "has a space")]
#[case("{a}\n\nc.example.com?token=hunter2\n{b}", "token=[...]\"")]
#[case("name\turl\nA\t{a}\nC\t\nB\t{b}", "has no URL")]
#[case(
    "url\tproven domain\n{a}\nhttps://c.example.com\ta b\n{b}",
    "not a domain name"
)]
#[case("{a}\n\n#N/A\n{b}", "is not a URL")]
#[case("url\tname\n{a}\n#REF!\tC\n{b}", "is not a URL")]
#[case(
    "name\turl\nA\t{a}\n#c\thttps://c.example.com\nB\t{b}",
    "may start a comment"
)]
#[case("{a}\n\nhttps://c.example.com/mcp,C\n{b}", "after a separator")]
#[case(
    "url\tname\n{a}\nhttps://c.example.com/,https://d.example.com/\n{b}",
    "more than one URL"
)]
#[case(
    "name,url\nA,{a}\nC,https://c.example.com/?x=1,2\nB,\"{b}\"",
    "may be cut"
)]
#[case("{a}\n\nhtps://c.example.com/mcp\n{b}", "does not start with")]
#[case(
    "url\tdomain\n{a}\texample.com\nhttps://c.example.org\texample.com\n{b}",
    "not on the domain"
)]
fn a_bad_line_names_its_place_and_cause(#[case] text: &str, #[case] cause: &str) {
    let list = read(text).unwrap();
    assert_eq!(urls(&list), [A, B]);
    let [bad] = &list.bad_lines[..] else {
        panic!("{:?}", list.bad_lines);
    };
    assert!(
        bad.place == "list:3" && bad.cause.contains(cause),
        "{bad:?}"
    );
}

#[rstest]
#[case("# nothing\n", "no URL to visit")]
#[case("PK\0\0", "not a text file")]
#[case("url,endpoint\n{a},{a}\n", "list:1: both \"url\" and \"endpoint\"")]
#[case("{\"servers\": []}\n{\"servers\": [\n", "list:3: not a registry's")]
#[case("URL,MCP server\nhttps://a.example.com,{a}\n", "list:1: both")]
#[case("URL,Verbindung\nhttps://a.example.com,{a}\n", "list:1: both")]
#[case("Webseite URL,Adresse\nhttps://a.example.com,{a}\n", "list:1: both")]
#[case(
    "Website URL,MCP server\nhttps://a.example.com,a.example.com/mcp\n",
    "another page"
)]
fn a_file_that_cannot_be_read_says_why(#[case] text: &str, #[case] cause: &str) {
    let error = read(text).err().unwrap().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn the_user_settles_which_column_holds_the_endpoints() {
    let text = format!("url,Staging\nhttps://c.example.com,{A}\n");
    let list = List::parse("list", &text, Some("staging")).unwrap();
    assert_eq!(urls(&list), [A]);
    assert!(List::parse("list", &text, Some("live")).is_err());
    let text = text.replace("Staging", "Staging URLs");
    let list = List::parse("list", &text, Some("Staging URLs")).unwrap();
    assert_eq!(urls(&list), [A]);
}

/// A `ServerResponse` of the registry's OpenAPI description.
fn entry(status: &str, urls: &[&str]) -> Value {
    let remote = |url| json!({ "type": "streamable-http", "url": url });
    let mut server = json!({ "name": "com.example/a", "description": "A", "version": "1.0.0" });
    server["websiteUrl"] = "https://www.example.com".into();
    if !urls.is_empty() {
        server["remotes"] = urls.iter().map(remote).collect();
    }
    let official = json!({ "status": status, "isLatest": true });
    json!({ "server": server, "_meta": { "io.modelcontextprotocol.registry/official": official } })
}

#[test]
fn the_registrys_pages_are_read_however_they_are_joined() {
    let entries = [
        entry("active", &[A, "https://{tenant}.example.com/mcp"]),
        entry("active", &[]),
        entry("deleted", &["https://gone.example.com/mcp"]),
        entry("active", &["nonsense", B, A]),
    ];
    let first = json!({ "servers": entries[..2], "metadata": { "nextCursor": "a:1", "count": 2 } });
    let second = json!({ "servers": entries[2..], "metadata": { "count": 2 } });
    let empty = json!({ "servers": null, "metadata": { "count": 0 } });
    for text in [
        format!("{first:#}\n{second}{empty}"),
        json!([first, second]).to_string(),
        json!(entries).to_string(),
        entries.iter().map(|it| format!("{it}\n")).collect(),
    ] {
        let list = read(&text).unwrap();
        assert_eq!(urls(&list), [A, B]);
        let one_of_each = Skipped {
            repeated: 1,
            without_a_remote: 1,
            templated: 1,
            deleted: 1,
            ..Skipped::default()
        };
        assert_eq!((list.skipped, list.has_more_pages), (one_of_each, false));
        let places = Vec::from_iter(list.bad_lines.iter().map(|it| &it.place));
        assert_eq!(places, ["list, entry 4"]);
    }
    assert!(read(&first.to_string()).unwrap().has_more_pages);
}

#[rstest]
#[case("Finance", "Developer tools")]
#[case("com", "Node.js")]
#[case("a.example.org", "b.example.org")]
fn a_column_named_domain_may_mean_something_else(#[case] first: &str, #[case] second: &str) {
    let list = read(&format!("url\tDomain\n{A}\t{first}\n{B}\t{second}\n")).unwrap();
    assert_eq!(urls(&list), [A, B]);
    assert!(list.endpoints.iter().all(|it| it.domain.is_none()) && list.remark.is_some());
}

#[test]
fn what_the_registry_declares_is_heeded() {
    let mut old = entry("active", &["https://old.example.com/mcp"]);
    old["_meta"]["io.modelcontextprotocol.registry/official"]["isLatest"] = false.into();
    let mut current = entry("active", &[]);
    let remote = |url: &str, key: &str, value: Value| json!({ "type": "streamable-http", "url": url, key: value });
    current["server"]["remotes"] = json!([
        remote("https://c.example.com/sse", "type", "sse".into()),
        remote(
            "https://d.example.com/",
            "headers",
            json!([{ "name": "X-Key", "isRequired": true }])
        ),
        remote("https://e.example.com/", "type", "stdio".into()),
        remote(B, "headers", json!([{ "name": "X-Key", "isSecret": true }])),
        remote(
            "https://mcp.{zone}.example.com/mcp",
            "variables",
            json!({ "zone": { "default": "a" } })
        ),
    ]);
    let retired = entry("deprecated", &["https://retired.example.com/mcp"]);
    let list = read(&json!({ "servers": [old, current, retired] }).to_string()).unwrap();
    assert_eq!(urls(&list), [B, A]);
    assert_eq!((list.skipped.superseded, list.skipped.deprecated), (1, 1));
    let [sse, keyed] = &list.unsuited[..] else {
        panic!("{:?}", list.unsuited);
    };
    assert!(sse.cause.contains("HTTP+SSE") && keyed.cause.contains("X-Key"));
    assert!(list.bad_lines[0].cause.contains("stdio"));
}
