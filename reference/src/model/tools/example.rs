//! Reads an example value out of an input's description.

const MAX_READ_BYTES: usize = 1_000;
const MAX_EXAMPLE_BYTES: usize = 100;
const LEADS: [&str; 8] = [
    "e.g.",
    "e.g",
    "eg.",
    "for example",
    "for instance",
    "such as",
    "example:",
    "examples:",
];
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];

pub fn example_in(description: &str) -> Option<&str> {
    let text = &description[..description.floor_char_boundary(MAX_READ_BYTES)];
    let lowered = text.to_ascii_lowercase();
    let after = |lead: &str| {
        Some(text[lowered.find(lead)? + lead.len()..].trim_start_matches([' ', ',', ':']))
    };
    let example = match LEADS.into_iter().find_map(after) {
        Some(rest) => quoted(rest).or_else(|| bare(rest)),
        // This word has too many other uses to be trusted without quotes.
        None => quoted(after(" like ")?),
    };
    example.filter(|it| (1..=MAX_EXAMPLE_BYTES).contains(&it.len()))
}

fn quoted(text: &str) -> Option<&str> {
    (QUOTES.iter()).find_map(|&(open, close)| Some(text.strip_prefix(open)?.split_once(close)?.0))
}

/// One word, or several with capitals, as in "New York". Anything longer is likely prose.
fn bare(text: &str) -> Option<&str> {
    let phrase = text.split([',', ';', ')', '\n']).next()?;
    let phrase = [". ", " or ", " and ", " for ", " ("]
        .iter()
        .fold(phrase, |phrase, end| {
            phrase.split_once(end).map_or(phrase, |(start, _)| start)
        });
    let phrase = phrase.trim().trim_end_matches('.');
    let is_name = phrase
        .split(' ')
        .all(|word| word.starts_with(char::is_uppercase));
    (is_name || !phrase.contains(' ')).then_some(phrase)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("IANA name (e.g., 'Europe/Oslo', 'UTC').", Some("Europe/Oslo"))]
    #[case("A town, such as New York or Oslo.", Some("New York"))]
    #[case("Example: docs/a.md. It must exist.", Some("docs/a.md"))]
    #[case("A code like `NO`", Some("NO"))]
    #[case("What you would like to find.", None)]
    #[case("A place, such as the town where you live.", None)]
    fn takes_a_value_and_never_prose(#[case] description: &str, #[case] example: Option<&str>) {
        assert_eq!(example_in(description), example);
    }
}
