//! From the options to each model's URL and key. A key goes only where the user expects it to.

use anyhow::{Context, Result, bail, ensure};
use http::HeaderValue;
use url::Url;

use super::Choice;
use super::provider::{Format, PROVIDERS, Provider};
use crate::base::text::{clipped, suggestion};
use crate::base::urls::{is_in_the_clear, is_loopback};

const MOST_MODELS: usize = 3;

pub(super) struct Endpoint {
    /// `provider::model`.
    pub name: String,
    pub model: String,
    pub format: Format,
    pub url: Url,
    pub key: Option<String>,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn all(choice: &Choice, variables: Variables) -> Result<Vec<Endpoint>> {
    let names = &choice.models;
    ensure!(
        names.len() <= MOST_MODELS,
        "give --model at most {MOST_MODELS} times"
    );
    let parts: Vec<_> = names.iter().map(|it| parse(it)).collect::<Result<_>>()?;
    let urls = shared_out("--model-url", &choice.urls, names)?;
    let keys = shared_out("--model-key-env", &choice.keys, names)?;
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for (place, (provider, model)) in parts.into_iter().enumerate() {
        let name = &names[place];
        // Two models that agree count for more than one.
        ensure!(
            !names[..place].contains(name),
            "--model {name} is given twice"
        );
        let home = Url::parse(provider.home)?;
        let base = urls[place].map_or(Ok(home.clone()), |it| base_url(it, &home))?;
        let is_home = base.origin() == home.origin();
        let key = match keys[place] {
            Some(key) => Some(key.to_owned()),
            None if is_home || is_loopback(&base) => {
                let mut usual = provider.key_variables.iter().filter_map(|it| variables(it));
                usual
                    .find(|it| !it.trim().is_empty())
                    .map(|it| it.trim().to_owned())
            }
            None => None,
        };
        if let Some(variable) = provider.url_variable.filter(|it| variables(it).is_some()) {
            ensure!(
                urls[place].is_some(),
                "{variable} is set, so your key may be for another host; say where {name} is with --model-url, such as {home}"
            );
        }
        if let (None, Some(variable)) = (&key, provider.key_variables.first()) {
            ensure!(
                !is_home || !choice.needs_keys,
                "--model {name} needs a key in {variable}, or the --model-url of a server of your own"
            );
        }
        if let Some(key) = &key {
            ensure!(
                !is_in_the_clear(&base),
                "the key of {name} would cross the network without TLS; give an https URL"
            );
            ensure!(
                HeaderValue::from_str(key).is_ok(),
                "the key of {name} holds a line break or another character that no header may hold"
            );
        }
        let format = if is_home {
            provider.at_home
        } else {
            provider.elsewhere
        };
        endpoints.push(Endpoint {
            name: name.clone(),
            model: model.to_owned(),
            format,
            url: format.url(&base, model),
            key,
        });
    }
    if let [(None, key)] = &choice.keys[..] {
        let mut holders = endpoints.iter().filter(|it| it.key.as_ref() == Some(key));
        let first = holders.next().map(|it| it.url.origin());
        ensure!(
            holders.all(|it| Some(it.url.origin()) == first),
            "--model-key-env would send one key to several hosts; write it as PROVIDER::NAME=VARIABLE"
        );
    }
    Ok(endpoints)
}

fn parse(name: &str) -> Result<(&'static Provider, &str)> {
    let known = Vec::from_iter(PROVIDERS.iter().map(|it| it.name));
    let is_plain = |model: &str| !model.is_empty() && model.chars().all(|c| c.is_ascii_graphic());
    let Some((provider, model)) = name.split_once("::").filter(|(_, model)| is_plain(model)) else {
        bail!(
            "--model {:?} is not PROVIDER::NAME, such as ollama::qwen3:8b; the providers are {}",
            clipped(name, 100),
            known.join(", ")
        );
    };
    let found = PROVIDERS.iter().find(|it| it.name == provider).with_context(|| {
        format!(
            "--model: no provider {:?}{} (there are {}; for any server that speaks OpenAI's API, give openai::NAME and --model-url)",
            clipped(provider, 100),
            suggestion(provider, known.iter().copied()),
            known.join(", ")
        )
    })?;
    Ok((found, model))
}

/// The value for each model: the one that names it, else the one that names its provider, else a
/// bare one. No message repeats a value, which may be a secret.
fn shared_out<'a>(
    option: &str,
    given: &'a [(Option<String>, String)],
    models: &[String],
) -> Result<Vec<Option<&'a str>>> {
    let provider = |model: &str| model.split("::").next().unwrap_or_default().to_owned();
    for (place, (whose, _)) in given.iter().enumerate() {
        let Some(whose) = whose else { continue };
        ensure!(
            models
                .iter()
                .any(|it| it == whose || provider(it) == *whose),
            "{option}: what stands before = is no --model, and no provider of one"
        );
        ensure!(
            given[..place]
                .iter()
                .all(|(other, _)| other.as_ref() != Some(whose)),
            "{option} is given twice for {whose}"
        );
    }
    let values = |whose: Option<String>| {
        (given.iter().filter(move |it| it.0 == whose)).map(|it| it.1.as_str())
    };
    let bare = Vec::from_iter(values(None));
    ensure!(
        bare.len() <= 1 || bare.len() == models.len(),
        "give {option} once for all models, once for each in their order, or as PROVIDER::NAME=VALUE"
    );
    let value = |(place, model): (usize, &String)| {
        let mut own = values(Some(model.clone())).chain(values(Some(provider(model))));
        own.next().or(bare.get(place).or(bare.first()).copied())
    };
    Ok(models.iter().enumerate().map(value).collect())
}

