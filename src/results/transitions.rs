//! Where tests broke and were fixed along the main line, flakes aside.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use roaring::RoaringBitmap;

use super::verdicts::Group;
use super::{Verdicts, is_commit_id};

/// A configuration that has not run for this long was a one-off, or has been given up. Weekly jobs stay within it.
const DISUSE: SignedDuration = SignedDuration::from_hours(8 * 24);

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

/// What is known of a failing test on the way along the line.
struct Streak<'s> {
    red: Red<'s>,
    last_failure: &'s str,
    /// Those under which it fails.
    configurations: Vec<&'s str>,
}

impl MainLine {
    /// A build that is no git commit is placed by its time, unless it names only other branches.
    fn place(&self, commit: &str, group: &Group) -> Option<Place> {
        let is_main = group.branches.iter().any(|branch| branch.is_empty() || self.branches.contains(branch));
        let is_unplaced = is_main && (!is_commit_id(commit) || self.commits.is_empty());
        self.commits.get(commit).copied().or(is_unplaced.then_some((group.time, 0)))
    }
}

impl Verdicts {
    /// Leaves out each commit at which a test flaked, and a lone failure of a test that has ever flaked.
    pub fn transitions(&self, line: &MainLine) -> Transitions<'_> {
        let builds = self.along(line);
        let (flaky, lives) = (self.ever_flaked(), lives(&builds));
        // A pass mends a failure under the same configuration, or under one that has gone out of use.
        let mends = |passed: &str, failed: &str, time: Timestamp| {
            let Life { last, last_time, .. } = lives[failed];
            passed == failed || last < lives[passed].first || time.duration_since(last_time) > DISUSE
        };
        let mut last_pass: Vec<Option<&str>> = vec![None; self.tests.len()];
        let mut streaks: HashMap<u32, Streak> = HashMap::default();
        let mut all = Vec::new();
        for (commit, groups) in &builds {
            let (mut passed, mut failed) = (RoaringBitmap::new(), RoaringBitmap::new());
            for (configuration, group) in groups {
                for test in &group.failed - &group.passed {
                    let (target, last_pass) = (&*self.tests[test as usize], last_pass[test as usize]);
                    let red = Red { target, last_pass, first_failure: commit, since: group.time };
                    let streak =
                        streaks.entry(test).or_insert(Streak { red, last_failure: "", configurations: vec![] });
                    streak.last_failure = commit;
                    if !streak.configurations.contains(configuration) {
                        streak.configurations.push(configuration);
                    }
                    failed.insert(test);
                }
            }
            for (configuration, group) in groups {
                for test in (&group.passed | &group.passed_in_cache) - &group.failed - &failed {
                    if let Some(streak) = streaks.get_mut(&test) {
                        // A failure to analyze has no configuration.
                        streak
                            .configurations
                            .retain(|failed| !failed.is_empty() && !mends(configuration, failed, group.time));
                        if !streak.configurations.is_empty() {
                            continue;
                        }
                        let Streak { red, last_failure: after, .. } = streaks.remove(&test).expect("it was just found");
                        if !flaky.contains(test) || red.first_failure != after {
                            all.extend(red.breakage());
                            all.push(Transition {
                                target: red.target,
                                kind: Turn::Fix,
                                after,
                                commit,
                                time: group.time,
                            });
                        }
                    }
                    passed.insert(test);
                }
            }
            passed.iter().for_each(|test| last_pass[test as usize] = Some(commit));
        }
        let is_sure = |(test, streak): &(&u32, &Streak)| {
            !flaky.contains(**test) || streak.red.first_failure != streak.last_failure
        };
        all.extend(streaks.iter().filter(is_sure).filter_map(|(_, streak)| streak.red.breakage()));
        let order: HashMap<&str, usize> = builds.iter().map(|(commit, _)| *commit).zip(0..).collect();
        all.sort_by_key(|transition| (order[transition.commit], transition.target));
        let red = streaks.into_values().map(|streak| streak.red).sorted_by_key(|red| red.target).collect();
        Transitions { all, red }
    }

    /// The clean builds of the main line in its order.
    fn along(&self, line: &MainLine) -> Vec<Build<'_>> {
        let clean = self.groups.iter().filter(|(run, _)| !run.is_dirty());
        let placed = clean.filter_map(|(run, group)| Some((line.place(&run.commit, group)?, run, group)));
        let mut builds = indexmap::IndexMap::<&str, Vec<_>>::new();
        for (_, run, group) in placed.sorted_by_key(|(place, ..)| *place) {
            builds.entry(&run.commit).or_default().push((run.configuration.as_str(), group));
        }
        builds.into_iter().collect()
    }
}

/// A commit, and its results under each configuration.
type Build<'b> = (&'b str, Vec<(&'b str, &'b Group)>);

/// The first and the last build under a configuration.
#[derive(Clone, Copy)]
struct Life {
    first: usize,
    last: usize,
    last_time: Timestamp,
}

fn lives<'b>(builds: &[Build<'b>]) -> HashMap<&'b str, Life> {
    let mut lives: HashMap<&str, Life> = HashMap::default();
    for (index, (_, groups)) in builds.iter().enumerate() {
        for (configuration, group) in groups {
            let first = lives.get(configuration).map_or(index, |life| life.first);
            lives.insert(configuration, Life { first, last: index, last_time: group.time });
        }
    }
    lives
}

impl<'r> Red<'r> {
    fn breakage(&self) -> Option<Transition<'r>> {
        let Red { target, last_pass, first_failure: commit, since: time } = *self;
        Some(Transition { target, kind: Turn::Breakage, after: last_pass?, commit, time })
    }
}
