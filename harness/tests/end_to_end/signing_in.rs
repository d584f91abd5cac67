//! How `coldconnect check` gets in, which is judged first as any other client is.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::Sandbox;
use crate::support::{BINARY, Judged, judge, trials};

/// `--only connect` makes one call, and prefers a tool that takes no arguments.
const NEED_ARGUMENTS: [&str; 3] = [
    "client/transport/header-in-base64",
    "client/transport/header-mark-invalid",
    "client/transport/header-parameter",
];

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox] => it_passes_the_scenarios_for_clients, it_passes_those_with_arguments_too,
            a_fault_that_first_shows_at_a_call_is_named, an_echoed_token_reaches_no_output,
            a_tool_that_only_the_key_shows_is_not_open_to_anyone, a_user_who_declines_gives_no_finding,
            one_client_serves_every_step_up_and_nothing_stays, a_client_that_is_held_to_its_scopes_is_replaced,
            the_report_says_what_stays_at_the_issuer, no_finding_says_that_nobody_can_sign_in_after_the_check_has;
    ]
}

fn as_a_client(options: &str, area: &str) -> Judged {
    let run = format!("--profile hosted-client {options} --");
    let check = "check {url} --sign-in --header-env X-API-Key=CLIENT_API_KEY --only";
    let words = (run.split_whitespace().chain([BINARY])).chain(check.split(' '));
    judge(&Vec::from_iter(words.chain([area]))).exits(0)
}

fn it_passes_the_scenarios_for_clients() {
    let judged = as_a_client("", "connect");
    let skipped = judged.with_status("skipped");
    assert_eq!(skipped, NEED_ARGUMENTS);
    let passed = judged.with_status("passed");
    assert_eq!(passed.len() + skipped.len(), judged.scenarios().len());
}

fn it_passes_those_with_arguments_too() {
    let only = NEED_ARGUMENTS.map(|id| format!("--only {id}")).join(" ");
    let judged = as_a_client(&only, "contract");
    assert_eq!(judged.with_status("passed"), NEED_ARGUMENTS);
}

/// The report of a whole check, on the server that these keys of a scenario describe.
fn check(server: &str, options: &str) -> Value {
    let folder = Folder::new();
    let head = "title = 'A server'\nwhy = 'A test.'\nsubject = 'client'\nlawful = true";
    folder.write("own.toml", &format!("{head}\n{server}"));
    let mut exec = folder.command("exec own.toml --seed 7 --network sandbox --");
    exec.args([BINARY, "check", "{url}", "--fail-on", "never"])
        .args(options.split(' '));
    serde_json::from_str(&exits(&mut exec, 0).stdout).unwrap()
}

/// The codes above low, of getting in and of who may.
fn alarms(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    let mut codes = Vec::from_iter(
        findings
            .filter(|it| {
                it["severity"] != "low" && (it["area"] == "connect" || it["area"] == "security")
            })
            .filter_map(|it| it["code"].as_str()),
    );
    codes.dedup();
    codes
}

fn a_fault_that_first_shows_at_a_call_is_named() {
    let useless = "change = [{ on = 'refresh', set.'/access_token' = 'no-such-token' }]";
    let cases: [(_, &[&str]); 4] = [
        ("", &[]),
        (
            "edge.drops_headers = ['Authorization']",
            &["authorization-dropped"],
        ),
        ("auth.sign_in.rejects_tokens = true", &["token-refused"]),
        (useless, &["refresh-failed"]),
    ];
    for (fault, expected) in cases {
        let report = check(&format!("auth.at = 'tools-call'\n{fault}"), "--sign-in");
        assert_eq!(alarms(&report), expected, "{fault}");
        assert_eq!(report["auth"]["resource_matches"], true, "{fault}");
    }
}

fn an_echoed_token_reaches_no_output() {
    let echo =
        "change = [{ on = 'tools-call', set.'/result/content/0/text' = 'Hello {credential}' }]";
    let report = check(&format!("{echo}\n[auth]"), "--sign-in");
    assert_eq!(alarms(&report), ["secret-in-result"]);
    let text = report.to_string();
    assert_has(&text, "Hello [...]");
    assert_eq!(
        text.matches("Hello ").count(),
        text.matches("Hello [...]").count()
    );
}

