//! Symbolic macros.

use std::sync::Arc;

use super::attrs::Attr;
use super::{AttrKind, Definition, Label};
use crate::loading::build_file::Build;
use crate::starlark::{
    Args, Builtin, Digest, Given, Name, Object, Result, Select, SelectPart, Thread, Unknown, Value, bail,
};

struct Macro {
    source: Definition,
    implementation: Value,
    attrs: Vec<(Name, Attr)>,
}

pub static FUNCTIONS: &[Builtin] = &[Builtin::new("macro", |thread, _, args| {
    let ([implementation], [own, ..]) =
        args.bind(["implementation"], ["attrs", "inherit_attrs", "finalizer", "doc"])?;
    let mut attrs = Vec::new();
    for (name, attr) in own.given().map_or(Ok(Vec::new()), Value::entries)? {
        attrs.extend(attr.known()?.downcast::<Attr>().map(|attr| Ok((name.text()?.into(), attr.clone()))).transpose()?);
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
        let place = Build::of(thread)?.place.clone();
        for (name, attr) in &self.attrs {
            let value = match args.get(name).given() {
                Some(value) => value.clone(),
                None if args.unknown.is_empty() => attr.unset(),
                None => continue,
            };
            let value = attr.kind.map_labels(&value, &|label| Label::convert(label, &place), Value::list)?;
            let is_configurable = attr.kind != AttrKind::Output
                && attr.args.get("configurable").is_none_or(|flag| flag.truth().unwrap_or(true));
            let is_plain = !matches!(value.type_name(), "NoneType" | "select" | Unknown::ANY_TYPE);
            let always = |value: Value| {
                Select::of(vec![SelectPart::Branches(vec![(Value::string("//conditions:default"), value)])])
            };
            args.set(name, if is_configurable && is_plain { always(value) } else { value });
        }
        if let Some(visibility) = args.get("visibility").given() {
            let visibility =
                AttrKind::Condition.map_labels(visibility, &|label| Label::convert(label, &place), Value::list)?;
            args.set("visibility", visibility);
        }
        // Inherited attributes are `None` unless they are set.
        let inherited = if let Value::Function(function) = &self.implementation { function.parameters() } else { &[] };
        for name in inherited.iter().map(Name::as_str).chain(["visibility"]) {
            if args.get(name).is_none() && args.unknown.is_empty() {
                args.set(name, Value::None);
            }
        }
        if self.source.args.get("finalizer").flag()? && thread.condition().is_none() {
            Build::of(thread)?.finalizers.push((self.implementation.clone(), args));
        } else {
            thread.call(&self.implementation, args)?;
        }
        Ok(Value::None)
    }
}
