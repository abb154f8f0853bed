//! Splits a job among parallel runners. Each works out its own part, so a split must come out the same everywhere.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::job::{Job, Task};
use crate::label;

pub const MAX_SHARDS: u32 = 10_000;

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers.ok_or("write it as K/N, like 2/8")? {
            (0, _) => Err("shards count from 1".into()),
            (number, count) if number > count => {
                Err(format!("there is no shard {number} of {count}"))
            }
            (_, count) if count > MAX_SHARDS => Err(format!("the limit is {MAX_SHARDS} shards")),
            (number, count) => Ok(Shard { number, count }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    fn holds(self, text: &str) -> bool {
        xxh3_64(text.as_bytes()) % u64::from(self.count) + 1 == u64::from(self.number)
    }
}

impl Job {
    /// Needs nothing but the labels, so it is safe where each runner makes its own plan.
    pub fn shard_by_label(&self, shard: Shard) -> Job {
        self.part(shard, |tasks| {
            tasks
                .iter()
                .filter(|task| shard.holds(&task.label))
                .cloned()
                .collect()
        })
    }

    /// Safe only where all runners read one plan. The longest test goes to the shard with the least, and so on.
    pub fn shard_by_duration(&self, shard: Shard) -> Job {
        let mut loads: BinaryHeap<Reverse<(u64, u32)>> = (1..=shard.count)
            .map(|number| Reverse((0, number)))
            .collect();
        self.part(shard, |tasks| {
            let longest_first =
                (0..tasks.len()).sorted_by_key(|index| Reverse(tasks[*index].millis));
            let own = longest_first.filter(|index| {
                let Reverse((load, number)) = &mut *loads.peek_mut().expect("there is a shard");
                *load += u64::from(tasks[*index].millis);
                *number == shard.number
            });
            own.sorted().map(|index| tasks[index].clone()).collect()
        })
    }

    /// The other targets of a package share most of their work, so they stay together.
    fn part(&self, shard: Shard, mut own_tests: impl FnMut(&[Task]) -> Vec<Task>) -> Job {
        let own = |labels: &[String]| {
            labels
                .iter()
                .filter(|it| shard.holds(label::package_of(it)))
                .cloned()
                .collect()
        };
        Job {
            tests: own_tests(&self.tests),
            deferred: own_tests(&self.deferred),
            builds: own(&self.builds),
            deferred_builds: own(&self.deferred_builds),
        }
    }
}

#[cfg(test)]
mod tests {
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
        }
    }

    fn labels(job: &Job) -> Vec<String> {
        job.with_nothing_deferred()
            .waves(1)
            .iter()
            .flat_map(|wave| wave.labels().map(String::from))
            .collect()
    }

    #[test]
    fn every_target_is_in_exactly_one_shard() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (job, count) = (job(&mut random), random.u32(1..40));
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
        assert_eq!(
            (1..=8).find(|number| Shard {
                number: *number,
                count: 8
            }
            .holds("//net:http_test")),
            Some(7)
        );
    }
}
