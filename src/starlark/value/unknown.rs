//! Values that cannot be computed here, because they depend on a file that is not on this machine.
//!
//! An [`Unknown`] starts as a symbol that the host could not load, and spreads to the result of
//! each operation that needs its contents. It keeps its type where that is certain, and its
//! [`Provenance`]. It also keeps its *aliases*: the containers that it may be or may hold. In
//! `c = a if X else b`, appending to `c` may change `a`, and appending to `a` may change `c`.
//! `aliases.rs` finds them, and `changes.rs` passes changes along them.

use std::sync::Arc;

use parking_lot::Mutex;

use super::aliases::AliasSet;
use super::construct::charge_container;
use super::digest::Digest;
use super::epoch::Epoch;
use super::provenance::{Provenance, StoredProvenance};
use super::types::{History, PossibleItem, Unknown, Value};
use crate::starlark::budget;
use crate::starlark::error::Result;

impl Provenance {
    /// Makes an unknown of this provenance, which shares no container with any other value.
    pub fn into_unknown(self, type_name: &'static str) -> Value {
        let provenance = match type_name {
            "bool" | "int" => self.without_text(),
            _ => self,
        };
        Value::Unknown(Unknown::new(provenance, type_name, Vec::new(), 0))
    }

    /// Makes an unknown that is a new container. It may hold the items of each value in
    /// `copied_from`, and each of `items` itself.
    pub fn into_unknown_container<'v>(
        self,
        type_name: &'static str,
        copied_from: impl IntoIterator<Item = &'v Value>,
        items: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Value> {
        if matches!(type_name, "string" | "bool" | "int") {
            return Ok(self.into_unknown(type_name));
        }
        let aliases = AliasSet::of_container(copied_from, items)?.into_vec();
        Ok(Value::Unknown(Unknown::new(self, type_name, aliases, 0)))
    }
}

impl Unknown {
    /// The type name of an unknown that may have any type.
    pub const ANY_TYPE: &'static str = "unknown";

    /// Makes an unknown that may be any of the first `identity_count` aliases, and may hold the
    /// rest.
    pub(super) fn new(
        provenance: Provenance,
        type_name: &'static str,
        aliases: Vec<Value>,
        identity_count: usize,
    ) -> Arc<Unknown> {
        charge_container(provenance.fragment_count() / 16 + aliases.len());
        Arc::new(Unknown {
            type_name,
            created: Epoch::now(),
            history: Mutex::new(History {
                provenance: StoredProvenance::new(provenance),
                last_change: Epoch::EARLIEST,
            }),
            aliases,
            identity_count,
            added_aliases: Mutex::default(),
            possible_items: Mutex::default(),
        })
    }

    /// Makes the value of a symbol that cannot be loaded from `file`. The file is empty for a
    /// symbol that the host predeclares.
    ///
    /// Like any unknown, it can be used only while some `Program` or `Module` is alive.
    pub fn symbol(file: &str, symbol: &str) -> Value {
        Provenance::of_symbol(file, symbol).into_unknown(Self::ANY_TYPE)
    }

    /// Returns a value that is one of `values`, as `choice` decides. There must be at least one.
    ///
    /// The result is known if all of them are identical.
    pub(in crate::starlark) fn one_of(choice: &Provenance, values: &[&Value]) -> Result<Value> {
        let first = values[0];
        if values.iter().all(|value| value.is_identical(first)) {
            return Ok(first.clone());
        }
        let mut type_name = first.type_name();
        if values.iter().any(|value| value.type_name() != type_name) {
            type_name = Self::ANY_TYPE;
        }

        let mut aliases = AliasSet::default();
        for value in values {
            for identity in value.identities() {
                aliases.add(identity)?;
            }
        }
        let identity_count = aliases.len();
        for value in values {
            aliases.add_contents(value)?;
        }

        let provenance = Provenance::of("either", values.iter().copied())?.combine(choice);
        let unknown = Unknown::new(provenance, type_name, aliases.into_vec(), identity_count);
        Ok(Value::Unknown(unknown))
    }

    /// Returns an unknown that is some part of `whole` or one of the `alternatives`, at any depth,
    /// as `choice` decides. `d[X]` is a part of `d`, and in `d.get(X, v)`, `v` is an alternative.
    pub(in crate::starlark) fn part_of(
        choice: &Provenance,
        whole: &Value,
        alternatives: &[&Value],
    ) -> Result<Value> {
        let sources = || std::iter::once(whole).chain(alternatives.iter().copied());
        let mut provenance = Provenance::of("part", sources())?.combine(choice);
        if whole.type_name() == "string" {
            provenance = provenance.texts_as_prefixes();
        }

        let mut found = AliasSet::default();
        for source in sources() {
            found.add_with_contents(source)?;
        }
        // The part may be any alias but a known `whole` itself. An unknown `whole` does count,
        // since it also stands for what is inside it.
        let (mut aliases, known_whole): (Vec<Value>, Vec<Value>) = found
            .into_vec()
            .into_iter()
            .partition(|alias| alias.as_unknown().is_some() || alias.address() != whole.address());
        let identity_count = aliases.len();
        aliases.extend(known_whole);

        let unknown = Unknown::new(provenance, Self::ANY_TYPE, aliases, identity_count);
        Ok(Value::Unknown(unknown))
    }

    /// Returns an unknown that stands for any item of `sequence`.
    pub(in crate::starlark) fn item_of(sequence: &Value) -> Result<Value> {
        Self::part_of(&Provenance::default(), sequence, &[])
    }

    /// Returns each item that this list may have, in order, if the list became unknown only by
    /// having known items appended.
    pub(in crate::starlark) fn possible_items(&self) -> Option<Vec<PossibleItem>> {
        self.possible_items.lock().clone()
    }

    /// Returns the aliases that changes in place have added: to this value, to its aliases, and in
    /// turn to those that were added.
    pub(super) fn all_added_aliases(&self) -> Result<Vec<Value>> {
        // `self.aliases` followed by `added` is a queue, which grows as it is read.
        let mut added = self.added_aliases.lock().clone();
        let mut next = 0;
        while next < self.aliases.len() + added.len() {
            let alias = match self.aliases.get(next) {
                Some(alias) => alias,
                None => &added[next - self.aliases.len()],
            };
            next += 1;
            let Some(unknown) = alias.as_unknown() else {
                continue;
            };
            let candidates = unknown.added_aliases.lock().clone();
            for candidate in candidates {
                budget::charge_steps(1 + added.len() / 32)?;
                if !candidate.is_among(&added) {
                    added.push(candidate);
                }
            }
        }
        budget::charge_steps(next / 8)?;
        Ok(added)
    }

    /// Adds this value's provenance, and that of each alias which has changed since this value
    /// was made. What an alias held before then is in this value's provenance already.
    pub(super) fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_stored_provenance(&self.history.lock().provenance)?;
        let added_aliases = self.all_added_aliases()?;
        for alias in self.aliases.iter().chain(&added_aliases) {
            // An alias that is still known has not changed, since any change makes it unknown.
            let Some(alias) = alias.as_unknown() else {
                continue;
            };
            let history = alias.history.lock();
            if history.last_change > self.created {
                digest.add_stored_provenance(&history.provenance)?;
            }
        }
        Ok(())
    }
}
