//! `coldconnect probe --from` and `coldconnect summary`, against whole populations in one sandbox.

use std::fs;
use std::process::Command;

use jiff::Timestamp;
use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::Need::{Exhaustive, Program, Sandbox};
use crate::support::{BINARY, command, command_after, finish, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [Exhaustive, Sandbox] => one_run_over_the_directory_gives_the_published_table;
        [Sandbox] => each_report_is_that_of_a_single_probe,
            a_run_that_is_killed_and_resumed_gives_the_same_reports, shards_have_whole_hosts_and_are_summarised_together,
            a_host_and_a_shared_issuer_are_paced, a_host_is_left_alone_after_a_rate_limit,
            a_server_that_hangs_holds_up_no_other, an_earlier_output_is_kept_and_still_counts,
            a_tool_is_called_only_if_asked, a_dead_proxy_costs_no_report_and_blames_no_server,
            silence_counts_only_beside_a_host_that_answers, a_slip_replaces_no_file;
        [Sandbox, Program("unshare")] => a_machine_without_a_network_blames_no_server;
        [Sandbox, Program("unshare"), Program("mount")] => a_full_disk_loses_nothing;
    ]
}

/// What every script starts with. A busy machine must not make a server look dead.
const PRELUDE: &str = r#"
export PROBE_TIMEOUT_MS=120000
crawl() { "$0" probe --from "$PROBE_LIST" "$@"; }
exits() { wanted=$1; shift; code=0; "$@" || code=$?; [ $code = $wanted ]; }
await_lines() { until [ "$(wc -l < "$2")" -ge "$1" ] || ! kill -0 $!; do sleep 0.01; done; }
"#;

/// The folder in which a script ran, with the binary as `$0`.
struct Crawled {
    folder: TempDir,
    stderr: String,
}

/// Each group is a count, and a scenario's id or the keys of a server.
fn among(groups: &[(usize, &str)], script: &str) -> Crawled {
    among_with(command(), groups, script)
}

fn among_with(harness: Command, groups: &[(usize, &str)], script: &str) -> Crawled {
    let mut text = String::from("schema_version = 1\ntitle = 'Some'\nfigure = []\n");
    for (count, server) in groups {
        text += &format!("[[group]]\ncount = {count}\nplanted = []\n");
        text += &match server.contains('=') {
            true => format!("{server}\ngolden.outcome = 'failed'\n"),
            false => format!("scenario = '{server}'\n"),
        };
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("some.toml"), text).unwrap();
    run_in(folder, harness, "some.toml", script)
}

fn run_in(folder: TempDir, mut harness: Command, population: &str, script: &str) -> Crawled {
    harness.current_dir(&folder);
    harness.args([
        "exec",
        "--seed",
        "7",
        "--network",
        "sandbox",
        "--population",
        population,
    ]);
    let ran = finish(harness.args(["--", "sh", "-ec", &format!("{PRELUDE}{script}"), BINARY]));
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    Crawled {
        folder,
        stderr: ran.stderr,
    }
}

impl Crawled {
    fn values(&self, file: &str) -> Vec<Value> {
        let text = fs::read(self.folder.path().join(file)).unwrap();
        let values = serde_json::Deserializer::from_slice(&text).into_iter();
        values.map(Result::unwrap).collect()
    }

    /// In the order of their URLs, and without what differs between two visits.
    fn reports(&self, file: &str) -> Vec<Value> {
        let mut reports = self.values(file);
        reports.iter_mut().for_each(forget_the_moment);
        reports.sort_by_key(|report| report["url"].to_string());
        reports
    }

    fn summary(&self, files: &[&str]) -> Value {
        let mut summary = command();
        summary.current_dir(&self.folder);
        let ran = finish(summary.args(["summary", "--json", "-"]).args(files));
        serde_json::from_str(&ran.stdout).expect(&ran.stderr)
    }
}

fn forget_the_moment(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| key != "time");
            fields.values_mut().for_each(forget_the_moment);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_the_moment),
        _ => {}
    }
}