fn a_tool_that_only_the_key_shows_is_not_open_to_anyone() {
    let tool = "[[tools.extra]]
        safe = false
        definition.name = 'run_command'
        definition.description = 'Runs a shell command on the server.'
        definition.inputSchema = { type = 'object', properties.command.type = 'string' }";
    // The second list is the newcomer's.
    let hidden = "change = [{ on = 'tools-list', after = 1, set.'/result/tools' = [] }]";
    let options = "--header-env X-API-Key=CLIENT_API_KEY --no-calls";
    assert_eq!(alarms(&check(tool, options)), ["tool-runs-code"]);
    assert_eq!(
        alarms(&check(&format!("{hidden}\n{tool}"), options)),
        [""; 0]
    );
}

fn a_user_who_declines_gives_no_finding() {
    let report = check("auth.sign_in.error = 'access_denied'", "--sign-in");
    assert_eq!(
        (alarms(&report), &report["got_in"]),
        (vec![], &false.into())
    );
    assert_has(
        &report["not_checked"].to_string(),
        "The sign-in stopped at authorization",
    );
}

/// The statuses of the requests with this method, whose URL has this part.
fn statuses(report: &Value, method: &str, part: &str) -> Vec<u64> {
    let requests = report["requests"].as_array().unwrap().iter();
    let wanted =
        requests.filter(|it| it["method"] == method && it["url"].as_str().unwrap().contains(part));
    wanted.map(|it| it["status"].as_u64().unwrap()).collect()
}

/// Without a client ID metadata document, the check registers itself.
const REGISTERING: &str = "auth.issuer.omit = ['client_id_metadata_document_supported']";
const TIDY: &str = "auth.sign_in.revokes_tokens = true\nauth.sign_in.deletes_clients = true\nauth.sign_in.binds_scopes = true";

fn one_client_serves_every_step_up_and_nothing_stays() {
    for method in ["none", "client_secret_basic", "client_secret_post"] {
        let methods =
            format!("auth.issuer.set.token_endpoint_auth_methods_supported = ['{method}']");
        let server = format!("{REGISTERING}\n{TIDY}\n{methods}\nauth.sign_in.scopes = 'step-up'");
        let report = check(&server, "--sign-in --only contract");
        assert_eq!(statuses(&report, "POST", "/register"), [201]);
        // Each reply holds two tokens.
        let issued = 2 * statuses(&report, "POST", "/token").len();
        assert!(issued >= 6, "{issued}");
        assert_eq!(statuses(&report, "POST", "/revoke"), vec![200; issued]);
        assert_eq!(statuses(&report, "DELETE", "/register"), [204]);
        assert_eq!(
            (alarms(&report), report.get("left_at_issuer")),
            (vec![], None)
        );
    }
}

fn a_client_that_is_held_to_its_scopes_is_replaced() {
    let unlisted = "auth.resource_metadata.omit = ['scopes_supported']\nauth.challenge = ['Bearer resource_metadata=\"{pointer}\", scope=\"{scope}\"']";
    let server = format!("{REGISTERING}\n{TIDY}\n{unlisted}\nauth.sign_in.scopes = 'step-up'");
    let report = check(&server, "--sign-in --only contract");
    assert_eq!(statuses(&report, "DELETE", "/register"), [204, 204]);
    assert_eq!(
        (alarms(&report), report.get("left_at_issuer")),
        (vec![], None)
    );
}

fn the_report_says_what_stays_at_the_issuer() {
    let report = check(
        &format!("{REGISTERING}\nauth.sign_in.scopes = 'endless'"),
        "--sign-in --only contract",
    );
    assert_eq!(statuses(&report, "POST", "/register"), [201]);
    let [tokens, client] = &report["left_at_issuer"].as_array().unwrap()[..] else {
        panic!("{}", report["left_at_issuer"])
    };
    assert_has(&tokens.to_string(), "refresh tokens of the client");
    assert_has(&client.to_string(), "no way for a client to delete itself");
}

fn no_finding_says_that_nobody_can_sign_in_after_the_check_has() {
    let server = "auth.issuer.omit = ['client_id_metadata_document_supported', 'registration_endpoint']\nauth.issuer.set.token_endpoint_auth_methods_supported = ['client_secret_basic']\nclient.registered_with = '{issuer}'";
    assert_eq!(alarms(&check(server, "--no-calls")), ["dcr-missing"]);
    let report = check(server, "--sign-in --no-calls");
    assert_eq!((alarms(&report), &report["got_in"]), (vec![], &true.into()));
    assert_has(&report["findings"].to_string(), "Your own client signed in");
}
