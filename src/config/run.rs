//! What is known of the Bazel run for which tests are selected.
//!
//! A graph holds every config and every branch of every `select`. The more that is known of the
//! run, the more of those the search can leave out. The default knows nothing, and leaves out none.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::platform_names::{processor_named, system_named};
use crate::bazelrc::{self, Flag};
use crate::label::WrittenLabel;

/// What is known of the Bazel run for which tests are selected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BazelRun {
    /// The only configs that the run can ask for, besides those that `flags` and the rc files turn
    /// on. `None` if it can ask for any.
    pub configs: Option<ConfigNames>,
    /// The flags that the run gets from outside the workspace's rc files, word by word.
    pub flags: Vec<String>,
    /// Whether it gets no other flags than those, unless a launcher in the tree adds some.
    pub has_all_flags: bool,
    /// Whether Bazel runs on the machine that tapsel runs on.
    pub is_on_this_machine: bool,
    /// The target platform. `None` if it can be any.
    pub platform: Option<Platform>,
}

impl BazelRun {
    /// Takes these for the flags of the run. With a `--config` among them, they are taken to name
    /// every config that the run asks for.
    pub fn with_flags(self, flags: &[String]) -> Self {
        let parsed = bazelrc::parse_command_line(flags);
        Self {
            flags: flags.to_vec(),
            has_all_flags: parsed.iter().any(|flag| flag.name == "config"),
            ..self
        }
    }

    /// The platform for which the run builds its targets, if that is known. Bazel's own
    /// `--platforms` comes first, unless a `--config` after it may replace it.
    pub fn target_platform(&self) -> Option<Platform> {
        let mut platform = self.platform.clone();
        let mut is_from_flag = false;
        for Flag { name, value, .. } in self.parsed_flags() {
            if name == "platforms" {
                is_from_flag = true;
                platform = None;
                if is_absolute_label(&value) && !value.contains(',') {
                    platform = Some(Platform::Label(value));
                }
            } else if name == "config" && is_from_flag {
                platform = self.platform.clone();
            }
        }
        platform
    }

    /// The labels that the run names, such as its platforms and a program to run tests under.
    pub fn named_labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        if let Some(Platform::Label(label)) = &self.platform {
            labels.push(label.clone());
        }
        for flag in self.parsed_flags() {
            labels.extend(flag.named_labels().into_iter().map(String::from));
        }
        labels
    }

    /// The run's flags, each with its value.
    pub fn parsed_flags(&self) -> Vec<Flag> {
        bazelrc::parse_command_line(&self.flags)
    }
}

fn is_absolute_label(text: &str) -> bool {
    WrittenLabel::parse(text).is_some_and(|label| label.package.is_some())
}

/// Names that `--config` takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct ConfigNames(BTreeSet<String>);

impl ConfigNames {
    /// The word for an empty list.
    const NONE: &str = "none";

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether every config that `other` allows is among these. `None` stands for any config.
    pub fn covers(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| other.0.is_subset(&self.0))
    }

    /// The configs that can be in use if either list holds. `None` stands for any config.
    pub fn either(first: Option<&Self>, second: Option<&Self>) -> Option<Self> {
        Some(Self(&first?.0 | &second?.0))
    }
}

impl TryFrom<Vec<String>> for ConfigNames {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        if names == [Self::NONE] {
            return Ok(Self::default());
        }
        for name in &names {
            let has_separator = name.contains(char::is_whitespace) || name.contains(',');
            if name.is_empty() || name.starts_with('-') || has_separator {
                return Err(format!(
                    "`{name}` is not a config's name: list names like ci and asan, or write none"
                ));
            }
        }
        Ok(Self(names.into_iter().collect()))
    }
}

impl FromStr for ConfigNames {
    type Err = String;

    /// Parses names with commas between them, or `none`.
    fn from_str(text: &str) -> Result<Self, String> {
        let names = text.split(',').map(|name| name.trim().to_owned());
        Self::try_from(names.collect::<Vec<_>>())
    }
}

impl fmt::Display for ConfigNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str(Self::NONE);
        }
        f.write_str(&self.iter().collect::<Vec<_>>().join(","))
    }
}

/// A target platform, as the user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Platform {
    /// The machine that tapsel runs on.
    Host,
    /// A `platform` target, by its absolute label as it was written.
    Label(String),
    /// An operating system and a processor, by their names in `@platforms`.
    OsAndCpu { os: String, cpu: String },
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "host" {
            return Ok(Self::Host);
        }
        if is_absolute_label(text) {
            return Ok(Self::Label(text.to_owned()));
        }
        let Some((os, cpu)) = text.split_once('/') else {
            return Err(
                "write host, a label like //platforms:linux, or OS/CPU like linux/x86_64".into(),
            );
        };
        // With a misspelt name no condition would hold, and too much would be left out.
        if system_named(os).is_none() {
            return Err(format!(
                "`{os}` is not a name in @platforms//os, like linux, macos or windows"
            ));
        }
        if processor_named(cpu).is_none() {
            return Err(format!(
                "`{cpu}` is not a name in @platforms//cpu, like x86_64 or arm64"
            ));
        }
        Ok(Self::OsAndCpu {
            os: os.to_owned(),
            cpu: cpu.to_owned(),
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host"),
            Self::Label(label) => f.write_str(label),
            Self::OsAndCpu { os, cpu } => write!(f, "{os}/{cpu}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn configs_are_names_or_none() {
        let parse = |text: &str| text.parse::<ConfigNames>().map(|names| names.to_string());
        assert_eq!(parse("ci, asan,ci").unwrap(), "asan,ci");
        assert_eq!("none".parse(), Ok(ConfigNames::default()));
        for text in ["", "ci,", "--config=ci", "ci asan"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_last_platforms_flag_counts_unless_a_config_follows() {
        let platform = |flags: &str| {
            let run = BazelRun {
                flags: flags.split(' ').map(String::from).collect(),
                ..BazelRun::default()
            };
            run.target_platform().map(|platform| platform.to_string())
        };
        assert_eq!(
            platform("--config=ci --platforms=//:a --platforms //:b").unwrap(),
            "//:b"
        );
        assert_eq!(platform("--platforms=//:a --config ci"), None);
        assert_eq!(platform("--platforms=//:a --platforms="), None);
        assert_eq!(platform("--host_platform=//:a"), None);
    }

    #[test]
    fn a_platform_is_printed_as_it_is_written() {
        for text in ["host", "//os:mac", "@platforms//host", "linux/x86_64"] {
            assert_eq!(text.parse::<Platform>().unwrap().to_string(), text);
        }
        for text in [
            "",
            "linux",
            ":mac",
            "os/mac:arm",
            "a/b/c",
            "linux/",
            "linux/amd64",
            "darwin/arm64",
        ] {
            assert!(text.parse::<Platform>().is_err(), "{text}");
        }
    }
}
