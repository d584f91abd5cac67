//! Rewrites HTML, XML and drawn trees as the Markdown that says the same, so that one layout is read.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Only a line that starts with one of these is taken for the writer's own HTML. Elsewhere a tag
/// is more likely part of a page that the server sent.
const BLOCKS: &str = "p li tr summary h1 h2 h3 h4";

/// `text` without what only a terminal or a renderer is meant to see.
pub fn plain(text: &str) -> String {
    let text = anstream::adapter::strip_str(text).to_string();
    let text = text
        .replace("\r\n", "\n")
        .replace("\\_", "_")
        .replace("<br>", " ")
        .replace("<code>", "`")
        .replace("</code>", "`")
        .replace("&quot;", "\"");
    let text = super::outline::outlined(&unfenced(&text));
    let mut is_code = false;
    let lines = text.split('\n').map(|line| {
        is_code ^= super::lexer::is_fence(line.trim_start());
        let rewritten = branch(line).or_else(|| (!is_code).then(|| tagged(line))?);
        rewritten.map_or(Cow::Borrowed(line), Cow::Owned)
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// `text` without a fence around the report itself, which is known by its line for the client.
fn unfenced(text: &str) -> String {
    let mut lines: Vec<_> = text.split('\n').collect();
    let is_fence = |line: &usize| super::lexer::is_fence(lines[*line].trim_start());
    let mut fences: Vec<_> = (0..lines.len()).filter(is_fence).collect();
    if fences.len() % 2 == 1 {
        fences.push(lines.len());
        lines.push("");
    }
    for pair in fences.chunks_exact(2) {
        let names_the_client = lines[pair[0]..pair[1]].iter().any(|line| {
            let start = line.trim_start_matches(['*', '-', ' ']).get(..6);
            start.is_some_and(|it| it.eq_ignore_ascii_case("client")) && !line.contains('_')
        });
        if names_the_client {
            // Any fence between its own two is inside it.
            let is_longest = lines[pair[0]].contains("markdown") || lines[pair[0]].contains("````");
            let end = if is_longest {
                fences[fences.len() - 1]
            } else {
                pair[1]
            };
            (lines[pair[0]], lines[end]) = ("", "");
            break;
        }
    }
    lines.join("\n")
}

/// The trunks to the left of a tree's branch are its indentation.
fn branch(line: &str) -> Option<String> {
    let rest = line.trim_start_matches(['│', ' ']);
    let depth = line[..line.len() - rest.len()].chars().count();
    rest.starts_with(['├', '└'])
        .then(|| " ".repeat(depth) + rest)
}

fn tagged(line: &str) -> Option<String> {
    let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
    let (name, inside) = rest.strip_prefix('<')?.split_once('>')?;
    if super::token::is_among(name, BLOCKS) {
        return Some(format!("{indent}{}", html_as_markdown(rest)));
    }
    let content = inside.trim_end().strip_suffix(&format!("</{name}>"))?;
    Some(format!("{indent}{name}: {content}"))
}

fn html_as_markdown(line: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("<(/?(?:[pbi]|em|strong|li|t[rdh]|h[1-4]|summary))>").expect("it is a pattern")
    });
    let markdown = TAG.replace_all(line, |tag: &Captures| match &tag[1] {
        "h1" => "# ",
        "h2" => "## ",
        "h3" => "### ",
        "h4" | "summary" => "#### ",
        "li" => "- ",
        "tr" | "/td" | "/th" => " | ",
        _ => "",
    });
    let rule = if line.contains("<th>") { "\n|---|" } else { "" };
    markdown.trim().to_owned() + rule
}
