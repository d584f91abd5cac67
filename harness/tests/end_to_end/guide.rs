//! `list`, `explain`, `schema` and `completions`, the selection of scenarios, and the generated files.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::folder::{Folder, assert_has};
use crate::support::{repository, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [] => the_generated_files_are_up_to_date,
            every_format_lists_the_same_names,
            every_finding_has_a_scenario_and_every_rule_a_clause,
            explains_a_finding_a_rule_and_a_scenario,
            explains_a_requirement,
            explains_a_key,
            the_keys_of_a_format_are_all_listed,
            a_near_miss_gets_a_suggestion,
            the_schemas_accept_real_files_and_refuse_wrong_ones,
            shards_split_the_catalogue_evenly,
            a_pinned_suite_leaves_out_later_scenarios,
            completions_know_the_commands_and_options;
    ]
}

fn printed(arguments: &str) -> String {
    Folder::new().coldconnect(arguments, 0).stdout
}

fn refused(arguments: &str) -> String {
    Folder::new().coldconnect(arguments, 2).stderr
}

fn listed(what: &str) -> Vec<Value> {
    let list: Value =
        serde_json::from_str(&printed(&format!("list {what} --format json"))).unwrap();
    assert_eq!(list["schema_version"], 1);
    list[what].as_array().unwrap().clone()
}

fn first_words(text: &str) -> Vec<String> {
    text.lines()
        .map(|line| line.split(' ').next().unwrap().into())
        .collect()
}

fn committed(file: &str) -> String {
    std::fs::read_to_string(repository().join(file))
        .unwrap()
        .replace("\r\n", "\n")
}

fn the_generated_files_are_up_to_date() {
    for line in committed("xtask/generated.txt").lines() {
        let (file, arguments) = line.split_once(' ').unwrap();
        assert!(
            committed(file) == printed(arguments),
            "{file} is out of date; run `cargo xtask generate`"
        );
    }
}

fn every_format_lists_the_same_names() {
    for (what, key, one) in [
        ("scenarios", "id", "auth/healthy"),
        ("rules", "id", "scope.https"),
        ("findings", "code", "bot-block"),
        ("profiles", "name", "safety"),
    ] {
        let names = first_words(&printed(&format!("list {what}")));
        assert!(names.contains(&one.into()));
        let in_json: Vec<_> = listed(what).iter().map(|item| item[key].clone()).collect();
        assert_eq!(in_json, names);
        let page = printed(&format!("list {what} --format markdown"));
        names.iter().for_each(|name| assert_has(&page, name));
    }
    assert_eq!(
        printed("list --only metadata/resource-other-*"),
        "metadata/resource-other-host  The resource names another host\n"
    );
    assert_has(&refused("list rules --only x"), "only to `list scenarios`");
}

fn every_finding_has_a_scenario_and_every_rule_a_clause() {
    for finding in listed("findings") {
        let of_the_caller = ["proxy-failed", "network-failed"];
        // The tests of `--throwaway` and of tasks plant these, as they need a sandbox or a model.
        let planted_elsewhere = [
            "closed-world-connects",
            "path-escapes",
            "read-only-changes-files",
            "task-failed",
            "task-misleads",
        ];
        let code = finding["code"].as_str().unwrap();
        let is_shown = !of_the_caller.contains(&code) && !planted_elsewhere.contains(&code);
        assert_eq!(finding["scenarios"][0].is_string(), is_shown, "{finding}");
    }
    for rule in listed("rules") {
        // A rule for clients rests on the specification or an advisory, and not on our contract.
        if rule["subject"] == "client" {
            assert_ne!(rule["clause"], "");
            continue;
        }
        let (file, anchor) = rule["clause"].as_str().unwrap().split_once('#').unwrap();
        let is_it = |line: &str| {
            let heading = line.trim_start_matches('#').trim().to_lowercase();
            line.starts_with('#') && heading.replace('.', "").replace(' ', "-") == anchor
        };
        assert!(
            committed(&format!("docs/{file}")).lines().any(is_it),
            "{rule}"
        );
    }
}

