//! The command line of `explain`.

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A finding code, a rule, a scenario's id or file, or a built-in profile
    #[arg(value_name = "CODE|RULE|SCENARIO|PROFILE")]
    pub name: String,
}
