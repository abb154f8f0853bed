//! The declaration of an attribute, as `attr.label_list(...)` and its siblings make it.

use super::attr_kind::AttrKind;
use super::digest::digest_args;
use super::label::LabelValue;
use crate::loading::context::LabelContext;
use crate::package::Configuration;
use crate::starlark::{Args, Digest, Map, Object, OptionalArg, Provenance, Result, Value};

/// The type names of what `config.exec()` and `config.target()` return.
pub const EXEC_TRANSITION: &str = "exec transition";
pub const TARGET_TRANSITION: &str = "target transition";

/// The declaration of one attribute.
#[derive(Clone)]
pub struct Attr {
    pub kind: AttrKind,
    pub shape: AttrShape,
    /// The default, or `None` if there is none. Its labels are resolved, except in a model.
    pub default: Value,
    /// The configuration in which the attribute's dependencies are built.
    pub configuration: Configuration,
    /// The arguments of the call that made it.
    pub args: Args,
}

/// The Starlark type of an attribute's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttrShape {
    /// One label, or `None`.
    Optional,
    Bool,
    Int,
    String,
    List,
    Dict,
}

impl AttrShape {
    pub fn is_container(self) -> bool {
        matches!(self, Self::List | Self::Dict)
    }

    /// The value of an attribute that is not set and has no default.
    fn empty_value(self) -> Value {
        match self {
            Self::Optional => Value::None,
            Self::Bool => Value::Bool(false),
            Self::Int => Value::Int(0),
            Self::String => Value::string(""),
            Self::List => Value::list(Vec::new()),
            Self::Dict => Value::dict(Map::default()),
        }
    }
}

impl Attr {
    /// Makes an attribute of a model's rule, of which only the kind and the default are known.
    pub fn modelled(kind: AttrKind, default: Value) -> Attr {
        Attr {
            kind,
            shape: AttrShape::Optional,
            default,
            configuration: Configuration::Same,
            args: Args::default(),
        }
    }

    /// Makes the attribute that a function of `attr` declares, when it is called in `context`.
    pub fn new(
        kind: AttrKind,
        shape: AttrShape,
        args: &Args,
        context: &LabelContext,
    ) -> Result<Attr> {
        let written = args.require_known()?.get("default");
        let mut default = kind.resolve_labels(written.unwrap_or(&Value::None), context)?;
        // The default is used in BUILD files, so the labels that an unknown in it may hold must be
        // resolved here too.
        let may_hold_unknown =
            matches!(default, Value::Unknown(_) | Value::List(_) | Value::Dict(_));
        if kind != AttrKind::Text && may_hold_unknown {
            let provenance = Provenance::of("default", [&default])?;
            if provenance.unknown_symbols().next().is_some() {
                let anchored = LabelValue::anchored(provenance, context)?;
                default = anchored.into_unknown(default.type_name());
            }
        }
        Ok(Attr {
            kind,
            shape,
            default,
            configuration: configuration_of(args.get("cfg").unless_none()),
            args: args.clone(),
        })
    }

    /// Returns the value that the attribute has when it is not set.
    pub fn unset_value(&self) -> Value {
        if self.default.is_none() {
            self.shape.empty_value()
        } else {
            self.default.clone()
        }
    }
}

/// Returns the configuration that an attribute's `cfg` argument leads to.
fn configuration_of(cfg: Option<&Value>) -> Configuration {
    match cfg {
        None => Configuration::Same,
        Some(Value::Str(name)) => match &name[..] {
            b"target" => Configuration::Same,
            b"exec" | b"host" => Configuration::Exec,
            _ => Configuration::Other,
        },
        Some(transition) => match transition.type_name() {
            TARGET_TRANSITION => Configuration::Same,
            EXEC_TRANSITION => Configuration::Exec,
            _ => Configuration::Other,
        },
    }
}

impl Object for Attr {
    fn type_name(&self) -> &'static str {
        "Attribute"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add((self.kind, self.shape.empty_value().type_name()));
        digest.add_values([&self.default])?;
        digest_args(&self.args, digest, &["doc", "default"])
    }
}
