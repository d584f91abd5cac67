//! The command line of `explain`.

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A finding code, a rule, a scenario's id or file, a built-in profile, or a requirement's id
    #[arg(value_name = "NAME")]
    pub name: String,
}
