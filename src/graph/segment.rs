//! A set of packages in flat columns, with their edges reversed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;
use rkyv::rancor::{Panic, ResultExt};
use rkyv::{Archive, Deserialize, Serialize};

use crate::label;
use crate::loading::{Input, Kind, Note, Package, StringTable};
use crate::starlark::Digest;

#[derive(Default, Archive, Serialize)]
pub struct Segment {
    /// The declared nodes, sorted. Then those that are only depended on, sorted.
    pub labels: StringTable,
    pub kinds: Vec<Kind>,
    pub digests: Vec<u64>,
    /// Indexes into `details`.
    details_of: Vec<u32>,
    details: StringTable,
    /// Where each node's part of `dependents` ends.
    dependents_end: Vec<u32>,
    dependents: Vec<u32>,
    pub package_names: StringTable,
    pub packages: Vec<Summary>,
    /// Indexes into `inputs`.
    pub input_sets: Vec<Vec<u32>>,
    pub inputs: Vec<Input>,
    /// By package.
    pub notes: Vec<(u32, Note)>,
    /// By node.
    pub toolchains: Vec<(u32, String)>,
}

#[derive(Archive, Serialize)]
pub struct Summary {
    nodes_end: u32,
    pub input_set: u32,
    /// Equal in packages whose nodes are.
    pub digest: u64,
    pub is_approximate: bool,
}

const UNDECLARED: u32 = u32::MAX;

/// The ordinary form of an archived value.
pub fn native<T: Archive<Archived: Deserialize<T, rkyv::api::low::LowDeserializer<Panic>>>>(
    archived: &T::Archived,
) -> T {
    rkyv::api::low::deserialize::<T, Panic>(archived).always_ok()
}

impl Segment {
    pub fn new(mut packages: Vec<Package>) -> Segment {
        packages.par_sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let starts: Vec<u32> = packages
            .iter()
            .scan(0, |next, package| {
                Some(std::mem::replace(next, *next + package.nodes.len() as u32))
            })
            .collect();
        let (mut segment, (undeclared, dependents_end, dependents)) = rayon::join(
            || Self::of_nodes(&packages),
            || reverse_edges(&packages, &starts),
        );
        undeclared
            .into_iter()
            .for_each(|label| segment.labels.push(&[label]));
        (segment.dependents_end, segment.dependents) = (dependents_end, dependents);
        for (index, (package, start)) in packages.iter().zip(starts).enumerate() {
            segment
                .notes
                .extend(package.note.clone().map(|note| (index as u32, note)));
            segment.toolchains.extend(
                package
                    .toolchains
                    .iter()
                    .map(|(node, hub)| (start + node, hub.clone())),
            );
        }
        segment
    }

    fn of_nodes(packages: &[Package]) -> Segment {
        let count = packages.iter().map(|package| package.nodes.len()).sum();
        let bytes =
            |package: &Package| package.names.bytes() + package.name.len() * package.nodes.len();
        let mut segment = Segment {
            labels: StringTable::with_capacity(
                count + 4096,
                packages.iter().map(bytes).sum::<usize>() + (1 << 18),
            ),
            digests: Vec::with_capacity(count),
            details_of: Vec::with_capacity(count),
            ..Segment::default()
        };
        let (mut details, mut inputs) = (
            IndexSet::<&str, RandomState>::default(),
            IndexSet::<&Input, RandomState>::default(),
        );
        // Packages that load the same files share one list.
        let (mut input_sets, mut digest) = (HashMap::default(), Digest::default());
        for package in packages {
            package
                .names
                .iter()
                .for_each(|name| segment.labels.push(&[&package.name, name]));
            let shared: Vec<u32> = package
                .details
                .iter()
                .map(|text| details.insert_full(text).0 as u32)
                .collect();
            let first = segment.kinds.len();
            segment
                .kinds
                .extend(package.nodes.iter().map(|node| node.kind));
            segment
                .digests
                .extend(package.nodes.iter().map(|node| node.digest));
            segment.details_of.extend(
                package
                    .nodes
                    .iter()
                    .map(|node| shared[node.details as usize]),
            );
            digest.add((
                &package.names,
                &segment.kinds[first..],
                &segment.digests[first..],
            ));
            let input_set = *input_sets
                .entry(Arc::as_ptr(&package.inputs).addr())
                .or_insert_with(|| {
                    segment.input_sets.push(
                        package
                            .inputs
                            .iter()
                            .map(|input| inputs.insert_full(input).0 as u32)
                            .collect(),
                    );
                    segment.input_sets.len() as u32 - 1
                });
            let nodes_end = segment.kinds.len() as u32;
            segment.package_names.push(&[&package.name]);
            segment.packages.push(Summary {
                nodes_end,
                input_set,
                digest: digest.finish_and_reset(),
                is_approximate: package.is_approximate,
            });
        }
        Segment {
            details: details.into_iter().collect(),
            inputs: inputs.into_iter().cloned().collect(),
            ..segment
        }
    }

