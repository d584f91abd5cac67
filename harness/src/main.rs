fn main() -> std::process::ExitCode {
    coldconnect::main()
}
