//! The fields that a report may give, and the words by which writers call them.

use super::token::{Kind, Token, Tokens};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    ResourceMetadata,
    IssuerMetadata,
    /// Either kind of document.
    Metadata,
    Handshake,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Flag,
    Url,
    List,
    Revision,
    Status,
    Name,
}

pub struct Field {
    pub key: &'static str,
    pub source: Source,
    pub(super) shape: Shape,
    /// The longest first, with a comma between them.
    aliases: &'static str,
}

const fn field(key: &'static str, source: Source, shape: Shape, aliases: &'static str) -> Field {
    Field {
        key,
        source,
        shape,
        aliases,
    }
}

use self::Shape::{Flag, List, Name, Revision, Status, Url};
use self::Source::{Handshake, IssuerMetadata, Metadata, ResourceMetadata};

#[rustfmt::skip]
static FIELDS: [Field; 18] = [
    field("resource", ResourceMetadata, Url, "resource identifier"),
    field("authorization_servers", ResourceMetadata, List,
        "authorization servers,authorization server,auth servers"),
    field("bearer_methods_supported", ResourceMetadata, List, "bearer methods"),
    field("scopes_supported", Metadata, List, "scopes supported,supported scopes,scopes"),
    field("issuer", IssuerMetadata, Url, ""),
    field("registration_endpoint", IssuerMetadata, Url,
        "registration endpoint,dynamic client registration,dynamic registration,dcr"),
    field("authorization_endpoint", IssuerMetadata, Url, "authorization endpoint"),
    field("token_endpoint", IssuerMetadata, Url, "token endpoint"),
    field("jwks_uri", IssuerMetadata, Url, ""),
    field("client_id_metadata_document_supported", IssuerMetadata, Flag,
        "client id metadata documents,client id metadata document,client-id metadata documents,client id metadata,cimd"),
    field("code_challenge_methods_supported", IssuerMetadata, List,
        "code challenge methods,code_challenge_methods,pkce methods,pkce method,pkce"),
    field("grant_types_supported", IssuerMetadata, List, "grant types,grant_types,grants"),
    field("response_types_supported", IssuerMetadata, List, "response types"),
    field("token_endpoint_auth_methods_supported", IssuerMetadata, List, ""),
    field("protocol_version", Handshake, Revision,
        "protocolversion,protocol version,protocol revision,protocol,revision"),
    field("server_name", Handshake, Name, "server name,serverinfo.name"),
    field("server_version", Handshake, Name, "server version,serverinfo.version"),
    field("handshake", Handshake, Status, "initialize"),
];

pub(super) struct Label {
    pub field: &'static Field,
    /// In tokens.
    pub length: usize,
    /// It is the field's own key, and no description of it.
    pub is_exact: bool,
}

impl Label {
    /// For a field that the text names by its key, or else only implies.
    pub fn of(key: &str, is_exact: bool) -> Option<Self> {
        let field = FIELDS.iter().find(|field| field.key == key)?;
        Some(Self {
            field,
            length: 1,
            is_exact,
        })
    }
}

/// The label that `tokens` start with, and any gloss on it: `Scopes (2)`, `DCR (registration_endpoint)`.
pub(super) fn label(tokens: &[Token]) -> Option<Label> {
    let mut label = bare_label(tokens)?;
    // The gloss ends at its bracket, and holds no value.
    let rest = tokens.onwards(label.length, 8);
    let end = rest.iter().position(|it| it.text == ")");
    if let Some(end) = end.filter(|_| rest[0].text == "(") {
        let is_a_count = end == 2 && rest[1].kind == Kind::Number && label.field.shape == List;
        let is_another_name = bare_label(&rest[1..end])
            .is_some_and(|it| it.field.key == label.field.key && it.length + 1 == end);
        if is_a_count || is_another_name {
            label.length += end + 1;
        }
    }
    Some(label)
}

fn bare_label(tokens: &[Token]) -> Option<Label> {
    let first = tokens.first().filter(|token| token.kind == Kind::Word)?;
    let initial = first.text.as_bytes()[0].to_ascii_lowercase();
    FIELDS.iter().find_map(|field| {
        let is_spelt = |alias: &&str| {
            alias.as_bytes().first() == Some(&initial)
                && (alias.split(' ').enumerate()).all(|(place, word)| tokens.has_at(place, word))
        };
        let alias = field.aliases.split(',').find(is_spelt);
        (alias.is_some() || first.is(field.key)).then(|| Label {
            field,
            length: alias.map_or(1, |alias| alias.split(' ').count()),
            is_exact: first.text == field.key && alias.is_none(),
        })
    })
}
