//! Defines a result: what happened to a test, and under which circumstances.
//!
//! The circumstances are a [`Run`], which many results share. What happened is an [`Outcome`]. Every reader produces
//! these two, and the store keeps them.

use std::hash::{Hash, Hasher};

use jiff::Timestamp;

use crate::config::Lane;
use crate::error::Result;

/// Takes each result that a reader finds. Readers keep none, so a file of any size fits in memory.
pub type Sink<'s> = dyn FnMut(&Run, &Outcome) -> Result<()> + 's;

/// What the results of one invocation and configuration share. Text is empty where it is not known.
#[derive(Clone, Debug, Default, Eq)]
pub struct Run {
    /// A git commit, or any other name of a build.
    pub commit: String,
    /// The id of the Bazel command, or one that is made up for a JUnit report.
    pub invocation: String,
    /// Bazel's checksum of the build options. Before it stand [`Run::PARTIAL_PREFIX`] if the run is partial, and then
    /// `lane:NAME:` if it is of a lane. So results of two lanes never count as having the same inputs.
    pub configuration: String,
    /// Empty for a clean work tree. Otherwise a fingerprint of the changed files, or [`Run::UNKNOWN_EDITS`].
    pub edits: String,
    pub branch: String,
    /// The commit that the tested change started from, if that is not the first parent.
    pub base: String,
}

/// One test in one run, with its shards and retries taken together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The test's label, or any other name of a test, such as that of a JUnit suite.
    pub target: String,
    /// When the test started.
    pub time: Timestamp,
    pub status: Status,
    /// How long the test took, if that is known.
    pub seconds: Option<f64>,
    /// The number of its last attempt, from 1. Zero if that is not known.
    pub attempt: u32,
    pub is_cached: bool,
    /// The test's distance from the change in the graph, if tapsel ran it.
    pub distance: Option<u32>,
    /// How many changed files reached the test, if tapsel ran it.
    pub reached_by: Option<u32>,
    /// How relevant git and the graph made the test look before it ran, if tapsel ran it. It is in
    /// hundredths of the logarithm of its odds.
    pub relevance: Option<u32>,
}

/// Bazel's statuses under Bazel's numbers, which the store keeps too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    #[default]
    Unknown = 0,
    Passed = 1,
    Flaky = 2,
    Timeout = 3,
    Failed = 4,
    Incomplete = 5,
    RemoteFailure = 6,
    FailedToBuild = 7,
    ToolHalted = 8,
    /// Incompatible with the platform, or skipped by its own framework. Bazel has a name for it, but no number.
    Skipped = 9,
}

/// Whether the name of a build is a whole git id.
pub fn is_commit_id(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Run {
    /// The value of `edits` for a work tree that differed from the commit, or may have, in a way that was not recorded.
    pub const UNKNOWN_EDITS: &str = "unknown";

    /// Starts the configuration of a partial run. It is stored and exported, so it never changes.
    pub const PARTIAL_PREFIX: &str = "partial:";

    /// Starts the name of a lane in a configuration. It is stored and exported, so it never changes.
    const LANE_PREFIX: &str = "lane:";

    /// The name of a configuration's lane if it has one, and its text without the prefixes.
    pub(super) fn split_configuration(whole: &str) -> (Option<&str>, &str) {
        let rest = whole.strip_prefix(Self::PARTIAL_PREFIX).unwrap_or(whole);
        let after_prefix = rest.strip_prefix(Self::LANE_PREFIX);
        match after_prefix.and_then(|text| text.split_once(':')) {
            Some((lane, checksum)) => (Some(lane), checksum),
            None => (None, rest),
        }
    }

    /// The name of the lane that the run is of, if it is of one.
    pub fn lane(&self) -> Option<&str> {
        Self::split_configuration(&self.configuration).0
    }

    /// The same run in another lane, or in none.
    pub fn in_lane(&self, lane: Option<&Lane>) -> Run {
        let mut configuration = String::new();
        if self.is_partial() {
            configuration += Self::PARTIAL_PREFIX;
        }
        if let Some(lane) = lane {
            configuration += &format!("{}{lane}:", Self::LANE_PREFIX);
        }
        configuration += Self::split_configuration(&self.configuration).1;
        Run {
            configuration,
            ..self.clone()
        }
    }

    /// Whether the tests may have run only some of their cases, as with `--test_filter`. Such a result says nothing
    /// about the whole test: it settles no debt, starts or ends no failure, is no flake, and teaches no model.
    pub fn is_partial(&self) -> bool {
        self.configuration.starts_with(Self::PARTIAL_PREFIX)
    }

    pub fn is_dirty(&self) -> bool {
        !self.edits.is_empty()
    }

    /// All fields, in the order of the store's columns.
    pub fn fields(&self) -> [&str; 6] {
        [
            &self.commit,
            &self.invocation,
            &self.configuration,
            &self.edits,
            &self.branch,
            &self.base,
        ]
    }
}

/// Compares all fields, as a derived implementation would, but never hands an empty one to `memcmp`.
///
/// Runs are compared for each result, and most fields are empty. On processors with AVX-512, `memcmp` of an empty
/// `String` takes a hundred times as long as that of a short one.
impl PartialEq for Run {
    fn eq(&self, other: &Run) -> bool {
        for (own, theirs) in self.fields().into_iter().zip(other.fields()) {
            if own.len() != theirs.len() || (!own.is_empty() && own != theirs) {
                return false;
            }
        }
        true
    }
}

impl Hash for Run {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fields().hash(state);
    }
}

impl Outcome {
    /// Whether the test really ran, or failed to build, so that it says something new.
    pub fn is_observation(&self) -> bool {
        !self.is_cached && self.status.is_verdict()
    }
}

impl Status {
    /// Each status with its name, at the index of its number.
    pub const ALL: [(Status, &str); 10] = [
        (Self::Unknown, "NO_STATUS"),
        (Self::Passed, "PASSED"),
        (Self::Flaky, "FLAKY"),
        (Self::Timeout, "TIMEOUT"),
        (Self::Failed, "FAILED"),
        (Self::Incomplete, "INCOMPLETE"),
        (Self::RemoteFailure, "REMOTE_FAILURE"),
        (Self::FailedToBuild, "FAILED_TO_BUILD"),
        (Self::ToolHalted, "TOOL_HALTED_BEFORE_TESTING"),
        (Self::Skipped, "SKIPPED"),
    ];

    /// The statuses of a test that failed, timed out or did not build.
    pub const FAILURES: [Status; 3] = [Self::Timeout, Self::Failed, Self::FailedToBuild];

    /// The name that Bazel prints, such as `FAILED_TO_BUILD`.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<Status> {
        let (status, _) = Self::ALL.iter().find(|(_, known)| *known == name)?;
        Some(*status)
    }

    pub fn from_number(number: i64) -> Option<Status> {
        let index = usize::try_from(number).ok()?;
        let (status, _) = Self::ALL.get(index)?;
        Some(*status)
    }

    /// Whether the test failed, timed out or did not build.
    pub fn is_failure(self) -> bool {
        Self::FAILURES.contains(&self)
    }

    /// Whether the test passed in the end, as a flaky one did.
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    /// Whether there is no point in trying the test again on the same inputs.
    pub fn is_answer(self) -> bool {
        self.is_verdict() || self == Self::Skipped
    }

    /// Whether the status says anything about the code. An interrupted run or a lost worker does not.
    pub fn is_verdict(self) -> bool {
        self.is_failure() || self.is_pass()
    }
}
