//! `bazel test`

use std::fs;
use std::process::{ExitStatus, Stdio};

use itertools::Itertools;

use super::{Bazel, Scratch, flag, signals};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::pattern;
use crate::results::bep::{Encoding, Invocation, Reader};
use crate::results::input;

const EVENTS_FLAG: &str = "--build_event_binary_file";

/// Bazel's exit code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Exit(pub u8);

/// Where Bazel's output goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Console {
    /// To the same two streams as tapsel's.
    Shared,
    Stderr,
    Hidden,
}

pub struct Tested {
    pub exit: Exit,
    /// All that could be read of the events.
    pub invocation: Invocation,
    pub reading: Result<()>,
}

impl Exit {
    pub const SUCCESS: Exit = Exit(0);
    pub const BUILD_FAILED: Exit = Exit(1);
    pub const BAD_USAGE: Exit = Exit(2);
    pub const TESTS_FAILED: Exit = Exit(3);
    const NO_TESTS: Exit = Exit(4);
    pub const INTERRUPTED: Exit = Exit(8);

    /// Of two that are as grave, the first.
    pub fn graver(self, other: Exit) -> Exit {
        let rank = |exit: Exit| match exit {
            Self::SUCCESS => 0,
            Self::TESTS_FAILED => 1,
            Self::BUILD_FAILED => 2,
            Self::INTERRUPTED => 4,
            _ => 3,
        };
        if rank(other) > rank(self) {
            other
        } else {
            self
        }
    }

    fn of(status: ExitStatus) -> Exit {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Exit(128 + signal as u8);
        }
        let exit = Exit(
            status
                .code()
                .and_then(|code| code.try_into().ok())
                .unwrap_or(u8::MAX),
        );
        if exit == Self::NO_TESTS {
            Self::SUCCESS
        } else {
            exit
        }
    }
}

/// Whether the flags name a file that each invocation would write anew.
pub fn names_event_file(flags: &[String]) -> bool {
    flags.iter().any(|flag| {
        flag.starts_with("--build_event_")
            && flag
                .split('=')
                .next()
                .is_some_and(|name| name.ends_with("_file"))
    })
}

/// The user's own file of binary events, since Bazel writes only one.
fn own_events(flags: &[String]) -> Option<&str> {
    let values = flags.iter().enumerate().filter_map(|(index, flag)| {
        match flag.strip_prefix(EVENTS_FLAG)? {
            "" => flags.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    });
    values
        .into_iter()
        .next_back()
        .filter(|path| !path.is_empty())
}

impl Bazel {
    /// Having no tests to run is a success.
    pub fn test<'l>(
        &self,
        labels: impl Iterator<Item = &'l str>,
        flags: &[String],
        console: Console,
    ) -> Result<Tested> {
        let scratch = Scratch::new()?;
        let patterns = scratch.path("patterns");
        let lines = labels.map(pattern::line_for).join("\n") + "\n";
        fs::write(&patterns, lines).context(ErrorKind::Io, "cannot write a temporary file")?;

        let mut command = self.command("test");
        command
            .arg("--skip_incompatible_explicit_targets")
            .args(flags)
            .arg(flag("--target_pattern_file=", &patterns));
        let events = own_events(flags)
            .map_or_else(|| scratch.path("events"), |path| self.workspace.join(path));
        // Bazel may stop before it writes any, and an earlier run's events must not pass for this one's.
        let stamp = || events.metadata().and_then(|file| file.modified()).ok();
        let before = stamp();
        command.arg(flag(&format!("{EVENTS_FLAG}="), &events));
        match console {
            Console::Shared => &mut command,
            Console::Stderr => command.stdout(std::io::stderr()),
            Console::Hidden => command.stdout(Stdio::null()).stderr(Stdio::null()),
        };
        let status = signals::run_to_end(command).map_err(|error| self.cannot_start(error))?;

        let exit = if signals::is_interrupted() {
            Exit::INTERRUPTED
        } else {
            Exit::of(status)
        };
        let mut invocation = Invocation::default();
        let reading = match stamp() != before {
            true => input::open(&events)
                .context(ErrorKind::Io, "cannot open Bazel's events")
                .and_then(|file| {
                    Reader::new(file, Encoding::Binary, "Bazel's events")
                        .read(&mut invocation)
                        .map(drop)
                }),
            false => Err(Error::bazel("Bazel wrote no events")),
        };
        Ok(Tested {
            exit,
            invocation,
            reading,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_code_wins() {
        let gravest = |codes: &[u8]| {
            codes
                .iter()
                .map(|code| Exit(*code))
                .fold(Exit::SUCCESS, Exit::graver)
                .0
        };
        assert_eq!(
            [
                gravest(&[0, 3, 0]),
                gravest(&[3, 1, 3]),
                gravest(&[1, 36, 2]),
                gravest(&[37, 8, 1])
            ],
            [3, 1, 36, 8]
        );
    }
}