fn base_url(given: &str, home: &Url) -> Result<Url> {
    let url = Url::parse(given)
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"));
    let mut url =
        url.context("--model-url takes a URL in full, such as http://127.0.0.1:8080/v1/")?;
    ensure!(
        url.username().is_empty() && url.password().is_none() && url.query().is_none(),
        "--model-url takes no user, password or query; give a key with --model-key-env"
    );
    if url.path() == "/" {
        url.set_path(home.path());
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// Each endpoint as its URL and its key, or the error.
    fn resolved(models: &str, urls: &str, keys: &str, set: &str) -> String {
        let pair = |word: &str| match word.split_once('>') {
            Some((whose, value)) => (Some(whose.to_owned()), value.to_owned()),
            None => (None, word.to_owned()),
        };
        let choice = Choice {
            models: models.split(' ').map(String::from).collect(),
            urls: urls.split_whitespace().map(pair).collect(),
            keys: keys.split_whitespace().map(pair).collect(),
            needs_keys: true,
        };
        let variables = |name: &str| set.contains(name).then(|| format!("{name}\n"));
        let shown = |it: &Endpoint| format!("{} {}", it.url, it.key.as_deref().unwrap_or("-"));
        match all(&choice, &variables) {
            Ok(endpoints) => Vec::from_iter(endpoints.iter().map(shown)).join(", "),
            Err(error) => error.to_string(),
        }
    }

    #[rstest]
    #[case(
        "openai::m",
        "",
        "",
        "https://api.openai.com/v1/responses OPENAI_API_KEY"
    )]
    #[case(
        "gemini::models/m",
        "",
        "",
        "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent GOOGLE_API_KEY"
    )]
    #[case("ollama::q:8b", "", "", "http://127.0.0.1:11434/api/chat -")]
    #[case(
        "openai::m",
        "http://[::1]:8",
        "",
        "http://[::1]:8/v1/chat/completions OPENAI_API_KEY"
    )]
    #[case(
        "openai::m",
        "https://a.example/x/chat/completions",
        "",
        "https://a.example/x/chat/completions -"
    )]
    #[case(
        "openai::m",
        "http://api.openai.com/v1",
        "",
        "http://api.openai.com/v1/chat/completions -"
    )]
    #[case(
        "openai::m",
        "https://a.example/v2",
        "own",
        "https://a.example/v2/chat/completions own"
    )]
    #[case(
        "openai::m ollama::n",
        "ollama>http://a.example",
        "",
        "https://api.openai.com/v1/responses OPENAI_API_KEY, http://a.example/api/chat -"
    )]
    #[case(
        "ollama::m ollama::n",
        "https://a.example https://b.example",
        "ollama::n>own",
        "https://a.example/api/chat -, https://b.example/api/chat own"
    )]
    fn a_key_goes_only_where_it_belongs(
        #[case] models: &str,
        #[case] urls: &str,
        #[case] keys: &str,
        #[case] expected: &str,
    ) {
        assert_eq!(
            resolved(models, urls, keys, "OPENAI_API_KEY GOOGLE_API_KEY"),
            expected
        );
    }

    #[rstest]
    #[case("gpt-5", "", "", "is not PROVIDER::NAME")]
    #[case("ollama::", "", "", "is not PROVIDER::NAME")]
    #[case("antropic::m", "", "", "did you mean anthropic?")]
    #[case("anthropic::m", "", "", "needs a key in ANTHROPIC_API_KEY")]
    #[case("openai::m", "", "", "OPENAI_BASE_URL is set")]
    #[case("ollama::m ollama::m", "", "", "given twice")]
    #[case("ollama::a ollama::b ollama::c ollama::d", "", "", "at most 3")]
    #[case("ollama::m", "localhost:8080", "", "a URL in full")]
    #[case(
        "ollama::m",
        "https://a.example/?key=1",
        "",
        "no user, password or query"
    )]
    #[case("ollama::m", "gemini>https://a.example", "", "is no --model")]
    #[case(
        "ollama::m",
        "https://a.example https://b.example",
        "",
        "once for all models"
    )]
    #[case("ollama::m", "http://a.example", "own", "without TLS")]
    #[case("ollama::m gemini::n", "", "own", "one key to several hosts")]
    fn a_slip_is_refused(
        #[case] models: &str,
        #[case] urls: &str,
        #[case] keys: &str,
        #[case] expected: &str,
    ) {
        let said = resolved(models, urls, keys, "OPENAI_API_KEY OPENAI_BASE_URL");
        assert!(said.contains(expected), "{said}");
    }
}
