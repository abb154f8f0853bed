//! What the well-known constraints and conditions of external repositories mean.

use crate::config::{processor_named, system_named};
use crate::label::Label;
use crate::repos::RepoTable;

/// An external constraint or condition that tapsel knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WellKnown {
    /// A value of `@platforms//os`.
    System(&'static str),
    /// A value of `@platforms//cpu`.
    Processor(&'static str),
    /// `@platforms//:incompatible`, which no platform has.
    Incompatible,
    /// A condition that holds on this system alone.
    OnSystem {
        system: &'static str,
        /// Whether it tests more than the system, such as the processor.
        tests_more: bool,
    },
}

impl WellKnown {
    pub fn of(label: &Label, repos: &RepoTable) -> Option<Self> {
        let name = label.name();
        match (
            repos.module_of(label.repo()),
            label.package().path().as_str(),
        ) {
            ("platforms", "os") => system_named(name).map(Self::System),
            ("platforms", "cpu") => processor_named(name).map(Self::Processor),
            ("platforms", "") if name == "incompatible" => Some(Self::Incompatible),
            ("bazel_tools", "src/conditions")
            | ("rules_go" | "io_bazel_rules_go", "go/platform") => Self::named_after_system(name),
            _ => None,
        }
    }

    /// Reads a name such as `linux` or `darwin_arm64`.
    fn named_after_system(name: &str) -> Option<Self> {
        let first_word = name.split('_').next()?;
        let system = match first_word {
            "darwin" => "osx",
            "android" | "freebsd" | "linux" | "netbsd" | "openbsd" | "windows" => {
                system_named(first_word)?
            }
            _ => return None,
        };
        Some(Self::OnSystem {
            system,
            tests_more: first_word != name,
        })
    }
}
