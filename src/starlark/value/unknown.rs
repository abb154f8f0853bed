//! Values that come from a repository which is not there.
//!
//! An unknown keeps the strings that went into it, since any of them may end up as a dependency, and a hash of how
//! it was computed, so that a change to that computation shows.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Digest, Epoch, Name, Str, Value, charge};
use crate::starlark::{Result, Struct, budget};

pub struct Unknown {
    pub type_name: &'static str,
    /// Grows when the program changes the value in place.
    facts: Mutex<Facts>,
    /// Containers that this value may be. Changing it changes them.
    may_be: Vec<Value>,
    /// What a container held when it became unknown.
    holds: Vec<Value>,
    born: Epoch,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub digest: u64,
    /// Whether the value may hold text that no mention covers.
    pub open: bool,
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// A symbol that could not be loaded, and the label of its file. The label is empty for one of Bazel's own.
    Origin {
        file: Name,
        symbol: Name,
    },
    Text(Str),
    /// Text of which only the start is known.
    Prefix(Str),
}

impl Mention {
    /// The text, or the start of it.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Mention::Text(text) | Mention::Prefix(text) => Some(String::from_utf8_lossy(text)),
            Mention::Origin { .. } => None,
        }
    }
}

impl Facts {
    /// The facts of an operation's result, if any of the operands' strings may be in it.
    pub fn of<'v>(operation: &str, operands: impl IntoIterator<Item = &'v Value>) -> Result<Facts> {
        let mut digest = Digest::noting_text();
        digest.add(operation);
        digest.values(operands)?;
        Ok(digest.into_facts())
    }

    /// For a value that steers a choice, and lends the result none of its text.
    pub fn control(mut self) -> Facts {
        self.mentions.retain(|mention| matches!(mention, Mention::Origin { .. }));
        Facts { open: false, ..self }
    }

    /// For text that was cut or joined in unknown ways.
    pub fn rewritten(mut self) -> Facts {
        for mention in &mut self.mentions {
            if let Mention::Text(text) = mention {
                *mention = Mention::Prefix(std::mem::take(text));
            }
        }
        self
    }

    /// For text that starts with `prefix`, whatever follows.
    pub fn after(mut self, prefix: &[u8]) -> Facts {
        if prefix.len() < 2 && prefix != b":" {
            return self.rewritten();
        }
        self.mentions.retain(|mention| !matches!(mention, Mention::Text(text) if text.starts_with(prefix)));
        self.mentions.push(Mention::Prefix(prefix.into()));
        Facts { open: false, ..self }
    }

    pub fn and(mut self, other: &Facts) -> Facts {
        self.mentions.extend_from_slice(&other.mentions);
        self.mentions.sort_unstable();
        self.mentions.dedup();
        Facts { digest: Digest::of((self.digest, other.digest)), open: self.open || other.open, ..self }
    }

    /// The file and name of each symbol that could not be loaded.
    pub fn origins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.mentions.iter().filter_map(|mention| match mention {
            Mention::Origin { file, symbol } => Some((file.as_str(), symbol.as_str())),
            _ => None,
        })
    }

    pub fn into_value(self, type_name: &'static str) -> Value {
        let facts = if matches!(type_name, "bool" | "int") { self.control() } else { self };
        Value::Unknown(Unknown::new(facts, type_name, Vec::new(), Vec::new()))
    }
}

impl Unknown {
    pub const ANY_TYPE: &'static str = "unknown";

    fn new(facts: Facts, type_name: &'static str, may_be: Vec<Value>, holds: Vec<Value>) -> Arc<Unknown> {
        charge(2 * facts.mentions.len() + may_be.len() + holds.len());
        Arc::new(Unknown { type_name, facts: Mutex::new(facts), may_be, holds, born: Epoch::now() })
    }

    pub fn symbol(file: &str, symbol: &str) -> Value {
        let mentions = vec![Mention::Origin { file: file.into(), symbol: symbol.into() }];
        Facts { digest: Digest::of((file, symbol)), open: true, mentions }.into_value(Self::ANY_TYPE)
    }

