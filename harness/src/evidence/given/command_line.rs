//! Finds the secrets in a command line whose options are not known.

use coldconnect_probe::secrets;

use super::{Found, names, shapes};

/// Of scripts within scripts.
const MOST_DEPTH: usize = 4;
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "apikey ", "api-key "];
const OPERATORS: [char; 7] = [';', '&', '|', '(', ')', '<', '>'];
const USER_OPTIONS: [&str; 5] = ["-u", "-U", "--user", "--proxy-user", "--login"];
/// Each takes a password, a key or a token in some tools, and something harmless in others.
const DOUBTFUL_OPTIONS: [&str; 4] = ["-p", "-k", "-t", "-a"];
const PLACEHOLDERS: [&str; 5] = ["{url}", "{domain}", "{ca}", "{proxy}", "{report}"];

pub(super) fn in_words(words: &[String]) -> Vec<Found> {
    let mut search = Search::default();
    search.words(words);
    search.found
}

pub(super) fn in_script(line: &str) -> Vec<Found> {
    let mut search = Search::default();
    search.script(line);
    search.found
}

fn found(name: &str, value: &str) -> Found {
    Found {
        variable: names::for_a_shell(name),
        value: value.to_owned(),
    }
}

/// The password of each URL, or else its user's name, which then is all of the credential.
pub(super) fn in_urls(text: &str) -> impl Iterator<Item = Found> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(['/', ' ', '"', '\'']).next()?;
        let (userinfo, _) = authority.rsplit_once('@')?;
        let value = userinfo.split_once(':').map(|(_, password)| password);
        let value = value.filter(|it| !it.is_empty()).unwrap_or(userinfo);
        (!value.is_empty() && value != "git").then(|| found("PASSWORD", value))
    })
}

/// What follows `Bearer` and its kind, at the start of a value.
pub(super) fn after_schemes(value: &str) -> Option<Found> {
    let rest = without_scheme(value);
    (rest.len() < value.len() && !rest.is_empty()).then(|| found("TOKEN", rest))
}

