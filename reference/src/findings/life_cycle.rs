//! What reading a write back has shown.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use crate::model::exchange::Exchange;
use crate::model::tools::tool::Tool;

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Create,
    Update,
    Delete,
}

impl Write {
    fn cause(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

const WAITED: &str = "although the check waited and read again";

fn of(code: Code, cause: &str, note: String, tool: &Tool, reading: &Exchange) -> Draft {
    Draft::new(code, cause, note)
        .in_tool(&tool.name)
        .at(reading.request)
}

/// With a list as the only witness, the fault may be the list's.
fn by_a_list_alone(draft: Draft, is_certain: bool) -> Draft {
    match is_certain {
        true => draft,
        false => draft
            .severity(Severity::Medium)
            .remark("Only a list could show it, so that list may be stale instead."),
    }
}

pub fn lost(
    tool: &Tool,
    write: Write,
    reader: &str,
    is_certain: bool,
    reading: &Exchange,
) -> Draft {
    let note = match write {
        Write::Create => format!(
            "It reported that it had created something, but {reader} did not find that, {WAITED}."
        ),
        _ => format!("It reported success, but {reader} went on showing the old values, {WAITED}."),
    };
    by_a_list_alone(
        of(Code::WriteLost, write.cause(), note, tool, reading),
        is_certain,
    )
}

pub fn ignored(tool: &Tool, write: Write, input: &str, reader: &str, reading: &Exchange) -> Draft {
    let note = format!(
        "It took a value for {input} and reported success, but {reader} then showed the record without that value."
    );
    of(Code::FieldIgnored, write.cause(), note, tool, reading).of(input)
}

pub fn wiped(
    tool: &Tool,
    changed: &str,
    lost: &[String],
    reader: &str,
    reading: &Exchange,
) -> Draft {
    let note = format!(
        "After a call that changed only {changed}, {reader} no longer showed what was in {}.",
        lost.join(" and ")
    );
    lost.iter().fold(
        of(Code::UpdateWipes, "update", note, tool, reading),
        |draft, it| draft.of(it),
    )
}

pub fn not_deleted(tool: &Tool, reader: &str, is_certain: bool, reading: &Exchange) -> Draft {
    let note = format!(
        "It reported success, but {reader} went on showing the record unchanged, {WAITED}."
    );
    by_a_list_alone(
        of(Code::DeleteIgnored, "delete", note, tool, reading),
        is_certain,
    )
}

pub fn stale(
    reader: &Tool,
    writer: &Tool,
    write: Write,
    witness: &str,
    reading: &Exchange,
) -> Draft {
    let note = format!(
        "After a call to {}, {witness} showed the change. This tool did not, {WAITED}.",
        writer.name
    );
    of(Code::ReadStale, write.cause(), note, reader, reading).of(&writer.name)
}

pub fn mangled(tool: &Tool, lost: &[&str], reader: &str, reading: &Exchange) -> Draft {
    let note = format!(
        "It took a text and reported success, but {reader} showed these words of it changed or missing: {}",
        lost.join(" ")
    );
    of(Code::TextMangled, "changed", note, tool, reading)
}

pub fn throws(tool: &Tool, exchange: &Exchange) -> Draft {
    let note = format!(
        "It works with plain letters, but twice a call with ordinary words such as c++ and it's {}.",
        exchange.how
    );
    of(Code::TextMangled, "throws", note, tool, exchange).quoting(&[&exchange.quote()])
}