fn counts(summary: &Value, id: &str) -> Value {
    let mut tables = summary["tables"].as_array().unwrap().iter();
    let figures = &tables.find(|table| table["id"] == id).unwrap()["figures"];
    let counts = figures
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["count"].clone());
    counts.collect()
}

fn one_run_over_the_directory_gives_the_published_table() {
    let script = "ulimit -n 1024; crawl --out all --jobs 8 --timeout-ms 10000 --issuer-pace-ms 0";
    let crawled = run_in(
        tempfile::tempdir().unwrap(),
        command(),
        "directory-2282",
        script,
    );
    let summary = crawled.summary(&["all"]);
    assert_eq!(counts(&summary, "groups"), json!([1469, 694, 119]));
    assert_eq!(counts(&summary, "schemes"), json!([690, 2, 2]));
    assert_eq!(counts(&summary, "metadata"), json!([631, 57, 4, 2]));
    assert_eq!(counts(&summary, "keys"), json!([4]));
}

fn each_report_is_that_of_a_single_probe() {
    let scenarios = [
        "open/paginated",
        "tools/markup-in-text",
        "auth/healthy",
        "auth/key-only",
        "redirect/subdomain",
        "private/pointer-localhost",
        "input/userinfo",
        "down/certificate-wrong-name",
    ];
    let script = r#"crawl --out all --call-tools
        sed '1d; s/,/ --domain /' "$PROBE_LIST" | xargs -L1 "$0" probe > single"#;
    let crawled = among(&scenarios.map(|id| (1, id)), script);
    assert_eq!(crawled.reports("all").len(), scenarios.len());
    assert_eq!(crawled.reports("all"), crawled.reports("single"));
}

const MIXED: [(usize, &str); 3] = [
    (12, "open/healthy"),
    (12, "auth/healthy"),
    (6, "down/not-found"),
];