fn without_scheme(value: &str) -> &str {
    let rest = |scheme: &&str| {
        let (start, rest) = value.split_at_checked(scheme.len())?;
        start
            .eq_ignore_ascii_case(scheme)
            .then(|| rest.trim_start())
    };
    SCHEMES.iter().find_map(rest).unwrap_or(value)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

/// Such as the `-c` of `sh` and the `-e` of `node`.
fn takes_a_script(option: &str) -> bool {
    option == "--adapter"
        || (option.starts_with('-') && option.len() <= 4 && option.ends_with(['c', 'e']))
}

#[derive(Default)]
struct Search {
    found: Vec<Found>,
    /// How many scripts deep the words are.
    depth: usize,
}

impl Search {
    fn words(&mut self, words: &[String]) {
        let mut option = "";
        for word in words {
            if option.starts_with('-') && !option.contains('=') && !word.starts_with("--") {
                self.value_of(option, word);
            }
            // The first word of a script may look like `NAME=value`, with the rest for its value.
            if takes_a_script(option) && word.contains(char::is_whitespace) {
                self.script(word);
            } else {
                self.word(word);
            }
            option = word;
        }
    }

    fn script(&mut self, line: &str) {
        if self.depth == MOST_DEPTH {
            return self.text(line);
        }
        let plainly = || line.split_whitespace().map(String::from).collect();
        let words: Vec<_> = shlex::split(line).unwrap_or_else(plainly);
        // The lexer knows no operators, so a word may run on into the next command.
        let has_no_quotes = |word: &str| (line.split_whitespace()).any(|written| written == word);
        let mut parted = Vec::new();
        for word in words {
            match word.contains(OPERATORS) && has_no_quotes(&word) {
                true => parted.extend(word.split(OPERATORS).map(String::from)),
                false => parted.push(word.trim_end_matches(';').to_owned()),
            }
        }
        let before = self.found.len();
        self.depth += 1;
        self.words(&parted);
        self.text(line);
        self.depth -= 1;
        // Quoting has respelt a secret, so only the whole line can be kept out of a command.
        let mut within = self.found[before..].iter();
        if within.any(|secret| !line.contains(&secret.value)) {
            self.found.push(found("SECRET_COMMAND", line));
        }
    }

    fn word(&mut self, word: &str) {
        // A URL has rules of its own, which leave its host and its ordinary path alone.
        let is_web = word.starts_with("http://") || word.starts_with("https://");
        if is_web && !word.contains(char::is_whitespace) {
            for (name, place) in secrets::in_url(word) {
                let value = &word[place];
                let is_expanded = self.depth > 0 && value.starts_with(['$', '`']);
                if !is_expanded && !PLACEHOLDERS.iter().any(|it| value.contains(it)) {
                    self.found.push(found(name, value));
                }
            }
            return;
        }
        let name_end = word.find(|c| !is_in_name(c)).unwrap_or(word.len());
        match word.split_at(name_end) {
            (name, rest) if !name.is_empty() && rest.starts_with(['=', ':']) => {
                let value = rest[1..].trim_start();
                if !rest.starts_with("://") {
                    self.value_of(name, value);
                }
                if let Some(pair) = word.strip_prefix("-u").filter(|_| rest.starts_with(':')) {
                    self.value_of("-u", pair);
                }
                // As in `--header=Authorization: Bearer …`.
                if name.starts_with('-') && !value.starts_with('-') {
                    self.word(value);
                }
            }
            _ => {}
        }
        if word.contains(char::is_whitespace) {
            self.script(word);
        } else {
            self.text(word);
        }
    }

    /// All of `value` belongs to the option, variable or header `name`.
    fn value_of(&mut self, name: &str, value: &str) {
        let has = |is_it: fn(&u8) -> bool| value.as_bytes().iter().any(is_it);
        if USER_OPTIONS.contains(&name) && !value.contains("://") {
            if let Some((user, password)) = value.split_once(':') {
                // An empty password makes the name the key.
                self.add(
                    "PASSWORD",
                    if password.is_empty() { user } else { password },
                );
            }
        } else if DOUBTFUL_OPTIONS.contains(&name) {
            let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
            if is_mixed && !shapes::is_plainly_harmless(value) {
                self.add("SECRET", value);
            }
        } else if names::is_secret(name) && !value.starts_with("https://") {
            self.add(name, without_scheme(value));
            if name.eq_ignore_ascii_case("cookie") || name == "--cookie" {
                for (name, value) in value.split(';').filter_map(|it| it.split_once('=')) {
                    if !shapes::is_plainly_harmless(value) {
                        self.add(name.trim(), value);
                    }
                }
            }
            if let Some((_, password)) = value.split_once(':').filter(|_| name.ends_with("auth")) {
                self.add("PASSWORD", password);
            }
        }
    }

    /// Text of any syntax: JSON, a query, a connection string, or a program.
    fn text(&mut self, text: &str) {
        for secret in in_urls(text) {
            self.add(&secret.variable, &secret.value);
        }
        let is_filler = |c: char| " \"'\\".contains(c);
        let ends_a_value = |c: char| c.is_whitespace() || "\"'\\&;,|<>)}#".contains(c);
        let mut end_of_last = 0;
        for (place, _) in text.match_indices(['=', ':']) {
            if place < end_of_last {
                continue;
            }
            let before = text[..place].trim_end_matches(is_filler);
            let name = before.rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
            let after = text[place + 1..].trim_start_matches(is_filler);
            let bare = without_scheme(after);
            if (names::is_secret(name) || bare.len() < after.len())
                && !bare.starts_with(['{', '[', '/', '-'])
            {
                // Between quotes, only the closing quote ends it.
                let opening = text[..text.len() - after.len()].chars().next_back();
                let value = match opening.filter(|c| "\"'".contains(*c)) {
                    Some(quote) => bare.split([quote, '\\']).next(),
                    None => bare.split(ends_a_value).next(),
                };
                let value = value.unwrap_or_default();
                end_of_last = text.len() - bare.len() + value.len();
                self.add(name, value);
            }
        }
        let tokens = text.split(|c: char| !is_in_name(c) && !"+/~".contains(c));
        for token in tokens.filter(|token| token.len() >= 12 && !shapes::is_path(token)) {
            // In a URL a slash parts the key from the rest, and in base64 it belongs to the key.
            let is_url = token.starts_with("//") || token.contains('.');
            for part in token.split(|c| c == '/' && is_url) {
                if shapes::may_be_a_key(part) || shapes::looks_random(part) {
                    self.add("SECRET", part);
                }
            }
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        let is_expanded = self.depth > 0 && value.starts_with(['$', '`']);
        let is_short_option = value.starts_with('-') && value.len() == 2;
        let stands_for_something = PLACEHOLDERS.iter().any(|it| value.contains(it));
        if !(is_expanded
            || is_short_option
            || stands_for_something
            || shapes::is_keyword(value)
            || shapes::is_path(value))
        {
            self.found.push(found(name, value));
        }
    }
}
