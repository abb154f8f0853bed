//! Sets of the strings and symbols that went into an unknown value.
//!
//! A [`Fragment`] is one such string or symbol, as the host reads it. A [`FragmentSet`] stores
//! fragments as sorted numbers, so that the union of two sets is cheap, and free when one set
//! already holds the other.

use bstr::ByteSlice;
use ecow::EcoVec;
use itertools::Itertools;

use super::interner::{Interner, WeakInterner};
use super::names::Name;
use crate::starlark::error::{Error, Result};

/// One thing that went into an unknown value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fragment {
    /// A symbol whose value is unknown, and the file that it is loaded from. The file is empty
    /// for a symbol that the host predeclares.
    Symbol { file: Name, symbol: Name },
    /// A string that the value may be, or may hold.
    Text(Name),
    /// The exact start of a string that the value may be, or may hold.
    Start(Name),
    /// The start of such a string, before it was cut or joined in unknown ways.
    Prefix(Name),
}

impl Fragment {
    /// Returns the string, unless this is a symbol.
    pub fn text(&self) -> Option<&Name> {
        match self {
            Self::Text(text) | Self::Start(text) | Self::Prefix(text) => Some(text),
            Self::Symbol { .. } => None,
        }
    }
}

/// What an interned string stands for in a [`FragmentSet`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FragmentKind {
    Text = 0,
    Start = 1,
    Prefix = 2,
    /// The string is the file, a newline, and the symbol.
    Symbol = 3,
    /// Text that a function holds. It never becomes a prefix, since cutting or joining a printed
    /// function leaves the function's own strings whole.
    TextInFunction = 4,
}

/// The number of an interned string, followed by three bits for its [`FragmentKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FragmentId(u32);

impl FragmentId {
    /// How many low bits hold the kind.
    const KIND_BITS: u32 = 3;
    /// The bits that hold the kind.
    const KIND_MASK: u32 = (1 << Self::KIND_BITS) - 1;

    /// Makes the id of the interned string `number`, as a fragment of this kind.
    fn new(number: usize, kind: FragmentKind) -> Self {
        Self((number as u32) << Self::KIND_BITS | kind as u32)
    }

    /// Returns the number of the interned string.
    fn number(self) -> usize {
        (self.0 >> Self::KIND_BITS) as usize
    }

    /// Returns what the string stands for.
    fn kind(self) -> FragmentKind {
        match self.0 & Self::KIND_MASK {
            0 => FragmentKind::Text,
            1 => FragmentKind::Start,
            2 => FragmentKind::Prefix,
            3 => FragmentKind::Symbol,
            _ => FragmentKind::TextInFunction,
        }
    }

    /// Returns the id of the same string as a prefix, if this is the id of plain text or a start.
    fn text_as_prefix(self) -> Self {
        if matches!(self.kind(), FragmentKind::Text | FragmentKind::Start) {
            Self::new(self.number(), FragmentKind::Prefix)
        } else {
            self
        }
    }
}

/// A set of fragments. Cloning it copies none of them.
#[derive(Clone, Debug, Default)]
pub(super) struct FragmentSet {
    /// Sorted, with no duplicates.
    ids: EcoVec<FragmentId>,
    /// Keeps the ids valid. It is absent only if there are none.
    interner: Option<Interner>,
}

impl FragmentSet {
    /// Returns how many fragments there are.
    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    /// Returns the id of a fragment, without adding it. The id is valid while this set is alive.
    pub(super) fn intern(&mut self, text: &[u8], kind: FragmentKind) -> FragmentId {
        FragmentId::new(Interner::intern(&mut self.interner, text), kind)
    }

    /// Adds one fragment.
    pub(super) fn insert(&mut self, text: &[u8], kind: FragmentKind) {
        let id = self.intern(text, kind);
        self.merge(&[id].into());
    }

    /// Adds the fragment for a symbol of a file.
    pub(super) fn insert_symbol(&mut self, file: &str, symbol: &str) {
        self.insert(format!("{file}\n{symbol}").as_bytes(), FragmentKind::Symbol);
    }

    /// Adds ids that [`Self::intern`] gave, in any order.
    pub(super) fn insert_all(&mut self, mut ids: Vec<FragmentId>) {
        ids.sort_unstable();
        ids.dedup();
        self.merge(&ids[..].into());
    }

    /// Removes one fragment, if it is there.
    pub(super) fn remove(&mut self, text: &[u8], kind: FragmentKind) {
        let unwanted = self.intern(text, kind);
        self.ids.retain(|id| *id != unwanted);
    }

    /// Adds every fragment of `other`.
    pub(super) fn extend(&mut self, other: &FragmentSet) {
        if self.interner.is_none() {
            self.interner.clone_from(&other.interner);
        }
        self.merge(&other.ids);
    }

    /// Adds every fragment of `other`, or fails if its strings are gone.
    pub(super) fn extend_from_weak(&mut self, other: &WeakFragmentSet) -> Result<()> {
        let Some(interner) = &other.interner else {
            return Ok(());
        };
        if self.interner.is_none() {
            self.interner = interner.upgrade();
        }
        if !interner.is_alive() {
            return Err(Error::runtime(
                "an unknown value was used after the files that made it were dropped",
            ));
        }
        self.merge(&other.ids);
        Ok(())
    }

