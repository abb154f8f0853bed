//! The JSON in which milestones are stored.
//!
//! These types are the format: their field names are in every store, so none may be renamed or change its meaning. A
//! field that is added needs a default, which older documents get. The conversions below keep the format apart from the
//! types that the rest of tapsel works with. Text is borrowed for writing, since a ledger may hold a million labels.

use std::borrow::Cow;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::affected::Reason;
use crate::config::{ConfigNames, Lanes, Quarantine};
use crate::label::{LabelBuf, PackageIdBuf};
use crate::plan::job::{Job, Task};
use crate::plan::milestone::{Milestone, PendingTarget, Role, TargetFilter, UnsurePackage};
use crate::plan::wildcard_filter::WildcardFilter;

pub(super) type Text<'t> = Cow<'t, str>;

/// The document of a row of `tapsel_milestones`. See [`Milestone`] for the meanings.
#[derive(Serialize, Deserialize)]
pub struct StoredMilestone<'m> {
    id: u32,
    commit: String,
    position: u32,
    base: Option<String>,
    changelists: u32,
    time: Timestamp,
    revision: i64,
    /// The hash of the cut's flags.
    rules: String,
    ledger: IndexMap<Text<'m>, StoredTarget<'m>, foldhash::fast::RandomState>,
    job: StoredJob<'m>,
    scores: Cow<'m, [f64]>,
    red: Vec<Text<'m>>,
    /// Each package, and why it is unsure.
    unsure: Vec<(String, String)>,
    #[serde(default)]
    branch: Option<String>,
    #[serde(default)]
    is_provisional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    platform: Option<String>,
    /// A list of names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    configs: Option<ConfigNames>,
    #[serde(default)]
    scope: StoredFilter,
    /// Each label, and whether it is a test.
    #[serde(default)]
    left_out: Vec<(Text<'m>, bool)>,
    #[serde(default)]
    narrows_wildcards: bool,
    #[serde(default)]
    filtered: Vec<Text<'m>>,
    /// A list of names.
    #[serde(default, skip_serializing_if = "Lanes::is_empty")]
    lanes: Lanes,
    /// A list of patterns.
    #[serde(default, skip_serializing_if = "Quarantine::is_empty")]
    quarantine: Quarantine,
}

#[derive(Serialize, Deserialize)]
struct StoredTarget<'t> {
    is_test: bool,
    position: u32,
    distance: u32,
    reason: StoredReason,
    cause: Text<'t>,
    risk: f64,
    waited: u32,
    since: Timestamp,
    always_runs: bool,
    is_edited: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredReason {
    Source,
    Definition,
    Unsure,
    Rule,
    External,
    Toolchain,
    Global,
}

#[derive(Serialize, Deserialize)]
struct StoredJob<'j> {
    tests: Vec<StoredTask<'j>>,
    deferred: Vec<StoredTask<'j>>,
    builds: Vec<Text<'j>>,
    deferred_builds: Vec<Text<'j>>,
    /// Left out when it is empty, since the first release refuses a job with a field that it does not know.
    #[serde(default, skip_serializing_if = "StoredWildcardFilter::is_empty")]
    filter: StoredWildcardFilter,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredWildcardFilter {
    patterns: Vec<String>,
    tags: Vec<String>,
    unchecked: BTreeSet<String>,
}

impl StoredWildcardFilter {
    fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.tags.is_empty()
    }
}

#[derive(Serialize, Deserialize)]
struct StoredTask<'t> {
    label: Text<'t>,
    distance: u32,
    millis: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reached_by: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredFilter {
    patterns: Vec<String>,
    wanted_tags: Vec<String>,
    avoided_tags: Vec<String>,
}

pub(super) fn texts(labels: &[impl AsRef<str>]) -> Vec<Text<'_>> {
    labels.iter().map(|label| label.as_ref().into()).collect()
}

fn label(text: Text) -> LabelBuf {
    LabelBuf::from_string(text.into_owned())
}

pub(super) fn labels(texts: Vec<Text>) -> Vec<LabelBuf> {
    texts.into_iter().map(label).collect()
}

fn role(is_test: bool) -> Role {
    if is_test { Role::Test } else { Role::Build }
}

impl<'m> From<&'m Milestone> for StoredMilestone<'m> {
    fn from(milestone: &'m Milestone) -> Self {
        let ledger = milestone.ledger.iter();
        let unsure = milestone.unsure.iter();
        let left_out = milestone.left_out.iter();
        Self {
            id: milestone.id,
            commit: milestone.commit.clone(),
            position: milestone.position,
            base: milestone.base.clone(),
            changelists: milestone.changelists,
            time: milestone.time,
            revision: milestone.revision,
            rules: milestone.flags_hash.clone(),
            ledger: ledger
                .map(|(label, pending)| (label.as_str().into(), pending.into()))
                .collect(),
            job: StoredJob::from(&milestone.job),
            scores: Cow::Borrowed(&milestone.scores),
            red: texts(&milestone.red),
            unsure: unsure
                .map(|unsure| (unsure.package.to_string(), unsure.why.clone()))
                .collect(),
            branch: milestone.branch.clone(),
            is_provisional: milestone.is_provisional,
            platform: milestone.platform.clone(),
            configs: milestone.configs.clone(),
            scope: StoredFilter::from(&milestone.scope),
            left_out: left_out
                .map(|(label, role)| (label.as_str().into(), *role == Role::Test))
                .collect(),
            narrows_wildcards: milestone.narrows_wildcards,
            filtered: texts(&milestone.filtered),
            lanes: milestone.lanes.clone(),
            quarantine: milestone.quarantine.clone(),
        }
    }
}

