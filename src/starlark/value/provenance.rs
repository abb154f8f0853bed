//! What is known of an unknown value.
//!
//! A [`Provenance`] answers the two questions that a host has about a value it cannot compute.
//! What might the value refer to? Any string or symbol that went into it, so those are kept as
//! [`Fragment`]s. Did the value change between two revisions? Only if the way it was computed did,
//! so a digest of that computation is kept too. `walk.rs` makes the provenance of a value.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fragments::{Fragment, FragmentKind, FragmentSet, WeakFragmentSet};
use super::names::Name;
use crate::starlark::budget;
use crate::starlark::conventions::{Conventions, TemplatePart};
use crate::starlark::error::Result;

/// Where a value came from: the strings and symbols in it, and a hash of how it was computed.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// A hash of the operations and operands that gave the value. It is the same in every run.
    pub digest: u64,
    /// Whether the value may hold text that no fragment covers, as an unknown symbol may.
    pub has_unknown_text: bool,
    /// Whether a function written in Starlark went into the value.
    pub has_function: bool,
    pub(super) fragments: FragmentSet,
}

impl Provenance {
    /// Sets whether the value may hold text that no fragment covers.
    pub fn with_unknown_text(mut self, has_unknown_text: bool) -> Provenance {
        self.has_unknown_text = has_unknown_text;
        self
    }

    /// Keeps only the digest and the symbols.
    ///
    /// This suits a value that decides a result and lends it no text, such as the condition of an
    /// `if` or the key of a lookup.
    pub fn without_text(mut self) -> Provenance {
        self.has_unknown_text = false;
        self.has_function = false;
        self.fragments.keep_only_symbols();
        self
    }

    /// Turns each text into a prefix, for a string that was cut or joined in unknown ways.
    pub fn texts_as_prefixes(mut self) -> Provenance {
        self.fragments.turn_texts_into_prefixes();
        self
    }

    /// Keeps each text both whole and as a prefix, for a value that may be a container of those
    /// strings or a string made from them.
    pub(in crate::starlark) fn texts_also_as_prefixes(self) -> Provenance {
        self.clone().texts_as_prefixes().combine(&self)
    }

    /// Adds the references among the strings that `derive` makes of each text and prefix.
    pub(in crate::starlark) fn with_derived_references(
        mut self,
        conventions: &dyn Conventions,
        derive: impl Fn(&str) -> Result<Vec<String>>,
    ) -> Result<Provenance> {
        let mut ids = Vec::new();
        for text in self.texts() {
            let derived = derive(&text)?;
            budget::charge_steps(derived.len() / 4)?;
            budget::charge_scan(text.len() + derived.iter().map(String::len).sum::<usize>())?;
            for piece in &derived {
                if conventions.looks_like_reference(piece) {
                    ids.push(self.fragments.intern(piece.as_bytes(), FragmentKind::Text));
                }
            }
        }
        self.fragments.insert_all(ids);
        Ok(self)
    }

    /// Narrows the provenance of a string that is `template` filled in with unknown text, and so
    /// starts with the first `known_length` bytes of the template.
    pub(in crate::starlark) fn filled_into(
        mut self,
        template: &[u8],
        known_length: usize,
        conventions: &dyn Conventions,
    ) -> Provenance {
        match conventions.useful_part(template, known_length) {
            TemplatePart::Start => {
                self.fragments.remove(template, FragmentKind::Text);
                self.fragments
                    .insert(&template[..known_length], FragmentKind::Start);
                // The start covers the result, whatever was filled in.
                self.with_unknown_text(false)
            }
            TemplatePart::From(offset) => {
                self.fragments
                    .insert(&template[offset..], FragmentKind::Text);
                self.texts_as_prefixes()
            }
            TemplatePart::Nothing => self.texts_as_prefixes(),
        }
    }

    /// Returns the provenance of a value made from both. The digest depends on their order.
    pub fn combine(mut self, other: &Provenance) -> Provenance {
        self.add_contents_of(other);
        self.digest = chain_digests(self.digest, other.digest);
        self
    }

