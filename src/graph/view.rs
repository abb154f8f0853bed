//! One revision's graph: a snapshot and a patch, seen as one.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use roaring::RoaringBitmap;

use super::Stored;
use super::hidden::HiddenEdges;
use super::segment::{ArchivedSegment, Segment};
use super::snapshot::Snapshot;
use crate::label;
use crate::loading::{Details, Kind, Link, Note, Setup};

/// Ids count the snapshot's nodes, then the patch's, then the areas. They differ from run to run, so nothing that a
/// user sees may depend on their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

pub struct Graph {
    pub setup: Setup,
    pub links: Vec<Link>,
    /// Submodules that are not checked out.
    pub unlisted: Vec<String>,
    pub(super) snapshot: Arc<Stored<Snapshot>>,
    patch: Stored<Segment>,
    /// The snapshot's packages that still hold.
    pub(super) kept: RoaringBitmap,
    pub(super) states: Vec<State>,
    /// The id of each node of the patch, which is the snapshot's if that has the same label.
    ids: Vec<NodeId>,
    twins: HashMap<NodeId, usize>,
    pub(super) hidden: HiddenEdges,
}

#[derive(Clone, Copy)]
pub(super) struct State {
    pub kind: Kind,
    /// Whether the snapshot's edges from this node still hold.
    is_kept: bool,
    has_twin: bool,
    pub has_hidden_dependents: bool,
    pub is_in_area: bool,
}

/// A package in one of the two segments.
#[derive(Clone, Copy)]
pub(super) struct PackageRef<'g> {
    pub segment: &'g ArchivedSegment,
    pub index: usize,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl State {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            is_kept: false,
            has_twin: false,
            has_hidden_dependents: false,
            is_in_area: false,
        }
    }
}

impl<'g> PackageRef<'g> {
    pub fn name(self) -> &'g str {
        self.segment.package_names.get(self.index)
    }
}

impl Graph {
    pub(super) fn new(
        snapshot: Arc<Stored<Snapshot>>,
        kept: RoaringBitmap,
        patch: &Segment,
        setup: Setup,
        links: Vec<Link>,
        unlisted: Vec<String>,
    ) -> Self {
        let patch = Stored::new(patch, patch.bytes());
        let (old, new) = (&snapshot.get().segment, patch.get());
        let mut states = Vec::with_capacity(old.labels.all().len() + new.labels.all().len());
        states.extend(old.labels.all().map(|node| State {
            is_kept: true,
            ..State::new(old.kind(node))
        }));
        let dropped = RoaringBitmap::from_iter(0..old.packages.len() as u32) - &kept;
        let dropped: Vec<usize> = dropped
            .iter()
            .flat_map(|package| old.nodes_of(package as usize))
            .collect();
        dropped
            .iter()
            .for_each(|node| states[*node] = State::new(Kind::Missing));
        let (mut ids, mut twins) = (Vec::new(), HashMap::default());
        for node in new.labels.all() {
            states.push(State::new(Kind::Missing));
            let id = NodeId(old.find(new.labels.get(node)).unwrap_or(states.len() - 1) as u32);
            let state = &mut states[id.index()];
            state.has_twin = true;
            if new.declared().contains(&node) {
                state.kind = new.kind(node);
            }
            ids.push(id);
            twins.insert(id, node);
        }
        let undeclared = dropped
            .into_iter()
            .chain(old.undeclared())
            .map(|node| NodeId(node as u32));
        let undeclared: Vec<NodeId> = undeclared
            .chain(ids[new.undeclared()].iter().copied())
            .collect();
        let mut graph = Self {
            setup,
            links,
            unlisted,
            snapshot,
            patch,
            kept,
            states,
            ids,
            twins,
            hidden: HiddenEdges::default(),
        };
        let missing = undeclared
            .into_iter()
            .filter(|id| graph.kind(*id) == Kind::Missing && graph.exists(*id))
            .unique()
            .collect_vec();
        graph.add_hidden_edges(&missing);
        graph
    }

