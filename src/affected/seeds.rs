//! Where the search starts: a small function for each way in which a change touches the graph.

use roaring::RoaringBitmap;

use super::change::Cause;
use super::suites::members;
use super::{Change, Reason};
use crate::config::{self, Trigger};
use crate::graph::{Graph, NodeId};
use crate::label;
use crate::loading::{Kind, hubs};
use crate::pattern::{Glob, Scope, TargetPattern};

#[derive(Clone, Copy)]
pub struct Seed {
    pub node: NodeId,
    pub distance: u32,
    pub reason: Reason,
    pub cause: Cause,
}

pub struct Seeds<'s> {
    pub(super) base: &'s Graph,
    pub(super) head: &'s Graph,
    pub(super) change: &'s Change,
    pub(super) list: Vec<Seed>,
    pub warnings: Vec<String>,
    /// The targets that the triggers which fired name by label, and the tests of such suites. They count even if manual.
    pub named: RoaringBitmap,
    /// The labels that those triggers name in unsure packages, and that no node declares.
    pub named_unknown: Vec<String>,
}

impl<'s> Seeds<'s> {
    pub fn new(base: &'s Graph, head: &'s Graph, change: &'s Change, triggers: &[Trigger]) -> Self {
        let mut seeds = Self {
            base,
            head,
            change,
            list: Vec::new(),
            warnings: Vec::new(),
            named: RoaringBitmap::new(),
            named_unknown: Vec::new(),
        };
        let sightings = change.sightings(base, head);
        for (path, cause, is_folder) in &sightings {
            seeds.add_path(path, *cause, *is_folder);
            seeds.add_watches(path, *cause, *is_folder);
        }
        triggers
            .iter()
            .for_each(|trigger| seeds.add_trigger(trigger, &sightings));
        seeds.add_lock_file();
        seeds.add_definitions(&sightings);
        seeds
    }

    /// The targets whose own definition or sources changed, whatever else reaches them as directly.
    pub fn edited(&self) -> RoaringBitmap {
        let mut edited = RoaringBitmap::new();
        for seed in self.list.iter().filter(|seed| seed.reason <= Reason::Rule) {
            match self.head.kind(seed.node) {
                Kind::Source => edited.extend(self.head.dependents(seed.node).map(|user| user.0)),
                _ => edited.extend((seed.distance == 1).then_some(seed.node.0)),
            }
        }
        edited
    }

    /// Each node that a changed path touches, with that path.
    pub fn starts(&self) -> Vec<(NodeId, Cause)> {
        self.list
            .iter()
            .map(|seed| (seed.node, seed.cause))
            .collect()
    }

    /// The changed paths that no target depends on.
    pub fn idle_paths(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let leads_on = |seed: &&Seed| {
            let mut found = self.head.kind(seed.node).is_rule()
                || hubs::BROAD.contains(&self.head.label(seed.node));
            self.head.for_each_affected(seed.node, |_| found = true);
            found
        };
        let busy: RoaringBitmap = self
            .list
            .iter()
            .filter(leads_on)
            .map(|seed| seed.cause)
            .collect();
        self.change
            .paths
            .iter()
            .zip(0..)
            .filter(move |(_, cause)| !busy.contains(*cause))
            .map(|(path, _)| path.as_str())
    }

    pub fn add(&mut self, node: NodeId, distance: u32, reason: Reason, cause: Cause) {
        self.list.push(Seed {
            node,
            distance,
            reason,
            cause,
        });
    }

    /// A label that is gone can still be in an area that something unknown depends on.
    pub(super) fn add_label(&mut self, label: &str, distance: u32, reason: Reason, cause: Cause) {
        let node = self
            .head
            .find(label)
            .or_else(|| self.head.area_around(label));
        node.into_iter()
            .for_each(|node| self.add(node, distance, reason, cause));
    }

