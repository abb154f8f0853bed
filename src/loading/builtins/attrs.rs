//! `attr`, and the attributes that every rule has.

use super::{Definition, Label};
use crate::loading::layout::LabelContext;
use crate::starlark::{
    Args, Builtin, Digest, Map, Object, OptionalArg, Provenance, Result, Select, SelectPart,
    Thread, Value, budget,
};

/// What the strings in an attribute are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    Text,
    Label,
    /// A dict whose keys are labels.
    LabelKeys,
    /// A dict whose values are labels.
    LabelValues,
    /// Labels that are looked at and never built: conditions, constraints and visibility.
    Condition,
    Output,
    /// Labels if they look like one, or name something in the package.
    Guess,
}

#[derive(Clone)]
pub struct Attr {
    pub kind: AttrKind,
    /// `None` if there is none. Labels are resolved, except in a model's.
    pub default: Value,
    /// What the attribute holds with no default.
    pub empty: fn() -> Value,
    pub is_container: bool,
    /// The call that made it.
    pub args: Args,
}

const NOTHING: fn() -> Value = || Value::None;
const LIST: fn() -> Value = || Value::list(Vec::new());
const DICT: fn() -> Value = || Value::dict(Map::default());

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::new("bool", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, || Value::Bool(false))
    }),
    Builtin::new("int", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, || Value::Int(0))
    }),
    Builtin::new("int_list", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, LIST)
    }),
    Builtin::new("string", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, || Value::string(""))
    }),
    Builtin::new("string_list", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, LIST)
    }),
    Builtin::new("string_dict", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, DICT)
    }),
    Builtin::new("string_list_dict", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, DICT)
    }),
    Builtin::new("license", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Text, LIST)
    }),
    Builtin::new("label", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Label, NOTHING)
    }),
    Builtin::new("label_list", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Label, LIST)
    }),
    Builtin::new("dormant_label", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Label, NOTHING)
    }),
    Builtin::new("dormant_label_list", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Label, LIST)
    }),
    Builtin::new("label_keyed_string_dict", |thread, _, args| {
        Attr::define(thread, args, AttrKind::LabelKeys, DICT)
    }),
    Builtin::new("string_keyed_label_dict", |thread, _, args| {
        Attr::define(thread, args, AttrKind::LabelValues, DICT)
    }),
    Builtin::new("label_list_dict", |thread, _, args| {
        Attr::define(thread, args, AttrKind::LabelValues, DICT)
    }),
    Builtin::new("output", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Output, NOTHING)
    }),
    Builtin::new("output_list", |thread, _, args| {
        Attr::define(thread, args, AttrKind::Output, LIST)
    }),
];

impl AttrKind {
    /// The kind of an attribute that Bazel gives every rule, test or binary.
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

    /// The kind of an attribute that has the same meaning in every ruleset with a model.
    pub fn of_customary(name: &str) -> Option<AttrKind> {
        match name {
            "srcs" | "hdrs" | "textual_hdrs" | "deps" | "data" | "src" | "tools" | "exports"
            | "runtime_deps" | "resources" | "plugins" | "actual" => Some(Self::Label),
            "constraint_values" | "flag_values" => Some(Self::Condition),
            "copts" | "linkopts" | "defines" | "cmd" => Some(Self::Text),
            _ => None,
        }
    }

    /// The kinds of a dict's keys and values.
    pub fn of_entries(self) -> [AttrKind; 2] {
        match self {
            Self::LabelKeys => [Self::Label, Self::Text],
            Self::LabelValues => [Self::Text, Self::Label],
            Self::Label => [Self::Guess; 2],
            Self::Condition => [Self::Condition, Self::Guess],
            Self::Output => [Self::Text, Self::Output],
            _ => [self; 2],
        }
    }

    /// A copy of `value`, with `convert` applied to each label and `sequence` making the lists.
    pub fn map_labels(
        self,
        value: &Value,
        convert: &impl Fn(&Value) -> Result<Value>,
        sequence: fn(Vec<Value>) -> Value,
    ) -> Result<Value> {
        let pairs = |[keys, values]: [AttrKind; 2], pairs: &[(Value, Value)]| {
            let pair = |(key, value): &(Value, Value)| {
                Ok((
                    keys.map_labels(key, convert, sequence)?,
                    values.map_labels(value, convert, sequence)?,
                ))
            };
            pairs.iter().map(pair).collect::<Result<Vec<_>>>()
        };
        budget::charge_steps(1)?;
        budget::nested(|| match value {
            _ if value.as_unknown().is_some() => Ok(value.clone()),
            Value::List(_) | Value::Tuple(_) => value
                .items()?
                .iter()
                .map(|item| self.map_labels(item, convert, sequence))
                .collect::<Result<_>>()
                .map(sequence),
            Value::Dict(_) => Ok(Value::dict(Map::from_iter(pairs(
                self.of_entries(),
                &value.entries()?,
            )?))),
            _ if let Some(select) = value.downcast::<Select>() => {
                let part = |part: &SelectPart| match part {
                    SelectPart::Plain(value) => self
                        .map_labels(value, convert, sequence)
                        .map(SelectPart::Plain),
                    SelectPart::Branches(branches) => {
                        pairs([Self::Condition, self], branches).map(SelectPart::Branches)
                    }
                };
                select
                    .parts
                    .iter()
                    .map(part)
                    .collect::<Result<_>>()
                    .map(Select::of)
            }
            Value::Str(_) if !matches!(self, Self::Text | Self::Guess) => convert(value),
            _ if value.downcast::<Label>().is_some() => convert(value),
            _ => Ok(value.clone()),
        })
    }
}

impl Attr {
    pub fn plain(kind: AttrKind, default: Value) -> Attr {
        Attr {
            kind,
            default,
            empty: NOTHING,
            is_container: false,
            args: Args::default(),
        }
    }

    fn define(
        thread: &mut Thread,
        args: &Args,
        kind: AttrKind,
        empty: fn() -> Value,
    ) -> Result<Value> {
        let place = thread.context::<LabelContext>()?;
        let default = args
            .require_known()?
            .get("default")
            .unless_none()
            .unwrap_or(&Value::None);
        let mut default =
            kind.map_labels(default, &|label| Label::convert(label, &place), Value::list)?;
        if kind != AttrKind::Text
            && matches!(default, Value::Unknown(_) | Value::List(_) | Value::Dict(_))
        {
            let facts = Provenance::of("default", [&default])?;
            if facts.unknown_symbols().next().is_some() {
                default = Label::anchored(facts, &place)?.into_unknown(default.type_name());
            }
        }
        let is_container = matches!(empty(), Value::List(_) | Value::Dict(_));
        Ok(Value::object(Attr {
            kind,
            default,
            empty,
            is_container,
            args: args.clone(),
        }))
    }

    /// The value that the attribute has when it is not set.
    pub fn unset(&self) -> Value {
        if self.default.is_none() {
            (self.empty)()
        } else {
            self.default.clone()
        }
    }
}

impl Object for Attr {
    fn type_name(&self) -> &'static str {
        "Attribute"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add((self.kind, (self.empty)().type_name()));
        digest.add_values([&self.default])?;
        Definition::digest_args(&self.args, digest, &["doc", "default"])
    }
}
