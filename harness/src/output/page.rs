//! Renders self-contained HTML pages, all in the shell of `templates/page.html`.

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::base::SUITE_VERSION;
use crate::base::text::printable;

/// Renders a template that extends `page.html`. Its `name` ends in `.html`, so that every value is
/// escaped; the filter `printable` also writes out control characters.
pub(crate) fn render(name: &str, template: &str, values: impl Serialize) -> Result<String> {
    debug_assert!(name.ends_with(".html"));
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.add_global("suite_version", SUITE_VERSION);
    environment.add_filter("printable", |text: &str| printable(text).into_owned());
    environment.add_filter("fragment", fragment);
    environment.add_template("parts.html", include_str!("../../templates/parts.html"))?;
    environment.add_template("page.html", include_str!("../../templates/page.html"))?;
    environment
        .render_named_str(name, template, Serde(values))
        .with_context(|| format!("cannot render {name}"))
}

/// What stands after the `#` of a link to the element with this id.
fn fragment(id: &str) -> String {
    let encoded = String::from_iter(url::form_urlencoded::byte_serialize(id.as_bytes()));
    encoded.replace('+', "%20").replace("%2F", "/")
}
