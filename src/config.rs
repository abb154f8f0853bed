//! `tapsel.toml`.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer};

use crate::error::{Error, Result};
use crate::pattern::{Glob, TargetPattern};

pub const FILE_NAME: &str = "tapsel.toml";

/// Stands for the text of a model that the change under test edits. Every symbol of its repository is then unknown, even
/// one that an embedded model describes.
pub const UNTRUSTED_MODEL: &[u8] = b"# This model is not trusted.";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Tests with one of these tags are selected for every change.
    pub always_run_tags: Vec<String>,
    pub triggers: Vec<Trigger>,
    /// The values of `--test_arg` that leave no case out, so that a run with them is not partial.
    pub whole_test_args: Vec<String>,
    /// The path of a model, by the name of the module or repository that it stands for.
    pub models: BTreeMap<String, String>,
    pub max_distance: Option<u32>,
    /// In seconds.
    #[serde(deserialize_with = "budget")]
    pub budget: Option<f64>,
    pub recall: Option<f64>,
    pub policy: Option<String>,
    pub cache_megabytes: Option<u64>,
    pub milestone: Milestones,
}

/// Each has a flag of its name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Milestones {
    pub max_wait_milestones: Option<u32>,
    #[serde(deserialize_with = "some_duration")]
    pub max_wait: Option<SignedDuration>,
    #[serde(deserialize_with = "some_duration")]
    pub every: Option<SignedDuration>,
    pub max_changelists: Option<usize>,
    #[serde(deserialize_with = "some_duration")]
    pub max_work: Option<SignedDuration>,
    pub max_risk: Option<f64>,
}

/// A dependency that Bazel is not told of.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub paths: Vec<String>,
    pub targets: Vec<String>,
}

/// Such as `90s`, `20m`, `1h30m` or `2 days`.
pub fn duration(text: &str) -> Result<SignedDuration, String> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
    let duration = span.and_then(|span| {
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())
            .ok()
    });
    duration
        .filter(|duration| !duration.is_negative())
        .ok_or("write a time with its unit, like 90s, 20m or 2h".into())
}

fn some_duration<'d, D: Deserializer<'d>>(text: D) -> Result<Option<SignedDuration>, D::Error> {
    duration(&String::deserialize(text)?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

impl Config {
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

    pub fn invalid(why: String) -> Error {
        Error::config(format!("{FILE_NAME} is invalid")).detail(why)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = Self::invalid;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        if let Some(line) = text
            .lines()
            .position(|line| is_damaged && line.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(
                invalid(format!("line {} is not UTF-8", line + 1)).hint("save the file as UTF-8")
            );
        }
        let config: Self = toml::from_str(&text).map_err(|error| {
            let detail = error
                .to_string()
                .lines()
                .map(|line| format!("{line:.300}\n"))
                .collect();
            invalid(detail).hint(hint_for(error.message()).unwrap_or_default())
        })?;
        if config.max_distance == Some(0) {
            return Err(invalid(
                "max_distance must be at least 1, since 0 would defer every test".into(),
            ));
        }
        config
            .recall
            .map(check_recall)
            .transpose()
            .map_err(|why| invalid(format!("recall: {why}")))?;
        for trigger in &config.triggers {
            for target in &trigger.targets {
                TargetPattern::parse(target.trim_start_matches('-'), "")
                    .map_err(|problem| invalid(problem.message))?;
            }
            if trigger.paths.is_empty() || trigger.targets.is_empty() {
                return Err(invalid(
                    "a trigger needs at least one path and one target".into(),
                ));
            }
            if let Some(path) = trigger
                .globs()
                .find(|path| !Glob::is_valid(path) || path.contains('\\'))
            {
                let hint =
                    "write paths from the workspace's root with `/`, like docs/** or config/*.yaml";
                return Err(invalid(format!("`{path}` is not a path pattern")).hint(hint));
            }
        }
        Ok(config)
    }
}

/// serde names an unknown key and then the known ones, each in backticks.
fn hint_for(message: &str) -> Option<String> {
    if message.contains("escape") || message.contains("unicode") {
        return Some("write paths with `/`, since a backslash starts an escape".into());
    }
    let mut keys = message
        .strip_prefix("unknown field ")?
        .split('`')
        .skip(1)
        .step_by(2);
    let written = keys.next()?.to_lowercase();
    let (likeness, key) = keys
        .map(|key| (strsim::jaro(&written, key), key))
        .max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > 0.7).then(|| format!("did you mean `{key}`?"))
}

fn budget<'d, D: Deserializer<'d>>(value: D) -> Result<Option<f64>, D::Error> {
    parse_budget(&String::deserialize(value)?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

pub fn parse_budget(text: &str) -> Result<f64, String> {
    Some(duration(text)?.as_secs_f64())
        .filter(|seconds| *seconds > 0.0)
        .ok_or("a budget must be more than nothing".into())
}

/// From 0 to 1, written like `0.95` or `95%`.
pub fn parse_share(text: &str) -> Result<f64, String> {
    let (number, whole) = text
        .trim()
        .strip_suffix('%')
        .map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a share from 0 to 1, like 0.95 or 95%".into())
}

pub fn parse_recall(text: &str) -> Result<f64, String> {
    check_recall(parse_share(text)?)
}

fn check_recall(recall: f64) -> Result<f64, String> {
    Some(recall)
        .filter(|recall| *recall > 0.0 && *recall <= 1.0)
        .ok_or("it must be above 0 and at most 1, like 0.95".into())
}

impl Trigger {
    fn globs(&self) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .map(|path| path.trim().trim_start_matches("./").trim_matches('/'))
    }

    /// Whether one of its targets is this very label.
    pub fn names(&self, label: &str) -> bool {
        let scope = crate::pattern::Scope::parse(&self.targets, "");
        scope.is_ok_and(|scope| scope.named_labels().any(|named| named == label))
    }

    /// For a folder that stands for all that is in it.
    pub fn may_fire_in(&self, folder: &str) -> bool {
        folder.is_empty()
            || self
                .globs()
                .any(|glob| Glob::new(glob).with_dotfiles().may_enter(folder))
    }

    /// A pattern that names a folder covers all that is in it.
    pub fn fires_on(&self, path: &str) -> bool {
        self.globs().any(|glob| {
            crate::label::ancestors(path).any(|path| Glob::new(glob).with_dotfiles().matches(path))
        })
    }
}
