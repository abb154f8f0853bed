//! Turns the values of a target's attributes into edges and a hash.
//!
//! The hash must change whenever Bazel sees another value, and should not when only the spelling
//! differs. So labels are hashed in their canonical form, and `True` as 1.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::constraints::DEFAULT_CONDITION;
use super::state::PackageState;
use crate::label::{self, Label, LabelBuf, WrittenLabel};
use crate::loading::builder::{PackageBuilder, Slot, UseId};
use crate::loading::context::{LabelContext, is_pseudo_label, is_pseudo_name, parse_label};
use crate::loading::values::{AttrKind, LabelValue};
use crate::package::{Branch, Configuration, EdgeUse, ImplicitNode, NodeKind};
use crate::starlark::{Digest, Name, Provenance, Result, Select, SelectPart, Value, budget};

/// Reads the attributes of one target.
pub struct AttributeReader<'s> {
    builder: &'s mut PackageBuilder,
    pub(super) digest: &'s mut Digest,
    context: &'s LabelContext,
    target: Slot,
    summary: AttributeSummary,
    /// The names of the files that the target generates.
    outputs: Vec<Name>,
    /// Values outside attributes of labels, whose plain labels are dependencies all the same. An
    /// unknown in `copts` may be a `select` on them, for example.
    other_values: Provenance,

    /// The configuration of the attribute that is being read.
    configuration: Configuration,
    /// How the edges of the value that is being read are used.
    usage: UseId,
    /// The labels so far in the attribute that is being read.
    listed: Vec<ListedLabel>,
    /// A number for the entry of a dict or `select` that is being read, or zero outside one.
    entry: usize,
}

/// What a target's attributes say beyond their edges.
#[derive(Default)]
pub struct AttributeSummary {
    /// Whether it needs a target of an external repository, which any toolchain may build.
    pub builds_externals: bool,
    /// The unknowns among its labels and outputs, if there are any.
    pub unknown: Option<Provenance>,
}

/// One occurrence of a label. Two that are equal are a repetition, which Bazel refuses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ListedLabel {
    hash: u64,
    entry: usize,
}

impl<'s> AttributeReader<'s> {
    /// Makes a reader that adds edges from `target`, and hashes into the state's `digest`.
    pub fn new(state: &'s mut PackageState, target: Slot) -> Self {
        Self {
            builder: &mut state.builder,
            digest: &mut state.digest,
            context: &state.context,
            target,
            summary: AttributeSummary::default(),
            outputs: Vec::new(),
            other_values: Provenance::default(),
            configuration: Configuration::Same,
            usage: UseId::default(),
            listed: Vec::new(),
            entry: 0,
        }
    }

    /// Reads a whole attribute of a rule, whose dependencies are built in `configuration`.
    pub(super) fn read_attribute(
        &mut self,
        kind: AttrKind,
        configuration: Configuration,
        value: &Value,
    ) -> Result<()> {
        self.configuration = configuration;
        self.usage = self.use_id(None);
        self.read(kind, value)?;

        self.listed.sort_unstable();
        for pair in self.listed.windows(2) {
            if pair[0] == pair[1] {
                self.builder.note_mistake(pair[0].hash);
            }
        }
        self.listed.clear();
        Ok(())
    }

    /// Also takes the labels in a value for dependencies, though it is text to Bazel.
    pub(super) fn read_labels_in_text(&mut self, value: &Value) -> Result<()> {
        let strings = Provenance::of_value(value)?;
        self.other_values.add_contents_of(&strings);
        Ok(())
    }

    /// Reads a value, or a part of one, whose strings are of the given kind.
    pub fn read(&mut self, kind: AttrKind, value: &Value) -> Result<()> {
        budget::charge_steps(1)?;
        match value {
            _ if value.as_unknown().is_some() => self.read_unknown(kind, value),
            Value::Str(text) if kind == AttrKind::Text => self.digest.add_text(text),
            Value::Str(_) => self.read_string(kind, &value.text()?),
            Value::Bool(flag) => self.digest.add_value(&Value::Int(i64::from(*flag))),
            Value::List(list) => self.read_items(kind, &list.read()),
            Value::Tuple(items) => self.read_items(kind, items),
            Value::Set(_) => self.read_items(kind, &value.items()?),
            Value::Dict(_) => self.read_dict(kind, value),
            _ if let Some(select) = value.downcast::<Select>() => self.read_select(kind, select),
            Value::Object(_) if kind != AttrKind::Text => match value.downcast::<LabelValue>() {
                Some(LabelValue(label)) => {
                    self.read_label(kind, label);
                    Ok(())
                }
                // A depset, for example, whose labels are found like those of an unknown.
                None => self.read_unknown(kind, value),
            },
            _ => self.digest.add_value(value),
        }
    }

