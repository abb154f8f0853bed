//! Edges that no package can declare, because they depend on the other packages.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::view::State;
use super::{Graph, NodeId};
use crate::label;
use crate::loading::{Kind, hubs};
use crate::pattern::TargetPattern;

#[derive(Default)]
pub(super) struct HiddenEdges {
    dependents: HashMap<NodeId, Vec<NodeId>>,
    /// Sorted. An area depends on every node whose label starts with its prefix. It has two nodes: one that leaves
    /// out tests, and one for all.
    areas: Vec<Area>,
    first_area: usize,
    /// The registered toolchains of each hub, in the order in which Bazel tries them.
    registered: BTreeMap<String, Vec<String>>,
}

/// The nodes that depend on each area, and whether on its tests too.
type Watchers = BTreeMap<String, Vec<(NodeId, bool)>>;

struct Area {
    prefix: String,
    /// The smallest area around this one.
    outer: Option<usize>,
}

impl HiddenEdges {
    pub fn area_prefix(&self, index: usize) -> &str {
        &self.areas[index / 2].prefix
    }

    fn innermost(&self, label: &str) -> Option<usize> {
        let last = self
            .areas
            .partition_point(|area| area.prefix.as_str() <= label)
            .checked_sub(1);
        std::iter::successors(last, |index| self.areas[*index].outer)
            .find(|index| label.starts_with(&self.areas[*index].prefix))
    }
}

impl Graph {
    pub(super) fn add_hidden_edges(&mut self, missing: &[NodeId]) {
        let (mut edges, mut watchers) = (Vec::new(), Watchers::new());
        for &id in missing {
            let label = self.label(id);
            edges.extend(self.stand_ins(label).into_iter().map(|hub| (hub, id)));
            let (own, linked) = (label::package_of(label), self.package_behind_links(label));
            let package = linked
                .as_deref()
                .or(Some(own).filter(|own| self.is_approximate(own)));
            if let Some((prefix, with_tests)) =
                hubs::area_prefix(label).or(package.map(|package| (package, true)))
            {
                watchers
                    .entry(prefix.to_owned())
                    .or_default()
                    .push((id, with_tests));
            }
        }
        for &id in missing {
            self.states[id.index()].kind = match self.label(id) {
                label if hubs::area_prefix(label).is_some() => Kind::Unsure,
                label if label.starts_with(hubs::PACKAGE) => Kind::ExternalHub,
                _ => Kind::Missing,
            };
        }
        self.register_toolchains(&mut edges, &mut watchers);

        self.hidden.first_area = self.states.len();
        for (prefix, watchers) in watchers {
            let (index, outer) = (self.hidden.areas.len(), self.hidden.innermost(&prefix));
            self.states.extend([State::new(Kind::Unsure); 2]);
            edges.push((self.area_id(index, false), self.area_id(index, true)));
            edges.extend(
                watchers
                    .into_iter()
                    .map(|(watcher, with_tests)| (self.area_id(index, with_tests), watcher)),
            );
            for (outer, with_tests) in outer.into_iter().cartesian_product([false, true]) {
                edges.push((
                    self.area_id(index, with_tests),
                    self.area_id(outer, with_tests),
                ));
            }
            if outer.is_none() {
                self.nodes(&prefix)
                    .collect_vec()
                    .into_iter()
                    .for_each(|id| self.states[id.index()].is_in_area = true);
            }
            self.hidden.areas.push(Area { prefix, outer });
        }
        for (id, dependent) in edges {
            self.states[id.index()].has_hidden_dependents = true;
            self.hidden
                .dependents
                .entry(id)
                .or_default()
                .push(dependent);
        }
    }

    /// A link that leads back up is not entered, so a package that a label names through one is known by its real name.
    fn package_behind_links(&self, label: &str) -> Option<String> {
        let (repository, package, _) = label::split(label);
        let site = self
            .setup
            .layout
            .site(repository)
            .filter(|_| !self.has_package(label::package_of(label)))?;
        let through_link = |path: &String| {
            self.links
                .iter()
                .find_map(|link| Some(label::join(&link.target, label::below(&link.path, path)?)))
        };
        // Targets are real paths, so each step uses up at least one part of the package's name.
        let steps = std::iter::successors(
            through_link(&label::join(&site.folder, package)),
            through_link,
        );
        let real = steps.take(package.len()).last()?;
        Some(label::canonical(
            repository,
            label::below(&site.folder, &real)?,
            "",
        ))
    }

