//! Follows each test from build to build, through its streaks of failures.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use roaring::RoaringBitmap;

use super::transitions::{Red, Transitions};
use super::verdicts::Group;
use super::{Transition, Turn, Verdicts};

/// A configuration that has not run for this long was a one-off, or has been given up. Weekly jobs stay within it.
const DISUSE: SignedDuration = SignedDuration::from_hours(8 * 24);

/// A commit, and its results under each configuration.
pub type Build<'b> = (&'b str, Vec<(&'b str, &'b Group)>);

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
            lives.insert(
                configuration,
                Life {
                    first,
                    last: index,
                    last_time: group.time,
                },
            );
        }
    }
    lives
}

/// What is known of a failing test on the way along the line.
struct Streak<'s> {
    red: Red<'s>,
    last_failure: &'s str,
    /// Those under which it fails.
    configurations: Vec<&'s str>,
}

struct Follower<'f> {
    verdicts: &'f Verdicts,
    flaky: RoaringBitmap,
    lives: HashMap<&'f str, Life>,
    /// By test and configuration, and by test alone under none.
    last_passes: HashMap<(u32, Option<&'f str>), &'f str>,
    streaks: HashMap<u32, Streak<'f>>,
    all: Vec<Transition<'f>>,
}

pub fn follow<'f>(verdicts: &'f Verdicts, builds: &[Build<'f>]) -> Transitions<'f> {
    let (flaky, lives, (last_passes, streaks, all)) =
        (verdicts.ever_flaked(), lives(builds), Default::default());
    let mut follower = Follower {
        verdicts,
        flaky,
        lives,
        last_passes,
        streaks,
        all,
    };
    let groups = builds.iter().flat_map(|(_, groups)| groups);
    let ever_failing = groups.fold(RoaringBitmap::new(), |all, (_, group)| {
        all | group.failing()
    });
    for build in builds {
        let (failing, (commit, groups)) = (follower.open_streaks(build), build);
        for (configuration, group) in groups {
            let (passing, flaked) = (group.passing(), group.flaked());
            for test in ((&passing | &group.skipped) & &ever_failing) - &failing {
                let fix = passing.contains(test).then_some(*commit);
                if follower.mend(test, configuration, group.time, fix)
                    && fix.is_some()
                    && !flaked.contains(test)
                {
                    follower
                        .last_passes
                        .extend([None, Some(*configuration)].map(|under| ((test, under), *commit)));
                }
            }
        }
    }
    let open = follower
        .streaks
        .iter()
        .filter(|(test, streak)| follower.is_real(**test, streak));
    let open = open
        .filter_map(|(_, streak)| streak.red.breakage())
        .collect_vec();
    let order: HashMap<&str, usize> = builds.iter().map(|(commit, _)| *commit).zip(0..).collect();
    let all = follower
        .all
        .into_iter()
        .chain(open)
        .sorted_by_key(|it| (order[it.commit], it.target))
        .collect();
    let red = follower
        .streaks
        .into_values()
        .map(|streak| streak.red)
        .sorted_by_key(|red| red.target)
        .collect();
    Transitions { all, red }
}

impl<'f> Follower<'f> {
    /// Returns the tests that fail in the build.
    fn open_streaks(&mut self, (commit, groups): &Build<'f>) -> RoaringBitmap {
        let mut all = RoaringBitmap::new();
        for (configuration, group) in groups {
            // A failure whose configuration is not known is in another group than a retry that passes.
            let retries = groups
                .iter()
                .filter(|(_, later)| configuration.is_empty() && later.time > group.time);
            let failing = retries.fold(group.failing(), |failing, (_, later)| {
                failing - later.passing()
            });
            for test in &failing {
                let last_pass = [Some(*configuration), None]
                    .into_iter()
                    .find_map(|it| self.last_passes.get(&(test, it)));
                let target = &self.verdicts.tests[test as usize];
                let red = Red {
                    target,
                    last_pass: last_pass.copied(),
                    first_failure: commit,
                    since: group.time,
                };
                let streak = self.streaks.entry(test).or_insert(Streak {
                    red,
                    last_failure: "",
                    configurations: vec![],
                });
                streak.last_failure = commit;
                if !streak.configurations.contains(configuration) {
                    streak.configurations.push(configuration);
                }
            }
            all |= failing;
        }
        all
    }

    /// For a test that passed at the commit `fix`, or else was skipped. Returns whether it is no longer failing.
    fn mend(
        &mut self,
        test: u32,
        configuration: &str,
        time: Timestamp,
        fix: Option<&'f str>,
    ) -> bool {
        let Some(streak) = self.streaks.get_mut(&test) else {
            return true;
        };
        let new = self.lives[configuration];
        // One build under other flags replaces nothing. Nor does time alone, since a runner's clock may be wrong.
        let is_given_up = |old: Life| {
            let is_replaced = old.last < new.first && new.first < new.last;
            let is_disused = old.last < new.last && time.duration_since(old.last_time) > DISUSE;
            is_replaced || is_disused
        };
        streak.configurations.retain(|failed| {
            !failed.is_empty() && *failed != configuration && !is_given_up(self.lives[failed])
        });
        if !streak.configurations.is_empty() {
            return false;
        }
        if let Some(Streak {
            red,
            last_failure: after,
            ..
        }) = self
            .streaks
            .remove(&test)
            .filter(|it| self.is_real(test, it))
        {
            let fix = fix.map(|commit| Transition {
                target: red.target,
                kind: Turn::Fix,
                after,
                commit,
                time,
            });
            self.all.extend(red.breakage().into_iter().chain(fix));
        }
        true
    }

    fn is_real(&self, test: u32, streak: &Streak) -> bool {
        !self.flaky.contains(test) || streak.red.first_failure != streak.last_failure
    }
}
