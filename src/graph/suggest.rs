//! Hints for a label that does not exist: what the user may have meant.

use foldhash::HashSet;
use itertools::Itertools;

use super::view::Graph;
use crate::label::{Label, RepoPath};
use crate::package::NodeKind;

impl Graph {
    /// A hint that names the most similar rule.
    pub fn suggest_target(&self, label: &Label) -> String {
        hint(self.most_similar_target(label, NodeKind::is_rule))
    }

    /// A hint that names the most similar test.
    pub fn suggest_test(&self, label: &Label) -> String {
        hint(self.most_similar_target(label, NodeKind::is_test))
    }

    /// A hint that names the most similar directory with packages in it. `directory` is written
    /// like `//a/b`.
    pub fn suggest_directory(&self, directory: &str) -> String {
        let mut candidates = HashSet::default();
        for package in self.packages() {
            for above in RepoPath::new(package.id().without_colon()).ancestors() {
                if above.contains("//") && above != "//" {
                    candidates.insert(above.as_str());
                }
            }
        }
        let pattern = most_similar(directory, candidates).map(|found| format!("{found}/..."));
        hint(pattern.as_deref())
    }

    /// Looks in the label's own package if that has a node of the wanted kind, and otherwise in
    /// the most similar one that has. Comparing with every label would be slow.
    fn most_similar_target(&self, label: &Label, is_wanted: fn(NodeKind) -> bool) -> Option<&str> {
        let wanted_in = |prefix: &str| {
            let nodes = self.nodes(prefix);
            nodes.filter(|node| is_wanted(self.kind(*node)))
        };
        let mut package = label.package().as_str();
        if wanted_in(package).next().is_none() {
            let packages = wanted_in("").map(|node| self.package_of(node).as_str());
            package = most_similar(package, packages.dedup())?;
        }
        most_similar(
            label,
            wanted_in(package).map(|node| self.label(node).as_str()),
        )
    }
}

fn most_similar<'t>(text: &str, others: impl IntoIterator<Item = &'t str>) -> Option<&'t str> {
    let others = others.into_iter();
    others.min_by_key(|other| (strsim::damerau_levenshtein(text, other), *other))
}

fn hint(suggestion: Option<&str>) -> String {
    match suggestion {
        Some(suggestion) => format!("did you mean {suggestion}?"),
        None => "`tapsel graph` lists the targets".into(),
    }
}
