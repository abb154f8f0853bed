//! Holds `tapsel hashes` against `tapsel affected`, on the change of each scenario.
//!
//! A hash changes if the change affects its target, and stays unless the change or its undoing does.
//! One side is hashed with no cache and the other with one, so the cache cannot show either.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::case::Case;
use crate::repo::Repo;

const TARGETS: &str = "--targets //...";

impl Case {
    /// The targets whose hashes do not follow what is affected.
    pub fn hash_faults(&self, repo: &Repo) -> Vec<String> {
        let Some(run) = self.run_options() else {
            return Vec::new();
        };
        let before = repo.run(&format!("hashes HEAD~1 --no-cache {TARGETS} {run}"));
        // Some changes bring the workspace in, or mend its settings.
        if before.status != Some(0) {
            return Vec::new();
        }
        let after = repo.run(&format!("hashes {TARGETS} {run}"));
        let [before, after]: [BTreeMap<String, String>; 2] =
            [before, after].map(|outcome| serde_json::from_value(outcome.json()).unwrap());
        let affected = affected(repo, "HEAD~1", &run).unwrap();

        let mut kept = Vec::new();
        let mut moved = Vec::new();
        for (label, hash) in &after {
            match (affected.contains(label), before.get(label)) {
                (true, Some(old)) if old == hash => kept.push(label),
                (false, Some(old)) if old != hash => moved.push(label),
                _ => {}
            }
        }
        if !moved.is_empty() {
            // A base with a broken file is refused as a head, and then anything may differ.
            let undone = self::affected(repo, "HEAD..HEAD~1", &run);
            moved.retain(|label| {
                undone
                    .as_ref()
                    .is_some_and(|undone| !undone.contains(*label))
            });
        }

        let mut faults = Vec::new();
        for (labels, reason, key) in [
            (kept, &self.narrower_hashes, "narrower_hashes"),
            (moved, &self.wider_hashes, "wider_hashes"),
        ] {
            if labels.is_empty() == reason.is_some() {
                let labels = labels.iter().join(" ");
                faults.push(format!("{key} is {reason:?}, and holds for [{labels}]"));
            }
        }
        faults
    }

    /// The options of the case that describe the run, unless it has others or another change.
    fn run_options(&self) -> Option<String> {
        let mut arguments = self.arguments();
        arguments.retain(|word| word != "--builds");
        let (revision, options) = arguments.split_first()?;
        let mut names = options.iter().filter(|word| word.starts_with('-'));
        let describes_run = options.first().is_none_or(|word| word.starts_with("--"))
            && names.all(|name| name.starts_with("--configs") || name.starts_with("--platform"));
        if revision != "HEAD~1" || !describes_run {
            return None;
        }
        Some(options.join(" "))
    }
}

/// The rules that some revisions affect, unless tapsel refuses them.
fn affected(repo: &Repo, revisions: &str, run: &str) -> Option<BTreeSet<String>> {
    let options = format!("--format json-list --allow-empty {TARGETS} {run}");
    serde_json::from_str(&repo.run(&format!("affected {revisions} {options}")).stdout).ok()
}
