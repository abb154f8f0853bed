//! Standard output, messages and progress.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::bazel::Exit;
use crate::error::{Context, Error, ErrorKind};
use crate::report::{BOLD, ERROR, WARNING, printable};

/// Work that ends sooner shows no progress at all.
const PROGRESS_AFTER: Duration = Duration::from_millis(250);
const MAX_WARNINGS: usize = 20;

pub enum Failure {
    Error(Error),
    /// The arguments make no sense.
    Usage(Error),
    /// Bazel has said why.
    Bazel(Exit),
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "text")]
    Table,
    Json,
}

pub type Output = BufWriter<Box<dyn Write>>;

impl From<Error> for Failure {
    fn from(problem: Error) -> Self {
        Self::Error(problem)
    }
}

impl Failure {
    pub fn report(&self) -> ExitCode {
        let problem = match self {
            Self::Error(problem) | Self::Usage(problem) => problem,
            Self::Bazel(Exit(code)) => return ExitCode::from(*code),
        };
        tell(&format!(
            "{ERROR}error:{ERROR:#} {}",
            printable(&problem.message)
        ));
        if !problem.detail.trim().is_empty() {
            tell(&printable(problem.detail.trim_end()));
        }
        if !problem.hint.is_empty() {
            tell(&format!("{BOLD}hint:{BOLD:#} {}", printable(&problem.hint)));
        }
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

/// Writes a line of a message. A log on a full disk must not stop the work.
pub fn tell(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}

pub fn warn(warnings: &[String]) {
    for warning in warnings.iter().take(MAX_WARNINGS) {
        tell(&format!(
            "{WARNING}warning:{WARNING:#} {}",
            printable(warning)
        ));
    }
    if warnings.len() > MAX_WARNINGS {
        tell(&format!(
            "{WARNING}warning:{WARNING:#} and {} more",
            warnings.len() - MAX_WARNINGS
        ));
    }
}

pub fn stdout_is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Writes data. A reader that stops early, like `head`, is no failure.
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
    let mut out = BufWriter::with_capacity(1 << 16, stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result.context(ErrorKind::Io, "cannot write the output")?),
    }
}

/// Runs `work`, with a spinner at a terminal if it is slow. `template` may show `{human_pos}`, which `work` counts up.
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
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden()).with_style(style);
    let (done, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let shown = bar.clone();
        scope.spawn(move || {
            if waiting.recv_timeout(PROGRESS_AFTER) == Err(mpsc::RecvTimeoutError::Timeout) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.enable_steady_tick(Duration::from_millis(80));
                waiting.recv().ok();
                shown.finish_and_clear();
            }
        });
        let _done = done;
        work(&|| bar.inc(1))
    })
}
