//! Reads a CI history from the CSV files of `tapsel replay --results`.
//!
//! One file has a row for each test result, and an optional second one has a row for each changed
//! file. The rows may come in any order. They are grouped into builds here.

use std::path::Path;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::results::{Run, csv};
use crate::risk::{Build, BuildAssembler, Changeset, Observation};

/// The builds that the files describe.
pub struct CsvHistory {
    /// The builds in time order, and in the file's order where times are equal.
    pub builds: Vec<Build>,
    pub warnings: Vec<String>,
}

/// The rows that belong to one run.
struct RunResults {
    /// The time of the earliest result, in seconds since 1970.
    start: i64,
    tests: Vec<Observation>,
}

impl CsvHistory {
    /// Reads the results, and gives each build the author and the paths of its commit.
    pub fn read(results: &Path, changes: Option<&Path>, options: &csv::Options) -> Result<Self> {
        let mut builds = read_builds(results, options)?;
        if builds.is_empty() {
            let hint = "`tapsel results export` writes a file that can be replayed";
            return Err(Error::request(format!("{} has no results", results.display())).hint(hint));
        }
        let mut warnings = Vec::new();
        if let Some(path) = changes {
            let changes = read_changes(path, options)?;
            for build in &mut builds {
                if let Some(change) = changes.get(&build.run.commit) {
                    build.change = Changeset {
                        time: build.change.time,
                        ..change.clone()
                    };
                }
            }
            if builds.iter().all(|build| build.change.paths.is_empty()) {
                warnings.push(format!(
                    "no commit in {} has a result, so the changes go unused",
                    path.display()
                ));
            }
        }
        Ok(Self { builds, warnings })
    }
}

/// Groups the rows by run, sorts the runs by time, and joins the runs that make up one build.
fn read_builds(path: &Path, options: &csv::Options) -> Result<Vec<Build>> {
    let mut runs: IndexMap<Run, RunResults, foldhash::fast::RandomState> = IndexMap::default();
    let mut labels = HashSet::default();
    csv::read_results(path, options, &mut |run, outcome| {
        let time = outcome.time.as_second();
        let test = Observation::new(intern(&mut labels, &outcome.target), run, outcome);
        if let Some(results) = runs.get_mut(run) {
            results.start = results.start.min(time);
            results.tests.push(test);
        } else {
            let results = RunResults {
                start: time,
                tests: vec![test],
            };
            runs.insert(run.clone(), results);
        }
        Ok(())
    })?;
    runs.sort_by(|_, left, _, right| left.start.cmp(&right.start));

    let mut assembler = BuildAssembler::default();
    let mut builds = Vec::new();
    for (run, results) in runs {
        for test in results.tests {
            if let Some(finished) = assembler.push(&run, results.start, test) {
                builds.push(finished);
            }
        }
    }
    if let Some(last) = assembler.finish() {
        builds.push(last);
    }
    Ok(builds)
}

/// Returns a shared copy of a label, so that millions of results need only one string a test.
fn intern(labels: &mut HashSet<EcoString>, label: &str) -> EcoString {
    if let Some(shared) = labels.get(label) {
        return shared.clone();
    }
    let shared = EcoString::from(label);
    labels.insert(shared.clone());
    shared
}

/// Reads the author and the sorted paths of each commit.
fn read_changes(path: &Path, options: &csv::Options) -> Result<HashMap<String, Changeset>> {
    let mut changes: HashMap<String, Changeset> = HashMap::default();
    csv::read_changes(path, options, &mut |file| {
        let change = changes
            .entry(file.commit.clone())
            .or_insert_with(|| Changeset {
                author: file.author.to_lowercase(),
                ..Changeset::default()
            });
        change.paths.push(file.path.clone());
        Ok(())
    })?;
    for change in changes.values_mut() {
        change.paths.sort();
        change.paths.dedup();
    }
    Ok(changes)
}
