//! Parses and checks the text of `tapsel.toml`.
//!
//! A key that is not known is an error, since a misspelt trigger would lose tests in silence.
//! `docs/settings.md` describes each setting for users.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::ignore::Ignored;
use super::lanes::Lanes;
use super::quarantine::Quarantine;
use super::run::ConfigNames;
use super::trigger::Trigger;
use super::values::{check_recall, duration, parse_budget};
use crate::error::{Error, Result};
use crate::pattern::{Glob, Scope};

/// The file's name. It stands at the workspace's root.
pub const FILE_NAME: &str = "tapsel.toml";

/// Stands for the text of a model that the change under test edits. Every symbol of its repository
/// is then unknown, even one that an embedded model describes.
pub const UNTRUSTED_MODEL: &[u8] = b"# This model is not trusted.";

/// A known key is suggested for an unknown one if their Jaro similarity is above this.
const MIN_SIMILARITY: f64 = 0.7;

/// The content of `tapsel.toml`. The default is that of an empty file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Targets with one of these tags are selected for every change.
    pub always_run_tags: Vec<String>,
    pub triggers: Vec<Trigger>,
    /// The default for `--configs`.
    pub configs: Option<ConfigNames>,
    /// The values of `--test_arg` that leave no case out, so that a run with them is not partial.
    pub whole_test_args: Vec<String>,
    /// The targets and repositories that a change does not pass through.
    pub ignore: Vec<Ignored>,
    /// The tests that run and are recorded, and whose failures fail no run.
    pub quarantine: Quarantine,
    /// The path of each of the user's models, by the name of the module or repository that it
    /// stands for.
    pub models: BTreeMap<String, String>,
    pub max_distance: Option<u32>,
    /// In seconds.
    #[serde(deserialize_with = "deserialize_budget")]
    pub budget: Option<f64>,
    pub recall: Option<f64>,
    /// A policy's name and settings, which `plan` parses.
    pub policy: Option<String>,
    pub cache_megabytes: Option<u64>,
    pub milestone: Milestones,
}

/// The `[milestone]` table. Each field but `lanes` is the default for the flag of the same name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Milestones {
    /// Each of these must run every test that is owed.
    pub lanes: Lanes,
    pub max_wait_milestones: Option<u32>,
    #[serde(deserialize_with = "deserialize_duration")]
    pub max_wait: Option<SignedDuration>,
    #[serde(deserialize_with = "deserialize_duration")]
    pub every: Option<SignedDuration>,
    pub max_changelists: Option<usize>,
    #[serde(deserialize_with = "deserialize_duration")]
    pub max_work: Option<SignedDuration>,
    pub max_risk: Option<f64>,
}

impl Config {
    /// Parses the file's content, which is UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(bytes);
        let is_bad = |line: &str| line.contains(char::REPLACEMENT_CHARACTER);
        if has_bad_bytes && let Some(index) = text.lines().position(is_bad) {
            let why = format!("line {} is not UTF-8", index + 1);
            return Err(Self::invalid(why).hint("save the file as UTF-8"));
        }
        let config: Self = toml::from_str(&text).map_err(explain_toml_error)?;
        config.check()?;
        Ok(config)
    }

    /// The error for a mistake in the file. `why` is shown below the message.
    pub fn invalid(why: String) -> Error {
        Error::config(format!("{FILE_NAME} is invalid")).detail(why)
    }

    /// Adds the triggers and the tags that always run of `other`, unless they are there already.
    pub fn add_triggers_and_tags(&mut self, other: &Config) {
        for trigger in &other.triggers {
            if !self.triggers.contains(trigger) {
                self.triggers.push(trigger.clone());
            }
        }
        for tag in &other.always_run_tags {
            if !self.always_run_tags.contains(tag) {
                self.always_run_tags.push(tag.clone());
            }
        }
    }

    /// Fails for a value that has the right type and still makes no sense.
    fn check(&self) -> Result<()> {
        if self.max_distance == Some(0) {
            let why = "max_distance must be at least 1, since 0 would defer every test";
            return Err(Self::invalid(why.into()));
        }
        if let Some(recall) = self.recall {
            check_recall(recall).map_err(|why| Self::invalid(format!("recall: {why}")))?;
        }
        self.milestone.lanes.check().map_err(Self::invalid)?;
        for trigger in &self.triggers {
            check_trigger(trigger)?;
        }
        Ok(())
    }
}

/// Fails for a trigger that could never fire, or whose targets are no patterns.
fn check_trigger(trigger: &Trigger) -> Result<()> {
    Scope::parse(&trigger.targets, "").map_err(|error| Config::invalid(error.message))?;
    if trigger.paths.is_empty() || trigger.targets.is_empty() {
        let why = "a trigger needs at least one path and one target";
        return Err(Config::invalid(why.into()));
    }
    for glob in trigger.globs() {
        if !Glob::is_valid(glob) || glob.contains('\\') {
            let hint =
                "write paths from the workspace's root with `/`, like docs/** or config/*.yaml";
            return Err(Config::invalid(format!("`{glob}` is not a path pattern")).hint(hint));
        }
    }
    Ok(())
}

/// Turns the TOML parser's error into tapsel's, with a hint for the common mistakes.
fn explain_toml_error(error: toml::de::Error) -> Error {
    // The parser quotes the line at fault, which can be of any length.
    let mut detail = String::new();
    for line in error.to_string().lines() {
        detail += &format!("{line:.300}\n");
    }
    let invalid = Config::invalid(detail);
    let message = error.message();
    if message.contains("escape") || message.contains("unicode") {
        return invalid.hint("write paths with `/`, since a backslash starts an escape");
    }
    match similar_key(message) {
        Some(key) => invalid.hint(format!("did you mean `{key}`?")),
        None => invalid,
    }
}

/// The known key that was most likely meant, if serde's `message` is about an unknown one.
fn similar_key(message: &str) -> Option<&str> {
    // The message names the unknown key and then the known ones, each in backticks.
    let pieces = message.strip_prefix("unknown field ")?.split('`');
    let mut keys = pieces.skip(1).step_by(2);
    let written = keys.next()?.to_lowercase();
    let similarity = |key: &str| strsim::jaro(&written, key);
    let nearest = keys.max_by(|a, b| similarity(a).total_cmp(&similarity(b)))?;
    if similarity(nearest) > MIN_SIMILARITY {
        Some(nearest)
    } else {
        None
    }
}

fn deserialize_duration<'d, D: Deserializer<'d>>(
    deserializer: D,
) -> Result<Option<SignedDuration>, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(Some(duration(&text).map_err(D::Error::custom)?))
}

fn deserialize_budget<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(Some(parse_budget(&text).map_err(D::Error::custom)?))
}