fn explains_a_finding_a_rule_and_a_scenario() {
    let names = [
        "resource-mismatch",
        "conduct.after-block",
        "metadata/resource-other-host",
    ];
    let pages = names.map(|name| printed(&format!("explain {name}")));
    insta::assert_snapshot!("explained", pages.join("\n----\n\n"));
    assert!(!printed("explain open/healthy").contains("--fixed"));
    assert_has(&printed("explain directory"), "pointer-broken");
    let for_clients = printed("explain client");
    assert!(for_clients.contains("oauth.pkce") && !for_clients.contains("owes"));
    assert_has(
        &printed("explain down/no-such-host"),
        "coldconnect exec down/no-such-host --fixed",
    );

    let folder = Folder::new();
    folder.write(
        "it's/mine.toml",
        "title = \"Mine\\u001b[2J\"\nwhy = 'To try.'",
    );
    folder.write("it's/mine.json", r#"{"outcome": "open"}"#);
    let page = folder.coldconnect("explain it's/mine.toml", 0).stdout;
    assert_has(&page, r"Mine\u{1b}[2J. To try.");
    assert_has(&page, r"coldconnect serve 'it'\''s/mine.toml'");
}

fn explains_a_requirement() {
    let of_servers = printed("explain error-id");
    assert_has(&of_servers, "A server must give an error the id");
    assert_has(&of_servers, "`requirement-broken`, of medium severity");
    assert_has(&printed("explain accept"), "`protocol.valid` in");
    for (profile, name) in [("client", "accept"), ("tester", "error-id")] {
        let list = format!("list requirements --profile {profile} --format markdown");
        assert_has(&printed(&list), &format!("| `{name}` |"));
    }
}

fn explains_a_key() {
    let meaning = "transport.pages is a key of a scenario.\n  How many pages the tool list takes.";
    assert!(printed("explain transport.pages").starts_with(meaning));
    let in_any_table = printed("explain pages");
    assert_has(&in_any_table, meaning);
    assert_has(&in_any_table, "\npages is a key of a profile.");
    assert_has(&refused("explain ages"), "or key ages");
}

fn the_keys_of_a_format_are_all_listed() {
    fn collect<'a>(schema: &'a Value, words: &mut BTreeSet<&'a str>) {
        let keys = schema["properties"].as_object().into_iter().flatten();
        words.extend(keys.map(|(key, _)| key.as_str()));
        let choices = schema["enum"].as_array().into_iter().flatten();
        words.extend(choices.chain([&schema["const"]]).filter_map(Value::as_str));
        let fields = schema
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        let items = schema.as_array().into_iter().flatten();
        fields.chain(items).for_each(|inner| collect(inner, words));
    }
    for format in ["scenario", "results", "own-report", "population"] {
        let schema = serde_json::from_str(&printed(&format!("schema {format}"))).unwrap();
        let mut words = BTreeSet::new();
        collect(&schema, &mut words);
        assert!(words.len() > 20);
        let keys = printed(&format!("schema {format} --keys"));
        let named = BTreeSet::from_iter(keys.split([' ', '.', ':', '\n']));
        words.retain(|word| !word.split('.').all(|part| named.contains(part)));
        assert_eq!(words, BTreeSet::new(), "{format}");
    }
    assert_has(
        &printed("schema scenario --keys"),
        "\nauth.at\n  The first step that needs a token.\n  Default: \"handshake\".\n  | handshake | tools-list | tools-call\n",
    );
}

fn a_near_miss_gets_a_suggestion() {
    for (given, hint) in [
        ("resource_mismatch", "did you mean resource-mismatch?"),
        ("after-block", "did you mean conduct.after-block?"),
        ("auth/helthy", "did you mean auth/healthy?"),
        ("banana", "coldconnect list findings"),
        ("x-mine", "a probe's own code"),
    ] {
        assert_has(&refused(&format!("explain {given}")), hint);
    }
}

fn the_schemas_accept_real_files_and_refuse_wrong_ones() {
    let folder = Folder::new();
    folder.run(
        "--only auth/healthy --max-requests 3 --json r.json --artifacts kept",
        1,
    );
    let toml = |file| toml::from_str::<Value>(&committed(file)).unwrap();
    for (format, mut file, key) in [
        ("", folder.json("kept/auth/healthy/report.json"), "outcome"),
        ("results", folder.json("r.json"), "seed"),
        (
            "scenario",
            toml("scenarios/catalogue/metadata/resource-http.toml"),
            "title",
        ),
        ("profile", toml("harness/profiles/connect.toml"), "rules"),
        (
            "baseline",
            toml("harness/tests/samples/baseline-v1.toml"),
            "known",
        ),
    ] {
        let schema = serde_json::from_str(&printed(&format!("schema {format}"))).unwrap();
        jsonschema::validate(&schema, &file).unwrap();
        file[key] = true.into();
        assert!(!jsonschema::is_valid(&schema, &file), "{format}");
    }
}

fn shards_split_the_catalogue_evenly() {
    let all = first_words(&printed("list"));
    let shards = [1, 2, 3].map(|part| first_words(&printed(&format!("list --shard {part}/3"))));
    assert!(
        shards
            .iter()
            .all(|shard| shard.len().abs_diff(all.len() / 3) <= 1)
    );
    let mut together = shards.concat();
    together.sort();
    assert_eq!(together, all);
    for wrong in ["0/3", "4/3", "1/0", "3"] {
        assert_has(&refused(&format!("run --shard {wrong}")), "K/N");
    }
    assert_has(
        &refused("run --only open/healthy --shard 2/2"),
        "no scenario is left after --shard",
    );
}

fn a_pinned_suite_leaves_out_later_scenarios() {
    let folder = Folder::new();
    folder.write(
        "mine/later.toml",
        "title = 'Later'\nwhy = 'It fails.'\nsince = '99.0.0'",
    );
    folder.write("mine/later.json", r#"{"outcome": "blocked"}"#);
    let both = "--scenarios mine --only later --only open/healthy";
    folder.run(both, 1);
    let pinned = folder.run(&format!("{both} --suite 0.1.0"), 0).stdout;
    assert_has(&pinned, "--suite leaves out 1 scenario added later.");
    assert_has(&pinned, "1 passed, 0 failed");
    assert_has(
        &refused("run --suite 99.0.0"),
        "does not have that suite's scenarios",
    );
    assert_has(
        &refused("run --suite 0.0.1"),
        "no scenario is left after --suite",
    );
}

fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = printed(&format!("completions {shell}"));
        for word in ["explain", "update-baseline", "shard"] {
            assert_has(&script, word);
        }
    }
    assert_has(&refused("completions dos"), "bash");
}
