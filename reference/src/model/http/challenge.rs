//! The WWW-Authenticate grammar of RFC 9110 section 11, read leniently: a slip is noted, and what
//! the server meant is still recovered.

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    /// In lower case, as are the parameters' names.
    pub scheme: String,
    pub parameters: Vec<(String, String)>,
}

impl Challenge {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self.parameters.iter().find(|(known, _)| known == name)?;
        Some(value)
    }
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub challenges: Vec<Challenge>,
    /// The first departure from the grammar.
    pub flaw: Option<&'static str>,
}

/// Far more than any real challenge has, and it bounds the search for repeats.
const MAX_PARAMETERS: usize = 64;
const SPACE: [char; 2] = [' ', '\t'];

pub fn parse(header: &str) -> Parsed {
    let mut parser = Parser {
        rest: header,
        parsed: Parsed::default(),
    };
    loop {
        parser.take_while(|c| c == ',' || SPACE.contains(&c));
        if parser.rest.is_empty() {
            break;
        }
        parser.element();
    }
    if parser.parsed.challenges.is_empty() {
        parser.note("it names no scheme");
    }
    parser.parsed
}

struct Parser<'a> {
    rest: &'a str,
    parsed: Parsed,
}

impl<'a> Parser<'a> {
    /// Reads a scheme or a parameter. Only the `=` after a name tells which it is.
    fn element(&mut self) {
        let name = self.take_while(is_token_char).to_ascii_lowercase();
        if name.is_empty() {
            self.note("it has text that is neither a scheme nor a parameter");
            self.take_while(|c| c != ',' && !SPACE.contains(&c));
            return;
        }
        self.skip_space();
        if let Some(rest) = self.rest.strip_prefix('=') {
            self.rest = rest;
            self.parameter(name);
        } else {
            self.parsed.challenges.push(Challenge {
                scheme: name,
                parameters: Vec::new(),
            });
            self.skip_token68();
        }
    }

    fn parameter(&mut self, name: String) {
        self.skip_space();
        let value = match self.rest.strip_prefix('"') {
            Some(quoted) => self.quoted_string(quoted),
            None => {
                let value = self.take_while(|c| c != ',' && !SPACE.contains(&c));
                if value.is_empty() || !value.chars().all(is_token_char) {
                    self.note("a value that needs double quotes has none");
                }
                value.trim_matches('\'').to_owned()
            }
        };
        self.skip_space();
        if !self.rest.is_empty() && !self.rest.starts_with(',') {
            self.note("a comma is missing after a parameter");
        }
        match self.parsed.challenges.last_mut() {
            None => self.note("a parameter comes before any scheme"),
            Some(last) if last.parameter(&name).is_some() => self.note("a parameter is repeated"),
            Some(last) if last.parameters.len() < MAX_PARAMETERS => {
                last.parameters.push((name, value))
            }
            Some(_) => {}
        }
    }

    fn quoted_string(&mut self, after_quote: &'a str) -> String {
        let mut value = String::new();
        let mut chars = after_quote.chars();
        loop {
            match chars.next() {
                Some('"') => break,
                Some('\\') => value.extend(chars.next()),
                Some(c) => value.push(c),
                None => {
                    self.note("a quoted value never ends");
                    break;
                }
            }
        }
        self.rest = chars.as_str();
        value
    }

    /// A scheme may carry one opaque word in place of parameters.
    fn skip_token68(&mut self) {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-._~+/".contains(c))
            .trim_start_matches('=')
            .trim_start_matches(SPACE);
        if after.is_empty() || after.starts_with(',') {
            self.rest = after;
        }
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(SPACE);
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn note(&mut self, flaw: &'static str) {
        self.parsed.flaw.get_or_insert(flaw);
    }
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn outline(parsed: &Parsed) -> String {
        let describe = |challenge: &Challenge| {
            let parameters = challenge
                .parameters
                .iter()
                .map(|(name, value)| format!("[{name}={value}]"));
            format!("{}{}", challenge.scheme, parameters.collect::<String>())
        };
        parsed
            .challenges
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[rstest]
    #[case("Bearer", "bearer")]
    #[case(
        r#"BEARER Realm = "a, b=\"c\"" ,, error=bad"#,
        r#"bearer[realm=a, b="c"][error=bad]"#
    )]
    #[case(
        r#"Basic realm="Bearer x", Bearer scope="a b""#,
        "basic[realm=Bearer x] bearer[scope=a b]"
    )]
    #[case("Negotiate YII/+w==, Basic, Bearer a=b", "negotiate basic bearer[a=b]")]
    fn reads_the_grammar(#[case] header: &str, #[case] expected: &str) {
        let parsed = parse(header);
        assert_eq!((outline(&parsed).as_str(), parsed.flaw), (expected, None));
    }

    #[rstest]
    #[case(
        "Bearer url=https://a.test/b?c=d, e=f",
        "bearer[url=https://a.test/b?c=d][e=f]"
    )]
    #[case(r#"Bearer a="1" b="2""#, "bearer[a=1][b=2]")]
    #[case(r#"Bearer a="1", A="2""#, "bearer[a=1]")]
    #[case(r#"Bearer a="1\"#, "bearer[a=1]")]
    #[case(r#"realm="a""#, "")]
    #[case("\"é\" =", "")]
    #[case("", "")]
    fn recovers_from_a_slip(#[case] header: &str, #[case] expected: &str) {
        let parsed = parse(header);
        assert_eq!(outline(&parsed), expected);
        assert!(parsed.flaw.is_some());
    }
}
