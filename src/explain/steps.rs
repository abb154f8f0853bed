//! Turns the nodes of a path into the steps that users see.

use serde::Serialize;

use super::flags::{RcFlags, describe, is_told_by_flag, location_of};
use super::locate::{Location, Locator};
use super::wording::{implicit_sentence, is_placeholder, name_of, placeholder_sentence};
use crate::affected::{Change, Reach, Reason};
use crate::git::Tree;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, looks_like_label};
use crate::package::{ImplicitNode, NodeKind};

/// One stop on the path from a change to a target. It is part of the JSON of `tapsel doctor`.
#[derive(Serialize)]
pub struct Step {
    pub distance: u32,
    /// The file, target, flag or repository. It is absent if the step is only a sentence.
    pub name: Option<String>,
    /// What the named thing is, such as a rule's class, or else the sentence.
    pub text: String,
    /// Where it is written.
    #[serde(flatten)]
    pub location: Option<Location>,
}

impl Step {
    fn named(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::sentence(text)
        }
    }

    fn sentence(text: impl Into<String>) -> Self {
        Self {
            distance: 0,
            name: None,
            text: text.into(),
            location: None,
        }
    }

    fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }
}

/// Explains the paths of one graph.
pub struct Explainer<'e> {
    graph: &'e Graph,
    flags: RcFlags<'e>,
    locator: Locator<'e>,
}

impl<'e> Explainer<'e> {
    /// `tree` is the one that the graph was loaded from.
    pub fn new(graph: &'e Graph, flags: RcFlags<'e>, tree: &'e Tree) -> Self {
        let locator = Locator { graph, tree };
        Self {
            graph,
            flags,
            locator,
        }
    }

    /// The changed file, and then each step on the shortest path from it to a target. A target that
    /// the change does not reach has none.
    pub fn steps(&self, change: &Change, reach: &Reach, target: NodeId) -> Vec<Step> {
        let graph = self.graph;
        let Some(arrival) = reach.get(target) else {
            return Vec::new();
        };
        let file = change.paths.get(arrival.cause() as usize);
        let file = file.map_or("", String::as_str);
        let mut steps = vec![Step::named(file, "changed")];
        let mut path = reach.arrivals_to(target);
        path.retain(|(node, _)| !graph.is_range(*node));
        for (index, &(node, arrival)) in path.iter().enumerate() {
            if let Some((next, _)) = path.get(index + 1)
                && self.is_told_by_next(node, *next)
            {
                continue;
            }
            let is_seed = index == 0;
            if !is_seed
                && let Some(before) = graph.key(path[index - 1].0).implicit()
                && let Some(implicit) = graph.key(node).implicit()
                && is_told_by_flag(&before, &implicit)
            {
                continue;
            }
            if is_seed && self.is_file_at(node, file) {
                continue;
            }
            let before = steps.last().expect("the file is a step");
            let that = before.name.as_deref().unwrap_or("it");
            let mut step = match graph.key(node).implicit() {
                Some(implicit) => self.implicit_step(node, &implicit, that, is_seed),
                None if is_placeholder(graph, node) => {
                    let sentence = placeholder_sentence(graph, node, that, is_seed);
                    Step::sentence(sentence).at(self.locator.package(graph.package_of(node)))
                }
                None => self.labelled_step(node, is_seed, arrival.reason()),
            };
            step.distance = arrival.distance();
            // A rule on the way to a flag is also one edge from that flag, but not on this path.
            if !is_seed && node != target {
                let least = before.distance + u32::from(graph.kind(node).adds_distance());
                step.distance = step.distance.max(least);
            }
            // A repository or an extension can have several nodes in a row.
            if is_seed || step.name.is_none() || step.name != before.name {
                steps.push(step);
            }
        }
        steps
    }

    fn is_file_at(&self, node: NodeId, path: &str) -> bool {
        let Some(label) = self.graph.key(node).label() else {
            return false;
        };
        let own_path = self.graph.workspace.repos.path_of(label);
        own_path.is_some_and(|own_path| own_path == path)
    }

