//! Where each provider lives, and how it is addressed.

use url::Url;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    /// OpenAI's Chat Completions, which most other servers speak too.
    Chat,
    /// OpenAI's newer API. Its reasoning models take tools only there.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

pub(super) struct Provider {
    pub name: &'static str,
    pub home: &'static str,
    pub at_home: Format,
    pub elsewhere: Format,
    /// The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// With this, the provider's own libraries send that key to another host.
    pub url_variable: Option<&'static str>,
}

const OPENAI: Provider = Provider {
    name: "openai",
    home: "https://api.openai.com/v1/",
    at_home: Format::Responses,
    elsewhere: Format::Chat,
    key_variables: &["OPENAI_API_KEY"],
    url_variable: Some("OPENAI_BASE_URL"),
};

pub(super) static PROVIDERS: [Provider; 5] = [
    OPENAI,
    Provider {
        name: "openai-responses",
        elsewhere: Format::Responses,
        ..OPENAI
    },
    Provider {
        name: "anthropic",
        home: "https://api.anthropic.com/v1/",
        at_home: Format::Anthropic,
        elsewhere: Format::Anthropic,
        key_variables: &["ANTHROPIC_API_KEY"],
        url_variable: Some("ANTHROPIC_BASE_URL"),
    },
    Provider {
        name: "gemini",
        home: "https://generativelanguage.googleapis.com/v1beta/",
        at_home: Format::Gemini,
        elsewhere: Format::Gemini,
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
    },
    Provider {
        name: "ollama",
        home: "http://127.0.0.1:11434/",
        at_home: Format::Ollama,
        elsewhere: Format::Ollama,
        key_variables: &[],
        url_variable: None,
    },
];

impl Format {
    /// Where a talk is posted. `base` may be that URL already.
    pub fn url(self, base: &Url, model: &str) -> Url {
        let rest = match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Anthropic => "/messages",
            Self::Gemini => &format!(
                "/models/{}:generateContent",
                model.trim_start_matches("models/")
            ),
            Self::Ollama => "/api/chat",
        };
        let start = base.path().trim_end_matches('/').trim_end_matches(rest);
        let mut url = base.clone();
        url.set_path(&format!("{start}{rest}"));
        url
    }

    pub fn key_header(self, key: &str) -> (&'static str, String) {
        match self {
            Self::Anthropic => ("x-api-key", key.to_owned()),
            Self::Gemini => ("x-goog-api-key", key.to_owned()),
            _ => ("authorization", format!("Bearer {key}")),
        }
    }
}
