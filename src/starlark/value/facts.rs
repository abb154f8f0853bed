//! What is known of an unknown value: the strings that went into it, since any of them may end up as a dependency,
//! and a hash of how it was computed, so that a change to that computation shows.

use bstr::ByteSlice;
use ecow::EcoVec;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Digest, Name, Value, numbering};
use crate::label;
use crate::starlark::{Result, budget};

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub digest: u64,
    /// Whether the value may hold text that no mention covers.
    pub open: bool,
    /// Whether a function went into it.
    pub holds_code: bool,
    /// Sorted.
    ids: EcoVec<MentionId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// A symbol that could not be loaded, and the label of its file. The label is empty for one of Bazel's own.
    Origin {
        file: Name,
        symbol: Name,
    },
    Text(Name),
    /// Text of which only the start is known.
    Prefix(Name),
}

/// A string's number, then two bits for the kind of mention. A macro can pass hundreds of mentions
/// through thousands of operations, which is affordable only on numbers.
pub(super) type MentionId = u32;
const TEXT: u32 = 0;
const PREFIX: u32 = 1;
const ORIGIN: u32 = 2;
/// Text that a function holds. Cutting and joining the function's name leaves it whole.
pub(super) const IN_CODE: u32 = 3;
const KIND: u32 = 3;

pub(super) fn text_id(text: &[u8]) -> MentionId {
    (numbering::number_of(text) as u32) << 2
}

impl Provenance {
    /// The facts of an operation's result, if any of the operands' strings may be in it.
    pub fn of<'v>(
        operation: &str,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Provenance> {
        let mut digest = Digest::noting_text();
        digest.add(operation);
        digest.values(operands)?;
        Ok(digest.into_facts())
    }

    pub fn of_symbol(file: &str, symbol: &str) -> Provenance {
        let id = text_id(format!("{file}\n{symbol}").as_bytes()) | ORIGIN;
        Provenance {
            digest: Digest::of((file, symbol)),
            open: true,
            holds_code: false,
            ids: [id].into(),
        }
    }

    pub fn with_open(self, open: bool) -> Provenance {
        Provenance { open, ..self }
    }

    /// For a value that steers a choice, and lends the result none of its text.
    pub fn control(self) -> Provenance {
        let origins = self.ids.iter().copied().filter(|id| id & KIND == ORIGIN);
        Provenance {
            digest: self.digest,
            open: false,
            holds_code: false,
            ids: origins.collect(),
        }
    }

    /// For text that was cut or joined in unknown ways.
    pub fn rewritten(self) -> Provenance {
        let ids = self
            .ids
            .iter()
            .map(|id| if id & KIND == TEXT { id | PREFIX } else { *id });
        Provenance {
            ids: ids.dedup().collect(),
            ..self
        }
    }

    /// Also mentions the labels among what `derive` makes of each text.
    pub fn with_derived(
        mut self,
        derive: impl Fn(&str) -> Result<Vec<String>>,
    ) -> Result<Provenance> {
        let mut ids = Vec::new();
        for text in self.texts() {
            let derived = derive(&text)?;
            budget::step(derived.len() / 4)?;
            budget::scan(text.len() + derived.iter().map(String::len).sum::<usize>())?;
            ids.extend(
                derived
                    .iter()
                    .filter(|it| label::looks_like_label(it))
                    .map(|it| text_id(it.as_bytes())),
            );
        }
        self.add(&ids.into_iter().sorted_unstable().dedup().collect());
        Ok(self)
    }

    /// For text that starts with the first `length` bytes of `template`, whatever follows.
    pub fn after(mut self, template: &[u8], length: usize) -> Provenance {
        if length < 2 && !template.starts_with(b":") {
            // What is filled in first may be the main repository's name, as in `%s//a:b`, or a URL's scheme.
            if let Some(at) = template
                .find("//")
                .filter(|at| length == 0 && !template[..*at].ends_with(b":"))
            {
                self.add(&[text_id(&template[at..])].into());
            }
            return self.rewritten();
        }
        let whole = text_id(template);
        self.ids.retain(|id| *id != whole);
        self.add(&[text_id(&template[..length]) | PREFIX].into());
        self.with_open(false)
    }

