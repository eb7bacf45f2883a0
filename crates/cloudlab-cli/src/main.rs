//! The `cloudlab` command, with the built-in policies.

fn main() -> std::process::ExitCode {
    cloudlab_cli::run(cloudlab::Registry::new())
}