    /// Returns all that any of the parts may hold, with no digest.
    ///
    /// They are joined in pairs, since to add each to one growing set would take quadratic time.
    pub fn union<'p>(parts: impl IntoIterator<Item = &'p Provenance>) -> Provenance {
        let parts = parts.into_iter().cloned();
        let joined = parts.tree_reduce(|left, right| left.combine(&right));
        Provenance {
            digest: 0,
            ..joined.unwrap_or_default()
        }
    }

    /// Adds all that `other` may hold, and leaves the digest alone.
    pub fn add_contents_of(&mut self, other: &Provenance) {
        self.has_unknown_text |= other.has_unknown_text;
        self.has_function |= other.has_function;
        self.fragments.extend(&other.fragments);
    }

    /// Returns how many fragments there are, without reading their strings.
    pub fn fragment_count(&self) -> usize {
        self.fragments.len()
    }

    /// Returns every fragment, in an order that is the same in every run.
    pub fn fragments(&self) -> Vec<Fragment> {
        self.fragments.to_sorted_vec()
    }

    /// Returns each text, start and prefix.
    pub fn texts(&self) -> impl Iterator<Item = Name> + use<> {
        self.fragments()
            .into_iter()
            .filter_map(|fragment| match fragment {
                Fragment::Text(text) | Fragment::Start(text) | Fragment::Prefix(text) => Some(text),
                Fragment::Symbol { .. } => None,
            })
    }

    /// Returns the file and the name of each unknown symbol that went into the value.
    pub fn unknown_symbols(&self) -> impl Iterator<Item = (Name, Name)> + use<> {
        let mut symbols = self.fragments.clone();
        symbols.keep_only_symbols();
        symbols
            .to_sorted_vec()
            .into_iter()
            .filter_map(|fragment| match fragment {
                Fragment::Symbol { file, symbol } => Some((file, symbol)),
                Fragment::Text(_) | Fragment::Start(_) | Fragment::Prefix(_) => None,
            })
    }

    /// Returns the file of each unknown symbol that was loaded, as opposed to predeclared.
    pub fn unknown_symbol_files(&self) -> impl Iterator<Item = Name> + use<> {
        self.unknown_symbols()
            .map(|(file, _)| file)
            .filter(|file| !file.is_empty())
    }

    /// Returns whether the value comes from nothing but symbols that the host knows to be pure,
    /// so that calling it has no effect.
    pub(in crate::starlark) fn is_pure(&self, conventions: &dyn Conventions) -> bool {
        let is_only_symbols = self.has_unknown_text
            && !self.has_function
            && self.fragments.len() > 0
            && self.fragments.has_only_symbols();
        is_only_symbols
            && self.fragments().iter().all(|fragment| match fragment {
                Fragment::Symbol { file, symbol } => conventions.is_pure_symbol(file, symbol),
                Fragment::Text(_) | Fragment::Start(_) | Fragment::Prefix(_) => false,
            })
    }

    /// Returns whether the value may be, or may hold, exactly this string.
    pub fn may_contain(&self, text: &str) -> bool {
        self.has_unknown_text || self.fragments.matches(text.as_bytes())
    }
}

/// Returns a digest of two digests, which depends on their order.
fn chain_digests(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

/// A [`Provenance`] as an unknown value stores it. See [`WeakFragmentSet`] for why it differs.
pub(super) struct StoredProvenance {
    pub(super) digest: u64,
    has_unknown_text: bool,
    has_function: bool,
    fragments: WeakFragmentSet,
}

impl StoredProvenance {
    /// Converts a provenance, and lets go of its handle on the interned strings.
    pub(super) fn new(provenance: Provenance) -> Self {
        Self {
            digest: provenance.digest,
            has_unknown_text: provenance.has_unknown_text,
            has_function: provenance.has_function,
            fragments: provenance.fragments.downgrade(),
        }
    }

    /// Adds all that the value may hold to `target`, and leaves the target's digest alone.
    pub(super) fn add_contents_to(&self, target: &mut Provenance) -> Result<()> {
        target.has_unknown_text |= self.has_unknown_text;
        target.has_function |= self.has_function;
        target.fragments.extend_from_weak(&self.fragments)
    }

    /// Records that the value was changed in place by something with the provenance `change`.
    pub(super) fn record_change(&mut self, change: &Provenance) -> Result<()> {
        let mut changed = change.clone();
        self.add_contents_to(&mut changed)?;
        changed.digest = chain_digests(self.digest, change.digest);
        *self = Self::new(changed);
        Ok(())
    }
}
