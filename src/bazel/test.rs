//! Runs `bazel test`, `coverage` or `build` on a list of target patterns, and reads what came of it.
//!
//! The patterns go in a `--target_pattern_file` where Bazel allows that. The results come from a
//! file of binary build events: the user's own if the flags name one, since Bazel writes only one.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use itertools::Itertools;

use super::events::EventFile;
use super::exit::Exit;
use super::flags::{BINARY_EVENT_FILE, TestFlags};
use super::process::{self, Process};
use super::program::{Bazel, path_flag};
use super::scratch::Scratch;
use super::startup::Verb;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::bep::Invocation;
use crate::{bazelrc, pattern};

/// How many bytes of patterns go on a command line. `cmd.exe` takes 8,191 characters in all.
const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 4_000 } else { 60_000 };
/// The config that holds the patterns when they go in an rc file. Bazel rejects a config that it
/// does not know, so a wrapper that turns rc files off cannot cause an empty run that passes.
const PATTERNS_CONFIG: &str = "tapsel_patterns";
/// The same for tapsel's own flags, if they are too long for a command line.
const FLAGS_CONFIG: &str = "tapsel_flags";

/// Where Bazel's output goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Console {
    /// To the same two streams as tapsel's.
    Shared,
    /// All to stderr, since stdout is for tapsel's own answer.
    Stderr,
    Hidden,
}

/// `bazel test` with the user's flags, to be run any number of times.
pub struct TestCommand<'b> {
    bazel: &'b Bazel,
    verb: Verb,
    /// The flags that the user gave to tapsel.
    command_line: &'b [String],
    console: Console,
    /// Those flags with the rc files', as they were read before the first run.
    flags: TestFlags,
    /// Whether Bazel has refused a pattern file, for a pattern that `flags` does not show.
    has_refused_pattern_file: bool,
}

/// What came of one `bazel test`.
pub struct TestReport {
    pub exit: Exit,
    /// All that could be read of the events.
    pub invocation: Invocation,
    /// Why the events could not be read to their end.
    pub events_error: Option<Error>,
    /// The flags as Bazel reports them, a wrapper's too, but without tapsel's own event file. If
    /// Bazel does not say, those of the rc files and the command line.
    pub flags: TestFlags,
}

impl Bazel {
    /// Runs `bazel test` once on these labels.
    pub fn test<'l>(
        &self,
        labels: impl Iterator<Item = &'l str>,
        flags: &[String],
        console: Console,
    ) -> Result<TestReport> {
        let patterns: Vec<String> = labels.map(String::from).collect();
        TestCommand::new(self, Verb::Test, flags, console).run(&patterns, &[])
    }
}

impl<'b> TestCommand<'b> {
    /// Reads the rc files, and starts nothing yet.
    pub fn new(bazel: &'b Bazel, verb: Verb, command_line: &'b [String], console: Console) -> Self {
        Self {
            bazel,
            verb,
            command_line,
            console,
            flags: TestFlags::read(bazel, verb, command_line),
            has_refused_pattern_file: false,
        }
    }

    /// The user's flags, from the rc files and the command line.
    pub fn flags(&self) -> &TestFlags {
        &self.flags
    }

    /// Tests these patterns, of which one that starts with `-` takes targets away. `extra_flags`
    /// come after the user's, and so override them.
    pub fn run(&mut self, patterns: &[String], extra_flags: &[String]) -> Result<TestReport> {
        let _span = tracing::info_span!("bazel test").entered();
        let scratch = Scratch::new()?;
        let users_event_file = self.flags.value(BINARY_EVENT_FILE);
        let events = EventFile::before_run(match users_event_file {
            Some(path) => self.bazel.workspace.join(path),
            None => scratch.path("events"),
        });

        let uses_pattern_file = self.can_use_pattern_file(patterns);
        let mut arguments = if uses_pattern_file {
            PatternArguments::in_pattern_file(patterns, &scratch)?
        } else {
            PatternArguments::without_pattern_file(&self.with_rc_exclusions(patterns), &scratch)?
        };
        arguments.add_flags(extra_flags, &scratch)?;
        let mut command = self.command(&arguments, &events);
        let status = Process::spawn(&mut command)
            .and_then(Process::wait)
            .map_err(|error| self.bazel.cannot_start(error))?;
        let exit = if process::is_interrupted() {
            Exit::INTERRUPTED
        } else {
            Exit::from_status(status)
        };

        if uses_pattern_file && exit == Exit::BAD_USAGE && events.has_refused_pattern_file() {
            self.has_refused_pattern_file = true;
            return self.run(patterns, extra_flags);
        }
        Ok(self.report(exit, &events, users_event_file.is_some()))
    }

    /// Bazel refuses a pattern file beside any other pattern, and some labels cannot stand in one.
    fn can_use_pattern_file(&self, patterns: &[String]) -> bool {
        self.flags.patterns.is_empty()
            && !self.has_refused_pattern_file
            && patterns.iter().all(|it| pattern::line_for(it) == *it)
    }

