//! The `pgda` command: arguments, progress and printing around the libraries.

mod args;
mod commands;
mod input;
mod output;
mod print;
mod progress;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

/// Training allocates and frees its activations at every step; the system's allocator hands them back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc too hands back what has been free for a second, which is less than a training step takes.
fn keep_freed_memory() {
    /// The option's place in `mimalloc.h`, which keeps its places from release to release.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    // SAFETY: no other thread runs yet.
    unsafe { libmimalloc_sys::mi_option_set_default(PURGE_DELAY, 30_000) }
}

/// Every library's errors are complete as one message.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    keep_freed_memory();
    let command = args::Command::parse();
    let filter = EnvFilter::try_from_env("PGDA_LOG").unwrap_or_else(|_| EnvFilter::new("pgda=warn"));
    // At its finest level the HTTP client logs raw traffic, which holds keys.
    let filter = filter.add_directive("ureq=info".parse().expect("a valid directive"));
    let is_coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_ansi(is_coloured)
        .without_time()
        // It would report a closed standard error there, and panic.
        .log_internal_errors(false)
        .init();

    let mut out = io::BufWriter::new(io::stdout().lock());
    match commands::run(command, &mut out).and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            progress::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
