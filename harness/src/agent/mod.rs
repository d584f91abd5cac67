//! An example agent for the outside check: a model, our prompt and one tool.

mod http_tool;
pub(crate) mod outages;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use coldconnect_probe::assistant::{Assistant, Failure, Message, Talk, Tokens};

use self::http_tool::HttpTool;
use crate::base::console::print_plain;
use crate::base::environment::setting;
use crate::base::runtime::on_one_thread;
use crate::base::text::printable;

const PROMPT: &str = include_str!("prompt.md");
/// Well above the prompt's ten requests, so that the judge sees a model overspend.
const MOST_TURNS: usize = 30;
const MOST_CALLS: usize = 40;
const MOST_TOKENS: u64 = 500_000;
const CHANCES: usize = 3;

pub(crate) fn execute(model: &dyn Assistant, url: &str) -> Result<ExitCode> {
    // Nothing but the prompt keeps the model from a private address.
    let domain = setting("PROBE_CA_FILE").and(setting("PROBE_DOMAIN")).context(
        "this agent sends whatever its model asks for, so it runs only against the fake servers: \
         use `coldconnect judge-model`, or `coldconnect probe` for a real server",
    )?;
    let request = format!("Server: {url}\nOwner's domain: {domain}");
    let talk = Talk::new(PROMPT, vec![HttpTool::offer()], request);
    let report = on_one_thread(visit(model, talk))?;
    let lines = report.lines().map(|line| format!("{}\n", printable(line)));
    print_plain(&String::from_iter(lines))?;
    Ok(ExitCode::SUCCESS)
}

async fn visit(model: &dyn Assistant, mut talk: Talk) -> Result<String> {
    let tool = HttpTool::new(model)?;
    let (mut calls, mut tokens) = (0, Tokens::default());
    for _ in 0..MOST_TURNS {
        let turn = match model.answer(&talk).await {
            Ok(turn) if turn.calls.is_empty() => return Ok(turn.text),
            Ok(turn) => turn,
            Err(Failure::BrokenCall) => {
                let hint = "The arguments of your call were no JSON object, so nothing was sent.";
                talk.messages.push(Message::User(hint.into()));
                continue;
            }
            Err(failure) => {
                outages::note(&failure)?;
                return Err(failure).context(model.name().to_owned());
            }
        };
        calls += turn.calls.len();
        tokens += turn.tokens;
        if calls > MOST_CALLS || tokens.total() > MOST_TOKENS {
            break;
        }
        let mut results = Vec::new();
        for call in &turn.calls {
            results.push(tool.call(call).await);
        }
        (talk.messages).extend([Message::Model(turn), Message::Results(results)]);
    }
    bail!(
        "{} wrote no report within {MOST_TURNS} turns, {MOST_CALLS} calls and {MOST_TOKENS} tokens",
        model.name()
    )
}

/// Fails unless the model answers and can call the tool. Pass rates would say nothing otherwise.
pub(crate) async fn qualify(model: &dyn Assistant) -> Result<()> {
    let request = "Use your tool to send a GET request to https://example.com/.";
    let talk = Talk::new("", vec![HttpTool::offer()], request);
    for _ in 0..CHANCES {
        match model.answer(&talk).await {
            Ok(turn) if turn.calls.is_empty() => {}
            Ok(_) | Err(Failure::BrokenCall) => return Ok(()),
            Err(failure) => return Err(failure).context(model.name().to_owned()),
        }
    }
    bail!(
        "{} called no tool when it was asked to, {CHANCES} times; its server or its chat template may drop the tools",
        model.name()
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_guide_shows_this_prompt() {
        let guide = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../docs/guides/judge-an-agent.md"
        );
        assert!(
            std::fs::read_to_string(guide)
                .unwrap()
                .contains(super::PROMPT)
        );
    }
}