    /// Appends the rc files' patterns from their first exclusion on. Bazel puts an rc file's
    /// patterns before the command line's, where an exclusion would take nothing away.
    fn with_rc_exclusions(&self, patterns: &[String]) -> Vec<String> {
        let rc_patterns = self.flags.patterns.iter();
        let repeated = rc_patterns.skip_while(|pattern| !pattern.starts_with('-'));
        patterns.iter().chain(repeated).cloned().collect()
    }

    fn command(&self, patterns: &PatternArguments, events: &EventFile) -> Command {
        let mut command = self
            .bazel
            .command(&patterns.startup_options, self.verb.name());
        command
            .arg("--skip_incompatible_explicit_targets")
            .args(self.command_line)
            .args(&patterns.flags)
            .arg(path_flag(BINARY_EVENT_FILE, &events.path))
            .args(&patterns.trailing);
        match self.console {
            Console::Shared => {}
            Console::Stderr => {
                command.stdout(io::stderr());
            }
            Console::Hidden => {
                command.stdout(Stdio::null()).stderr(Stdio::null());
            }
        }
        // A wrapper may ask a question, such as for a login, wherever the user can see and answer it.
        if self.console != Console::Hidden && io::stdin().is_terminal() {
            command.stdin(Stdio::inherit());
        }
        command
    }

    /// Reads the events of a Bazel that has ended.
    fn report(&self, exit: Exit, events: &EventFile, is_users_file: bool) -> TestReport {
        let mut invocation = Invocation::default();
        let mut events_error = events.read_results(&mut invocation).err();
        let flags = match events.reported_flags() {
            Some(mut words) => {
                let own_flag = path_flag(BINARY_EVENT_FILE, &events.path);
                words.retain(|word| is_users_file || own_flag != word.as_str());
                TestFlags::from_reported(words)
            }
            None => self.flags.clone(),
        };
        // A wrapper asked for a file of binary events, and tapsel's own flag overrode that one.
        if !is_users_file
            && let Some(path) = flags.value(BINARY_EVENT_FILE)
            && let Err(error) = events.copy_to(&self.bazel.workspace.join(path))
        {
            events_error.get_or_insert(error);
        }
        TestReport {
            exit,
            invocation,
            events_error,
            flags,
        }
    }
}

/// The parts of a command line that hand target patterns, and flags of tapsel's own, to Bazel.
#[derive(Default)]
struct PatternArguments {
    startup_options: Vec<OsString>,
    flags: Vec<OsString>,
    /// The words that follow all flags.
    trailing: Vec<String>,
}

impl PatternArguments {
    fn in_pattern_file(patterns: &[String], scratch: &Scratch) -> Result<Self> {
        let path = write_line(scratch, "patterns", patterns.join("\n"))?;
        Ok(Self {
            flags: vec![path_flag("target_pattern_file", &path)],
            ..Self::default()
        })
    }

    /// Puts the patterns on the command line or, if they are too long for that, in an rc file.
    fn without_pattern_file(patterns: &[String], scratch: &Scratch) -> Result<Self> {
        if !fit_on_command_line(patterns) {
            let line = format!("build:{PATTERNS_CONFIG} -- {}", rc_words(patterns));
            let path = write_line(scratch, "patterns.bazelrc", line)?;
            return Ok(Self {
                startup_options: vec![path_flag("bazelrc", &path)],
                flags: vec![format!("--config={PATTERNS_CONFIG}").into()],
                trailing: Vec::new(),
            });
        }
        let mut trailing = patterns.to_vec();
        // Only an exclusion needs `--`, after which a wrapper could append no flag.
        if patterns.iter().any(|pattern| pattern.starts_with('-')) {
            trailing.insert(0, "--".into());
        }
        Ok(Self {
            trailing,
            ..Self::default()
        })
    }

    /// Puts flags on the command line or, if they are too long for that, in an rc file.
    fn add_flags(&mut self, flags: &[String], scratch: &Scratch) -> Result<()> {
        if fit_on_command_line(flags) {
            self.flags.splice(..0, flags.iter().map(OsString::from));
            return Ok(());
        }
        let line = format!("build:{FLAGS_CONFIG} {}", rc_words(flags));
        let path = write_line(scratch, "flags.bazelrc", line)?;
        self.startup_options.push(path_flag("bazelrc", &path));
        self.flags.push(format!("--config={FLAGS_CONFIG}").into());
        Ok(())
    }
}

fn fit_on_command_line(words: &[String]) -> bool {
    let bytes: usize = words.iter().map(|word| word.len() + 1).sum();
    bytes <= MAX_ARGUMENT_BYTES
}

fn rc_words(words: &[String]) -> String {
    words.iter().map(|word| bazelrc::quote(word)).join(" ")
}

/// Writes the text and a newline to a temporary file, and returns its path.
fn write_line(scratch: &Scratch, name: &str, text: String) -> Result<PathBuf> {
    let path = scratch.path(name);
    fs::write(&path, text + "\n").context(ErrorKind::Io, "cannot write a temporary file")?;
    Ok(path)
}
