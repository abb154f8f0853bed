//! Follows each test along the main line, to find where it broke and where it was fixed.
//!
//! A streak is a stretch of commits over which a test fails. It starts with a failure under any configuration, and ends
//! when no configuration that is still in use fails. Its start is a breakage, and its end a fix.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use roaring::RoaringBitmap;

use super::main_line::{MainLine, TestedCommit};
use super::outcome::Run;
use super::transitions::{RedTest, Transition, TransitionKind, Transitions};
use super::verdicts::{Group, TestId, Verdicts};

/// A configuration that has not run for longer was a one-off, or has been given up. Weekly jobs stay within this.
const MAX_IDLE: SignedDuration = SignedDuration::from_hours(8 * 24);
/// The most time that is believed to pass between two tested commits. One wrong clock adds no more than this.
const MAX_STEP: SignedDuration = SignedDuration::from_hours(2 * 24);

impl Verdicts {
    /// Returns the breakages and fixes along `line`, and the tests that are still failing.
    ///
    /// A flake is no failure, and neither is a lone failure of a test that has ever flaked.
    pub fn transitions(&self, line: &MainLine) -> Transitions<'_> {
        let commits = line.tested_commits(self);
        let mut tracker = StreakTracker::new(self, &commits);
        for (index, commit) in commits.iter().enumerate() {
            tracker.now = tracker.elapsed[index];
            let failing = tracker.add_failures(commit);
            tracker.add_passes(commit, &failing);
        }
        tracker.finish(&commits)
    }
}

/// The stretch of the main line over which a configuration was used.
#[derive(Clone, Copy)]
struct Lifetime {
    /// The index of the first tested commit that has the configuration.
    first: usize,
    /// The index of the last one.
    last: usize,
    /// The time from the start of the line to that last commit.
    last_elapsed: SignedDuration,
}

impl Lifetime {
    /// Whether this configuration has been given up, as seen from a result under the configuration `current`
    /// when `now` has elapsed since the start of the line.
    fn is_given_up(self, current: Lifetime, now: SignedDuration) -> bool {
        // One commit under other flags replaces nothing.
        let is_replaced = self.last < current.first && current.first < current.last;
        let is_idle = self.last < current.last && now - self.last_elapsed > MAX_IDLE;
        is_replaced || is_idle
    }
}

/// The time from the start of the line to each tested commit.
///
/// A runner's clock may be wrong, so time never goes back, and no step is longer than [`MAX_STEP`].
fn elapsed_times(commits: &[TestedCommit]) -> Vec<SignedDuration> {
    let mut times = Vec::new();
    let mut elapsed = SignedDuration::ZERO;
    let mut latest: Option<Timestamp> = None;
    for commit in commits {
        let time = commit.groups.iter().map(|(_, group)| group.time).min();
        if let (Some(time), Some(latest)) = (time, latest) {
            elapsed += time
                .duration_since(latest)
                .clamp(SignedDuration::ZERO, MAX_STEP);
        }
        latest = latest.max(time);
        times.push(elapsed);
    }
    times
}

/// A streak that has not ended yet.
struct Streak<'s> {
    start: RedTest<'s>,
    /// The latest commit at which the test failed.
    last_failure: &'s str,
    /// The configurations under which the test fails. The empty name stands for one that is not known.
    configurations: Vec<&'s str>,
}

