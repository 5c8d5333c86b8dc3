//! The `taut` binary.

fn main() -> std::process::ExitCode {
    taut::main()
}