    /// The file, each folder around it that is used as a source, and for a folder all that is in it.
    fn add_path(&mut self, path: &str, cause: Cause, is_folder: bool) {
        let head = self.head;
        for site in &head.setup.layout.sites {
            let is_around = is_folder && label::below(path, &site.folder).is_some();
            let Some(within) = label::below(&site.folder, path).or(is_around.then_some("")) else {
                continue;
            };
            let mut prefixes = Vec::new();
            if is_folder {
                let package = label::canonical(&site.repository, within, "");
                prefixes.extend([crate::loading::Folder::key(&package), package]);
            }
            for folder in label::ancestors(within).skip(1) {
                let (package, name) = (
                    label::canonical(&site.repository, folder, ""),
                    label::below(folder, within).unwrap_or_default(),
                );
                if head.has_package(&package) {
                    let spellings = label::ancestors(name)
                        .flat_map(|name| [name.to_owned(), label::join(name, ".")]);
                    let sources =
                        spellings.filter_map(|name| head.find(&[&*package, &name].concat()));
                    for node in sources
                        .filter(|node| matches!(head.kind(*node), Kind::Source | Kind::Missing))
                    {
                        self.add(node, 0, Reason::Source, cause);
                    }
                    prefixes.extend(is_folder.then(|| format!("{package}{name}/")));
                }
            }
            for prefix in prefixes {
                let inside = head
                    .nodes(&prefix)
                    .filter(|node| matches!(head.kind(*node), Kind::Source | Kind::Missing));
                let inside = inside.map(|node| (node, u32::from(head.kind(node) == Kind::Missing)));
                for (node, distance) in inside.chain(
                    head.areas_overlapping(&prefix)
                        .into_iter()
                        .map(|area| (area, 0)),
                ) {
                    self.add(node, distance, Reason::Source, cause);
                }
            }
        }
    }

    fn add_watches(&mut self, path: &str, cause: Cause, is_folder: bool) {
        let setup = &self.head.setup;
        for (pattern, hub) in setup
            .watches
            .iter()
            .chain(setup.loose_watches.iter().filter(|_| !is_folder))
        {
            let glob = Glob::new(pattern).with_dotfiles();
            if glob.matches(path) || is_folder && glob.may_enter(path) {
                self.add_label(hub, 0, Reason::Source, cause);
            }
        }
    }

    fn add_trigger(&mut self, trigger: &Trigger, sightings: &[(String, Cause, bool)]) {
        let (head, root) = (self.head, &self.head.setup.layout.sites[0].folder);
        let fired = sightings.iter().filter(|(path, _, is_folder)| {
            let within = label::below(root, path)
                .or(label::below(path, root).filter(|_| *is_folder).map(|_| ""));
            within.is_some_and(|path| {
                trigger.fires_on(path) || *is_folder && trigger.may_fire_in(path)
            })
        });
        let (Some(cause), Ok(scope)) = (
            fired.map(|(_, cause, _)| *cause).min(),
            Scope::parse(&trigger.targets, ""),
        ) else {
            return;
        };
        for pattern in scope.included() {
            let is_target =
                |node: &NodeId| head.kind(*node).is_rule() || head.kind(*node) == Kind::Wildcard;
            let known = head
                .nodes(&pattern.prefix())
                .filter(is_target)
                .filter(|node| scope.contains(head.label(*node)));
            let mut nodes: Vec<NodeId> = known.collect();
            if let TargetPattern::Target(label) = pattern {
                nodes = Vec::from_iter(
                    head.find(label)
                        .filter(|node| head.kind(*node) != Kind::Missing),
                );
                if nodes.is_empty()
                    && let Some(wildcard) = head.wildcard(label::package_of(label))
                {
                    nodes.push(wildcard);
                    self.named_unknown.push(label.to_string());
                }
                let suites = nodes
                    .iter()
                    .filter(|node| head.kind(**node).is_suite())
                    .map(|suite| suite.0)
                    .collect();
                nodes.extend(members(head, &suites).into_iter().map(|(test, _)| test));
                if scope.contains(label) {
                    self.named.extend(nodes.iter().map(|node| node.0));
                }
            }
            if nodes.is_empty() {
                self.warnings.push(format!(
                    "a trigger in {} fired, but no target matches {pattern}",
                    config::FILE_NAME
                ));
            }
            nodes.into_iter().for_each(|node| {
                self.add(
                    node,
                    u32::from(head.kind(node) != Kind::Source),
                    Reason::Rule,
                    cause,
                )
            });
        }
    }

    fn add_lock_file(&mut self) {
        let Some((cause, changed)) = &self.change.locked else {
            return;
        };
        for hub in changed {
            let hub = if self.head.find(hub).is_some() {
                hub
            } else {
                hubs::MODULES
            };
            self.add_label(hub, 0, Reason::Source, *cause);
        }
    }
}
