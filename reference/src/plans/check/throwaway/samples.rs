//! Gives a tool paths that exist, as a made-up one shows nothing of what it does to a file.

use serde_json::{Value, json};

use crate::model::tools::arguments::{Arguments, Source};
use crate::model::tools::inputs::{Input, leaves};
use crate::model::tools::paths::{self, Takes};
use crate::plans::check::callable::Callable;
use crate::plans::check::options::Options;

/// Arguments like the last of `tries`, with a real file and then with a real folder.
pub fn with_real_paths(
    callable: &Callable,
    tries: &[Arguments],
    options: &Options,
) -> Vec<Arguments> {
    let (Some(sandbox), Some(last)) = (&options.throwaway, tries.last()) else {
        return Vec::new();
    };
    let takes_one = |it: &Input| {
        // A tool that writes could take away what the others, or the server itself, depend on.
        let is_spared = callable.writes() && !paths::names_a_place_of_work(&it.words());
        !it.values_in(&last.values).is_empty()
            && paths::takes(&it.words(), it.description()) == Some(Takes::Path)
            && it.choices().is_empty()
            && !is_spared
    };
    let mut inputs = leaves(callable.tool.input_schema());
    inputs.retain(takes_one);
    let Some(sample) = inputs.first().and_then(|_| sandbox.plant_a_sample()) else {
        return Vec::new();
    };
    let with = |file: &str| {
        let set = |mut values: Value, input: &Input| {
            let path = match paths::names_a_folder(&input.words()) {
                true => json!(sample.folder),
                false => json!(file),
            };
            input.put(&mut values, path);
            values
        };
        Arguments {
            values: inputs.iter().fold(last.values.clone(), set),
            source: Source::MadeUp,
        }
    };
    let whole = format!("{}/{}", sample.folder, sample.file);
    let mut all = Vec::from([&whole, &sample.file, &sample.folder].map(|it| with(it)));
    all.dedup_by(|a, b| a.values == b.values);
    all
}
