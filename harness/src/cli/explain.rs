//! The command line of `explain`.

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A finding code, a rule, a scenario's id or file, a built-in profile, a requirement's id, or a key of a file
    #[arg(value_name = "NAME")]
    pub name: String,
}
