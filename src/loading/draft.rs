//! A package while its nodes and edges are being added.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::layout::{LabelContext, is_pseudo};
use super::{Kind, Node, Package, StringTable};
use crate::label::{self, Written};
use crate::starlark::{Digest, Fragment, Literal, Name, Provenance};

pub type Slot = u32;

#[derive(Default)]
pub struct PackageBuilder {
    pub name: String,
    /// Every name that is declared or depended on. Those of other packages are whole labels, and have no node.
    slots: IndexMap<Name, Option<Node>, RandomState>,
    details: IndexSet<Name, RandomState>,
    edges: Vec<(Slot, Slot)>,
    /// Bare names that are dependencies only if the package turns out to have them.
    guesses: Vec<(Slot, Name)>,
    pub toolchains: Vec<(Slot, String)>,
    /// A hash of the mistakes for which Bazel refuses the package.
    mistakes: u64,
}

impl PackageBuilder {
    pub fn new(name: &str) -> Self {
        let slots = IndexMap::with_capacity_and_hasher(32, RandomState::default());
        Self {
            name: name.to_owned(),
            slots,
            edges: Vec::with_capacity(32),
            ..Self::default()
        }
    }

    /// The slot of a name in this package, or of a canonical label.
    pub fn slot(&mut self, name: &str) -> Slot {
        let name = name
            .strip_prefix(self.name.as_str())
            .filter(|own| !own.contains(':'))
            .unwrap_or(name);
        self.slots
            .get_index_of(name)
            .unwrap_or_else(|| self.slots.insert_full(name.into(), None).0) as Slot
    }

    pub fn node(&self, name: &str) -> Option<Node> {
        *self.slots.get(name)?
    }

    /// The node in a slot, if one is declared there.
    pub fn node_mut(&mut self, slot: Slot) -> Option<&mut Node> {
        self.slots[slot as usize].as_mut()
    }

    /// Each slot with one that it depends on.
    pub fn edges(&self) -> &[(Slot, Slot)] {
        &self.edges
    }

    pub fn is_mentioned(&self, name: &str) -> bool {
        self.slots.contains_key(name)
    }

    /// Declaring a slot again keeps both definitions.
    pub fn declare(&mut self, slot: Slot, kind: Kind, details: &str, digest: u64) {
        let details = self
            .details
            .get_index_of(details)
            .unwrap_or_else(|| self.details.insert_full(details.into()).0);
        let node = &mut self.slots[slot as usize];
        *node = Some(Node {
            kind,
            details: details as u32,
            digest: node.map_or(digest, |old| Digest::of((old.digest, digest))),
        });
    }

    pub fn add(&mut self, name: &str, kind: Kind, digest: u64) -> Slot {
        let slot = self.slot(name);
        self.declare(slot, kind, "", digest);
        slot
    }

