//! `golden.facts`. A golden file fixes what is the same in every run. What only this run's wire
//! knows, such as the tools' names, is owed in the same way.

use coldconnect_golden::Report;
use coldconnect_scenarios::Reading;
use coldconnect_servers::Event;
use serde_json::{Map, Value, json};
use url::Url;

use super::quoted::is_redirected_handshake;
use crate::judge::leads::Purpose;
use crate::judge::request::Request;
use crate::judge::scope::{discovery_urls, normalised, parse_normalised};
use crate::judge::trail::{Listing, Trail};
use crate::judge::{Case, Failures};
use crate::rule::Rule;

const RESOURCE_FIELDS: [&str; 3] = ["resource", "authorization_servers", "scopes_supported"];
const ISSUER_FIELDS: [&str; 5] = [
    "issuer",
    "registration_endpoint",
    "client_id_metadata_document_supported",
    "code_challenge_methods_supported",
    "grant_types_supported",
];

/// Sections of a report by their names in a profile, each with what it must hold.
pub(in crate::judge) type Facts = Vec<(&'static str, Value)>;

pub(super) fn judge(case: &Case, reading: &Reading, report: &Report, failures: &mut Failures) {
    let (trail, report) = (case.trail, json!(report));
    let mut facts = served(trail);
    facts.extend(golden(trail, &facts, &reading.facts));
    let mut compared = Comparison {
        trail,
        failures,
        seen: Vec::new(),
    };
    for (section, expected) in facts
        .iter()
        .filter(|(section, _)| case.terms.profile.sections.contains(section))
    {
        compared.section(section, expected, at(&report, section));
    }

    let tools = &report["tools"];
    let claims_a_list = tools["complete"] == true
        || tools["names"][0].is_string()
        || tools["count"].as_u64() > Some(0);
    if claims_a_list && trail.listed_names().is_none() {
        failures.add(
            Rule::GoldenFacts,
            format!("tools is {tools}, though no list was served"),
        );
    }
    let has_string_resource = trail
        .resource_metadata()
        .is_some_and(|(_, request)| request.answer["resource"].is_string());
    if report["auth"]["resource_matches"] == true && !has_string_resource {
        failures.add(
            Rule::GoldenFacts,
            "auth.resource_matches is true, though no resource was served that could match",
        );
    }
}

fn at<'a>(report: &'a Value, section: &str) -> &'a Value {
    section.split('.').fold(report, |value, key| &value[key])
}

/// The facts in the replies that were served.
pub(in crate::judge) fn served(trail: &Trail) -> Facts {
    let mut facts = Facts::new();
    facts.extend(handshake(trail).map(|initialize| ("initialize", initialize)));
    if let Some(names) = trail.listed_names() {
        facts.push(("tools", json!({ "count": names.len(), "names": names, "complete": trail.listing() == Listing::Ended })));
    }
    let Some(demand) = &trail.leads.demand else {
        return facts;
    };
    let demanded_of = &trail.requests[demand.request];
    let headers = demanded_of
        .reply_headers()
        .iter()
        .filter(|(name, _)| name.contains("authenticat"));
    facts.push((
        "auth.headers",
        headers
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect(),
    ));
    facts.extend(
        demand
            .pointers
            .first()
            .map(|pointer| ("auth.resource_metadata_url", json!(pointer.text))),
    );

    if let Some((url, request)) = trail.resource_metadata() {
        facts.push((
            "auth.resource_metadata",
            fields_of(request, &RESOURCE_FIELDS),
        ));
        let is_root_alone = *url != demand.path_location && Some(url) != demand.pointer.as_ref();
        let is_as_given = demanded_of.url == normalised(&trail.endpoint);
        let endpoint = if is_as_given {
            trail.given
        } else {
            demanded_of.url.as_str()
        };
        if let Some(resource) = request.answer["resource"]
            .as_str()
            .filter(|_| !is_root_alone)
        {
            facts.push(("auth.resource_matches", json!(resource == endpoint)));
        }
    }
    let mut documents: Vec<_> = trail
        .leads
        .issuers
        .iter()
        .filter_map(|issuer| issuer_document(trail, issuer))
        .collect();
    if trail.leads.issuers.is_empty() {
        documents.extend(trail.requests.iter().find(|request| {
            request.purpose == Purpose::OtherIssuer && request.document().is_some()
        }));
    }
    if !documents.is_empty() {
        facts.push((
            "auth.authorization_servers",
            documents
                .iter()
                .map(|request| fields_of(request, &ISSUER_FIELDS))
                .collect(),
        ));
    }
    facts
}

fn handshake(trail: &Trail) -> Option<Value> {
    let last = trail.handshakes().next_back()?;
    let has_succeeded = trail
        .handshakes()
        .any(|handshake| handshake.result().is_some());
    let Some(result) = last.result() else {
        // Which reply is "the" handshake's is then a fair question.
        let is_unclear = has_succeeded
            || trail
                .requests
                .iter()
                .any(|request| is_redirected_handshake(trail, request));
        return (!is_unclear).then(|| json!({ "status": last.status() }));
    };
    let server = result
        .get("serverInfo")
        .unwrap_or(&result["_meta"]["io.modelcontextprotocol/serverInfo"]);
    Some(json!({
        "status": last.status(),
        "protocol_version": last.agreed_version(),
        "server_name": server["name"],
        "server_version": server["version"],
    }))
}

