//! The options that name models.

use std::sync::Arc;

use anyhow::{Result, bail};
use coldconnect_probe::assistant::Assistant;

use crate::cli::check::variables::secret;
use crate::models::{self, Choice};

#[derive(clap::Args)]
#[command(next_help_heading = "Models")]
pub(crate) struct ModelOptions {
    /// Let this model try a user's tasks, at openai, anthropic, gemini or ollama; up to three
    #[arg(long, value_name = "PROVIDER::NAME")]
    pub model: Vec<String>,

    /// Where the models are served, or one of them, such as http://127.0.0.1:8080/v1/ [default: at the provider]
    #[arg(long, value_name = "[MODEL=]URL", requires = "model")]
    model_url: Vec<String>,

    /// The variable that holds the key [default: the provider's usual one, but only at the provider and on localhost]
    #[arg(long, value_name = "[MODEL=]VARIABLE", requires = "model")]
    model_key_env: Vec<String>,
}

impl ModelOptions {
    /// For a command that takes just one.
    pub fn only_one(model: clap::Arg) -> clap::Arg {
        (model.required(true)).help("The model, at openai, anthropic, gemini or ollama")
    }

    pub fn open(&self, needs_keys: bool) -> Result<Vec<Arc<dyn Assistant>>> {
        let key =
            |(whose, variable): (_, String)| Ok((whose, secret("--model-key-env", &variable)?));
        let variables = self.model_key_env.iter().filter(|_| needs_keys);
        models::open(&Choice {
            models: self.model.clone(),
            urls: self.model_url.iter().map(|it| addressed(it)).collect(),
            keys: variables
                .map(|it| key(addressed(it)))
                .collect::<Result<_>>()?,
            needs_keys,
        })
    }

    pub fn open_one(&self) -> Result<Arc<dyn Assistant>> {
        match &self.open(true)?[..] {
            [model] => Ok(model.clone()),
            _ => bail!("give one --model; `coldconnect compare` sets several runs side by side"),
        }
    }

    /// The same options, for another process.
    pub fn words(&self) -> Vec<String> {
        let options = [
            ("--model", &self.model),
            ("--model-url", &self.model_url),
            ("--model-key-env", &self.model_key_env),
        ];
        let mut words = Vec::new();
        for (option, values) in options {
            words.extend(values.iter().flat_map(|it| [option.to_owned(), it.clone()]));
        }
        words
    }
}

/// The model or the provider that a value is for, if it names one, and the value.
fn addressed(given: &str) -> (Option<String>, String) {
    match given
        .split_once('=')
        .filter(|(whose, _)| !whose.contains("://"))
    {
        Some((whose, value)) => (Some(whose.to_owned()), value.to_owned()),
        None => (None, given.to_owned()),
    }
}