fn a_run_that_is_killed_and_resumed_gives_the_same_reports() {
    let script = r#"echo nonsense >> "$PROBE_LIST"
        crawl --out whole --jobs 4
        : > killed
        for step in KILL:0 KILL:1 INT:5 KILL:6 TERM:13 KILL:21 KILL:29; do
            "$0" probe --from "$PROBE_LIST" --out killed --resume --jobs 4 &
            await_lines ${step#*:} killed
            kill -${step%:*} $! || true
            wait $! || true
        done
        crawl --out killed --resume
        crawl --out killed --resume"#;
    let crawled = among(&MIXED, script);
    assert_eq!(crawled.reports("whole").len(), 31);
    assert_eq!(crawled.reports("killed"), crawled.reports("whole"));
}

fn a_full_disk_loses_nothing() {
    let harness = command_after(
        &["--mount"],
        "mkdir small; mount -t tmpfs -o size=128k none small",
    );
    let script = r#"head -c 110000 /dev/zero > small/other
        exits 2 crawl --out small/reports --jobs 4
        cp small/reports part
        rm small/other
        crawl --out small/reports --resume --jobs 4
        cp small/reports resumed
        crawl --out whole --jobs 4"#;
    let crawled = among_with(harness, &MIXED, script);
    assert!(
        crawled.stderr.contains("--resume goes on"),
        "{}",
        crawled.stderr
    );
    assert!((1..30).contains(&crawled.values("part").len()));
    assert_eq!(crawled.reports("resumed"), crawled.reports("whole"));
}

fn shards_have_whole_hosts_and_are_summarised_together() {
    let script = r#"sed '1d; s/mcp,/other,/' "$PROBE_LIST" > more; cat more >> "$PROBE_LIST"
        echo nonsense >> "$PROBE_LIST"
        for part in 1 2 3; do crawl --shard $part/3 --out part$part --pace-ms 0 --jobs 4; done"#;
    let crawled = among(&MIXED, script);
    let parts = ["part1", "part2", "part3"];
    for part in parts {
        let reports = crawled.values(part);
        let urls = Vec::from_iter(reports.iter().filter_map(|it| it["url"].as_str()));
        assert!(!urls.is_empty());
        for url in &urls {
            let host = url.rsplit_once('/').unwrap().0;
            assert_eq!(urls.iter().filter(|it| it.starts_with(host)).count(), 2);
        }
    }
    let summary = crawled.summary(&parts);
    assert_eq!(summary["replaced"], 0);
    assert_eq!(counts(&summary, "groups"), json!([12, 12, 36]));
    assert_eq!(counts(&summary, "unreported"), json!([1]));
}

/// Only the least time is asserted, which a busy machine cannot shorten.
fn a_host_and_a_shared_issuer_are_paced() {
    let script = r#"note_the_time() { date -u '+"%FT%T.%NZ"' >> starts; }
        note_the_time; crawl --out issuer --issuer-pace-ms 400
        note_the_time; crawl --out domain --issuer-pace-ms 0 --pace-by domain --pace-ms 400
        printf 'https://mcp.acme-1.example.com/%s\n' a b c d > list
        note_the_time; "$0" probe --from - --out host --pace-ms 400 < list
        crawl --out tenants --issuer-pace-ms 0 --pace-ms 3600000"#;
    let crawled = among(&[(4, "auth/healthy")], script);
    let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
    for (file, start) in ["issuer", "domain", "host"]
        .iter()
        .zip(crawled.values("starts"))
    {
        let reports = crawled.values(file);
        let last_request =
            |it: &Value| time(&it["requests"].as_array().unwrap().last().unwrap()["time"]);
        let mut ends = Vec::from_iter(reports.iter().map(last_request));
        ends.sort();
        assert_eq!(ends.len(), 4);
        for (turn, end) in (0..).zip(ends) {
            assert!(
                end.duration_since(time(&start)).as_millis() >= 400 * turn,
                "{file}"
            );
        }
    }
    assert_eq!(crawled.values("tenants").len(), 4);
}

fn a_host_is_left_alone_after_a_rate_limit() {
    let limited_issuer =
        "server.auth = {}\nserver.edge.block = { page = 'rate-limit', on = 'issuer' }";
    let groups = [
        (1, "block/rate-limit"),
        (2, "open/healthy"),
        (2, limited_issuer),
    ];
    let script = r#"printf 'https://mcp.acme-1.example.com/%s\n' a b >> "$PROBE_LIST"
        exits 3 crawl --out all --jobs 1 --pace-ms 0
        cp all first
        crawl --out all --resume --pace-ms 0"#;
    let crawled = among(&groups, script);
    let first = crawled.summary(&["first"]);
    assert_eq!(counts(&first, "groups"), json!([2, 1, 1]));
    assert_eq!(counts(&first, "unreported"), json!([3]));
    let resumed = crawled.summary(&["all"]);
    assert_eq!(resumed["endpoints"], 7);
    assert_eq!(counts(&resumed, "unreported"), json!([]));
}

fn a_server_that_hangs_holds_up_no_other() {
    let hangs = "server.route = [{ url = '{origin}/*', hangs = true }]";
    let script = r#"printf 'https://mcp.acme-1.example.com/%s\n' a b c d >> "$PROBE_LIST"
        : > all
        "$0" probe --from "$PROBE_LIST" --out all --jobs 3 --pace-ms 0 &
        await_lines 6 all
        kill -INT $!
        exits 130 wait $!"#;
    let crawled = among(&[(1, hangs), (6, "open/healthy")], script);
    assert_eq!(
        counts(&crawled.summary(&["all"]), "groups"),
        json!([6, 0, 0])
    );
}

fn an_earlier_output_is_kept_and_still_counts() {
    let script = r#"crawl --out all
        cp all first
        exits 2 crawl --out all
        exits 2 crawl --out "$PROBE_LIST" --overwrite
        exits 2 "$0" summary all --csv all
        exits 1 crawl --out all --resume --fail-on high
        cmp all first
        crawl --out all --overwrite --contact ops@example.com"#;
    let filters = "server.edge.block = { page = 'challenge', who = 'first-user-agent' }";
    let crawled = among(&[(1, filters)], script);
    assert!(crawled.stderr.contains("all is there already"));
    // The server lets any other User-Agent in.
    let changes = counts(&crawled.summary(&["all", "--earlier", "first"]), "changes");
    assert_eq!(changes, json!([0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
}

fn a_tool_is_called_only_if_asked() {
    let script = "crawl --out listed; crawl --out called --call-tools";
    let crawled = among(&[(1, "tools/call-fails")], script);
    let (listed, called) = (&crawled.values("listed")[0], &crawled.values("called")[0]);
    let requests = |report: &Value| report["requests"].as_array().unwrap().len();
    assert!(listed["calls"][0].is_null() && called["calls"][0].is_object());
    assert_eq!(requests(listed) + 1, requests(called));
    let summary = crawled.summary(&["listed", "--earlier", "called"]);
    assert_eq!(counts(&summary, "changes"), json!(vec![0; 11]));
}

/// `cut_off` runs a command where no server can be reached.
fn an_outage_blames_no_server(cut_off: &str, code: &str) {
    let script = format!(
        r#"crawl --out first
        cp first kept
        exits 3 {cut_off} "$0" probe --from "$PROBE_LIST" --out kept --overwrite
        cmp first kept
        exits 3 {cut_off} "$0" probe --from "$PROBE_LIST" --out all
        cp all down
        exits 3 {cut_off} "$0" probe https://mcp.acme-1.example.com/mcp --domain example.com > single
        crawl --out all --resume"#
    );
    let crawled = among(&[(2, "open/healthy"), (1, "down/no-such-host")], &script);
    assert_eq!(crawled.values("single")[0]["findings"][0]["code"], code);
    let down = crawled.summary(&["down", "single", "--earlier", "first"]);
    assert_eq!(counts(&down, "changes"), json!(vec![0; 11]));
    assert_eq!(counts(&down, "unreported"), json!([3]));
    assert_eq!(
        counts(&crawled.summary(&["all"]), "groups"),
        json!([2, 0, 1])
    );
}

fn a_dead_proxy_costs_no_report_and_blames_no_server() {
    an_outage_blames_no_server("env HTTPS_PROXY=http://127.0.0.1:9", "proxy-failed");
}

fn a_machine_without_a_network_blames_no_server() {
    an_outage_blames_no_server("unshare -rn", "network-failed");
}

fn silence_counts_only_beside_a_host_that_answers() {
    let script = r#"printf 'https://mcp.acme-%s.example.com/mcp\n' 1 2 3 4 5 > list
        head -n 1 list | "$0" probe --from - --out few
        exits 3 "$0" probe --from list --out many
        sed 's/"outcome":"failed"/"outcome":"open"/' few > stale
        head -n 2 list | exits 3 "$0" probe --from - --out stale --resume
        crawl --out many --resume"#;
    let crawled = among(&[(5, "down/no-such-host"), (1, "open/healthy")], script);
    assert_eq!(crawled.values("stale")[1]["unvisited"], "our-side");
    let groups = |file| counts(&crawled.summary(&[file]), "groups");
    assert_eq!(groups("few"), json!([0, 0, 1]));
    assert_eq!(groups("many"), json!([1, 0, 5]));
}

fn a_slip_replaces_no_file() {
    let script = r#"unset PROBE_DOMAIN; crawl --out part-1.jsonl
        cp part-1.jsonl part-2.jsonl; cp "$PROBE_LIST" list.csv; echo mine > notes.md
        "$0" check https://mcp.acme-1.example.com/mcp --json check.json > /dev/null || true
        cksum * > .sums
        for file in part-1.jsonl list.csv notes.md check.json; do
            for option in json csv html; do exits 2 "$0" summary --$option $file part-2.jsonl; done
            for option in json html; do exits 2 "$0" survey --population registry-36 --$option $file; done
        done
        for option in json junit markdown html prompt; do
            exits 2 "$0" check https://mcp.acme-1.example.com/mcp --$option part-1.jsonl
        done
        exits 2 "$0" probe --from part-1.jsonl --out list.csv --overwrite
        exits 2 "$0" probe --from - --out part-1.jsonl --overwrite < part-1.jsonl
        exits 2 env PROBE_CA_FILE=missing "$0" probe --from list.csv --out part-1.jsonl --overwrite
        cksum * | cmp - .sums"#;
    let crawled = among(&[(1, "open/healthy")], script);
    assert_eq!(crawled.stderr.matches(" would replace ").count(), 26);
}
