//! Small tools for showing text that came from somewhere else.

pub(crate) use coldconnect_probe::{printable, printable_json};

/// At most `most` characters of `text`, and a mark if there were more.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `; did you mean X?` for the nearest of `known`, or nothing if none is near.
pub(crate) fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let given = clipped(given, 100).to_lowercase();
    let likeness = |name: &str| {
        let last_part = name.rsplit(['/', '.']).next().unwrap_or(name);
        let like = |name| strsim::normalized_damerau_levenshtein(&given, name);
        like(name).max(0.95 * like(last_part))
    };
    let nearest = known
        .into_iter()
        .map(|name| (likeness(name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= 0.6 => format!("; did you mean {name}?"),
        _ => String::new(),
    }
}

/// `3 requests`, `1 request`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// JSON as the libraries write it that escape all but ASCII.
pub(crate) fn ascii_only(json: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}

/// A command line that a POSIX shell reads back as these words.
pub(crate) fn shell_words<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted = |word: S| {
        let word = word.as_ref();
        if !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./:=@,+%".contains(c))
        {
            word.to_owned()
        } else if printable(word) == word {
            format!("'{}'", word.replace('\'', r"'\''"))
        } else {
            let byte = |byte: u8| match byte {
                b' '..=b'~' if byte != b'\'' && byte != b'\\' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("$'{}'", word.bytes().map(byte).collect::<String>())
        }
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("auth/helthy", "; did you mean auth/healthy?")]
    #[case("HEALTHY", "; did you mean auth/healthy?")]
    #[case("banana", "")]
    fn suggests_only_a_near_miss(#[case] given: &str, #[case] hint: &str) {
        assert_eq!(suggestion(given, ["auth/healthy", "down/reset"]), hint);
    }

    #[rstest]
    #[case("./probe", "./probe")]
    #[case("{url}", "'{url}'")]
    #[case("it's $HOME", r"'it'\''s $HOME'")]
    #[case("a\nb", r"$'a\012b'")]
    #[case("", "''")]
    fn quotes_for_a_shell(#[case] word: &str, #[case] quoted: &str) {
        assert_eq!(shell_words([word]), quoted);
    }
}
