//! Where tests broke and were fixed along the main line, flakes aside.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::streaks::{self, Build};
use super::verdicts::Group;
use super::{Verdicts, is_commit_id};

/// The first-parent history of the main branch.
#[derive(Default)]
pub struct MainLine {
    /// The names that its branch goes by.
    pub branches: Vec<String>,
    /// Each commit's place, which grows along the line. The time is there to compare with builds that are no commits.
    pub commits: HashMap<String, Place>,
}

pub type Place = (Timestamp, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Breakage,
    Fix,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Transition<'t> {
    pub target: &'t str,
    pub kind: Turn,
    /// The last commit known to have had the old outcome. The cause lies after it, and no later than `commit`.
    pub after: &'t str,
    pub commit: &'t str,
    pub time: Timestamp,
}

/// A test that is failing at its newest result.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Red<'r> {
    pub target: &'r str,
    /// Absent if it has never been seen to pass.
    pub last_pass: Option<&'r str>,
    pub first_failure: &'r str,
    pub since: Timestamp,
}

#[derive(Default)]
pub struct Transitions<'t> {
    /// Along the line.
    pub all: Vec<Transition<'t>>,
    /// By label.
    pub red: Vec<Red<'t>>,
}

impl MainLine {
    /// A build that is no git commit is placed by its time, unless it names only other branches.
    fn place(&self, commit: &str, group: &Group) -> Option<Place> {
        let is_main = group
            .branches
            .iter()
            .any(|branch| branch.is_empty() || self.branches.contains(branch));
        let is_unplaced = is_main && (!is_commit_id(commit) || self.commits.is_empty());
        self.commits
            .get(commit)
            .copied()
            .or(is_unplaced.then_some((group.time, 0)))
    }
}

impl Verdicts {
    /// A flake is no failure, and neither is a lone failure of a test that has ever flaked.
    pub fn transitions(&self, line: &MainLine) -> Transitions<'_> {
        streaks::follow(self, &self.along(line))
    }

    /// The clean builds of the main line in its order.
    fn along(&self, line: &MainLine) -> Vec<Build<'_>> {
        let clean = self.groups.iter().filter(|(run, _)| !run.is_dirty());
        let placed =
            clean.filter_map(|(run, group)| Some((line.place(&run.commit, group)?, run, group)));
        let mut builds = indexmap::IndexMap::<&str, Vec<_>>::new();
        for (_, run, group) in placed.sorted_by_key(|(place, ..)| *place) {
            builds
                .entry(&run.commit)
                .or_default()
                .push((run.configuration.as_str(), group));
        }
        builds.into_iter().collect()
    }
}

impl<'r> Red<'r> {
    pub(super) fn breakage(&self) -> Option<Transition<'r>> {
        let Red {
            target,
            last_pass,
            first_failure: commit,
            since: time,
        } = *self;
        Some(Transition {
            target,
            kind: Turn::Breakage,
            after: last_pass?,
            commit,
            time,
        })
    }
}
