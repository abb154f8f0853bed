//! What the strings in an attribute mean, which is all that loading needs to know of its type.

use super::label::LabelValue;
use crate::loading::context::LabelContext;
use crate::starlark::{Map, Result, Select, SelectPart, Value, budget};

/// The meaning of the strings in an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    /// Plain text.
    Text,
    /// Labels of dependencies.
    Label,
    /// A dict whose keys are labels.
    LabelKeys,
    /// A dict whose values are labels.
    LabelValues,
    /// Labels that are looked at and never built: conditions, constraints and visibility.
    Condition,
    /// Names of files that the rule generates.
    Output,
    /// The attribute's type is not known. A string is a label if it looks like one, or names
    /// something in the package.
    Guess,
}

/// The kinds of the keys and of the values in a dict or a `select`.
#[derive(Clone, Copy)]
pub struct EntryKinds {
    pub keys: AttrKind,
    pub values: AttrKind,
}

impl AttrKind {
    /// Returns the kind of an attribute that Bazel gives every rule, test or binary.
    pub fn of_common(name: &str) -> Option<AttrKind> {
        match name {
            "name" | "tags" | "size" | "timeout" | "testonly" | "args" | "env" | "env_inherit"
            | "features" | "flaky" | "local" | "shard_count" | "deprecation" | "licenses"
            | "output_licenses" | "distribs" | "exec_properties" | "expect_failure" => {
                Some(Self::Text)
            }
            "visibility"
            | "compatible_with"
            | "restricted_to"
            | "target_compatible_with"
            | "exec_compatible_with" => Some(Self::Condition),
            "toolchains" | "applicable_licenses" | "package_metadata" | "aspect_hints" => {
                Some(Self::Label)
            }
            _ => None,
        }
    }

    /// Returns the kind of an attribute that has the same meaning in every ruleset with a model.
    pub fn of_customary(name: &str) -> Option<AttrKind> {
        match name {
            "srcs" | "hdrs" | "textual_hdrs" | "deps" | "data" | "src" | "tools" | "exports"
            | "runtime_deps" | "resources" | "plugins" | "actual" => Some(Self::Label),
            "constraint_setting" | "constraint_values" | "flag_values" => Some(Self::Condition),
            "copts" | "linkopts" | "defines" | "cmd" => Some(Self::Text),
            _ => None,
        }
    }

    /// Returns the kinds in a dict that is given to an attribute of this kind.
    pub fn of_entries(self) -> EntryKinds {
        let (keys, values) = match self {
            Self::LabelKeys => (Self::Label, Self::Text),
            Self::LabelValues => (Self::Text, Self::Label),
            Self::Label | Self::Guess => (Self::Guess, Self::Guess),
            Self::Condition => (Self::Condition, Self::Guess),
            Self::Output => (Self::Text, Self::Output),
            Self::Text => (Self::Text, Self::Text),
        };
        EntryKinds { keys, values }
    }

    /// Returns a copy of `value` in which each label is a `Label`, resolved in `context`.
    pub fn resolve_labels(self, value: &Value, context: &LabelContext) -> Result<Value> {
        let convert = |label: &Value| LabelValue::convert(label, context);
        self.map_labels(value, &convert, Value::list)
    }

    /// Returns a deep copy of `value`, with `convert` applied to each label. `sequence` makes what
    /// takes the place of each list and tuple.
    pub fn map_labels(
        self,
        value: &Value,
        convert: &dyn Fn(&Value) -> Result<Value>,
        sequence: fn(Vec<Value>) -> Value,
    ) -> Result<Value> {
        LabelMapper { convert, sequence }.map(self, value)
    }
}

/// The arguments of [`AttrKind::map_labels`] that stay the same at every depth.
struct LabelMapper<'c> {
    convert: &'c dyn Fn(&Value) -> Result<Value>,
    sequence: fn(Vec<Value>) -> Value,
}

impl LabelMapper<'_> {
    fn map(&self, kind: AttrKind, value: &Value) -> Result<Value> {
        budget::charge_steps(1)?;
        budget::nested(|| match value {
            _ if value.as_unknown().is_some() => Ok(value.clone()),
            Value::List(_) | Value::Tuple(_) => {
                let mut items = value.items()?;
                for item in &mut items {
                    *item = self.map(kind, item)?;
                }
                Ok((self.sequence)(items))
            }
            Value::Dict(_) => {
                let entries = self.map_entries(kind.of_entries(), &value.entries()?)?;
                Ok(Value::dict(Map::from_iter(entries)))
            }
            _ if let Some(select) = value.downcast::<Select>() => self.map_select(kind, select),
            Value::Str(_) if !matches!(kind, AttrKind::Text | AttrKind::Guess) => {
                (self.convert)(value)
            }
            _ if value.downcast::<LabelValue>().is_some() => (self.convert)(value),
            _ => Ok(value.clone()),
        })
    }

    fn map_select(&self, kind: AttrKind, select: &Select) -> Result<Value> {
        let kinds = EntryKinds {
            keys: AttrKind::Condition,
            values: kind,
        };
        let mut parts = Vec::with_capacity(select.parts.len());
        for part in &select.parts {
            parts.push(match part {
                SelectPart::Plain(value) => SelectPart::Plain(self.map(kind, value)?),
                SelectPart::Branches(branches) => {
                    SelectPart::Branches(self.map_entries(kinds, branches)?)
                }
            });
        }
        Ok(Select::of(parts))
    }

    fn map_entries(
        &self,
        kinds: EntryKinds,
        entries: &[(Value, Value)],
    ) -> Result<Vec<(Value, Value)>> {
        let mut mapped = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            mapped.push((self.map(kinds.keys, key)?, self.map(kinds.values, value)?));
        }
        Ok(mapped)
    }
}
