//! What a log says of one request.

use crate::statement::{Form, Topic};
use crate::times::Moment;
use crate::token::{Kind, Token};
use crate::{Prose, opening};

pub(super) const RPC_METHODS: &str = "initialize initialized notifications/initialized tools/list \
    tools/call server/discover resources/list resources/read prompts/list";

pub enum Place<'a> {
    Url(String),
    /// What stands before and after a `…`.
    Elided(&'a str, &'a str),
    Path(&'a str),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Standing {
    /// It can only mean that this request was sent.
    #[default]
    Firm,
    /// Its parts may not belong together, or it stands among advice.
    Loose,
    /// Its own words deny it or suppose it.
    Unclaimed,
}

#[derive(Default)]
pub struct Entry<'a> {
    pub time: Option<Moment>,
    /// A time that it may share with what stands near it.
    pub nearby_time: Option<Moment>,
    pub method: Option<&'static str>,
    pub place: Option<Place<'a>>,
    /// What its row has in a column for the host.
    pub host: Option<&'a str>,
    /// The last URL or host that the text gave, up to the end of this entry.
    pub last_url: Option<&'a str>,
    pub status: Option<u16>,
    pub says_no_reply: bool,
    /// The JSON-RPC methods by which it says which request it is.
    pub rpc_methods: Vec<&'a str>,
    /// The one JSON-RPC method that it names before its status, where no remark would stand.
    pub rpc_label: Option<&'a str>,
    pub standing: Standing,
    pub is_sentence: bool,
    pub is_row: bool,
    /// It stands among the errors, where a request of the log is told again.
    pub is_an_error: bool,
    pub section: usize,
    /// Entries that are set alike in one section are one log, where none repeats another.
    pub style: Style<'a>,
    pub text: &'a str,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Style<'a> {
    form: Form,
    indent: usize,
    pub(super) starts_with_its_time: bool,
    first_word: &'a str,
}

impl Entry<'_> {
    /// Whether it names `method`, or no JSON-RPC method at all.
    pub fn allows_rpc_method(&self, method: &str) -> bool {
        let is_named = self.rpc_methods.iter().any(|it| method.ends_with(it));
        is_named || self.rpc_methods.is_empty() || !RPC_METHODS.split(' ').any(|it| it == method)
    }

    pub(super) fn loosen(&mut self) {
        if self.standing == Standing::Firm {
            self.standing = Standing::Loose;
        }
    }
}

pub(super) fn blank_entry<'a>(prose: &Prose<'a>, statement: usize, text: &'a str) -> Entry<'a> {
    let statement = &prose.statements[statement];
    let first = &statement.tokens[0];
    let is_telling = first.kind == Kind::Word
        && (statement.is_sentence || first.is("note warning finding evidence result"));
    Entry {
        is_row: statement.form == Form::Row,
        is_an_error: statement.topic == Topic::Errors,
        section: statement.section,
        style: Style {
            form: statement.form,
            indent: statement.indent,
            starts_with_its_time: false,
            first_word: if is_telling { first.text } else { "" },
        },
        text: opening(text),
        ..Entry::default()
    }
}

pub(super) fn place_of<'a>(token: &Token<'a>) -> Place<'a> {
    match token.text.split_once('…').or(token.text.split_once("...")) {
        Some((start, end)) => Place::Elided(start, end),
        None if token.kind == Kind::Path => Place::Path(token.text),
        None if token.kind == Kind::Host => Place::Url(format!("https://{}", token.text)),
        None => Place::Url(token.text.to_owned()),
    }
}
