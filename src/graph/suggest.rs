//! What someone may have meant by a label that does not exist.

use itertools::Itertools;

use super::Graph;
use crate::label;
use crate::loading::Kind;

impl Graph {
    /// A hint that names the most similar rule.
    pub fn suggest_target(&self, label: &str) -> String {
        self.suggest(label, Kind::is_rule)
    }

    pub fn suggest_test(&self, label: &str) -> String {
        self.suggest(label, Kind::is_test)
    }

    /// From the most similar package that has a node of the wanted kind.
    fn suggest(&self, label: &str, is_wanted: fn(Kind) -> bool) -> String {
        let wanted = |prefix: &str| {
            self.nodes(prefix)
                .filter(|node| is_wanted(self.kind(*node)))
                .map(|node| self.label(node))
        };
        let own = label::package_of(label);
        let others = || nearest(own, wanted("").map(label::package_of).dedup());
        let package = wanted(own).next().map(|_| own).or_else(others);
        hint(nearest(label, package.into_iter().flat_map(wanted)).map(String::from))
    }

    /// A hint that names the most similar folder with packages at or below it. `folder` is like `//a/b`.
    pub fn suggest_folder(&self, folder: &str) -> String {
        let names = self
            .packages()
            .map(|package| package.name().trim_end_matches(':'));
        let folders = names
            .flat_map(label::ancestors)
            .filter(|folder| folder.len() > 2 && folder.contains("//"));
        let folders: foldhash::HashSet<&str> = folders.collect();
        hint(nearest(folder, folders.into_iter()).map(|folder| format!("{folder}/...")))
    }
}

fn nearest<'t>(text: &str, others: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    others.min_by_key(|other| (strsim::damerau_levenshtein(text, other), *other))
}

fn hint(meant: Option<String>) -> String {
    meant.map_or("`tapsel graph` lists the targets".into(), |meant| {
        format!("did you mean {meant}?")
    })
}
