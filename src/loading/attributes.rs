//! Turns the value of an attribute into edges and a hash.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::builtins::{AttrKind, Label};
use super::draft::{PackageBuilder, Slot};
use super::layout::{LabelContext, is_pseudo, parse};
use super::{Kind, hubs};
use crate::label::{self, Written};
use crate::starlark::{Digest, Name, Provenance, Result, Select, SelectPart, Value, budget};

/// Reads the attributes of one target.
pub struct Reader<'r> {
    pub draft: &'r mut PackageBuilder,
    pub digest: &'r mut Digest,
    pub place: &'r LabelContext,
    pub slot: Slot,
    /// Whether it needs a target of an external repository, which any toolchain may build.
    pub builds_externals: bool,
    outputs: Vec<Name>,
    /// The unknowns among the labels and outputs.
    pub unknown: Option<Provenance>,
    /// Values elsewhere whose plain labels are dependencies, such as an unknown that may be a select on them.
    elsewhere: Provenance,
    /// The hash of each label in the attribute that is being read, and the number of its entry in a select or dict.
    listed: Vec<(u64, usize)>,
    /// Zero outside such an entry.
    entry: usize,
}

impl<'r> Reader<'r> {
    pub fn new(
        draft: &'r mut PackageBuilder,
        digest: &'r mut Digest,
        place: &'r LabelContext,
        slot: Slot,
    ) -> Self {
        Self {
            draft,
            digest,
            place,
            slot,
            builds_externals: false,
            outputs: Vec::new(),
            unknown: None,
            elsewhere: Provenance::default(),
            listed: Vec::new(),
            entry: 0,
        }
    }

    /// Labels are hashed in their canonical form, and `True` as 1, since Bazel cannot tell the spellings apart.
    pub fn read(&mut self, kind: AttrKind, value: &Value) -> Result<()> {
        budget::charge_steps(1)?;
        match value {
            _ if value.as_unknown().is_some() => self.read_unknown(kind, value),
            Value::Str(text) if kind == AttrKind::Text => self.digest.add_text(text),
            Value::Str(_) => self.read_text(kind, &value.text()?),
            Value::Bool(flag) => self.digest.add_value(&Value::Int(i64::from(*flag))),
            Value::List(list) => self.read_all(kind, &list.read()),
            Value::Tuple(items) => self.read_all(kind, items),
            Value::Set(_) => self.read_all(kind, &value.items()?),
            Value::Dict(_) => match value.entries()? {
                // A list of labels takes the keys of `existing_rules()`.
                rules
                    if kind == AttrKind::Label
                        && rules.iter().all(|(_, rule)| rule.type_name() == "dict") =>
                {
                    self.read_all(kind, &value.items()?)
                }
                entries => self.read_pairs(kind.of_entries(), &entries),
            },
            _ if let Some(select) = value.downcast::<Select>() => {
                select.parts.iter().try_for_each(|part| match part {
                    SelectPart::Plain(value) => budget::nested(|| self.read(kind, value)),
                    SelectPart::Branches(branches) => {
                        self.read_pairs([AttrKind::Condition, kind], branches)
                    }
                })
            }
            _ if let Some(label) = value.downcast::<Label>().filter(|_| kind != AttrKind::Text) => {
                self.read_label(kind, &label.0);
                Ok(())
            }
            // Such as a depset, or a range.
            Value::Object(_) if kind != AttrKind::Text => self.read_unknown(kind, value),
            _ => self.digest.add_value(value),
        }
    }

    /// For an attribute that is text to Bazel, and that code may turn into labels.
    pub fn read_labels_in_text(&mut self, value: &Value) -> Result<()> {
        Provenance::of_value(value).map(|facts| self.elsewhere.add_contents_of(&facts))
    }

    fn read_all(&mut self, kind: AttrKind, items: &[Value]) -> Result<()> {
        self.digest.add(items.len());
        budget::nested(|| items.iter().try_for_each(|item| self.read(kind, item)))
    }

    fn read_pairs(&mut self, kinds: [AttrKind; 2], pairs: &[(Value, Value)]) -> Result<()> {
        self.digest.add(!pairs.len());
        let outer = self.entry;
        for (key, value) in pairs {
            self.entry = self.listed.len() + 1;
            budget::nested(|| {
                self.read(kinds[0], key)
                    .and_then(|()| self.read(kinds[1], value))
            })?;
        }
        self.entry = outer;
        Ok(())
    }

