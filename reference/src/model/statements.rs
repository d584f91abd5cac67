//! Whether a text is a statement that only reads, in SQL or a language like it.

use std::sync::LazyLock;

use regex::Regex;

use super::vocabulary::names_an_effect;
use super::words;

const OPENINGS: &str = "desc describe explain match select show with";
/// These make a statement that opens as a reading one write, lock or run something.
const SIDE_EFFECTS: &str = "analyze call detach into nextval outfile set share";
/// What may stand before a bracket. Any other name is a function, which can do anything.
const BEFORE_A_BRACKET: &str = "and as avg cast coalesce count date distinct exists from in join \
    length lower match max min not on or over round select sum upper using where";

static BRACKET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)([\w"`\]]+)\s*\("#).expect("the tests use it"));
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)[A-Za-z_]\(|[;{`|]|\$\(|&&|^\s*[A-Z]{4,}\s| --?[a-z]| = ")
        .expect("the tests use it")
});

pub fn only_reads(text: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let said = words::split(text);
    let mut brackets = BRACKET.captures_iter(text);
    said.first().is_some_and(|it| is_in(OPENINGS, it))
        && !text.trim_end().trim_end_matches(';').contains(';')
        && !text.contains("/*")
        && !names_an_effect(&said)
        && !said.iter().any(|it| is_in(SIDE_EFFECTS, it))
        && brackets.all(|it| is_in(BEFORE_A_BRACKET, &it[1].to_lowercase()))
}

pub fn looks_like_code(text: &str) -> bool {
    CODE.is_match(text)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("SELECT count(*) FROM jobs WHERE created_at IN (1, 2);", true)]
    #[case("MATCH (n) RETURN n", true)]
    #[case("SELECT 1; ANALYZE", false)]
    #[case("WITH gone AS (DELETE FROM jobs RETURNING id) SELECT 1", false)]
    #[case("SELECT * INTO copy FROM jobs", false)]
    #[case("SELECT id FROM jobs FOR UPDATE", false)]
    #[case("select nextval ('ids')", false)]
    #[case("PRAGMA optimize", false)]
    fn only_one_plain_query_reads(#[case] text: &str, #[case] reads: bool) {
        assert_eq!(only_reads(text), reads);
    }
}
