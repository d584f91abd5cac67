//! Options that name a variable which holds a secret. A slip of the shell puts the secret itself in
//! the name's place, so a message repeats only what is plainly a name.

use std::env::VarError;

use anyhow::{Result, bail, ensure};
use http::{HeaderName, HeaderValue};

/// The name and the value of each `--header-env`.
pub(super) fn headers(given: &[String]) -> Result<Vec<(String, String)>> {
    let mut headers: Vec<(String, _)> = Vec::new();
    for pair in given {
        let (name, variable) = pair.split_once('=').unwrap_or_default();
        let (Ok(name), false) = (
            HeaderName::try_from(name),
            variable.trim_matches('=').is_empty(),
        ) else {
            bail!(
                "--header-env takes a header's name and a variable's name, such as X-API-Key=SHOP_KEY, and never the value"
            );
        };
        let option = format!("--header-env {name}");
        ensure!(
            headers.iter().all(|(other, _)| other != name.as_str()),
            "{option} is given twice"
        );
        let value = secret(&option, variable)?;
        ensure!(
            HeaderValue::try_from(&value).is_ok(),
            "{option}: the value holds a line break or another character that no header may hold"
        );
        headers.push((name.to_string(), value));
    }
    Ok(headers)
}

/// The variable's value, without the space or the line end that a secret store leaves around it.
pub(crate) fn secret(option: &str, variable: &str) -> Result<String> {
    let problem = match std::env::var(variable) {
        Ok(value) if !value.trim().is_empty() => return Ok(value.trim().to_owned()),
        Ok(_) => "is empty",
        Err(VarError::NotUnicode(_)) => "is not UTF-8",
        Err(VarError::NotPresent) if !is_plainly_a_name(variable) => {
            bail!("{option}: no variable has that name; give the name without $, and not its value")
        }
        Err(VarError::NotPresent) => "is not set",
    };
    bail!("{option}: the variable {variable} {problem}")
}

/// Words in capitals, such as `SHOP_KEY_2`. A key in capitals is one long word, or mixes in digits.
fn is_plainly_a_name(variable: &str) -> bool {
    variable.split('_').all(|word| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        letters.len() <= 12
            && word.len() <= letters.len() + 2
            && letters.bytes().all(|c| c.is_ascii_uppercase())
    })
}
