//! The language models that the user names, at their providers or on a server of the user's own.

#[cfg(feature = "models")]
mod endpoint;
#[cfg(feature = "models")]
mod exchange;
#[cfg(feature = "models")]
mod model;
#[cfg(feature = "models")]
mod provider;
#[cfg(feature = "models")]
mod translator;

use std::sync::Arc;

use anyhow::Result;
use coldconnect_probe::assistant::Assistant;

/// The options as they were given. It has no `Debug`, as it holds keys.
#[cfg_attr(not(feature = "models"), expect(dead_code))]
pub(crate) struct Choice {
    pub models: Vec<String>,
    /// Each with the provider or the model that it is for, if it names one.
    pub urls: Vec<(Option<String>, String)>,
    pub keys: Vec<(Option<String>, String)>,
    /// False where no model will be called.
    pub needs_keys: bool,
}

/// Sends nothing.
#[cfg(feature = "models")]
pub(crate) fn open(choice: &Choice) -> Result<Vec<Arc<dyn Assistant>>> {
    let endpoints = endpoint::all(choice, &crate::base::environment::setting)?;
    let open = |endpoint| Ok(Arc::new(model::Model::at(endpoint)?) as Arc<dyn Assistant>);
    endpoints.into_iter().map(open).collect()
}

#[cfg(not(feature = "models"))]
pub(crate) fn open(choice: &Choice) -> Result<Vec<Arc<dyn Assistant>>> {
    anyhow::ensure!(
        choice.models.is_empty(),
        "this binary was built without the feature `models`, which --model needs; \
         install a release, or build without --no-default-features"
    );
    Ok(Vec::new())
}
