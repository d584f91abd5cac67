//! What changed in a server's tools between two reports, for `summary` and for `check`. What a visit
//! did not get to see is never taken for a change.

mod shapes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use coldconnect_golden::{ChangeKind, Interface, Report, ToolChange};

use self::shapes::Side;

/// Each hint, with what hosts assume where it is not set.
const HINTS: [(&str, bool); 4] = [
    ("readOnlyHint", false),
    ("destructiveHint", true),
    ("idempotentHint", false),
    ("openWorldHint", true),
];

/// What a report says of the tools, by their names.
pub(crate) struct ToolList {
    tools: BTreeMap<String, Definition>,
    is_complete: bool,
}

/// Only our own programs give a digest, and only a check gives an interface.
struct Definition {
    digest: Option<String>,
    interface: Option<Interface>,
}

impl ToolList {
    pub fn of(report: &Report) -> Option<Self> {
        let tools = report.tools.as_ref()?;
        let interfaces = report.check.as_ref().map(|it| &it.interfaces);
        let definition = |(at, name): (usize, &String)| {
            let digest = tools.digests.as_ref().and_then(|it| it.get(at)).cloned();
            let interface = interfaces.and_then(|it| it.get(name)).cloned();
            (name.clone(), Definition { digest, interface })
        };
        let are_all_named = tools.count.is_none_or(|it| it == tools.names.len() as u64);
        Some(Self {
            tools: tools.names.iter().enumerate().map(definition).collect(),
            is_complete: tools.complete != Some(false) && are_all_named,
        })
    }

    /// The changes by which `later` came from this list. Those that break callers come first.
    pub fn changes_to(&self, later: &Self) -> Vec<ToolChange> {
        let mut changes = Changes::default();
        for (name, then) in &self.tools {
            changes.tool = name;
            match later.tools.get(name) {
                Some(now) => changes.of_a_tool(then, now),
                None if later.is_complete => {
                    changes.add(ChangeKind::Removed, true, "It was removed")
                }
                None => {}
            }
        }
        let added =
            (later.tools.keys()).filter(|it| self.is_complete && !self.tools.contains_key(*it));
        for name in added {
            changes.tool = name;
            changes.add(ChangeKind::Added, false, "It was added");
        }
        changes.all.sort_by_key(|it| !it.breaks_callers);
        changes.all
    }

    /// How many of the tools in both lists may differ in a way that the reports do not show.
    pub fn count_unclear(&self, later: &Self) -> usize {
        let is_unclear = |(name, then): &(&String, &Definition)| {
            later.tools.get(*name).is_some_and(|now| {
                let is_the_same = then.digest.is_some() && then.digest == now.digest;
                !is_the_same && (then.interface.is_none() || now.interface.is_none())
            })
        };
        self.tools.iter().filter(is_unclear).count()
    }
}

#[derive(Default)]
struct Changes<'a> {
    /// The one that is being compared.
    tool: &'a str,
    all: Vec<ToolChange>,
}

impl Changes<'_> {
    fn add(&mut self, kind: ChangeKind, breaks_callers: bool, clause: &str) {
        self.all.push(ToolChange {
            tool: self.tool.to_owned(),
            kind,
            text: format!("{clause}."),
            breaks_callers,
        });
    }

    fn of_a_tool(&mut self, then: &Definition, now: &Definition) {
        let count = self.all.len();
        let interfaces = then.interface.as_ref().zip(now.interface.as_ref());
        if let Some((then, now)) = interfaces {
            self.of_an_interface(then, now);
        }
        let digests = then.digest.as_ref().zip(now.digest.as_ref());
        if self.all.len() == count && digests.is_some_and(|(then, now)| then != now) {
            let clause = match interfaces {
                Some(_) => "Its definition changed in a part that is not compared",
                None => "Its definition changed",
            };
            self.add(ChangeKind::Other, false, clause);
        }
    }

    fn of_an_interface(&mut self, then: &Interface, now: &Interface) {
        self.of_a_shape(Side::Input, "", &then.input, &now.input);
        match (&then.output, &now.output) {
            (Some(then), Some(now)) => self.of_a_shape(Side::Output, "", then, now),
            (Some(_), None) => self.add(ChangeKind::Output, true, "Its outputSchema was removed"),
            (None, Some(_)) => self.add(ChangeKind::Output, false, "It got an outputSchema"),
            (None, None) => {}
        }
        self.of_hints(then, now);
        if then.needs_a_task != now.needs_a_task {
            let clause = match now.needs_a_task {
                true => "It can now be called only as a task",
                false => "It no longer needs a task",
            };
            self.add(ChangeKind::Other, now.needs_a_task, clause);
        }
        if then.wording != now.wording {
            self.add(
                ChangeKind::Wording,
                false,
                "Its description or title was reworded",
            );
        }
    }

    fn of_hints(&mut self, then: &Interface, now: &Interface) {
        let reads = |it: &Interface| it.hints.get("readOnlyHint") == Some(&true);
        let shown = |hint: Option<&bool>| hint.map_or("not set".into(), bool::to_string);
        for (name, usual) in HINTS {
            let (was, is) = (then.hints.get(name), now.hints.get(name));
            let [was_so, is_so] = [was, is].map(|it| *it.unwrap_or(&usual));
            // Hosts and users let such a tool run unasked, on the strength of what it used to say.
            let breaks = match name {
                "readOnlyHint" => was_so && !is_so,
                "destructiveHint" => !was_so && is_so && !reads(then) && !reads(now),
                _ => false,
            };
            if was != is {
                let clause = format!("{name} was {}, and is {}", shown(was), shown(is));
                self.add(ChangeKind::Hint, breaks, &clause);
            }
        }
    }
}