    fn read_items(&mut self, kind: AttrKind, items: &[Value]) -> Result<()> {
        self.digest.add(items.len());
        budget::nested(|| {
            for item in items {
                self.read(kind, item)?;
            }
            Ok(())
        })
    }

    fn read_dict(&mut self, kind: AttrKind, dict: &Value) -> Result<()> {
        let entries = dict.entries()?;
        // A list of labels may be given `existing_rules()`, and takes its keys.
        if kind == AttrKind::Label && entries.iter().all(|(_, rule)| rule.type_name() == "dict") {
            return self.read_items(kind, &dict.items()?);
        }
        // The count is inverted so that a dict differs from a list.
        self.digest.add(!entries.len());
        let kinds = kind.of_entries();
        let outer_entry = self.entry;
        for (key, value) in &entries {
            self.start_entry();
            budget::nested(|| {
                self.read(kinds.keys, key)?;
                self.read(kinds.values, value)
            })?;
        }
        self.entry = outer_entry;
        Ok(())
    }

    /// Gives the labels that follow a number that no earlier label of the attribute has.
    fn start_entry(&mut self) {
        self.entry = self.listed.len() + 1;
    }

    fn read_select(&mut self, kind: AttrKind, select: &Select) -> Result<()> {
        for part in &select.parts {
            match part {
                SelectPart::Plain(value) => budget::nested(|| self.read(kind, value))?,
                SelectPart::Branches(branches) => self.read_branches(kind, branches)?,
            }
        }
        Ok(())
    }

    fn read_branches(&mut self, kind: AttrKind, branches: &[(Value, Value)]) -> Result<()> {
        self.digest.add(!branches.len());
        let conditions = match kind {
            AttrKind::Text => None,
            _ => known_conditions(branches, self.context),
        };
        let outer_entry = self.entry;
        let outer_usage = self.usage;
        for (index, (condition, value)) in branches.iter().enumerate() {
            self.start_entry();
            // Bazel looks at every condition, in the target's own configuration.
            self.usage = UseId::default();
            budget::nested(|| self.read(AttrKind::Condition, condition))?;

            self.usage = outer_usage;
            let is_empty = matches!(value.truth(), Ok(false));
            if !is_empty && kind != AttrKind::Text {
                self.usage = match &conditions {
                    Some(conditions) => self.use_id(branch_at(index, conditions)),
                    None => self.builder.uncertain_use(),
                };
            }
            budget::nested(|| self.read(kind, value))?;
        }
        self.entry = outer_entry;
        self.usage = outer_usage;
        Ok(())
    }

    fn use_id(&mut self, branch: Option<Branch>) -> UseId {
        self.builder.use_id(EdgeUse {
            branch,
            configuration: self.configuration,
        })
    }

    /// Reads a string that is, or may be, a label.
    fn read_string(&mut self, kind: AttrKind, text: &str) -> Result<()> {
        budget::charge_scan(text.len())?;
        let written = match (kind, WrittenLabel::parse(text)) {
            (AttrKind::Guess, written) if written.is_none() || !label::looks_like_label(text) => {
                self.read_plain_text(text);
                if let Some(written) = written {
                    self.builder.guess(self.target, written.name);
                }
                return Ok(());
            }
            (_, Some(written)) => written,
            (_, None) => parse_label(text)?,
        };
        match written.package {
            None => self.read_own_name(kind, written.name),
            Some(_) => self.read_label(kind, &self.context.canonical(written)),
        }
        Ok(())
    }

    /// Reads a string that is no label, in an attribute of unknown type. It may still be a flag
    /// that holds labels, as in `platform(flags = ["--//a:setting=//b:value"])`.
    fn read_plain_text(&mut self, text: &str) {
        self.digest.add(text);
        let Some(flag) = text.strip_prefix("--") else {
            return;
        };
        for word in flag.split(['=', ',']) {
            let is_absolute = word.starts_with('@') || word.starts_with("//");
            // `//...` is a filter, except in `--extra_toolchains` and
            // `--extra_execution_platforms`.
            let is_filter = word == "//..." && !flag.starts_with("extra_");
            if is_absolute && !is_filter {
                self.builder.depend_on_text(self.target, word, self.context);
            }
        }
    }

    /// Reads a label in this package, by its name.
    fn read_own_name(&mut self, kind: AttrKind, name: &str) {
        self.hash_label(kind, name);
        match kind {
            AttrKind::Output => self.outputs.push(name.into()),
            AttrKind::Condition if is_pseudo_name(name) => {}
            _ => {
                let dependency = self.builder.slot(name);
                self.builder.link_with(self.target, dependency, self.usage);
            }
        }
    }

