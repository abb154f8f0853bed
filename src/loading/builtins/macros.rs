//! Symbolic macros.

use std::sync::Arc;

use super::attrs::Attr;
use super::{AttrKind, Definition, Label, RuleClass};
use crate::loading::build_file::Build;
use crate::starlark::{
    Args, Builtin, Digest, Name, Object, OptionalArg, Result, Select, SelectPart, Thread, Unknown,
    Value, bail,
};

const NOT_CONFIGURABLE: [&str; 14] = [
    "applicable_licenses",
    "compatible_with",
    "deprecation",
    "exec_compatible_with",
    "flaky",
    "local",
    "package_metadata",
    "restricted_to",
    "size",
    "tags",
    "testonly",
    "timeout",
    "toolchains",
    "visibility",
];

pub struct Macro {
    source: Definition,
    implementation: Value,
    attrs: Vec<(Name, Attr)>,
}

pub static FUNCTIONS: &[Builtin] = &[Builtin::new("macro", |thread, _, args| {
    let ([implementation], [own, ..]) = args.bind(
        ["implementation"],
        ["attrs", "inherit_attrs", "finalizer", "doc"],
    )?;
    let mut attrs = Vec::new();
    for (name, attr) in own.unless_none().map_or(Ok(Vec::new()), Value::entries)? {
        attrs.extend(
            attr.require_known()?
                .downcast::<Attr>()
                .map(|attr| Ok((name.text()?.into(), attr.clone())))
                .transpose()?,
        );
    }
    Ok(Value::object(Macro {
        source: Definition::new(thread, "macro", args)?,
        implementation: implementation.clone(),
        attrs,
    }))
})];

impl Object for Macro {
    fn type_name(&self) -> &'static str {
        "macro"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        self.source.digest(digest)
    }

    fn call(self: Arc<Self>, thread: &mut Thread, mut args: Args) -> Result<Value> {
        if !args.positional.is_empty() {
            bail!("a symbolic macro takes only named arguments");
        }
        let build = Build::of(thread)?;
        let (place, visibility) = (
            build.place.clone(),
            build.visibility_of_macro(args.get("visibility").unless_none())?,
        );
        let convert = |kind: AttrKind, value: &Value| {
            kind.map_labels(value, &|label| Label::convert(label, &place), Value::list)
        };
        for (name, attr) in &self.attrs {
            if args.get(name).unless_none().is_none() && args.unknown_unpacked.is_empty() {
                args.set(name, attr.unset());
            }
        }
        for (name, value) in args.named.iter_mut().filter(|(name, _)| name != "name") {
            let (kind, is_configurable) = self.attribute(name);
            *value = convert(kind, value)?;
            if is_configurable
                && !matches!(value.type_name(), "NoneType" | "select" | Unknown::ANY_TYPE)
            {
                *value = Select::of(vec![SelectPart::Branches(vec![(
                    Value::string("//conditions:default"),
                    value.clone(),
                )])]);
            }
        }
        args.set("visibility", convert(AttrKind::Condition, &visibility)?);
        // Inherited attributes are `None` unless they are set.
        let inherited = if let Value::Function(function) = &self.implementation {
            function.parameters()
        } else {
            &[]
        };
        for name in inherited {
            if args.get(name).is_none() && args.unknown_unpacked.is_empty() {
                args.set(name, Value::None);
            }
        }
        let is_finalizer = self.source.args.get("finalizer").truth_or_false()?;
        if is_finalizer && thread.path_condition().is_none() {
            Build::of(thread)?.finalizers.push((self, args));
        } else {
            // One that runs early misses the rules that follow.
            Build::of(thread)?.omits_helpers |= is_finalizer;
            self.expand(thread, args)?;
        }
        Ok(Value::None)
    }
}

impl Macro {
    /// An attribute's kind, and whether the implementation sees it as a select.
    fn attribute(&self, name: &str) -> (AttrKind, bool) {
        let parent = self.source.args.get("inherit_attrs");
        let class = parent.and_then(Value::downcast::<RuleClass>);
        let own = self
            .attrs
            .iter()
            .find(|(other, _)| other == name)
            .map(|(_, attr)| attr);
        let kind = match (own, parent.and_then(Value::downcast::<Macro>)) {
            (Some(attr), _) => attr.kind,
            (None, Some(parent)) => return parent.attribute(name),
            (None, None) => class.map_or(
                AttrKind::of_common(name).unwrap_or(AttrKind::Guess),
                |class| class.kind_of(name),
            ),
        };
        let is_fixed = match own {
            Some(attr) => attr
                .args
                .get("configurable")
                .is_some_and(|flag| !flag.truth().unwrap_or(true)),
            None => NOT_CONFIGURABLE.contains(&name),
        };
        (kind, !is_fixed && kind != AttrKind::Output)
    }

    /// Runs the implementation. Its targets do not get the package's default visibility.
    pub fn expand(&self, thread: &mut Thread, args: Args) -> Result<()> {
        Build::of(thread)?
            .macro_homes
            .push(self.source.place.package.clone());
        let result = thread.call(&self.implementation, args);
        Build::of(thread)?.macro_homes.pop();
        result.map(drop)
    }
}

impl Build {
    /// What a macro's `visibility` parameter gets: what was given or else the default, and the calling package.
    fn visibility_of_macro(&self, given: Option<&Value>) -> Result<Value> {
        let default = self
            .defaults
            .visibility_list
            .as_ref()
            .filter(|_| self.macro_homes.is_empty());
        let own = Value::strings([format!("//{}:__pkg__", self.place.package)]);
        given
            .or(default)
            .map_or(Ok(own.clone()), |listed| match listed.items() {
                Ok(items) => Ok(Value::list([items, own.items()?].concat())),
                Err(_) => Ok(listed.clone()),
            })
    }
}
