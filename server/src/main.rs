use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    portcullis::upstream::keeper::run_if_ordered().unwrap_or_else(portcullis::cli::main)
}
