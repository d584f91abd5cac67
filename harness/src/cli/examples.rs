//! The examples that end each command's help.

pub(super) const FIRST: &str = "\
Where to start:
  coldconnect run -- ./my-probe {url}                         if you write a probe
  coldconnect run --profile client -- ./my-client {url}       if you write a client
  coldconnect check http://127.0.0.1:3000/mcp                 if you run a server
  coldconnect check -- node server.js                         if your server is on stdio
  coldconnect probe --from servers.csv --out reports.jsonl    if you run a directory";

pub(super) const RUN: &str = "\
Examples:
  coldconnect run -- python3 probe.py {url}                          judge a probe
  coldconnect run --only 'block/*' --html results.html -- ./probe    one family, with a page of results
  coldconnect run --profile safety --report none -- my-tool {url}    a tool that prints no report
  coldconnect run --profile client -- ./my-client {url}              a client that signs in
  coldconnect run --profile tester -- ./my-tester {url}              a tester of servers

Exit codes: 0 everything passed, 1 a scenario failed, 2 the run could not be made.";

pub(super) const JUDGE_MODEL: &str = "\
Examples:
  coldconnect judge-model --model anthropic::NAME --html results.html                   with $ANTHROPIC_API_KEY
  coldconnect judge-model --model openai::NAME --model-url http://127.0.0.1:8080/v1/    a local server

Exit codes: 0 everything passed, 1 a scenario failed, 2 the run could not be made, or the provider failed.";

pub(super) const SERVE: &str = "\
Examples:
  coldconnect serve block/rate-limit                    behind a proxy, with real TLS
  coldconnect serve open/healthy --plain --port 8700    at http://localhost:8700, for any app";

pub(super) const EXEC: &str = "\
Examples:
  coldconnect exec open/healthy -- ./probe {url}    run your program once, and judge nothing
  coldconnect exec block/rate-limit                 a shell in which the fake servers answer";

pub(super) const SURVEY: &str = "\
Examples:
  coldconnect survey --population registry-36                     with the reference probe
  coldconnect survey --population registry-36 -- ./probe {url}    with your own";

pub(super) const REHEARSE: &str = "\
Example:
  coldconnect rehearse --url https://mcp.example.com/mcp --upstream http://127.0.0.1:3000

Exit codes: 0 nothing was found, 1 there are findings, 2 the rehearsal could not be made.";

pub(super) const PROBE: &str = "\
Examples:
  coldconnect probe https://mcp.example.com/mcp                        one server
  coldconnect probe --from servers.csv --out reports.jsonl             a whole list
  coldconnect probe --from servers.csv --out reports.jsonl --resume    go on after a break";

pub(super) const SUMMARY: &str = "\
Examples:
  coldconnect summary reports.jsonl --html summary.html        the figures, also as a page
  coldconnect summary today.jsonl --earlier last-week.jsonl    what changed";

pub(super) const CHECK: &str = "\
Examples:
  coldconnect check http://127.0.0.1:3000/mcp                            a development server
  coldconnect check https://mcp.example.com/mcp --sign-in                OAuth, in your browser
  coldconnect check URL --header-env X-API-Key=SHOP_KEY                  in CI, with the key in $SHOP_KEY
  coldconnect check --tools tools.json                                   a saved list; nothing is sent";

pub(super) const REPRODUCE: &str = "\
Example:
  coldconnect reproduce report.json --out my-case.toml";

pub(super) const LIST: &str = "\
Examples:
  coldconnect list --only 'auth/*'     one family of the scenarios for probes
  coldconnect list --profile client    the scenarios for clients
  coldconnect list findings            every finding code";

pub(super) const EXPLAIN: &str = "\
Examples:
  coldconnect explain resource-mismatch      a finding
  coldconnect explain conduct.after-block    a rule
  coldconnect explain block/rate-limit       a scenario
  coldconnect explain directory              a profile
  coldconnect explain error-id               a requirement of the specification
  coldconnect explain transport.pages        a key of a scenario, a report or another file";

pub(super) const SCHEMA: &str = "\
Examples:
  coldconnect schema report > report.schema.json    for a validator or an editor
  coldconnect schema scenario --keys                every key of a scenario, for you to read";

pub(super) const AUDIT: &str = "\
Example:
  coldconnect audit report.json --domain example.com";

pub(super) const COMPARE: &str = "\
Example:
  coldconnect compare ours.json theirs.json --html both.html";

pub(super) const COMPLETIONS: &str = "\
Example:
  coldconnect completions bash > ~/.local/share/bash-completion/completions/coldconnect";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::cli::Cli;

    #[test]
    fn each_command_has_an_example_and_each_example_is_valid_usage() {
        let root = Cli::command();
        let shown = root.get_subcommands().filter(|it| !it.is_hide_set());
        for command in shown.chain([&root]) {
            let help = command.get_after_help().map(ToString::to_string);
            let examples: Vec<_> = (help.iter().flat_map(|help| help.lines()))
                .filter(|line| line.starts_with("  coldconnect "))
                .filter_map(|line| line.trim().split("   ").next()?.split(" > ").next())
                .map(|line| shlex::split(line).unwrap())
                .collect();
            let name = command.get_name();
            assert!(!examples.is_empty(), "{name} has no example");
            for words in examples {
                assert!(words[..2].contains(&name.to_owned()), "{words:?}");
                if let Err(error) = Cli::try_parse_from(&words) {
                    panic!("{words:?}: {error}");
                }
            }
        }
    }
}
