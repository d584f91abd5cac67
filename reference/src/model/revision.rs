//! The revisions that this probe speaks. The servers and the rules have a type of their own, so
//! that one mistake cannot sit on both sides.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(&'static str);

impl Revision {
    /// The one that the first `initialize` asks for.
    pub const PREFERRED: Self = Self("2025-11-25");
    /// The one without sessions, in which each request describes its client.
    pub const STATELESS: Self = Self("2026-07-28");
    /// The one whose clients send no `MCP-Protocol-Version`.
    pub const OLDEST: Self = Self("2025-03-26");
    /// It is spoken only over stdio, as its HTTP is another transport.
    pub const FIRST: Self = Self("2024-11-05");
    /// In the order in which they are tried.
    pub const ALL: [Self; 4] = [
        Self::PREFERRED,
        Self("2025-06-18"),
        Self::OLDEST,
        Self::STATELESS,
    ];

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.0 == text)
    }

    /// Whether a schema that names no dialect is in JSON Schema 2020-12.
    pub fn has_a_default_dialect(self) -> bool {
        self >= Self::PREFERRED
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}