    /// Ends an attribute. Only different entries may hold the same label.
    pub fn refuse_repeated_labels(&mut self) {
        self.listed.sort_unstable();
        let repeated = self
            .listed
            .drain(..)
            .tuple_windows()
            .filter(|(one, next)| one == next);
        repeated.for_each(|((label, _), _)| self.draft.refuse(label));
    }

    fn read_text(&mut self, kind: AttrKind, text: &str) -> Result<()> {
        budget::charge_scan(text.len())?;
        let written = match (kind, Written::parse(text)) {
            (AttrKind::Guess, written) if written.is_none() || !label::looks_like_label(text) => {
                self.digest.add(text);
                // A flag, as in `platform(flags = ["--//a:setting=//b:value"])`.
                let words = text
                    .strip_prefix("--")
                    .into_iter()
                    .flat_map(|flag| flag.split(['=', ',']));
                words
                    .filter(|word| {
                        word.starts_with(['/', '@'])
                            && label::looks_like_label(word)
                            && (*word != "//..." || text.starts_with("--extra_"))
                    })
                    .for_each(|word| self.draft.depend_on_text(self.slot, word, self.place));
                written
                    .into_iter()
                    .for_each(|written| self.draft.guess(self.slot, written.name));
                return Ok(());
            }
            (_, Some(written)) => written,
            (_, None) => parse(text)?,
        };
        match written.package {
            None => self.read_label(kind, written.name),
            Some(_) => self.read_label(kind, &self.place.canonical(written)),
        }
        Ok(())
    }

    /// `label` is canonical, or a name in this package.
    fn read_label(&mut self, kind: AttrKind, label: &str) {
        let label = label
            .strip_prefix(self.draft.name.as_str())
            .unwrap_or(label);
        self.digest.add(label);
        self.listed
            .extend((kind == AttrKind::Label).then(|| (xxh3_64(label.as_bytes()), self.entry)));
        if kind == AttrKind::Output {
            self.outputs.push(label.into());
        } else if let Some(repository) = self.place.layout.external(label) {
            self.builds_externals |= kind != AttrKind::Condition && repository != "platforms";
            self.draft.depend(self.slot, &hubs::repository(repository));
        } else if kind != AttrKind::Condition
            || !is_pseudo(label) && !matches!(label, "__pkg__" | "__subpackages__")
        {
            self.draft.depend(self.slot, label);
        }
    }

    fn read_unknown(&mut self, kind: AttrKind, value: &Value) -> Result<()> {
        let facts = Provenance::of_value(value)?;
        self.digest.add(facts.digest);
        let may_select = !matches!(
            value.type_name(),
            "string" | "list" | "dict" | "bool" | "int"
        );
        match kind {
            AttrKind::Text if !may_select => self.elsewhere.add_contents_of(&facts.without_text()),
            AttrKind::Text | AttrKind::Condition => self.elsewhere.add_contents_of(&facts),
            AttrKind::Output => self
                .unknown
                .get_or_insert_default()
                .add_contents_of(&facts.without_text()),
            _ => self.unknown.get_or_insert_default().add_contents_of(&facts),
        }
        Ok(())
    }

    /// Adds the edges of the unknowns, and declares the files that the target makes.
    pub fn finish(&mut self) {
        if let Some(facts) = &self.unknown {
            self.draft.depend_on_mentions(self.slot, facts, self.place);
            if facts.has_unknown_text {
                self.draft.depend(self.slot, &hubs::area(&self.draft.name));
            }
            self.builds_externals |= self.place.may_build_externals(facts);
        }
        if self.elsewhere.fragment_count() > 0 {
            self.draft
                .depend_on_labels(self.slot, &self.elsewhere, self.place);
        }
        for name in std::mem::take(&mut self.outputs) {
            let (output, old) = (self.draft.slot(&name), self.draft.node(&name));
            if old.is_some() {
                self.draft.refuse(&name);
            }
            if output != self.slot
                && old.is_none_or(|node| node.kind == Kind::Generated)
                && !name.contains(':')
            {
                self.draft.declare(output, Kind::Generated, "", 0);
                self.draft.link(output, self.slot);
            }
        }
    }
}
