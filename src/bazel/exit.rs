//! Bazel's exit codes, which tapsel passes on as its own.
//!
//! A run may start Bazel several times, so the codes are ranked, and the gravest one stands for all.

use std::process::ExitStatus;

/// An exit code of Bazel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Exit(pub u8);

impl Exit {
    pub const SUCCESS: Exit = Exit(0);
    pub const BUILD_FAILED: Exit = Exit(1);
    pub const BAD_USAGE: Exit = Exit(2);
    pub const TESTS_FAILED: Exit = Exit(3);
    const NO_TESTS: Exit = Exit(4);
    pub const INTERRUPTED: Exit = Exit(8);

    /// The code of a Bazel that has ended. Having had no test to run is a success.
    pub(super) fn from_status(status: ExitStatus) -> Exit {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Exit(128 + signal as u8);
        }
        let code = status.code().and_then(|code| u8::try_from(code).ok());
        match Exit(code.unwrap_or(u8::MAX)) {
            Self::NO_TESTS => Self::SUCCESS,
            exit => exit,
        }
    }

    /// Whether the code is a verdict on the targets, and not on the command line or the machine.
    pub fn is_verdict(self) -> bool {
        matches!(
            self,
            Self::SUCCESS | Self::TESTS_FAILED | Self::BUILD_FAILED
        )
    }

    /// The graver of two codes, or `self` if they are as grave.
    pub fn graver(self, other: Exit) -> Exit {
        if other.gravity() > self.gravity() {
            other
        } else {
            self
        }
    }

    fn gravity(self) -> u8 {
        match self {
            Self::SUCCESS => 0,
            Self::TESTS_FAILED => 1,
            Self::BUILD_FAILED => 2,
            Self::INTERRUPTED => 4,
            _ => 3,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_code_wins() {
        for (codes, expected) in [
            ([0, 3, 0], 3),
            ([3, 1, 3], 1),
            ([1, 36, 2], 36),
            ([37, 8, 1], 8),
        ] {
            let exits = codes.into_iter().map(Exit);
            assert_eq!(exits.fold(Exit::SUCCESS, Exit::graver), Exit(expected));
        }
    }
}
