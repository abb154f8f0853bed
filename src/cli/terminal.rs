//! Writes to the terminal: data to standard output, and messages and progress to standard error.
//!
//! Text that may come from the repository goes through [`printable`] first. Colours are dropped
//! where the stream is not a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::bazel::Exit;
use crate::error::{Context, Error, ErrorKind};
use crate::report::{BOLD, ERROR, WARNING, printable};

/// How long work goes on before it gets a spinner. Work that ends sooner shows no progress at all.
const SPINNER_DELAY: Duration = Duration::from_millis(250);
const SPINNER_INTERVAL: Duration = Duration::from_millis(80);
const MAX_WARNINGS: usize = 20;
const OUTPUT_BUFFER_BYTES: usize = 64 * 1024;
/// The exit code for bad arguments, which is also clap's.
const USAGE_EXIT_CODE: u8 = 2;

/// How a command failed, which decides its exit code.
pub enum Failure {
    /// The work could not be done.
    Error(Error),
    /// The arguments make no sense.
    Usage(Error),
    /// Bazel failed, and has already said why.
    Bazel(Exit),
}

/// The values of `--format` for a command with just these two.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "text")]
    Table,
    Json,
}

/// Standard output, as [`print`] lends it.
pub type Output = BufWriter<Box<dyn Write>>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    /// Tells the user of the failure, and returns the program's exit code.
    pub fn report(&self) -> ExitCode {
        match self {
            Self::Error(error) => {
                tell_error(error);
                ExitCode::FAILURE
            }
            Self::Usage(error) => {
                tell_error(error);
                ExitCode::from(USAGE_EXIT_CODE)
            }
            Self::Bazel(Exit(code)) => ExitCode::from(*code),
        }
    }
}

/// Writes a line to standard error. A failure is ignored, so that a log on a full disk stops no work.
pub fn tell(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}

/// Writes an error's message, and its detail and hint if it has them.
fn tell_error(error: &Error) {
    let message = printable(&error.message);
    tell(&format!("{ERROR}error:{ERROR:#} {message}"));
    if !error.detail.trim().is_empty() {
        tell(&printable(error.detail.trim_end()));
    }
    if !error.hint.is_empty() {
        tell(&format!("{BOLD}hint:{BOLD:#} {}", printable(&error.hint)));
    }
}

/// Writes the first few warnings, and says how many more there are.
pub fn warn(warnings: &[String]) {
    for warning in warnings.iter().take(MAX_WARNINGS) {
        tell_warning(&printable(warning));
    }
    if warnings.len() > MAX_WARNINGS {
        tell_warning(&format!("and {} more", warnings.len() - MAX_WARNINGS));
    }
}

fn tell_warning(text: &str) {
    tell(&format!("{WARNING}warning:{WARNING:#} {text}"));
}

/// Whether a person is reading standard output, which decides some commands' default format.
pub fn stdout_is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Lets `write` write to standard output. A reader that stops early, like `head`, is no failure.
///
/// `is_styled` says that the text has colours, which are removed unless a terminal shows them. Data
/// for programs is not styled, and passes byte for byte.
pub fn print(
    write: impl FnOnce(&mut Output) -> io::Result<()>,
    is_styled: bool,
) -> Result<(), Failure> {
    let _span = tracing::info_span!("write the output").entered();
    let stdout: Box<dyn Write> = if is_styled {
        Box::new(anstream::stdout().lock())
    } else {
        Box::new(io::stdout().lock())
    };
    let mut out = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result.context(ErrorKind::Io, "cannot write the output")?),
    }
}

/// Runs `work`, with a spinner at a terminal if it is slow.
///
/// `work` is given a function to call for each step. `template` is the text beside the spinner, in
/// which `{human_pos}` stands for the number of steps so far.
pub fn with_progress<T>(
    is_quiet: bool,
    template: &str,
    work: impl FnOnce(&(dyn Fn() + Sync)) -> T,
) -> T {
    // A spinner would garble the lines of `--verbose`.
    let is_verbose = tracing::enabled!(tracing::Level::INFO);
    if is_quiet || is_verbose || !io::stderr().is_terminal() {
        return work(&|| {});
    }
    let style = ProgressStyle::with_template(&format!("{{spinner}} {template} {{elapsed:.dim}}"))
        .expect("the template is fixed");
    let spinner = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
    spinner.set_style(style);
    std::thread::scope(|scope| {
        // Nothing is ever sent. The sender is dropped when the work returns or panics.
        let (_sender, work_ended) = mpsc::channel();
        scope.spawn(|| show_if_slow(&spinner, work_ended));
        work(&|| spinner.inc(1))
    })
}

/// Shows a hidden spinner from [`SPINNER_DELAY`] on, until the channel is closed.
fn show_if_slow(spinner: &ProgressBar, work_ended: Receiver<()>) {
    if work_ended.recv_timeout(SPINNER_DELAY) == Err(RecvTimeoutError::Timeout) {
        spinner.set_draw_target(ProgressDrawTarget::stderr());
        spinner.enable_steady_tick(SPINNER_INTERVAL);
        work_ended.recv().ok();
        spinner.finish_and_clear();
    }
}
