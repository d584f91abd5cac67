//! The report's tools. Each starts sound, and gets the faults of its findings.

use std::collections::BTreeMap;

use coldconnect_golden::{Check, Code};
use coldconnect_probe::only_retrieves;
use serde_json::{Value, json};

use super::draft::{Draft, merge};
use super::replay::fields::{self, Edit};
use super::schemas;
use super::source::Found;
use super::stock::Stock;

const MOST_NAMED: usize = 200;
/// A tester calls each several times, and a draft has a deadline.
const MOST_WITHOUT_FINDINGS: usize = 20;
const MOST_STOCK: usize = 1000;
const USUAL_COUNT: usize = 5;

/// What the report holds against one tool.
#[derive(Default)]
struct Faulty<'a> {
    /// Those that are made from the report's facts.
    findings: Vec<Found<'a>>,
    edits: Vec<Edit>,
    stocks: Vec<&'a Stock>,
    description: Option<&'a str>,
}

impl<'a> Faulty<'a> {
    fn find(&self, code: Code) -> Option<&Found<'a>> {
        (self.findings.iter()).find(|found| found.code() == Some(code))
    }

    fn has(&self, code: Code) -> bool {
        self.find(code).is_some()
    }

    /// The stock fault whose tool this one is made from, as its fault is in what that tool does or says.
    fn model(&self) -> Option<&'a Stock> {
        let mut stocks = self.stocks.iter().copied();
        stocks.find(|it| it.tool.is_some() && !it.fits_any_tool())
    }
}

/// The name in the scenario of the tool that a finding is about, if it is about one.
pub(super) fn name_for(draft: &Draft, found: Found) -> Option<String> {
    let about = found.code()?.about();
    let named = found
        .finding
        .tool
        .as_ref()
        .filter(|_| about.names_a_tool() || draft.source.is_a_testers);
    let stock = || draft.stocks.get(&found.index)?.tool.clone();
    let made_up = || {
        about
            .names_a_tool()
            .then(|| format!("get_{}", about.code.replace('-', "_")))
    };
    named
        .map(|name| draft.names.tool(name))
        .or_else(stock)
        .or_else(made_up)
}

/// A finding on a definition quotes the description first, and so does one on a probe's call if it
/// quotes the error too.
fn quoted_description<'a>(found: Found<'a>) -> Option<&'a str> {
    let (about, quotes) = (found.code()?.about(), &found.finding.quotes);
    let has_it = match about.by_tester {
        true => about.shown_by == [Check::Definition],
        false if found.is_about_a_call() => quotes.len() > 1,
        false => about.names_a_tool(),
    };
    quotes.first().filter(|_| has_it).map(String::as_str)
}

fn by_name<'a>(draft: &Draft<'a>) -> BTreeMap<String, Faulty<'a>> {
    let mut tools = BTreeMap::<_, Faulty>::new();
    for found in draft.source.all() {
        let Some(name) = name_for(draft, found) else {
            continue;
        };
        let faulty = tools.entry(name).or_default();
        faulty.description = faulty.description.or(quoted_description(found));
        let stock = draft.stocks.get(&found.index).copied();
        faulty.stocks.extend(stock);
        if stock.is_none_or(Stock::is_a_flaw) {
            faulty.findings.push(found);
        }
    }
    for (name, edit) in fields::of_tools(draft) {
        tools
            .entry(draft.names.tool(name))
            .or_default()
            .edits
            .push(edit);
    }
    while tools.len() > MOST_NAMED {
        tools.pop_last();
    }
    // The owner who checks a server looks for all its tools in the mended one.
    let listed = draft
        .report
        .tools
        .iter()
        .filter(|_| draft.source.is_a_testers);
    let names = listed
        .flat_map(|it| &it.names)
        .map(|it| draft.names.tool(it));
    let sound = names
        .filter(|it| !tools.contains_key(it))
        .take(MOST_WITHOUT_FINDINGS);
    for name in Vec::from_iter(sound) {
        tools.insert(name, Faulty::default());
    }
    tools
}

pub(super) fn add(draft: &mut Draft) {
    let tools = by_name(draft);
    let (mut extra, mut is_called) = (Vec::new(), false);
    for (name, faulty) in &tools {
        let tool = tool(draft, name, faulty);
        if let Some(stock) = faulty.model() {
            stock.add_list_of(&tool, draft);
        }
        is_called |= tool["safe"] == true && faulty.findings.iter().any(Found::is_about_a_call);
        let is_repeated = faulty
            .find(Code::ToolNameInvalid)
            .is_some_and(|it| it.cause() == "repeated")
            || faulty.stocks.iter().any(|it| it.faulty_tools().count() > 1);
        extra.extend(vec![tool; 1 + usize::from(is_repeated)]);
    }
    for stock in draft.stocks.values() {
        for tool in stock.other_tools() {
            let is_it = |it: &Value| it["definition"]["name"] == tool["definition"]["name"];
            let place = extra.iter().position(is_it);
            let name = tool["definition"]["name"].as_str().unwrap_or_default();
            let is_faultless = tools
                .get(name)
                .is_some_and(|it| it.findings.is_empty() && it.stocks.is_empty());
            match place {
                Some(place) if is_faultless => extra[place] = tool.clone(),
                Some(_) => continue,
                None => extra.push(tool.clone()),
            }
            stock.add_list_of(tool, draft);
        }
    }

    let has_none_to_read = draft.has(Code::NoReadOnlyTool);
    let count = (draft.report.tools.as_ref()).and_then(|tools| usize::try_from(tools.count?).ok());
    // With no stock tool to read, a probe's call goes to a tool from the report.
    let none_reads = has_none_to_read || (is_called && !draft.source.is_a_testers);
    let stock = match draft.source.is_a_testers {
        // A tester tries every tool, so no stock tool hides another, and more of them only take time.
        true => usize::from(extra.is_empty()),
        false => (count.unwrap_or(USUAL_COUNT).saturating_sub(tools.len()))
            .clamp(usize::from(!none_reads), MOST_STOCK),
    };
    // A list that failed has no count, and its twin needs tools to fail with.
    let has_failed = count == Some(0) && !has_none_to_read;

    if !extra.is_empty() {
        draft.set("tools.extra", extra);
    }
    if stock != USUAL_COUNT && !has_failed {
        draft.set("tools.count", stock);
    }
    if none_reads {
        draft.set("tools.kind", "write");
    }
}

