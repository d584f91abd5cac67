//! `golden.facts`. A golden file fixes what is the same in every run. What only this run's wire
//! knows, such as the tools' names, is owed in the same way.

use coldconnect_golden::Report;
use coldconnect_scenarios::Reading;
use coldconnect_servers::Event;
use serde_json::{Map, Value, json};

use crate::base::urls::parse_normalised;
use crate::evidence::leads::Purpose;
use crate::evidence::served::{self, Facts};
use crate::evidence::trail::{Listing, Trail};
use crate::judge::{Case, Failures};

pub fn owed(case: &Case, reading: &Reading, report: &Report, failures: &mut Failures) {
    let (trail, report) = (case.trail, json!(report));
    let mut facts = served::facts(trail);
    let written = golden(trail, &facts, &reading.facts);
    facts.retain(|_| !trail.is_altered());
    if !case.has_a_loose_golden() {
        facts.extend(written);
    }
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

    // Whichever copy of the metadata is shown, the verdict on it must be true.
    let auth = &report["auth"];
    let matches = served::resource_matches(trail, &auth["resource_metadata"]["resource"]);
    if trail.is_lenient() && matches == Some(true) && auth["resource_matches"] == false {
        compared.differs("auth.resource_matches", &json!(true), &json!(false));
    }

    let tools = &report["tools"];
    // Where a reply may have been unreadable no tool is owed, and still none may be made up.
    if let Some(listed) = trail.listed_names().filter(|_| trail.is_altered())
        && let Some(name) = (sorted(&tools["names"]).iter()).find(|it| !listed.contains(*it))
    {
        failures.add(format!("the tool {name} was never listed"));
    }
    let claims_a_list = tools["complete"] == true
        || tools["names"][0].is_string()
        || tools["count"].as_u64() > Some(0);
    if claims_a_list && trail.listed_names().is_none() {
        failures.add(format!("tools is {tools}, though no list was served"));
    }
    let has_string_resource = (trail.reportable_metadata().iter())
        .any(|(_, request)| request.answer["resource"].is_string());
    if report["auth"]["resource_matches"] == true && !has_string_resource {
        failures
            .add("auth.resource_matches is true, though no resource was served that could match");
    }
}

fn at<'a>(report: &'a Value, section: &str) -> &'a Value {
    section.split('.').fold(report, |value, key| &value[key])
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
            "complete" if self.trail.is_lenient() && actual[field].is_null() => false,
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
                .add(format!("{place} {defect}"))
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