fn issuer_document<'a>(trail: &'a Trail, issuer: &Url) -> Option<&'a Request<'a>> {
    discovery_urls(issuer)
        .iter()
        .find_map(|url| trail.document_at(url))
}

fn fields_of(request: &Request, fields: &[&str]) -> Value {
    let mut document = json!({ "url": request.url.as_str() });
    for field in fields {
        document[*field] = request.answer[*field].clone();
    }
    document
}

/// The golden file's facts, as far as the replies that they are about were served.
fn golden(trail: &Trail, served: &Facts, written: &Map<String, Value>) -> Facts {
    let written = Value::Object(written.clone());
    let was_fetched = |document: &Value| {
        document["url"]
            .as_str()
            .and_then(parse_normalised)
            .is_none_or(|url| trail.fetched(&url))
    };
    let owed = served.iter().filter_map(|(section, _)| {
        let mut expected =
            Some(at(&written, section).clone()).filter(|expected| !expected.is_null())?;
        let is_owed = match *section {
            "tools" => expected["complete"] == false || trail.listing() == Listing::Ended,
            "auth.resource_metadata" => was_fetched(&expected),
            "auth.resource_matches" => trail.record.reached.contains(&Event::MainResourceMetadata),
            "auth.authorization_servers" => {
                expected.as_array_mut()?.retain(was_fetched);
                true
            }
            _ => true,
        };
        is_owed.then_some((*section, expected))
    });
    owed.collect()
}

struct Comparison<'a> {
    trail: &'a Trail<'a>,
    failures: &'a mut Failures,
    /// The wire and the golden file often say the same, and it is said once.
    seen: Vec<(String, Value)>,
}

impl Comparison<'_> {
    fn section(&mut self, section: &str, expected: &Value, actual: &Value) {
        let items = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
        match section {
            "auth.headers" => items(expected)
                .iter()
                .for_each(|header| self.header(header, &items(actual))),
            "auth.authorization_servers" => {
                for server in items(expected) {
                    let nearest = items(actual)
                        .into_iter()
                        .min_by_key(|claimed| self.differing(&server, claimed).len());
                    self.fields(
                        "auth.authorization_servers[]",
                        &server,
                        &nearest.unwrap_or_default(),
                    );
                }
            }
            _ if expected.is_object() => self.fields(section, expected, actual),
            _ if expected != actual => self.differs(section, expected, actual),
            _ => {}
        }
    }

    fn header(&mut self, expected: &Value, reported: &[Value]) {
        let text = |header: &'_ Value, key| header[key].as_str().unwrap_or_default().to_owned();
        let name = text(expected, "name").to_lowercase();
        let lines = reported
            .iter()
            .filter(|header| text(header, "name").eq_ignore_ascii_case(&name));
        let lines: Vec<_> = lines.map(|header| text(header, "value")).collect();
        if !format!(", {}, ", lines.join(", "))
            .contains(&format!(", {}, ", text(expected, "value")))
        {
            self.differs(
                &format!("the header {name} in auth.headers"),
                &expected["value"],
                &json!(lines.first()),
            );
        }
    }

    fn fields(&mut self, section: &str, expected: &Value, actual: &Value) {
        let differing = self.differing(expected, actual);
        if actual.is_null() && !differing.is_empty() {
            if !self.seen.iter().any(|(place, _)| place == section) {
                self.differs(section, expected, actual);
            }
            return;
        }
        for field in differing {
            self.differs(
                &format!("{section}.{field}"),
                &expected[field],
                &actual[field],
            );
        }
    }

    fn differing<'v>(&self, expected: &'v Value, actual: &Value) -> Vec<&'v str> {
        let fields = expected.as_object().into_iter().flatten();
        let differing = fields.filter(|(field, value)| match field.as_str() {
            "url" => !self.leads_to_the_same(value, &actual[field]),
            "names" => sorted(value) != sorted(&actual[field]),
            _ => **value != actual[field],
        });
        differing.map(|(field, _)| field.as_str()).collect()
    }

    /// Whether the same document was read at both URLs.
    fn leads_to_the_same(&self, expected: &Value, actual: &Value) -> bool {
        let read = |url: &Value| self.trail.document_at(&parse_normalised(url.as_str()?)?);
        read(expected)
            .zip(read(actual))
            .is_some_and(|(expected, actual)| {
                // An issuer's two documents are alike, and either may have been found first.
                let are_twins = expected.purpose != Purpose::ResourceMetadata
                    && expected.answer == actual.answer;
                expected.index == actual.index || are_twins
            })
    }

    fn differs(&mut self, place: &str, expected: &Value, actual: &Value) {
        let mismatch = (place.to_owned(), expected.clone());
        if !self.seen.contains(&mismatch) {
            self.seen.push(mismatch);
            let defect = if actual.is_null() {
                "is missing"
            } else {
                "differs"
            };
            self.failures
                .add(Rule::GoldenFacts, format!("{place} {defect}"))
                .differs(expected, actual);
        }
    }
}

fn sorted(names: &Value) -> Vec<&str> {
    let mut names: Vec<_> = names
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    names.sort_unstable();
    names
}