/// Walks the tested commits in order, and keeps the state of every test that ever fails.
struct StreakTracker<'t> {
    verdicts: &'t Verdicts,
    ever_flaked: RoaringBitmap,
    /// The tests that fail somewhere on the line. No other can have a transition.
    ever_failing: RoaringBitmap,
    /// The time from the start of the line to each tested commit, and to the current one.
    elapsed: Vec<SignedDuration>,
    now: SignedDuration,
    /// By configuration.
    lifetimes: HashMap<&'t str, Lifetime>,
    /// The last commit at which each test passed in each lane, and with no lane's name in any.
    last_pass: HashMap<(TestId, Option<&'t str>), &'t str>,
    /// The same for each test and configuration.
    last_pass_under: HashMap<(TestId, &'t str), &'t str>,
    streaks: HashMap<TestId, Streak<'t>>,
    /// The transitions of the streaks that have ended.
    transitions: Vec<Transition<'t>>,
}

impl<'t> StreakTracker<'t> {
    fn new(verdicts: &'t Verdicts, commits: &[TestedCommit<'t>]) -> Self {
        let mut ever_failing = RoaringBitmap::new();
        let elapsed = elapsed_times(commits);
        let mut lifetimes = HashMap::default();
        for (index, commit) in commits.iter().enumerate() {
            for &(configuration, group) in &commit.groups {
                ever_failing |= group.failing();
                let lifetime = lifetimes.entry(configuration).or_insert(Lifetime {
                    first: index,
                    last: index,
                    last_elapsed: elapsed[index],
                });
                lifetime.last = index;
                lifetime.last_elapsed = elapsed[index];
            }
        }
        Self {
            verdicts,
            ever_flaked: verdicts.ever_flaked(),
            ever_failing,
            elapsed,
            now: SignedDuration::ZERO,
            lifetimes,
            last_pass: HashMap::default(),
            last_pass_under: HashMap::default(),
            streaks: HashMap::default(),
            transitions: Vec::new(),
        }
    }

    /// Starts or extends the streak of each test that fails at `commit`, and returns those tests.
    fn add_failures(&mut self, commit: &TestedCommit<'t>) -> RoaringBitmap {
        let mut all_failing = RoaringBitmap::new();
        for &(configuration, group) in &commit.groups {
            let mut failing = group.failing();
            if configuration.is_empty() {
                // A failure whose configuration is not known is in another group than a retry that passes.
                failing -= passing_later(commit, group);
            }
            for test in &failing {
                self.add_failure(test, commit.name, configuration, group.time);
            }
            all_failing |= failing;
        }
        all_failing
    }

    fn add_failure(
        &mut self,
        test: TestId,
        commit: &'t str,
        configuration: &'t str,
        time: Timestamp,
    ) {
        // A pass under another configuration says less about where this one broke, so it is second best.
        let own_pass = self.last_pass_under.get(&(test, configuration));
        let pass_in_lane = self.last_pass.get(&(test, lane_of(configuration)));
        let start = RedTest {
            target: self.verdicts.test_name(test),
            last_pass: own_pass.or(pass_in_lane).copied(),
            first_failure: commit,
            since: time,
        };
        let streak = self.streaks.entry(test).or_insert(Streak {
            start,
            last_failure: commit,
            configurations: Vec::new(),
        });
        streak.last_failure = commit;
        if !streak.configurations.contains(&configuration) {
            streak.configurations.push(configuration);
        }
    }

    /// Applies the passes and skips at `commit`, except those of the tests that are also `failing` there.
    fn add_passes(&mut self, commit: &TestedCommit<'t>, failing: &RoaringBitmap) {
        for &(configuration, group) in &commit.groups {
            let passing = group.passing();
            let flaked = group.flaked();
            let passed_or_skipped = &passing | &group.skipped;
            for test in (passed_or_skipped & &self.ever_failing) - failing {
                if self.still_fails_elsewhere(test, configuration) {
                    continue;
                }
                let has_passed = passing.contains(test);
                if let Some(streak) = self.streaks.remove(&test)
                    && !self.is_likely_flake(test, &streak)
                {
                    self.transitions.extend(streak.start.breakage());
                    // A skip ends a streak, but fixes nothing.
                    if has_passed {
                        self.transitions.push(streak.fix(commit.name, group.time));
                    }
                }
                // The commit at which a test flaked may be the one that broke it, so it is no known good one.
                if has_passed && !flaked.contains(test) {
                    for lane in [None, lane_of(configuration)] {
                        self.last_pass.insert((test, lane), commit.name);
                    }
                    self.last_pass_under
                        .insert((test, configuration), commit.name);
                }
            }
        }
    }

    /// Clears a test's failure under `configuration`, and returns whether it still fails under another that is in use.
    fn still_fails_elsewhere(&mut self, test: TestId, configuration: &str) -> bool {
        let Some(streak) = self.streaks.get_mut(&test) else {
            return false;
        };
        let current = self.lifetimes[configuration];
        let lane = lane_of(configuration);
        streak.configurations.retain(|failed| {
            // A lane may fall any way behind the others, and nothing in those ends its failures.
            if lane.is_some() && lane_of(failed).is_some_and(|other| Some(other) != lane) {
                return true;
            }
            let may_be_this_one = failed.is_empty() || *failed == configuration;
            !may_be_this_one && !self.lifetimes[failed].is_given_up(current, self.now)
        });
        !streak.configurations.is_empty()
    }

    /// Whether a streak is a lone failure of a test that is known to flake.
    fn is_likely_flake(&self, test: TestId, streak: &Streak) -> bool {
        self.ever_flaked.contains(test) && streak.start.first_failure == streak.last_failure
    }

    /// Adds the streaks that have not ended, and sorts the answer.
    fn finish(mut self, commits: &[TestedCommit]) -> Transitions<'t> {
        let mut red = Vec::new();
        for (test, streak) in std::mem::take(&mut self.streaks) {
            if !self.is_likely_flake(test, &streak) {
                self.transitions.extend(streak.start.breakage());
            }
            red.push(streak.start);
        }
        red.sort_by_key(|test| test.target);

        let indexes: HashMap<&str, usize> =
            commits.iter().map(|commit| commit.name).zip(0..).collect();
        let mut all = self.transitions;
        all.sort_by_key(|transition| (indexes[transition.commit], transition.target));
        Transitions { all, red }
    }
}

impl<'s> Streak<'s> {
    /// The transition with which a pass at `commit` ends the streak.
    fn fix(&self, commit: &'s str, time: Timestamp) -> Transition<'s> {
        Transition {
            target: self.start.target,
            kind: TransitionKind::Fix,
            after: self.last_failure,
            commit,
            time,
        }
    }
}

fn lane_of(configuration: &str) -> Option<&str> {
    Run::split_configuration(configuration).0
}

/// The tests that pass in those groups of `commit` that ran after `group`.
fn passing_later(commit: &TestedCommit, group: &Group) -> RoaringBitmap {
    let mut tests = RoaringBitmap::new();
    for (_, other) in &commit.groups {
        if other.time > group.time {
            tests |= other.passing();
        }
    }
    tests
}
