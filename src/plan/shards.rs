//! Splits a job among parallel runners.
//!
//! Each runner works out its own part, so a split must come out the same on every machine and in
//! every release. Otherwise a test could fall between two shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64;

use super::job::{Job, Task};
use crate::label::Label;

pub const MAX_SHARDS: u32 = 10_000;

/// Part `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    /// Parses `K/N`.
    fn from_str(text: &str) -> Result<Shard, String> {
        const MALFORMED: &str = "write it as K/N, like 2/8";
        let (number, count) = text.split_once('/').ok_or(MALFORMED)?;
        let number: u32 = number.trim().parse().map_err(|_| MALFORMED)?;
        let count: u32 = count.trim().parse().map_err(|_| MALFORMED)?;
        if number == 0 {
            return Err("shards count from 1".into());
        }
        if number > count {
            return Err(format!("there is no shard {number} of {count}"));
        }
        if count > MAX_SHARDS {
            return Err(format!("the limit is {MAX_SHARDS} shards"));
        }
        Ok(Shard { number, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    /// Whether a label or a package hashes to this shard.
    fn holds(self, text: &str) -> bool {
        xxh3_64(text.as_bytes()) % u64::from(self.count) + 1 == u64::from(self.number)
    }

    /// The tests whose labels hash to this shard.
    fn own_tests(self, tasks: &[Task]) -> Vec<Task> {
        let own = tasks.iter().filter(|task| self.holds(&task.label));
        own.cloned().collect()
    }

    /// The builds whose packages hash to this shard. The targets of a package share most of their
    /// work, so they stay together.
    fn own_builds(self, labels: &[String]) -> Vec<String> {
        let is_own = |label: &&String| self.holds(Label::new(label).package());
        labels.iter().filter(is_own).cloned().collect()
    }
}

/// The expected time that a shard has been given so far. The fields are in the order of comparison.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    millis: u64,
    shard_number: u32,
}

/// Deals tests out to shards, so that all get about the same expected time.
struct Balancer {
    /// The load of each shard, the lightest on top.
    loads: BinaryHeap<Reverse<Load>>,
}

impl Balancer {
    fn new(shard_count: u32) -> Self {
        let loads = (1..=shard_count).map(|shard_number| Load {
            millis: 0,
            shard_number,
        });
        Self {
            loads: loads.map(Reverse).collect(),
        }
    }

    /// Gives each test, the longest first, to the shard with the lightest load. Returns those that
    /// went to `shard`, in their original order.
    fn deal(&mut self, tasks: &[Task], shard: Shard) -> Vec<Task> {
        let mut longest_first: Vec<usize> = (0..tasks.len()).collect();
        longest_first.sort_by_key(|index| Reverse(tasks[*index].millis));
        let mut own = Vec::new();
        for index in longest_first {
            let Reverse(lightest) = &mut *self.loads.peek_mut().expect("there is a shard");
            lightest.millis += u64::from(tasks[index].millis);
            if lightest.shard_number == shard.number {
                own.push(index);
            }
        }
        own.sort_unstable();
        own.into_iter().map(|index| tasks[index].clone()).collect()
    }
}

impl Job {
    /// One shard's part, by a hash of each label. This is safe even where each runner makes its own
    /// plan.
    pub fn shard_by_label(&self, shard: Shard) -> Job {
        let tests = shard.own_tests(&self.tests);
        let deferred = shard.own_tests(&self.deferred);
        self.part(shard, tests, deferred)
    }

    /// One shard's part, balanced by expected time. This is safe only where all runners read one
    /// plan, since the times depend on recorded results.
    pub fn shard_by_duration(&self, shard: Shard) -> Job {
        let mut balancer = Balancer::new(shard.count);
        let tests = balancer.deal(&self.tests, shard);
        let deferred = balancer.deal(&self.deferred, shard);
        self.part(shard, tests, deferred)
    }

    /// A job of these tests, and of the shard's part of the builds.
    fn part(&self, shard: Shard, tests: Vec<Task>, deferred: Vec<Task>) -> Job {
        Job {
            tests,
            deferred,
            builds: shard.own_builds(&self.builds),
            deferred_builds: shard.own_builds(&self.deferred_builds),
            filter: self.filter.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn job(random: &mut fastrand::Rng) -> Job {
        let task = |n| Task {
            label: format!("//p{}:t{n}", n % 7),
            millis: random.u32(..90_000),
            ..Task::default()
        };
        let tests: Vec<Task> = (0..200).map(task).collect();
        let (tests, deferred) = tests.split_at(random.usize(..=200));
        let builds = (0..random.usize(..30))
            .map(|n| format!("//q{n}:lib"))
            .collect();
        Job {
            tests: tests.into(),
            deferred: deferred.into(),
            builds,
            deferred_builds: vec!["//far:lib".into()],
            ..Job::default()
        }
    }

    fn labels(job: &Job) -> Vec<String> {
        job.with_nothing_deferred()
            .labels()
            .map(String::from)
            .collect()
    }

    #[test]
    fn every_target_is_in_exactly_one_shard() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let job = job(&mut random);
            let count = random.u32(1..40);
            for split in [Job::shard_by_label, Job::shard_by_duration] {
                let parts =
                    (1..=count).flat_map(|number| labels(&split(&job, Shard { number, count })));
                assert_eq!(
                    parts.sorted().collect_vec(),
                    labels(&job).into_iter().sorted().collect_vec()
                );
            }
        }
    }

    #[test]
    fn shards_differ_by_less_than_the_longest_test_and_keep_the_order() {
        let job = job(&mut fastrand::Rng::with_seed(1)).with_nothing_deferred();
        let parts = (1..=5)
            .map(|number| job.shard_by_duration(Shard { number, count: 5 }))
            .collect_vec();
        let loads = parts
            .iter()
            .map(|part| part.tests.iter().map(|task| task.millis).sum::<u32>());
        let (least, most) = loads.minmax().into_option().unwrap();
        assert!(most - least < 9_000, "{least} to {most}");
        assert!(
            parts[0]
                .tests
                .iter()
                .is_sorted_by_key(|task| job.tests.iter().position(|other| other == task))
        );
    }

    #[test]
    fn a_label_keeps_its_shard_from_release_to_release() {
        let shards = (1..=8).map(|number| Shard { number, count: 8 });
        let holders = shards.filter(|shard| shard.holds("//net:http_test"));
        assert_eq!(holders.map(|shard| shard.number).collect_vec(), [7]);
    }
}