    /// Whether a node is a prefix whose meaning the next step says.
    fn is_told_by_next(&self, node: NodeId, next: NodeId) -> bool {
        let Some(ImplicitNode::Prefix { prefix, .. }) = self.graph.key(node).implicit() else {
            return false;
        };
        is_placeholder(self.graph, next) && self.graph.package_of(next).as_str() == prefix
    }

    /// The step for a target or a file.
    fn labelled_step(&self, node: NodeId, is_seed: bool, reason: Reason) -> Step {
        let graph = self.graph;
        let label = graph.label(node);
        let package = label.package();
        let class = &graph.rule_info(node).class;
        let kind = graph.kind(node);
        let text = match kind {
            NodeKind::Source => return Step::named(label.as_str(), "source file"),
            NodeKind::ExternalTarget => {
                let repo = label.repo();
                let location = self
                    .locator
                    .declaration(&ImplicitNode::repository(repo), repo);
                return Step::named(label.as_str(), "external target").at(location);
            }
            NodeKind::Generated => return Step::named(label.as_str(), "generated file"),
            NodeKind::Wildcard => {
                let why = graph.note(package).map(|note| note.why).unwrap_or_default();
                return Step::named(label.as_str(), format!("the whole package, since {why}"));
            }
            NodeKind::Missing if is_seed => {
                return Step::named(label.as_str(), "no target that tapsel knows");
            }
            NodeKind::Missing => {
                "a target that tapsel cannot see, which may use anything in its package".into()
            }
            NodeKind::PackageGroup => "package_group".into(),
            _ if !is_seed || !kind.is_rule() => class.clone(),
            _ if reason == Reason::Rule => format!("{class}, triggered in tapsel.toml"),
            _ if reason == Reason::External => format!("{class}, which uses an external package"),
            _ => format!("{class}, whose definition changed"),
        };
        Step::named(label.as_str(), text).at(self.locator.rule(label))
    }

    /// The step for an implicit node. `that` is the name of the step before it.
    fn implicit_step(
        &self,
        node: NodeId,
        implicit: &ImplicitNode,
        that: &str,
        is_seed: bool,
    ) -> Step {
        if let Some(name) = name_of(self.graph, node) {
            return self.repository_step(&name, implicit, that, is_seed);
        }
        if let Some(flag) = self.flags.behind(implicit, that, is_seed) {
            let mut step = Step::named(flag.to_string(), describe(flag));
            let mut location = location_of(flag);
            if self.flags.is_removed(flag) {
                step.text.insert_str(0, "removed ");
                location.line = None;
            }
            return step.at(Some(location));
        }
        let sentence = Step::sentence(implicit_sentence(implicit, that, is_seed));
        let follows_label = looks_like_label(that);
        match self.graph.kind(node) {
            NodeKind::Toolchain if follows_label => sentence.at(self.registration(that)),
            _ => sentence,
        }
    }

    /// The step for an external repository or a module extension.
    fn repository_step(&self, name: &str, node: &ImplicitNode, that: &str, is_seed: bool) -> Step {
        let bare_name = name.rsplit([' ', '@']).next().unwrap_or_default();
        // A name is `@repo`, one like `the module extension pip`, or the path of a file.
        let step = if name.starts_with('@') {
            Step::named(name, "external repository")
        } else if let Some((kind, _)) = name.trim_start_matches("the ").rsplit_once(' ') {
            Step::named(bare_name, kind)
        } else {
            return Step::named(
                name,
                "file whose labels may end up in an external repository",
            );
        };
        let mut step = step.at(self.locator.declaration(node, bare_name));
        if is_seed && self.graph.workspace.is_defined_by(that) {
            step.text += ", whose definition changed";
        } else if is_seed {
            step.text += ", which may read that file";
        }
        step
    }

    /// Where a target or a repository is registered as a toolchain, in a call or by a flag.
    fn registration(&self, name: &str) -> Option<Location> {
        let label = if name.contains("//") {
            name.to_owned()
        } else {
            format!("{name}//:")
        };
        let in_call = self.locator.registration(Label::new(&label));
        in_call.or(self.flags.naming(name).map(location_of))
    }
}