/// One entry of `tools.extra`.
fn tool(draft: &Draft, name: &str, faulty: &Faulty) -> Value {
    let model = faulty.model().and_then(|it| it.faulty_tools().next());
    let mut tool = model.cloned().unwrap_or_else(|| sound(draft));
    let definition = &mut tool["definition"];
    if draft.source.is_a_testers && faulty.model().is_some_and(Stock::is_for_probes) {
        let own = std::mem::replace(definition, heading_for_directories());
        merge(definition, own);
    }
    definition["name"] = name.into();
    if !faulty.model().is_some_and(Stock::needs_its_words) {
        let is_unclear =
            faulty.has(Code::ToolOutputUnclear) || faulty.has(Code::ToolEffectsUnclear);
        let has_a_flaw = faulty.stocks.iter().any(|it| it.is_a_flaw());
        let description = faulty
            .description
            .filter(|_| !has_a_flaw)
            .map(|it| draft.names.text(it).into());
        if description.is_some() || is_unclear {
            fields::apply(definition, &("/description".into(), description));
        }
    }
    // A stock fault may be an edit to one of its tool's inputs.
    for other in faulty
        .stocks
        .iter()
        .filter_map(|it| it.faulty_tools().next())
    {
        let inputs = other["definition"]["inputSchema"]["properties"].as_object();
        let ours = definition
            .pointer_mut("/inputSchema/properties")
            .and_then(Value::as_object_mut);
        if let Some((ours, inputs)) = ours.zip(inputs) {
            for (name, input) in inputs {
                ours.entry(name).or_insert_with(|| input.clone());
            }
        }
    }
    schemas::add_faults(definition, &faulty.findings, draft.names);
    if faulty.has(Code::ToolAnnotationsMissing) {
        fields::apply(definition, &("/annotations".into(), None));
    } else if model.is_none() {
        definition["annotations"]["readOnlyHint"] =
            is_marked_read_only(draft, definition, faulty).into();
    }
    for edit in &faulty.edits {
        fields::apply(definition, edit);
    }
    if model.is_none() {
        tool["safe"] = (only_retrieves(definition) && !faulty.has(Code::ToolExposesSecrets)).into();
    }
    add_result(&mut tool, draft, faulty);
    tool
}

/// For a tester it is fit for the directories too.
fn sound(draft: &Draft) -> Value {
    let description = match draft.has(Code::NoReadOnlyTool) {
        true => "Updates the entry with the given name. Returns its reference and a summary.",
        false => "Gives a reference and a short summary for the entry with the given name.",
    };
    let mut tool = json!({
        "safe": true,
        "definition": {
            "name": "",
            "description": description,
            "inputSchema": schemas::sound("name", "The full name, in English."),
            "outputSchema": schemas::sound("summary", "One sentence."),
            "annotations": { "readOnlyHint": true },
        },
    });
    if draft.source.is_a_testers {
        tool["output"] = json!({ "summary": "One entry." });
        merge(&mut tool["definition"], heading_for_directories());
    }
    tool
}

fn heading_for_directories() -> Value {
    let hints = json!({ "readOnlyHint": true, "destructiveHint": false, "openWorldHint": false });
    json!({ "title": "One entry", "annotations": hints })
}

fn is_marked_read_only(draft: &Draft, definition: &Value, faulty: &Faulty) -> bool {
    // Such a description is unclear about effects instead, unless the tool says that it reads.
    let is_vague = faulty
        .find(Code::ToolOutputUnclear)
        .is_some_and(|it| it.cause() != "silent");
    let writes = faulty.has(Code::ToolEffectsUnclear)
        || (draft.has(Code::NoReadOnlyTool) && !faulty.has(Code::ToolExposesSecrets))
        || !only_retrieves(definition);
    faulty.has(Code::ToolContradiction) || is_vague || !writes
}

fn add_result(tool: &mut Value, draft: &Draft, faulty: &Faulty) {
    let saying = |text: &str| json!([{ "type": "text", "text": text }]);
    let failure = faulty
        .find(Code::ToolFailed)
        .or(faulty.find(Code::ToolInconclusive));
    let result = match (failure, faulty.find(Code::ToolOutputWrong)) {
        (Some(found), _) => {
            let error = found.finding.quotes.last().map(|it| draft.names.text(it));
            json!({ "content": saying(error.as_deref().unwrap_or("No such entry.")), "isError": true })
        }
        (_, Some(found)) if found.faults().any(|it| it.ends_with("missing")) => {
            json!({ "content": saying("One entry.") })
        }
        (_, Some(_)) => {
            json!({ "content": saying(r#"{"summary":7}"#), "structuredContent": { "summary": 7 } })
        }
        _ => return,
    };
    fields::apply(tool, &("/output".into(), None));
    tool["result"] = result;
}
