//! The binary that takes the place of Tensile's script in rocBLAS's build. See docs/packaging.md.

fn main() -> std::process::ExitCode {
    taut::tensile_create_library()
}