    /// One of `values`, as `choice` decides.
    pub fn either(choice: &Facts, values: &[&Value]) -> Result<Value> {
        let first = values[0];
        let is_first = |value: &&Value| match (value.address(), first.address()) {
            (None, None) => value.type_name() == first.type_name() && *value == first,
            (a, b) => a == b,
        };
        if values.iter().all(is_first) {
            return Ok(first.clone());
        }
        let same_type = values.iter().all(|value| value.type_name() == first.type_name());
        let type_name = if same_type { first.type_name() } else { Self::ANY_TYPE };
        let facts = Facts::of("either", values.iter().copied())?.and(choice);
        let may_be = values.iter().filter(|value| value.is_mutable()).map(|value| Value::clone(value)).collect();
        Ok(Value::Unknown(Unknown::new(facts, type_name, may_be, Vec::new())))
    }

    /// Some part of `wholes`, as `choice` decides.
    pub fn part(choice: &Facts, wholes: &[&Value]) -> Result<Value> {
        let mut facts = Facts::of("part", wholes.iter().copied())?.and(choice);
        if wholes[0].type_name() == "string" {
            facts = facts.rewritten();
        }
        let mut may_be = Vec::new();
        wholes.iter().try_for_each(|whole| whole.collect_mutables(&mut may_be))?;
        Ok(Value::Unknown(Unknown::new(facts, Self::ANY_TYPE, may_be, Vec::new())))
    }

    pub(super) fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.facts(&self.facts.lock())?;
        digest.values(self.may_be.iter().chain(&self.holds))
    }
}

impl Value {
    /// When a value that can change in place was made.
    pub fn born(&self) -> Option<Epoch> {
        match self {
            Value::List(list) => Some(list.born),
            Value::Dict(map) | Value::Set(map) => Some(map.born),
            Value::Unknown(unknown) => Some(unknown.born),
            _ => None,
        }
    }

    fn is_mutable(&self) -> bool {
        self.born().is_some_and(|born| !born.is_frozen())
    }

    fn address(&self) -> Option<usize> {
        match self {
            Value::List(list) => Some(Arc::as_ptr(list).addr()),
            Value::Dict(map) | Value::Set(map) => Some(Arc::as_ptr(map).addr()),
            Value::Unknown(unknown) => Some(Arc::as_ptr(unknown).addr()),
            _ => None,
        }
    }

    fn contents(&self) -> Vec<Value> {
        match self {
            Value::List(list) => list.read().clone(),
            Value::Tuple(items) => items.to_vec(),
            Value::Dict(map) | Value::Set(map) => map.read().iter().flat_map(|(k, v)| [k.clone(), v.clone()]).collect(),
            Value::Unknown(unknown) => [&unknown.may_be[..], &unknown.holds].concat(),
            _ => self.downcast::<Struct>().map(|fields| fields.values.clone()).unwrap_or_default(),
        }
    }

    fn collect_mutables(&self, found: &mut Vec<Value>) -> Result<()> {
        budget::step(1 + found.len() / 16)?;
        if self.born().is_some() {
            if !self.is_mutable() || found.iter().any(|other| other.address() == self.address()) {
                return Ok(());
            }
            found.push(self.clone());
        }
        budget::nested(|| self.contents().iter().try_for_each(|item| item.collect_mutables(found)))
    }

    /// Records a change in place that is unknown, or that may not happen. The value is unknown from here on.
    pub fn absorb(&self, change: &Facts) -> Result<()> {
        let (mut pending, mut done) = (vec![self.clone()], Vec::new());
        while let Some(value) = pending.pop() {
            budget::step(1 + done.len() / 16 + change.mentions.len())?;
            if !value.is_mutable() || done.contains(&value.address()) {
                continue;
            }
            done.push(value.address());
            let doubted = || Unknown::new(Facts::default(), value.type_name(), Vec::new(), value.contents());
            let unknown = match &value {
                Value::List(list) => list.doubt.get_or_init(doubted),
                Value::Dict(map) | Value::Set(map) => map.doubt.get_or_init(doubted),
                Value::Unknown(unknown) => unknown,
                _ => continue,
            };
            let mut facts = unknown.facts.lock();
            *facts = std::mem::take(&mut *facts).and(change);
            pending.extend_from_slice(&unknown.may_be);
        }
        Ok(())
    }
}