    /// Adds sorted ids. Most often one side has them all already, and its memory is then shared.
    fn merge(&mut self, ids: &EcoVec<FragmentId>) {
        let (smaller, larger) = if self.ids.len() < ids.len() {
            (&self.ids, ids)
        } else {
            (ids, &self.ids)
        };
        let mut missing = Vec::new();
        if smaller != larger {
            for id in smaller {
                if larger.binary_search(id).is_err() {
                    missing.push(*id);
                }
            }
        }
        self.ids = if missing.is_empty() {
            larger.clone()
        } else {
            larger.iter().copied().merge(missing).collect()
        };
    }

    /// Removes every text and prefix.
    pub(super) fn keep_only_symbols(&mut self) {
        let ids = self.ids.iter().copied();
        self.ids = ids.filter(|id| id.kind() == FragmentKind::Symbol).collect();
    }

    /// Replaces each text or start by the same string as a prefix. Text in a function stays whole.
    pub(super) fn turn_texts_into_prefixes(&mut self) {
        // A string's id as a prefix directly follows its ids as text and start, so the order holds.
        let ids = self.ids.iter().map(|id| id.text_as_prefix());
        self.ids = ids.dedup().collect();
    }

    /// Returns whether there is no text and no prefix.
    pub(super) fn has_only_symbols(&self) -> bool {
        self.ids.iter().all(|id| id.kind() == FragmentKind::Symbol)
    }

    /// Returns whether `text` is one of the texts, or starts with one of the prefixes.
    pub(super) fn matches(&self, text: &[u8]) -> bool {
        let Some(interner) = &self.interner else {
            return false;
        };
        let strings = interner.strings();
        self.ids.iter().any(|id| {
            let string = &strings[id.number()][..];
            match id.kind() {
                FragmentKind::Text | FragmentKind::TextInFunction => text == string,
                FragmentKind::Start | FragmentKind::Prefix => text.starts_with(string),
                FragmentKind::Symbol => false,
            }
        })
    }

    /// Returns the fragments in their own order, since ids differ from run to run.
    pub(super) fn to_sorted_vec(&self) -> Vec<Fragment> {
        let Some(interner) = &self.interner else {
            return Vec::new();
        };
        let strings = interner.strings();
        let mut fragments = Vec::with_capacity(self.ids.len());
        for id in &self.ids {
            let text = strings[id.number()].to_str_lossy();
            fragments.push(match id.kind() {
                FragmentKind::Text | FragmentKind::TextInFunction => Fragment::Text(text.into()),
                FragmentKind::Start => Fragment::Start(text.into()),
                FragmentKind::Prefix => Fragment::Prefix(text.into()),
                FragmentKind::Symbol => {
                    let (file, symbol) = text.split_once('\n').unwrap_or_default();
                    Fragment::Symbol {
                        file: file.into(),
                        symbol: symbol.into(),
                    }
                }
            });
        }
        fragments.sort_unstable();
        fragments
    }

    /// Returns the same fragments in a form that does not keep the interned strings.
    pub(super) fn downgrade(self) -> WeakFragmentSet {
        WeakFragmentSet {
            interner: self.interner.as_ref().map(Interner::downgrade),
            ids: self.ids,
        }
    }
}

/// A set of fragments as a value stores it: without keeping the interned strings.
///
/// Values can form reference cycles, which are never freed, and one such cycle would otherwise
/// keep every string for good. Each program and module keeps the strings for its values instead.
/// The set can be read only through [`FragmentSet::extend_from_weak`], which checks that they do.
pub(super) struct WeakFragmentSet {
    ids: EcoVec<FragmentId>,
    interner: Option<WeakInterner>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set_of(texts: &[&str]) -> FragmentSet {
        let mut set = FragmentSet::default();
        for text in texts {
            set.insert(text.as_bytes(), FragmentKind::Text);
        }
        set
    }

    #[test]
    fn a_union_has_each_fragment_once_in_the_order_of_its_text() {
        let mut union = set_of(&["c", "a"]);
        union.extend(&set_of(&["d", "b", "a"]));
        let expected = ["a", "b", "c", "d"].map(|text| Fragment::Text(text.into()));
        assert_eq!(union.to_sorted_vec(), expected);
    }

    #[test]
    fn only_plain_text_turns_into_a_prefix() {
        let mut set = set_of(&["plain"]);
        set.insert(b"plain", FragmentKind::Prefix);
        set.insert(b"held", FragmentKind::TextInFunction);
        set.insert_symbol("file", "symbol");
        set.turn_texts_into_prefixes();

        assert_eq!(set.len(), 3);
        assert!(set.matches(b"plain and more"));
        assert!(set.matches(b"held"));
        assert!(!set.matches(b"held and more"));
        assert!(!set.matches(b"file\nsymbol"));
    }

    #[test]
    fn a_weak_set_can_be_read_while_any_handle_keeps_the_strings() {
        let _handle = Interner::acquire();
        let weak = set_of(&["kept"]).downgrade();

        let mut restored = FragmentSet::default();
        restored.extend_from_weak(&weak).unwrap();
        assert_eq!(restored.to_sorted_vec(), [Fragment::Text("kept".into())]);
    }
}