    /// The hubs behind a label that nothing declares, and those behind them in turn if they do not exist either.
    fn stand_ins(&self, label: &str) -> Vec<NodeId> {
        let found = |hub: &str| {
            self.find(hub)
                .map_or_else(|| self.stand_ins(hub), |id| vec![id])
        };
        hubs::behind_undeclared(label)
            .into_iter()
            .flat_map(found)
            .collect()
    }

    fn register_toolchains(&mut self, edges: &mut Vec<(NodeId, NodeId)>, watchers: &mut Watchers) {
        let Some(every) = self.find(hubs::EVERY_TOOLCHAIN) else {
            return;
        };
        let mut toolchains = self
            .toolchains()
            .sorted_by_key(|(id, hub)| (self.label(*id), *hub))
            .collect_vec();
        // The flags of a project file are listed among the toolchains, and count without being registered.
        for (project, settings) in toolchains.extract_if(.., |(_, hub)| *hub == hubs::SETTINGS) {
            edges.extend(self.find(settings).map(|settings| (project, settings)));
        }
        let mut registered = BTreeMap::<String, Vec<String>>::new();
        for pattern in self
            .setup
            .toolchains
            .iter()
            .filter_map(|pattern| TargetPattern::parse(pattern, "").ok())
        {
            let mut matches = toolchains
                .iter()
                .filter(|(id, _)| pattern.matches(self.label(*id)))
                .peekable();
            // It may be an alias, or be declared by something unknown.
            if let (None, TargetPattern::Target(label)) = (matches.peek(), &pattern) {
                match self.find(label) {
                    Some(id) => edges.push((id, every)),
                    None => watchers
                        .entry(label::package_of(label).into())
                        .or_default()
                        .push((every, false)),
                }
                registered
                    .entry(hubs::EVERY_TOOLCHAIN.into())
                    .or_default()
                    .push(label.to_string());
            }
            for (id, hub) in matches {
                let hub = self
                    .find(hub)
                    .filter(|hub| {
                        matches!(self.kind(*hub), Kind::ToolchainType | Kind::ToolchainHub)
                    })
                    .unwrap_or(every);
                edges.push((*id, hub));
                registered
                    .entry(self.label(hub).into())
                    .or_default()
                    .push(self.label(*id).into());
            }
        }
        self.hidden.registered = registered;
    }

    fn area_id(&self, index: usize, with_tests: bool) -> NodeId {
        NodeId((self.hidden.first_area + 2 * index + usize::from(with_tests)) as u32)
    }

    pub fn is_area(&self, id: NodeId) -> bool {
        id.index() >= self.hidden.first_area
    }

    /// The node that depends on anything with this label, whether or not there is such a node.
    pub fn area_around(&self, label: &str) -> Option<NodeId> {
        self.hidden
            .innermost(label)
            .map(|index| self.area_id(index, false))
    }

    /// The areas that may hold labels which start with `prefix`.
    pub fn areas_overlapping(&self, prefix: &str) -> Vec<NodeId> {
        let inside = self
            .hidden
            .areas
            .iter()
            .positions(|area| area.prefix.starts_with(prefix));
        inside
            .map(|index| self.area_id(index, false))
            .chain(self.area_around(prefix))
            .collect()
    }

    /// The labels of the registered toolchains, in order, by the node through which they reach their users.
    pub fn registered_toolchains(&self) -> &BTreeMap<String, Vec<String>> {
        &self.hidden.registered
    }

    /// Visits all that a change to the node can affect directly, except the rules that a broad hub reaches.
    pub fn for_each_affected(&self, id: NodeId, mut visit: impl FnMut(NodeId)) {
        self.dependents(id).for_each(&mut visit);
        if self.states[id.index()].has_hidden_dependents {
            self.hidden.dependents[&id]
                .iter()
                .copied()
                .for_each(&mut visit);
        }
        if self.states[id.index()].is_in_area {
            let kind = self.kind(id);
            let is_test = kind.is_test() || kind.is_suite() || kind == Kind::Wildcard;
            self.hidden
                .innermost(self.label(id))
                .into_iter()
                .for_each(|index| visit(self.area_id(index, is_test)));
        }
    }
}
