//! Finds where the targets of external repositories lead.
//!
//! A path through them matters where it comes back into the tree, and where it enters a repository
//! that the workspace defines in another place. There are few such ends and many targets, so the
//! search goes backwards from each end.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::Dfs;

use super::answer::Answer;
use super::origins::Origins;
use crate::facts::ExternalFacts;
use crate::package::NodeKeyBuf;

/// The edges among the targets of external repositories, by Bazel's labels.
pub struct ExternalPaths<'p> {
    /// Each edge leads from a target to its user.
    users: DiGraphMap<&'p str, ()>,
    /// The ends of the paths from each target that has any.
    ends: HashMap<&'p str, BTreeSet<NodeKeyBuf>>,
}

impl<'p> ExternalPaths<'p> {
    pub fn new(answer: &'p Answer, origins: &Origins) -> Self {
        let mut users = DiGraphMap::<&str, ()>::new();
        let mut users_of_end = BTreeMap::<NodeKeyBuf, Vec<&str>>::new();
        for (label, target) in &answer.others {
            let Some(origin) = origins.origin_of(label) else {
                continue;
            };
            users.add_node(label);
            for input in &target.inputs {
                let input_origin = origins.origin_of(input);
                if input_origin.is_some() {
                    users.add_edge(input, label, ());
                }
                if input_origin != Some(origin) {
                    for end in origins.nodes_of(input) {
                        users_of_end.entry(end).or_default().push(label);
                    }
                }
            }
        }

        let mut paths = Self {
            users,
            ends: HashMap::default(),
        };
        for (end, starts) in users_of_end {
            for user in paths.users_of(starts) {
                paths.ends.entry(user).or_default().insert(end.clone());
            }
        }
        paths
    }

    /// Some targets, with all that depend on them.
    pub fn users_of(&self, targets: Vec<&'p str>) -> Vec<&'p str> {
        let mut search = Dfs::empty(&self.users);
        search.stack = targets;
        std::iter::from_fn(|| search.next(&self.users)).collect()
    }

    /// Whether the target with one of Bazel's labels leads anywhere.
    pub fn leads_on(&self, label: &str) -> bool {
        self.ends.contains_key(label)
    }

    /// The facts, apart from those of rule classes and macros.
    pub fn facts(&self, answer: &Answer, origins: &Origins) -> ExternalFacts {
        let mut facts = ExternalFacts {
            definitions: origins.definitions_of(answer.others.keys().map(String::as_str)),
            ..ExternalFacts::default()
        };
        for (label, ends) in &self.ends {
            if let Some(own_label) = origins.own_label(label) {
                let repo = own_label.repo();
                let of_repo = facts.repos.entry(repo.to_owned()).or_default();
                of_repo.extend(ends.iter().cloned());
                let definitions = facts.repo_definitions.entry(repo.to_owned()).or_default();
                definitions.extend(origins.definitions_of([*label].into_iter()));
            }
        }
        let inputs = answer.main.by_label.values();
        let inputs = inputs.flat_map(|target| &target.inputs);
        let used: BTreeSet<&String> = inputs.filter(|input| input.starts_with('@')).collect();
        for label in used {
            // A target that Bazel could not load may lead anywhere that its repository does.
            if answer.others.contains_key(label)
                && let Some(own_label) = origins.own_label(label)
                && facts.repos.contains_key(own_label.repo())
            {
                let ends = self.ends.get(label.as_str()).into_iter().flatten();
                let kept = facts.targets.entry(own_label).or_default();
                kept.extend(ends.cloned());
            }
        }
        facts
    }
}