    pub fn and(mut self, other: &Provenance) -> Provenance {
        self.include(other);
        Provenance {
            digest: xxh3_64_with_seed(&other.digest.to_le_bytes(), self.digest),
            ..self
        }
    }

    /// Adds what `other` mentions, and leaves the hash alone.
    pub fn include(&mut self, other: &Provenance) {
        self.open |= other.open;
        self.holds_code |= other.holds_code;
        self.add(&other.ids);
    }

    pub(super) fn add(&mut self, ids: &EcoVec<MentionId>) {
        // Most often one side has it all already.
        let (few, many) = if self.ids.len() < ids.len() {
            (&self.ids, ids)
        } else {
            (ids, &self.ids)
        };
        let is_absent = |id: &MentionId| many.binary_search(id).is_err();
        let new: Vec<MentionId> = if few == many {
            Vec::new()
        } else {
            few.iter().copied().filter(is_absent).collect()
        };
        self.ids = if new.is_empty() {
            many.clone()
        } else {
            many.iter().copied().merge(new).collect()
        };
    }

    pub fn mention_count(&self) -> usize {
        self.ids.len()
    }

    /// Sorted, since ids differ from run to run.
    pub fn mentions(&self) -> Vec<Mention> {
        let strings = numbering::strings();
        let mention = |id: &MentionId| match (id & KIND, strings[(id >> 2) as usize].to_str_lossy())
        {
            (TEXT | IN_CODE, text) => Mention::Text(text.into()),
            (PREFIX, text) => Mention::Prefix(text.into()),
            (_, text) => {
                let (file, symbol) = text.split_once('\n').unwrap_or_default();
                Mention::Origin {
                    file: file.into(),
                    symbol: symbol.into(),
                }
            }
        };
        self.ids.iter().map(mention).sorted_unstable().collect()
    }

    /// Each text, or the start of it.
    pub fn texts(&self) -> impl Iterator<Item = Name> + use<> {
        self.mentions()
            .into_iter()
            .filter_map(|mention| match mention {
                Mention::Text(text) | Mention::Prefix(text) => Some(text),
                Mention::Origin { .. } => None,
            })
    }

    /// The file and name of each symbol that could not be loaded.
    pub fn origins(&self) -> impl Iterator<Item = (Name, Name)> + use<> {
        self.clone()
            .control()
            .mentions()
            .into_iter()
            .filter_map(|mention| match mention {
                Mention::Origin { file, symbol } => Some((file, symbol)),
                _ => None,
            })
    }

    /// The labels of the files that those symbols come from.
    pub fn origin_files(&self) -> impl Iterator<Item = Name> + use<> {
        self.origins()
            .map(|(file, _)| file)
            .filter(|file| !file.is_empty())
    }

    /// Whether the value comes from nothing but Bazel's own symbols, such as a provider. Calling one declares nothing.
    pub fn is_predeclared(&self) -> bool {
        let is_own = |mention: &Mention| matches!(mention, Mention::Origin { file, symbol } if file.is_empty() && symbol != "existing_rules()");
        let has_only_origins =
            !self.ids.is_empty() && self.ids.iter().all(|id| id & KIND == ORIGIN);
        self.open && !self.holds_code && has_only_origins && self.mentions().iter().all(is_own)
    }

    /// Whether the value may be, or hold, this very text.
    pub fn may_say(&self, text: &str) -> bool {
        let strings = numbering::strings();
        self.open
            || self
                .ids
                .iter()
                .any(|id| match (id & KIND, &strings[(id >> 2) as usize]) {
                    (TEXT | IN_CODE, other) => other == text.as_bytes(),
                    (PREFIX, start) => text.as_bytes().starts_with(start),
                    _ => false,
                })
    }
}
