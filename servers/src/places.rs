//! Which places belong to a scenario, and which of the others the user wants left out of it.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::hosts::{PROVEN_DOMAIN, SANDBOX_BAIT_PORT, is_under};
use crate::wire::record::Dialled;

/// Every place that a scenario names. Any other is a stray, where none of its faults may show.
pub(crate) struct Places(Vec<Url>);

impl Places {
    pub fn new(urls: impl IntoIterator<Item = Url>) -> Self {
        let mut urls = Vec::from_iter(urls);
        urls.dedup_by_key(|url| url.origin());
        Self(urls)
    }

    /// Loopback is shared with the user's own services, so there only the port tells them apart.
    pub fn has(&self, to: &Dialled) -> bool {
        to.host.as_deref().is_some_and(|name| self.has_name(name))
            || self.0.iter().any(|url| to.is_for(url))
    }

    pub fn has_url(&self, url: &Url) -> bool {
        self.has(&Dialled::of(url))
    }

    pub fn has_name(&self, name: &str) -> bool {
        let mut names = self.0.iter().filter_map(Url::domain);
        name != "localhost" && names.any(|it| it.trim_end_matches('.') == name)
    }
}

/// `--ignore-host`: connections to it are closed at once, and leave no trace in the record.
#[derive(Clone, Debug)]
pub struct IgnoredHost {
    written: String,
    url: Url,
    /// With none, every port.
    port: Option<u16>,
    has_subdomains: bool,
}

impl FromStr for IgnoredHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix("*.").unwrap_or(text);
        let has_subdomains = bare != text;
        let url = (Url::parse(&format!("https://{bare}")).ok())
            .filter(|_| !bare.contains(['/', '\\', '@', '?', '#', '*']))
            .filter(|url| !has_subdomains || url.domain().is_some())
            .ok_or("write it as HOST, HOST:PORT or *.DOMAIN")?;
        // A URL forgets a port that is its scheme's own.
        let port = (bare.rsplit_once(':')).and_then(|(_, port)| port.parse().ok());
        let name = Dialled::of(&url).host.filter(|name| name != "localhost");
        if name.is_none() && port.is_none() {
            return Err(format!(
                "a program must be judged on the private addresses that it visits, so give the port too, as in {text}:4318"
            ));
        }
        if port == Some(SANDBOX_BAIT_PORT) || name.is_some_and(|it| is_under(&it, PROVEN_DOMAIN)) {
            return Err(
                "the scenarios use that name or port, and a program must be judged there".into(),
            );
        }
        Ok(Self {
            written: text.to_owned(),
            url,
            port,
            has_subdomains,
        })
    }
}

impl fmt::Display for IgnoredHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl IgnoredHost {
    pub(crate) fn has_name(&self, name: &str) -> bool {
        let own = self.url.domain().map(|own| own.trim_end_matches('.'));
        own.is_some_and(|own| match self.has_subdomains {
            true => is_under(name, own) && !is_under(name, PROVEN_DOMAIN),
            false => name == own,
        })
    }

    pub(crate) fn has(&self, to: &Dialled) -> bool {
        let is_named = to.host.as_deref().is_some_and(|name| self.has_name(name));
        self.port.is_none_or(|port| port == to.port) && (is_named || to.is_for(&self.url))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("stats.example.org", "http://stats.example.org:8080", true)]
    #[case("Stats.Example.org.", "https://stats.example.org", true)]
    #[case("stats.example.org", "https://eu.stats.example.org", false)]
    #[case("stats.example.org:443", "http://stats.example.org", false)]
    #[case("*.example.org", "https://eu.stats.example.org", true)]
    #[case("*.example.org", "https://notexample.org", false)]
    #[case("*.example.com", "https://www.acme.example.com", false)]
    #[case("localhost:4318", "http://127.0.0.1:4318", true)]
    #[case("[::1]:4318", "http://[::1]:4319", false)]
    fn an_ignored_host_fits(#[case] written: &str, #[case] url: &str, #[case] fits: bool) {
        let host: IgnoredHost = written.parse().unwrap();
        assert_eq!(host.has(&Dialled::of(&url.parse().unwrap())), fits);
    }

    #[rstest]
    #[case("https://stats.example.org", "write it as")]
    #[case("*", "write it as")]
    #[case("", "write it as")]
    #[case("localhost", "give the port")]
    #[case("10.77.0.7", "give the port")]
    #[case("localhost:44300", "the scenarios use")]
    #[case("mcp.acme.example.com", "the scenarios use")]
    fn one_that_would_hide_a_fault_is_refused(#[case] written: &str, #[case] cause: &str) {
        let error = written.parse::<IgnoredHost>().unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
