//! What keeps secrets out of every output of every command.
//!
//! A secret is found by its shape, which [`masked`] does in any text, or by its value, which a
//! [`Redactor`] has learnt from what the user gave. The mark is that of any cut, so what is left is
//! still a quote.

mod given;
pub mod names;
mod redactor;
mod scan;
pub mod shapes;
mod url;

pub(crate) use self::given::{in_arguments, in_header};
pub use self::redactor::{Redactor, spellings};
pub use self::scan::masked;
pub(crate) use self::scan::{Form, MAX_SECRET_CHARS, mask_texts, masked_name, secrets};
pub use self::url::{distinct_url, in_url, masked_url};

pub const MARK: &str = "[...]";

/// `text` with the mark in each of `places`, which are in order and apart.
fn cut(text: &str, places: impl IntoIterator<Item = std::ops::Range<usize>>) -> String {
    let (mut kept, mut kept_to) = (String::new(), 0);
    for place in places {
        kept.extend([&text[kept_to..place.start], MARK]);
        kept_to = place.end;
    }
    kept + &text[kept_to..]
}
