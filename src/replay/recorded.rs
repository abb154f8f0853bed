//! A history of builds from CSV files.

use std::path::Path;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::results::{Run, csv};
use crate::risk::{Build, BuildAssembler, Changeset, Observation};

pub struct Recorded {
    /// In time order, and in the file's order where times are equal.
    pub builds: Vec<Build>,
    pub warnings: Vec<String>,
}

impl Recorded {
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

fn read_builds(path: &Path, options: &csv::Options) -> Result<Vec<Build>> {
    let mut runs: IndexMap<Run, (i64, Vec<Observation>), foldhash::fast::RandomState> =
        IndexMap::default();
    let mut labels: HashSet<EcoString> = HashSet::default();
    csv::read_results(path, options, &mut |run, outcome| {
        let label = labels
            .get(outcome.target.as_str())
            .cloned()
            .unwrap_or_else(|| {
                let label = EcoString::from(outcome.target.as_str());
                labels.insert(label.clone());
                label
            });
        let index = runs
            .get_index_of(run)
            .unwrap_or_else(|| runs.insert_full(run.clone(), (i64::MAX, Vec::new())).0);
        let (time, tests) = &mut runs[index];
        *time = outcome.time.as_second().min(*time);
        tests.push(Observation::new(label, run, outcome));
        Ok(())
    })?;
    runs.sort_by(|_, (one, _), _, (other, _)| one.cmp(other));
    let (mut assembler, mut builds) = (BuildAssembler::default(), Vec::new());
    for (run, (time, tests)) in runs {
        builds.extend(
            tests
                .into_iter()
                .filter_map(|test| assembler.push(&run, time, test)),
        );
    }
    builds.extend(assembler.finish());
    Ok(builds)
}

fn read_changes(path: &Path, options: &csv::Options) -> Result<HashMap<String, Changeset>> {
    let mut changes: HashMap<String, Changeset> = HashMap::default();
    csv::read_changes(path, options, &mut |file| {
        let start = || Changeset {
            author: file.author.to_lowercase(),
            ..Changeset::default()
        };
        changes
            .entry(file.commit.clone())
            .or_insert_with(start)
            .paths
            .push(file.path.clone());
        Ok(())
    })?;
    for change in changes.values_mut() {
        change.paths.sort();
        change.paths.dedup();
    }
    Ok(changes)
}
