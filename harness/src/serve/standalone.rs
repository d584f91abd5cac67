use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use coldconnect_servers::{PROVEN_DOMAIN, Servers, Setting};
use tokio::net::TcpListener;

use crate::base::console::{DIM, print};
use crate::base::release::Release;
use crate::base::text::{printable, shell_words};
use crate::judge::Terms;
use crate::judge::profile::{self, Profile};
use crate::lab::for_a_tester;
use crate::lab::network::{Proxy, accept_all, bind_localhost};
use crate::lab::{LONGEST_HOLD, scenario_seed, seed_or_random};
use crate::serve::tour::tour;
use crate::serve::{LiveLog, ScenarioChoice, ServedScenario, curl};

pub(crate) struct Settings {
    pub subject: ScenarioChoice,
    /// On `http://localhost`, with no proxy.
    pub plain: bool,
    pub port: Option<u16>,
    pub seed: Option<u64>,
}

/// How clients come in.
enum Entrance {
    Proxy(Proxy),
    Plain(Vec<TcpListener>),
}

pub(crate) async fn execute(settings: Settings) -> Result<ExitCode> {
    let subject = settings.subject.load()?;
    refuse_what_cannot_be_shown(&subject, settings.plain)?;
    let seed = seed_or_random(settings.seed);
    let setting = Setting::new(scenario_seed(seed, &subject.scenario.id))
        .context("cannot make a certificate authority")?
        .with_hold(LONGEST_HOLD);
    let port = settings.port.unwrap_or(0);
    let (entrance, setting) = Entrance::open(settings.plain, port, setting)
        .await
        .with_context(|| format!("cannot listen on loopback port {port}"))?;
    let servers = Servers::new(&subject.config, &setting)?;

    let folder =
        tempfile::TempDir::with_prefix("coldconnect-").context("cannot make a temporary folder")?;
    let ca_file = folder.path().join("ca.pem");
    let mut facts = vec![("endpoint", servers.url().to_owned())];
    if let Entrance::Proxy(proxy) = &entrance {
        std::fs::write(&ca_file, setting.ca_pem())
            .with_context(|| ca_file.display().to_string())?;
        facts.extend([
            ("domain", PROVEN_DOMAIN.to_owned()),
            ("proxy", proxy.url()),
            ("CA file", ca_file.display().to_string()),
        ]);
    }
    let mut terms = Terms::under(profile::CORE)?;
    if subject.config.is_for_a_client() {
        let name = match subject.scenario.subject {
            coldconnect_scenarios::Subject::HostedClient => profile::HOSTED_CLIENT,
            coldconnect_scenarios::Subject::Tester => profile::TESTER,
            _ => profile::CLIENT,
        };
        terms.profile = Profile::load(name, &Release::current())?;
        // In a file, as no output holds a secret.
        let file = folder.path().join("client.env");
        let line = |(name, value)| format!("export {name}={}\n", shell_words([value]));
        let more = for_a_tester(&subject.scenario.expectation);
        let more = more.iter().map(|it| (it.name.as_str(), it.value.clone()));
        let variables = servers.client_variables();
        let lines: String = more.chain(variables).map(line).collect();
        std::fs::write(&file, lines).with_context(|| file.display().to_string())?;
        facts.push(("variables", file.display().to_string()));
    }
    facts.push(("seed", seed.to_string()));
    let facts: String = facts
        .iter()
        .map(|(name, value)| format!("  {name:<9} {}\n", printable(value)))
        .collect();
    let lines = curl::lines(
        &tour(&subject.config, &setting).await?,
        &entrance.curl_options(&ca_file),
        &folder.path().join("headers"),
    );
    print(&format!(
        "{}\n{facts}\nTry these, in order:\n\n{}\n\n{DIM}Requests follow, with any rule for {}s that they break. Ctrl-C stops.{DIM:#}\n",
        subject.introduction(&setting).await?,
        lines.join("\n\n"),
        terms.noun(),
    ))?;

    let mut log = LiveLog::new(servers.clone(), Some(terms));
    log.is_plain = settings.plain;
    log.allowed_writes = subject.scenario.expectation.allow_writes.clone();
    match entrance.serve_during(&servers, log.follow(print)).await? {}
}

fn refuse_what_cannot_be_shown(subject: &ServedScenario, is_plain: bool) -> Result<()> {
    let id = &subject.scenario.id;
    let needs_the_sandbox = subject.config.why_not_behind_a_proxy();
    let instead = match needs_the_sandbox {
        Some(_) => "use `coldconnect exec`, which has the sandbox",
        None => "leave --plain out",
    };
    if is_plain && let Some(why) = subject.config.why_not_plain() {
        bail!("--plain cannot show {id}: {why}; {instead}");
    }
    if !is_plain && let Some(why) = needs_the_sandbox {
        bail!("a proxy cannot show {id}: {why}; {instead}");
    }
    Ok(())
}

impl Entrance {
    /// Listens, and tells `setting` where.
    async fn open(is_plain: bool, port: u16, setting: Setting) -> std::io::Result<(Self, Setting)> {
        if !is_plain {
            let proxy = Proxy::bind(port).await?;
            let setting = setting.with_bait_port(proxy.bait_port());
            return Ok((Self::Proxy(proxy), setting));
        }
        let (mut listeners, port) = bind_localhost(port).await?;
        let (issuer, issuer_port) = bind_localhost(0).await?;
        listeners.extend(issuer);
        Ok((
            Self::Plain(listeners),
            setting.with_plain_ports(port, issuer_port),
        ))
    }

    /// `--noproxy` wins over whatever the caller's variables say.
    fn curl_options(&self, ca_file: &Path) -> Vec<String> {
        match self {
            Self::Proxy(proxy) => [
                "-x",
                &proxy.url(),
                "--suppress-connect-headers",
                "--noproxy",
                "",
                "--cacert",
                &ca_file.to_string_lossy(),
            ]
            .map(String::from)
            .into(),
            Self::Plain(_) => vec!["--noproxy".into(), "*".into()],
        }
    }

    async fn serve_during<T>(self, servers: &Servers, work: impl Future<Output = T>) -> T {
        let listeners = match self {
            Self::Proxy(proxy) => return proxy.serve_during(servers, &[], work).await,
            Self::Plain(listeners) => listeners,
        };
        let accept = accept_all(&listeners, servers.shortage(), |stream| {
            if let Ok(address) = stream.local_addr() {
                servers.accept(stream, Some(servers.dialled(address)));
            }
        });
        tokio::select! {
            outcome = work => outcome,
            never = accept => match never {},
        }
    }
}
