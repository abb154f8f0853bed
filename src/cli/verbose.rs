//! The log that `--verbose` writes to standard error.
//!
//! The other modules mark their steps with `tracing` spans, and their decisions with events. This
//! file prints each event, and each span as it ends, with the time that it took. `-v` shows the
//! `info` and `debug` levels. `-vv` adds `trace`, which is for what happens many times in one step.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::terminal;
use crate::report::printable;

/// Starts the log. `verbosity` is how many times `-v` was given.
pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // Another crate's log could show a secret, such as the parameters of a database connection.
    let own_lines = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let format = tracing_subscriber::fmt::layer()
        .with_writer(|| LogWriter)
        .with_timer(Uptime::default())
        .with_span_events(FmtSpan::CLOSE)
        .with_level(false)
        .with_target(false);
    tracing_subscriber::registry()
        .with(own_lines)
        .with(format)
        .init();
    tracing::info!("tapsel {}", env!("CARGO_PKG_VERSION"));
}

/// Standard error, for lines that may hold paths and labels from the repository.
struct LogWriter;

impl Write for LogWriter {
    /// Takes one whole line, which is how `tracing_subscriber` writes.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        terminal::tell(&printable(String::from_utf8_lossy(line).trim_end()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
