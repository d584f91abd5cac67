//! The entries of a request log.

mod entry;
mod groups;
mod reader;

pub use self::entry::{Entry, Place, Standing};
use self::groups::Marks;
use super::Prose;

/// The log read from the top and from the bottom. They differ where a line could belong to the
/// entry above it or to the one below, and a log has one layout throughout.
pub fn readings<'a>(prose: &Prose<'a>) -> [Vec<Entry<'a>>; 2] {
    let marks = Marks::of(prose);
    [false, true].map(|is_backwards| marks.entries(&marks.grouped(is_backwards)))
}
