//! The command line of `schema`.

use crate::guide::schema::FileFormat;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_enum, default_value = "report")]
    pub format: FileFormat,

    /// List each key with its meaning, default and choices, in place of the JSON
    #[arg(long)]
    pub keys: bool,
}