    pub(super) fn segments(&self) -> [&ArchivedSegment; 2] {
        [&self.snapshot.get().segment, self.patch.get()]
    }

    /// One more than the largest id.
    pub fn id_count(&self) -> usize {
        self.states.len()
    }

    pub fn kind(&self, id: NodeId) -> Kind {
        self.states[id.index()].kind
    }

    pub fn label(&self, id: NodeId) -> &str {
        let [old, new] = self.segments();
        match id.index().checked_sub(old.labels.all().end) {
            None => old.labels.get(id.index()),
            Some(index) if index < self.ids.len() => new.labels.get(index),
            Some(index) => self.hidden.area_prefix(index - self.ids.len()),
        }
    }

    fn twin(&self, id: NodeId) -> Option<usize> {
        self.states[id.index()].has_twin.then(|| self.twins[&id])
    }

    pub fn details(&self, id: NodeId) -> Details<'_> {
        let [old, new] = self.segments();
        let is_kept = self.states[id.index()].is_kept && old.declared().contains(&id.index());
        Details(if is_kept {
            old.details(id.index())
        } else {
            self.twin(id).map_or("", |twin| new.details(twin))
        })
    }

    /// Whether it is declared or depended on. The snapshot also has labels that are neither any more.
    fn exists(&self, id: NodeId) -> bool {
        self.kind(id) != Kind::Missing || self.dependents(id).next().is_some()
    }

    pub fn find(&self, label: &str) -> Option<NodeId> {
        let [old, new] = self.segments();
        let id = old
            .find(label)
            .map(|node| NodeId(node as u32))
            .or_else(|| new.find(label).map(|node| self.ids[node]));
        id.filter(|id| self.exists(*id))
    }

    /// The nodes whose label starts with `prefix`.
    pub fn nodes(&self, prefix: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        let [old, new] = self.segments().map(|segment| {
            segment
                .labels
                .starting_with(prefix, segment.declared())
                .chain(segment.labels.starting_with(prefix, segment.undeclared()))
        });
        let first_new = self.segments()[0].labels.all().end;
        let new = new
            .map(|node| self.ids[node])
            .filter(move |id| id.index() >= first_new);
        old.map(|node| NodeId(node as u32))
            .chain(new)
            .filter(|id| self.exists(*id))
    }

    /// The nodes that name this one.
    pub fn dependents(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let [old, new] = self.segments();
        let before = old
            .labels
            .all()
            .contains(&id.index())
            .then(|| old.dependents(id.index()))
            .into_iter()
            .flatten();
        let patched = self
            .twin(id)
            .into_iter()
            .flat_map(|twin| new.dependents(twin));
        before
            .map(NodeId)
            .filter(|user| self.states[user.index()].is_kept)
            .chain(patched.map(|user| self.ids[user as usize]))
    }

    /// Sorted by name.
    pub(super) fn packages(&self) -> impl Iterator<Item = PackageRef<'_>> {
        let [old, new] = self.segments();
        let kept = self.kept.iter().map(move |index| PackageRef {
            segment: old,
            index: index as usize,
        });
        kept.merge_by(
            new.package_names.all().map(move |index| PackageRef {
                segment: new,
                index,
            }),
            |a, b| a.name() < b.name(),
        )
    }

    pub(super) fn package(&self, name: &str) -> Option<PackageRef<'_>> {
        let [old, new] = self.segments().map(|segment| {
            segment
                .package_names
                .find(name, segment.package_names.all())
                .map(|index| PackageRef { segment, index })
        });
        new.or(old.filter(|old| self.kept.contains(old.index as u32)))
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.package(name).is_some()
    }

    /// Whether the package may have targets that no node stands for.
    pub fn is_approximate(&self, package: &str) -> bool {
        self.package(package)
            .is_some_and(|package| package.segment.packages[package.index].is_approximate)
    }

    /// The paths that a package read, apart from its own folder.
    pub fn inputs(&self, package: &str) -> Vec<&str> {
        self.package(package)
            .into_iter()
            .flat_map(input_paths)
            .collect()
    }

    /// The packages that read a path for which `wanted` holds, each with the first such path.
    pub fn readers(&self, wanted: impl Fn(&str) -> bool) -> Vec<(&str, &str)> {
        let all = self
            .segments()
            .into_iter()
            .flat_map(|segment| segment.inputs.iter().map(|input| input.path.as_str()));
        let wanted: HashSet<&str> = all.filter(|path| wanted(path)).collect();
        let packages = self.packages().take_while(|_| !wanted.is_empty());
        packages
            .filter_map(|package| {
                Some((
                    package.name(),
                    input_paths(package).find(|path| wanted.contains(path))?,
                ))
            })
            .collect()
    }

    pub fn note(&self, package: &str) -> Option<Note> {
        self.package(package)
            .and_then(|package| package.segment.note(package.index))
    }

    /// Each unsure package, sorted, and why it is.
    pub fn notes(&self) -> Vec<(&str, Note)> {
        let noted = self.segments().into_iter().flat_map(|segment| {
            segment
                .notes
                .iter()
                .map(|entry| segment.package_names.get(entry.0.to_native() as usize))
        });
        noted
            .sorted()
            .dedup()
            .filter_map(|name| Some((name, self.note(name)?)))
            .collect()
    }

    /// Each toolchain, and the label of the node through which it would reach its users.
    pub(super) fn toolchains(&self) -> impl Iterator<Item = (NodeId, &str)> {
        let [old, new] = self.segments().map(|segment| {
            segment
                .toolchains
                .iter()
                .map(|entry| (entry.0.to_native(), entry.1.as_str()))
        });
        let kept = old
            .map(|(node, hub)| (NodeId(node), hub))
            .filter(|(id, _)| self.states[id.index()].is_kept);
        kept.chain(new.map(|(node, hub)| (self.ids[node as usize], hub)))
    }

    /// The wildcard that stands for a node, if it is a hidden rule that may be a test.
    pub fn wildcard_over(&self, id: NodeId) -> Option<NodeId> {
        let is_hidden = self.kind(id) == Kind::Hidden;
        is_hidden.then(|| {
            self.dependents(id)
                .find(|user| self.kind(*user) == Kind::Wildcard)
        })?
    }

    /// Whether a label is a test's, or a wildcard.
    pub fn may_hold_tests(&self, label: &str) -> bool {
        self.find(label)
            .map(|id| self.kind(id))
            .is_some_and(|kind| kind.is_test() || kind == Kind::Wildcard)
    }

    /// Whether a label is a test's, or is in a package whose tests are not all known.
    pub fn may_be_test(&self, label: &str) -> bool {
        self.may_hold_tests(label) || self.wildcard(label::package_of(label)).is_some()
    }

    /// The node that stands for a package's unknown tests, if it is unsure.
    pub fn wildcard(&self, package: &str) -> Option<NodeId> {
        let candidates = label::WILDCARDS
            .into_iter()
            .filter_map(|name| self.find(&[package, name].concat()));
        candidates
            .into_iter()
            .find(|id| self.kind(*id) == Kind::Wildcard)
    }

    /// The pattern for all rules of a package, whether or not it is unsure. A target named `all` shadows `:all`.
    pub fn wildcard_label(&self, package: &str) -> String {
        if let Some(wildcard) = self.wildcard(package) {
            return self.label(wildcard).to_owned();
        }
        let mut patterns = label::WILDCARDS.iter().map(|name| [package, name].concat());
        let unshadowed = patterns.find(|pattern| self.find(pattern).is_none());
        unshadowed.unwrap_or_else(|| format!("{package}*"))
    }
}

fn input_paths(package: PackageRef<'_>) -> impl Iterator<Item = &str> {
    let set = package.segment.packages[package.index]
        .input_set
        .to_native();
    package
        .segment
        .inputs_of(set as usize)
        .map(move |input| package.segment.inputs[input].path.as_str())
}