impl From<StoredMilestone<'_>> for Milestone {
    fn from(stored: StoredMilestone) -> Self {
        let ledger = stored.ledger.into_iter();
        let left_out = stored.left_out.into_iter();
        let unsure = |(package, why)| UnsurePackage {
            package: PackageIdBuf::from_string(package),
            why,
        };
        Self {
            id: stored.id,
            commit: stored.commit,
            position: stored.position,
            base: stored.base,
            changelists: stored.changelists,
            time: stored.time,
            revision: stored.revision,
            branch: stored.branch,
            is_provisional: stored.is_provisional,
            platform: stored.platform,
            configs: stored.configs,
            scope: stored.scope.into(),
            left_out: left_out
                .map(|(text, is_test)| (label(text), role(is_test)))
                .collect(),
            flags_hash: stored.rules,
            narrows_wildcards: stored.narrows_wildcards,
            filtered: labels(stored.filtered),
            lanes: stored.lanes,
            quarantine: stored.quarantine,
            ledger: ledger
                .map(|(text, target)| (label(text), target.into()))
                .collect(),
            job: stored.job.into(),
            scores: stored.scores.into_owned(),
            red: labels(stored.red),
            unsure: stored.unsure.into_iter().map(unsure).collect(),
        }
    }
}

impl<'t> From<&'t PendingTarget> for StoredTarget<'t> {
    fn from(pending: &'t PendingTarget) -> Self {
        Self {
            is_test: pending.is_test(),
            position: pending.position,
            distance: pending.distance,
            reason: match pending.reason {
                Reason::Source => StoredReason::Source,
                Reason::Definition => StoredReason::Definition,
                Reason::Unsure => StoredReason::Unsure,
                Reason::Rule => StoredReason::Rule,
                Reason::External => StoredReason::External,
                Reason::Toolchain => StoredReason::Toolchain,
                Reason::Global => StoredReason::Global,
            },
            cause: Cow::Borrowed(&pending.cause),
            risk: pending.risk,
            waited: pending.waited,
            since: pending.since,
            always_runs: pending.always_runs,
            is_edited: pending.is_edited,
        }
    }
}

impl From<StoredTarget<'_>> for PendingTarget {
    fn from(stored: StoredTarget) -> Self {
        Self {
            role: role(stored.is_test),
            position: stored.position,
            distance: stored.distance,
            reason: match stored.reason {
                StoredReason::Source => Reason::Source,
                StoredReason::Definition => Reason::Definition,
                StoredReason::Unsure => Reason::Unsure,
                StoredReason::Rule => Reason::Rule,
                StoredReason::External => Reason::External,
                StoredReason::Toolchain => Reason::Toolchain,
                StoredReason::Global => Reason::Global,
            },
            cause: stored.cause.into_owned(),
            risk: stored.risk,
            waited: stored.waited,
            since: stored.since,
            always_runs: stored.always_runs,
            is_edited: stored.is_edited,
        }
    }
}

impl<'j> From<&'j Job> for StoredJob<'j> {
    fn from(job: &'j Job) -> Self {
        Self {
            tests: job.tests.iter().map(StoredTask::from).collect(),
            deferred: job.deferred.iter().map(StoredTask::from).collect(),
            builds: texts(&job.builds),
            deferred_builds: texts(&job.deferred_builds),
            filter: StoredWildcardFilter {
                patterns: job.filter.patterns.clone(),
                tags: job.filter.tags.clone(),
                unchecked: job.filter.unchecked.clone(),
            },
        }
    }
}

impl From<StoredJob<'_>> for Job {
    fn from(stored: StoredJob) -> Self {
        let owned = |texts: Vec<Text>| texts.into_iter().map(Cow::into_owned).collect();
        Self {
            tests: stored.tests.into_iter().map(Task::from).collect(),
            deferred: stored.deferred.into_iter().map(Task::from).collect(),
            builds: owned(stored.builds),
            deferred_builds: owned(stored.deferred_builds),
            filter: WildcardFilter {
                patterns: stored.filter.patterns,
                tags: stored.filter.tags,
                unchecked: stored.filter.unchecked,
            },
        }
    }
}

impl<'t> From<&'t Task> for StoredTask<'t> {
    fn from(task: &'t Task) -> Self {
        Self {
            label: Cow::Borrowed(&task.label),
            distance: task.distance,
            millis: task.millis,
            reached_by: task.reached_by,
        }
    }
}

impl From<StoredTask<'_>> for Task {
    fn from(stored: StoredTask) -> Self {
        Self {
            label: stored.label.into_owned(),
            distance: stored.distance,
            millis: stored.millis,
            reached_by: stored.reached_by,
            // A milestone has many changes, and relevance is measured against one.
            relevance: None,
        }
    }
}

impl From<&TargetFilter> for StoredFilter {
    fn from(filter: &TargetFilter) -> Self {
        Self {
            patterns: filter.patterns.clone(),
            wanted_tags: filter.wanted_tags.clone(),
            avoided_tags: filter.avoided_tags.clone(),
        }
    }
}

impl From<StoredFilter> for TargetFilter {
    fn from(stored: StoredFilter) -> Self {
        Self {
            patterns: stored.patterns,
            wanted_tags: stored.wanted_tags,
            avoided_tags: stored.avoided_tags,
        }
    }
}
