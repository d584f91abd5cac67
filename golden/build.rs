//! Makes `Code` and its table from the files in `findings/`.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use heck::ToUpperCamelCase;
use toml::{Table, Value};

/// In the order in which a client meets them.
const GROUPS: [&str; 16] = [
    "Turned away",
    "No MCP answer",
    "Replies",
    "Where it leads",
    "Challenge",
    "Resource metadata",
    "Authorization server",
    "Tools",
    "Signing in",
    "Contract",
    "Robustness",
    "Security",
    "Protocol",
    "Tasks",
    "ChatGPT directory",
    "Claude directory",
];

fn main() {
    // `include_dir!` does not notice a file that was added or removed.
    println!("cargo::rerun-if-changed=reports");
    println!("cargo::rerun-if-changed=findings");

    let files = fs::read_dir("findings").expect("the crate has this folder");
    let paths = files.map(|it| it.expect("the folder can be read").path());
    let paths = paths.filter(|it| it.extension().is_some_and(|it| it == "toml"));
    let read = |path: &Path| entry(path).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
    let mut entries = Vec::from_iter(paths.map(|it| read(&it)));
    entries.sort();

    let (mut variants, mut all, mut table) = (String::new(), String::new(), String::new());
    for (_, variant, fields) in &entries {
        _ = write!(variants, "{variant},");
        _ = write!(all, "Code::{variant},");
        _ = writeln!(table, "FindingCode {{ {fields} }},");
    }
    let source = format!(
        "/// A finding code. Any release may add a variant.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {{ {variants} }}
        impl Code {{ pub const ALL: &[Code] = &[{all}]; }}
        static TABLE: &[FindingCode] = &[{table}];"
    );
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("codes.rs"), source).expect("the folder can be written");
}

/// The place of the code's group, its variant, and its fields as Rust.
fn entry(path: &Path) -> Result<(usize, String, String), String> {
    let code = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = fs::read_to_string(path).map_err(|it| it.to_string())?;
    let mut file: Table = text.parse().map_err(|it| format!("{it}"))?;
    let group = GROUPS
        .iter()
        .position(|it| file.get("group") == Some(&Value::from(*it)));
    let group = group.ok_or_else(|| format!("group must be one of {GROUPS:?}"))?;

    let mut fields = format!("code: {code:?},");
    let variant = |kind: &str, value: &Value| {
        format!(
            "{kind}::{}",
            value.as_str().unwrap_or_default().to_upper_camel_case()
        )
    };
    let mut needed = |key| file.remove(key).ok_or_else(|| format!("{key} is missing"));
    for key in ["since", "group", "meaning", "effect", "fix", "basis"] {
        let value = needed(key)?;
        let text = value
            .as_str()
            .ok_or_else(|| format!("{key} must be text"))?;
        _ = write!(fields, "{key}: {text:?},");
    }
    for (key, kind) in [("area", "Area"), ("severity", "Severity")] {
        _ = write!(fields, "{key}: {},", variant(kind, &needed(key)?));
    }
    let lists = [
        ("shown_by", "Check", Some(needed("shown_by")?)),
        ("refines", "Code", file.remove("refines")),
        ("may_pass_for", "Code", file.remove("may_pass_for")),
    ];
    for (key, kind, list) in lists {
        let items = list.iter().filter_map(Value::as_array).flatten();
        let items = Vec::from_iter(items.map(|it| variant(kind, it)));
        _ = write!(fields, "{key}: &[{}],", items.join(","));
    }
    let events = file
        .remove("seen_after")
        .unwrap_or(Value::Array(Vec::new()));
    let events: Vec<String> = events
        .try_into()
        .map_err(|it| format!("seen_after: {it}"))?;
    let left = file.remove("left_to_its_author");
    let left = left.as_ref().and_then(Value::as_str);
    _ = write!(
        fields,
        "seen_after: &{events:?}, left_to_its_author: {left:?},"
    );
    for key in ["names_a_tool", "by_tester", "has_many_causes"] {
        _ = write!(
            fields,
            "{key}: {},",
            file.remove(key) == Some(Value::Boolean(true))
        );
    }
    match file.keys().next() {
        Some(key) => Err(format!("there is no key {key}")),
        None => Ok((group, code.to_upper_camel_case(), fields)),
    }
}
