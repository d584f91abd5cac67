//! The days on which a text says that the visit was made.

use jiff::civil::Date;

use super::Prose;
use super::times::date_at;
use super::token::{Kind, Tokens};

const OF_THE_VISIT: &str = "date dated times utc checked check visited visit tested run ran log \
    request requests";
/// Revisions of the protocol are dates too, and so are the ends of a certificate's life.
const OF_SOMETHING_ELSE: &str = "protocol protocolVersion revision version spec specification \
    since until expired expires certificate released last previous";

/// Each date that stands without a time, with the number of its statement.
pub fn of_the_visit(prose: &Prose) -> Vec<(Date, usize)> {
    let mut dates = Vec::new();
    for (number, statement) in prose.statements.iter().enumerate() {
        let tokens = &statement.tokens;
        for (place, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Date
                && token.is_asserted()
                && (tokens.before(place, 8).has_any(OF_THE_VISIT)
                    || tokens.onwards(place, 4).has_any("utc"))
                && !tokens.before(place, 8).has_any(OF_SOMETHING_ELSE)
            {
                dates.extend(date_at(token.text).map(|(date, _)| (date, number)));
            }
        }
    }
    dates
}
