//! What someone may have meant by a label that does not exist.

use super::Graph;
use crate::label;

impl Graph {
    /// A hint that names the most similar rule, in the most similar package.
    pub fn suggest_target(&self, label: &str) -> String {
        let rules = self.similar_package(label::package_of(label)).into_iter().flat_map(|package| self.nodes(package));
        hint(
            nearest(label, rules.filter(|node| self.kind(*node).is_rule()).map(|node| self.label(node)))
                .map(String::from),
        )
    }

    /// A hint that names the most similar folder with packages at or below it. `folder` is like `//a/b`.
    pub fn suggest_folder(&self, folder: &str) -> String {
        let names = self.packages().map(|package| package.name().trim_end_matches(':'));
        let folders = names.flat_map(label::ancestors).filter(|folder| folder.len() > 2 && folder.contains("//"));
        let folders: foldhash::HashSet<&str> = folders.collect();
        hint(nearest(folder, folders.into_iter()).map(|folder| format!("{folder}/...")))
    }

    fn similar_package<'g>(&'g self, package: &'g str) -> Option<&'g str> {
        let others = || nearest(package, self.packages().map(|other| other.name()));
        self.has_package(package).then_some(package).or_else(others)
    }
}

fn nearest<'t>(text: &str, others: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    others.min_by_key(|other| (strsim::damerau_levenshtein(text, other), *other))
}

fn hint(meant: Option<String>) -> String {
    meant.map_or("`tapsel graph` lists the targets".into(), |meant| format!("did you mean {meant}?"))
}
