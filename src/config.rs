//! `tapsel.toml`.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer};

use crate::pattern::{Glob, TargetPattern};
use crate::problem::{Problem, Result};

pub const FILE_NAME: &str = "tapsel.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Tests with one of these tags are selected for every change.
    pub always_run_tags: Vec<String>,
    pub triggers: Vec<Trigger>,
    /// The path of a model, by the name of the module or repository that it stands for.
    pub models: BTreeMap<String, String>,
    pub max_distance: Option<u32>,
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
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub paths: Vec<String>,
    pub targets: Vec<String>,
}

/// Such as `90s`, `20m`, `1h30m` or `2 days`.
pub fn duration(text: &str) -> Result<SignedDuration, String> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
    let duration = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    duration.filter(|duration| !duration.is_negative()).ok_or("write a time with its unit, like 90s, 20m or 2h".into())
}

fn some_duration<'d, D: Deserializer<'d>>(text: D) -> Result<Option<SignedDuration>, D::Error> {
    duration(&String::deserialize(text)?).map(Some).map_err(serde::de::Error::custom)
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = |why: String| Problem::new(format!("{FILE_NAME} is invalid")).detail(why);
        let config: Self = toml::from_slice(bytes).map_err(|error| invalid(error.to_string()))?;
        if config.max_distance == Some(0) {
            return Err(invalid("max_distance must be at least 1, since 0 would defer every test".into()));
        }
        for trigger in &config.triggers {
            for target in &trigger.targets {
                TargetPattern::parse(target.trim_start_matches('-'), "").map_err(|problem| invalid(problem.message))?;
            }
            if trigger.paths.is_empty() || trigger.targets.is_empty() {
                return Err(invalid("a trigger needs at least one path and one target".into()));
            }
            if let Some(path) = trigger.globs().find(|path| !Glob::is_valid(path) || path.contains('\\')) {
                let hint = "write paths from the workspace's root with `/`, like docs/** or config/*.yaml";
                return Err(invalid(format!("`{path}` is not a path pattern")).hint(hint));
            }
        }
        Ok(config)
    }
}

impl Trigger {
    fn globs(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(|path| path.trim().trim_start_matches("./").trim_matches('/'))
    }

    /// A pattern that names a folder covers all that is in it.
    pub fn fires_on(&self, path: &str) -> bool {
        self.globs().any(|glob| crate::label::ancestors(path).any(|path| Glob::new(glob).with_dotfiles().matches(path)))
    }
}