    /// Reads a label in any package.
    fn read_label(&mut self, kind: AttrKind, label: &Label) {
        if let Some(name) = label.strip_prefix(self.builder.id().as_str()) {
            return self.read_own_name(kind, name);
        }
        self.hash_label(kind, label);
        let repos = &self.context.repos;
        let external_repo = repos.external_repo(label);
        match kind {
            // A rule cannot generate a file of another package.
            AttrKind::Output => return,
            AttrKind::Condition if is_pseudo_label(label) => {
                // There is no such target, but the repository's name must still resolve.
                if let Some(repo) = external_repo {
                    self.builder.depend(self.target, &repo.node_key());
                }
                return;
            }
            AttrKind::Condition => {
                // An external `config_setting` may test any flag.
                if external_repo.is_some_and(|repo| repo != "platforms") {
                    let flags = ImplicitNode::AnyLanguageFlags;
                    self.builder.depend_on_implicit(self.target, &flags);
                }
            }
            _ => {
                let is_built = external_repo.is_some_and(|repo| repo != "platforms");
                self.summary.builds_externals |= is_built;
            }
        }
        self.builder
            .depend_on_label(self.target, label, self.usage, repos);
    }

    fn hash_label(&mut self, kind: AttrKind, spelling: &str) {
        self.digest.add(spelling);
        if kind == AttrKind::Label {
            self.listed.push(ListedLabel {
                hash: xxh3_64(spelling.as_bytes()),
                entry: self.entry,
            });
        }
    }

    /// Sets an unknown aside, for [`Self::finish`] to add the edges of all at once.
    fn read_unknown(&mut self, kind: AttrKind, value: &Value) -> Result<()> {
        let mut provenance = Provenance::of_value(value)?;
        self.digest.add(provenance.digest);
        let may_be_select = !matches!(
            value.type_name(),
            "string" | "list" | "dict" | "bool" | "int"
        );
        // Neither plain text nor the name of an output leads to a dependency.
        if kind == AttrKind::Output || kind == AttrKind::Text && !may_be_select {
            provenance = provenance.without_text();
        }
        let collected = match kind {
            AttrKind::Text | AttrKind::Condition => &mut self.other_values,
            _ => self.summary.unknown.get_or_insert_default(),
        };
        collected.add_contents_of(&provenance);
        Ok(())
    }

    /// Adds the edges of the unknowns, and declares the files that the target generates.
    pub fn finish(mut self) -> AttributeSummary {
        let context = self.context;
        if let Some(unknown) = &self.summary.unknown {
            self.builder
                .depend_on_mentions(self.target, unknown, context);
            if unknown.has_unknown_text {
                let package = ImplicitNode::prefix(self.builder.id());
                self.builder.depend_on_implicit(self.target, &package);
            }
            self.summary.builds_externals |= context.may_build_externals(unknown);
        }
        if self.other_values.fragment_count() > 0 {
            self.builder
                .depend_on_plain_labels(self.target, &self.other_values, context);
        }
        // An unknown may be a `select` on an external `config_setting`.
        if context.may_build_externals(&self.other_values) {
            let flags = ImplicitNode::AnyLanguageFlags;
            self.builder.depend_on_implicit(self.target, &flags);
        }
        for name in std::mem::take(&mut self.outputs) {
            self.declare_output(&name);
        }
        self.summary
    }

    fn declare_output(&mut self, name: &str) {
        let output = self.builder.slot(name);
        let earlier = self.builder.node(output);
        if earlier.is_some() {
            self.builder.note_mistake(name);
        }
        if output != self.target && earlier.is_none_or(|node| node.kind == NodeKind::Generated) {
            self.builder.declare(output, NodeKind::Generated, 0);
            self.builder.link(output, self.target);
        }
    }
}

/// Returns the label of each key of a `select`, if all of them are known.
fn known_conditions(branches: &[(Value, Value)], context: &LabelContext) -> Option<Vec<LabelBuf>> {
    let mut conditions = Vec::with_capacity(branches.len());
    for (key, _) in branches {
        conditions.push(match key {
            Value::Str(text) => context.canonical(WrittenLabel::parse(text.to_str().ok()?)?),
            _ => key.downcast::<LabelValue>()?.0.clone(),
        });
    }
    Some(conditions)
}

/// Returns when the branch at `index` of a `select` is taken, or `None` if it always is.
fn branch_at(index: usize, conditions: &[LabelBuf]) -> Option<Branch> {
    if conditions[index] != DEFAULT_CONDITION {
        return Some(Branch::When(conditions[index].clone()));
    }
    if conditions.len() == 1 {
        return None;
    }
    let others = [&conditions[..index], &conditions[index + 1..]].concat();
    Some(Branch::Unless(others))
}
