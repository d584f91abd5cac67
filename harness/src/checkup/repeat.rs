//! The command that makes a check again. It holds no secret, and writes no file.

use crate::base::text::shell_words;
use crate::evidence::{Given, Redactor};
use crate::run::repeat::with_variables;

const OUTPUTS: [&str; 9] = [
    "--save-tasks",
    "--format",
    "--json",
    "--junit",
    "--markdown",
    "--html",
    "--prompt",
    "--sarif",
    "--sarif-source",
];
/// Their values have been read as the names of variables.
const NAMING_VARIABLES: [&str; 3] = ["--header-env", "--client-secret-env", "--model-key-env"];
/// Their values may look like keys, and are public.
const PUBLIC: [&str; 7] = [
    "--model",
    "--client-id",
    "--scope",
    "--allow-writes",
    "--assume-read-only",
    "--revision",
    "--seed",
];

/// `arguments` are those after the program's name.
pub(crate) fn command(arguments: &[String], mut given: Given) -> String {
    let mut kept = Vec::new();
    let own = arguments.iter().take_while(|it| *it != "--").count();
    let (mut rest, command) = (arguments[..own].iter(), &arguments[own..]);
    given.add_words(command);
    while let Some(word) = rest.next() {
        let option = word.split('=').next().unwrap_or_default();
        if option == "--env" {
            let pair = word
                .strip_prefix("--env=")
                .or_else(|| rest.next().map(|it| &**it));
            let pair = pair.unwrap_or_default();
            if let Some((name, value)) = pair.split_once('=') {
                given.add_variable(name, value);
            }
            kept.extend([
                (option.to_owned(), true),
                (pair.to_owned(), !pair.contains('=')),
            ]);
            continue;
        }
        let is_safe = NAMING_VARIABLES.contains(&option) || PUBLIC.contains(&option);
        let has_a_value = (is_safe || OUTPUTS.contains(&option)) && option == word;
        let value = has_a_value.then(|| rest.next()).flatten();
        if !OUTPUTS.contains(&option) && word != "--update-baseline" {
            kept.extend(
                [word]
                    .into_iter()
                    .chain(value)
                    .map(|it| (it.clone(), is_safe)),
            );
        }
    }
    for (word, _) in kept.iter().filter(|(_, is_safe)| !is_safe) {
        given.add_words(std::slice::from_ref(word));
    }
    kept.extend(command.iter().map(|it| (it.clone(), false)));
    let redactor = Redactor::of_given(&given);
    let words = kept.iter().map(|(word, is_safe)| match is_safe {
        true => shell_words([word]),
        false => with_variables(word, &mut given, &redactor, &mut Vec::new()),
    });
    format!("coldconnect {}", Vec::from_iter(words).join(" "))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("U --html r.html --json=r.json --only contract", "U --only contract")]
    #[case("U --baseline b.toml --update-baseline", "U --baseline b.toml")]
    #[case(
        "U --header-env X-API-Key=SHOP_KEY",
        "U --header-env X-API-Key=SHOP_KEY"
    )]
    #[case("U --allow-writes add_*", "U --allow-writes 'add_*'")]
    #[case(
        "https://a.example/?api_key=hunter22",
        r#"'https://a.example/?api_key='"${API_KEY:?}""#
    )]
    #[case("--json r.json -- s --json", "-- s --json")]
    #[case(
        "--env A=1 --env=SHOP_KEY=hunter22 -- s --token hunter33",
        r#"--env A=1 --env SHOP_KEY="${SHOP_KEY:?}" -- s --token "${TOKEN:?}""#
    )]
    fn it_repeats_the_check_and_nothing_else(#[case] given: &str, #[case] printed: &str) {
        let words = Vec::from_iter(format!("check {given}").split(' ').map(String::from));
        assert_eq!(
            command(&words, Given::default()),
            format!("coldconnect check {printed}")
        );
    }
}