    /// A little more than the archive takes, in the usual case.
    pub fn bytes(&self) -> usize {
        self.labels.bytes()
            + 21 * self.labels.len()
            + 4 * self.dependents.len()
            + self.package_names.bytes()
            + 32 * self.packages.len()
    }
}

/// The labels that no package declares, and the dependents of every node.
fn reverse_edges<'p>(
    packages: &'p [Package],
    starts: &[u32],
) -> (Vec<&'p str>, Vec<u32>, Vec<u32>) {
    let by_name: HashMap<&str, usize> = packages
        .iter()
        .enumerate()
        .map(|(index, package)| (package.name.as_str(), index))
        .collect();
    let find = |label: &str| {
        let package = label::package_of(label);
        by_name.get(package).and_then(|index| {
            Some(starts[*index] + packages[*index].names.find(&label[package.len()..])? as u32)
        })
    };
    let mut foreign: Vec<Vec<u32>> = packages
        .par_iter()
        .map(|package| {
            package
                .foreign
                .iter()
                .map(|label| find(label).unwrap_or(UNDECLARED))
                .collect()
        })
        .collect();
    let labelled = packages
        .iter()
        .zip(&mut foreign)
        .flat_map(|(package, ids)| package.foreign.iter().zip(ids));
    let mut missing: Vec<(&str, &mut u32)> =
        labelled.filter(|(_, id)| **id == UNDECLARED).collect();
    missing.sort_unstable_by_key(|(label, _)| *label);
    let declared = packages
        .iter()
        .map(|package| package.nodes.len())
        .sum::<usize>();
    let mut undeclared = Vec::new();
    for (label, id) in missing {
        if undeclared.last() != Some(&label) {
            undeclared.push(label);
        }
        *id = (declared + undeclared.len() - 1) as u32;
    }

    let each_edge = |visit: &mut dyn FnMut(u32, usize)| {
        for ((package, start), foreign) in packages.iter().zip(starts).zip(&foreign) {
            let id = |local: u32| {
                (local as usize)
                    .checked_sub(package.nodes.len())
                    .map_or(start + local, |index| foreign[index])
            };
            package
                .edges
                .iter()
                .for_each(|(node, dependency)| visit(start + node, id(*dependency) as usize));
        }
    };
    // A counting sort: `next` goes from each node's count, through where its dependents start, to where they end.
    let mut next = vec![0_u32; declared + undeclared.len()];
    each_edge(&mut |_, dependency| next[dependency] += 1);
    let total = next
        .iter_mut()
        .fold(0, |start, count| start + std::mem::replace(count, start));
    let mut dependents = vec![0; total as usize];
    each_edge(&mut |node, dependency| {
        dependents[next[dependency] as usize] = node;
        next[dependency] += 1;
    });
    (undeclared, next, dependents)
}

impl ArchivedSegment {
    pub fn declared(&self) -> Range<usize> {
        0..self.kinds.len()
    }

    pub fn undeclared(&self) -> Range<usize> {
        self.kinds.len()..self.labels.all().end
    }

    pub fn find(&self, label: &str) -> Option<usize> {
        self.labels
            .find(label, self.declared())
            .or_else(|| self.labels.find(label, self.undeclared()))
    }

    pub fn kind(&self, node: usize) -> Kind {
        self.kinds.get(node).map_or(Kind::Missing, native)
    }

    pub fn details(&self, node: usize) -> &str {
        self.details_of
            .get(node)
            .map_or("", |index| self.details.get(index.to_native() as usize))
    }

    pub fn dependents(&self, node: usize) -> impl Iterator<Item = u32> {
        let end = |node: usize| self.dependents_end[node].to_native() as usize;
        self.dependents[node.checked_sub(1).map_or(0, end)..end(node)]
            .iter()
            .map(|id| id.to_native())
    }

    pub fn nodes_of(&self, package: usize) -> Range<usize> {
        let end = |package: usize| self.packages[package].nodes_end.to_native() as usize;
        package.checked_sub(1).map_or(0, end)..end(package)
    }

    pub fn inputs_of(&self, set: usize) -> impl Iterator<Item = usize> {
        self.input_sets[set]
            .iter()
            .map(|input| input.to_native() as usize)
    }

    pub fn note(&self, package: usize) -> Option<Note> {
        let found = self
            .notes
            .binary_search_by_key(&package, |entry| entry.0.to_native() as usize);
        found.ok().map(|index| native(&self.notes[index].1))
    }
}