    /// Each node with its slot, name and details.
    pub fn nodes(&self) -> impl Iterator<Item = (Slot, &Name, Node, &str)> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(slot, (name, node))| {
            node.map(|node| {
                (
                    slot as Slot,
                    name,
                    node,
                    self.details[node.details as usize].as_str(),
                )
            })
        })
    }

    /// The bare names that are depended on and not declared.
    pub fn undeclared(&self) -> impl Iterator<Item = &Name> {
        self.slots
            .iter()
            .filter(|(name, node)| node.is_none() && !name.contains(':'))
            .map(|(name, _)| name)
    }

    pub fn is_among(&self, name: &str, slots: &[Slot]) -> bool {
        self.slots
            .get_index_of(name)
            .is_some_and(|slot| slots.contains(&(slot as Slot)))
    }

    pub fn dependencies(&self, slot: Slot) -> impl Iterator<Item = (&Name, Option<Node>)> {
        let edges = self.edges.iter().filter(move |(user, _)| *user == slot);
        edges
            .filter_map(|(_, dependency)| self.slots.get_index(*dependency as usize))
            .map(|(name, node)| (name, *node))
    }

    pub fn link(&mut self, slot: Slot, dependency: Slot) {
        self.edges.push((slot, dependency));
    }

    /// For an edge that no attribute spells out, so that the definition changes when it comes or goes.
    pub fn link_as_defined(&mut self, slot: Slot, dependency: Slot) {
        self.link(slot, dependency);
        let name = Digest::of(
            self.slots
                .get_index(dependency as usize)
                .map(|(name, _)| name),
        );
        self.slots[slot as usize]
            .iter_mut()
            .for_each(|node| node.digest = node.digest.wrapping_add(name));
    }

    /// `dependency` is a name in this package, or the label of a node.
    pub fn depend(&mut self, slot: Slot, dependency: &str) {
        let dependency = self.slot(dependency);
        self.link(slot, dependency);
    }

    pub fn guess(&mut self, slot: Slot, name: &str) {
        self.guesses.push((slot, name.into()));
    }

    /// Depends on a text that may be a label, a pattern or neither.
    pub fn depend_on_text(&mut self, slot: Slot, text: &str, place: &LabelContext) {
        // A list of patterns, as `--extra_toolchains` takes.
        if text.contains(',') && label::looks_like_label(text) {
            for item in text.split(',').filter(|item| label::looks_like_label(item)) {
                self.depend_on_text(slot, item, place);
            }
        }
        match Written::parse(text) {
            Some(written) if !label::looks_like_label(text) => self.guess(slot, written.name),
            Some(written)
                if !text.contains("/...") && !label::WILDCARDS.contains(&written.name) =>
            {
                let label = place.canonical(written);
                if !is_pseudo(&label) {
                    self.depend(slot, &place.layout.node(&label));
                }
            }
            Some(_) => self.depend(slot, &place.area(text)),
            None => {}
        }
    }

    /// Depends on the repositories that an unknown comes from.
    pub fn depend_on_origins(&mut self, slot: Slot, facts: &Provenance, place: &LabelContext) {
        for file in facts.unknown_symbol_files() {
            self.depend(slot, &place.layout.symbols(&file));
        }
    }

    /// Depends on all that an unknown may name.
    pub fn depend_on_mentions(&mut self, slot: Slot, facts: &Provenance, place: &LabelContext) {
        facts
            .fragments()
            .iter()
            .for_each(|mention| self.depend_on_mention(slot, mention, place));
        facts
            .unknown_symbol_files()
            .filter(|_| facts.has_unknown_text)
            .for_each(|file| self.depend(slot, &place.layout.node(&file)));
    }

    /// Depends on what an unknown plainly spells as a label.
    pub fn depend_on_labels(&mut self, slot: Slot, facts: &Provenance, place: &LabelContext) {
        for mention in facts.fragments() {
            if !matches!(&mention, Fragment::Text(text) | Fragment::Prefix(text) if !label::looks_like_label(text))
            {
                self.depend_on_mention(slot, &mention, place);
            }
        }
    }

    fn depend_on_mention(&mut self, slot: Slot, mention: &Fragment, place: &LabelContext) {
        match mention {
            Fragment::Text(text) => self.depend_on_text(slot, text, place),
            Fragment::Prefix(text) => self.depend(slot, &place.area(text)),
            Fragment::Symbol { file, .. } if file.is_empty() => {}
            Fragment::Symbol { file, .. } => self.depend(slot, &place.layout.symbols(file)),
        }
    }

    /// Depends on the labels that are written in a file, and on the packages of those that are templates.
    pub fn depend_on_literals(&mut self, slot: Slot, literals: &[Literal], place: &LabelContext) {
        for literal in literals {
            let text = String::from_utf8_lossy(&literal.text);
            let is_absolute = text.starts_with('@') || text.starts_with("//");
            // A written pattern is for visibility. One that is passed to an unknown call counts as a mention.
            if text.contains(char::is_whitespace)
                || text.ends_with("/...")
                || !is_absolute && !literal.is_reference
            {
                continue;
            }
            let start = label::fixed_start(&text);
            match Written::parse(&text).filter(|_| start == text) {
                Some(_) if is_absolute => self.depend_on_text(slot, &text, place),
                Some(written) => self.depend(slot, &place.layout.node(&place.canonical(written))),
                None if label::points_somewhere(start) => self.depend(slot, &place.area(start)),
                None => {}
            }
        }
    }

    /// Turns guesses into edges where `exists` or a node confirms them, or for a rule `may_exist`.
    pub fn settle_guesses(
        &mut self,
        exists: impl Fn(&str) -> bool,
        may_exist: impl Fn(&str) -> bool,
    ) {
        for (slot, name) in std::mem::take(&mut self.guesses) {
            let is_rule = self.slots[slot as usize].is_some_and(|node| node.kind.is_rule());
            let is_confirmed =
                self.node(&name).is_some() || exists(&name) || is_rule && may_exist(&name);
            if let Some(dependency) = is_confirmed
                .then(|| self.slot(&name))
                .filter(|dependency| *dependency != slot)
            {
                self.link_as_defined(slot, dependency);
            }
        }
    }

    /// Makes every definition depend on `digest` too.
    pub fn mix_in(&mut self, digest: u64) {
        self.slots
            .values_mut()
            .flatten()
            .for_each(|node| node.digest ^= digest);
    }

    /// Notes a mistake that fails every target of the package, so that all of them change when it comes or goes.
    /// It is no error, since a ruleset's macro may mend what it is given.
    pub fn refuse(&mut self, mistake: impl Hash) {
        self.mistakes = self.mistakes.wrapping_add(Digest::of(mistake));
    }

    pub fn finish(mut self) -> Package {
        self.mix_in(self.mistakes);
        let mut order: Vec<Slot> = (0..self.slots.len() as Slot).collect();
        let entry = |slot: Slot| {
            self.slots
                .get_index(slot as usize)
                .expect("slots are never removed")
        };
        order.sort_unstable_by_key(|slot| (entry(*slot).1.is_none(), entry(*slot).0));
        let (declared, foreign) =
            order.split_at(order.partition_point(|slot| entry(*slot).1.is_some()));
        let texts = |slots: &[Slot], prefix: &str| {
            let mut texts = StringTable::with_capacity(
                slots.len(),
                slots.iter().map(|slot| entry(*slot).0.len()).sum(),
            );
            for name in slots.iter().map(|slot| entry(*slot).0) {
                texts.push(&[if name.contains(':') { "" } else { prefix }, name]);
            }
            texts
        };
        let mut position = vec![0; order.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(index, slot)| position[*slot as usize] = index as u32);
        // A rule that failed halfway has edges, but no node.
        let is_declared = |slot: Slot| entry(slot).1.is_some();
        self.edges.retain(|(slot, _)| is_declared(*slot));
        self.toolchains.retain(|(slot, _)| is_declared(*slot));
        self.edges
            .iter_mut()
            .for_each(|edge| *edge = (position[edge.0 as usize], position[edge.1 as usize]));
        self.edges.sort_unstable();
        self.edges.dedup();
        self.edges.shrink_to_fit();
        Package {
            names: texts(declared, ""),
            nodes: declared.iter().filter_map(|slot| *entry(*slot).1).collect(),
            details: self.details.iter().collect(),
            foreign: texts(foreign, &self.name),
            edges: self.edges,
            toolchains: self
                .toolchains
                .into_iter()
                .map(|(slot, hub)| (position[slot as usize], hub))
                .collect(),
            name: self.name,
            is_approximate: false,
            inputs: Arc::default(),
            note: None,
        }
    }
}
