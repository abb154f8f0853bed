//! `depset`, kept flat: macros use it to drop duplicates, and only rule implementations build large ones.

use super::sets;
use crate::starlark::eval::Effect::Builds;
use crate::starlark::value::charge;
use crate::starlark::{Args, Builtin, Digest, Object, OptionalArg, Result, Style, Value};

struct Depset(Vec<Value>);

pub static METHODS: &[Builtin] = &[Builtin::with("to_list", Builds("list"), |_, this, _| {
    Ok(Value::list(elements(this)?.to_vec()))
})];

fn elements(value: &Value) -> Result<&[Value]> {
    Ok(&value
        .downcast::<Depset>()
        .ok_or_else(|| value.type_error("a depset"))?
        .0)
}

pub fn new(args: &Args) -> Result<Value> {
    let ([], [direct, order, transitive]) = args.bind([], ["direct", "order", "transitive"])?;
    let mut groups = vec![direct.unless_none().map_or(Ok(Vec::new()), Value::items)?];
    for inner in transitive
        .unless_none()
        .map_or(Ok(Vec::new()), Value::items)?
    {
        charge(elements(&inner)?.len());
        groups.push(elements(&inner)?.to_vec());
    }
    charge(groups.iter().map(Vec::len).sum());
    let elements = match order.unless_none().map(Value::bytes).transpose()? {
        Some(b"preorder") => sets::of(groups.concat())?.into_keys().collect(),
        // An element comes after all that lead to it, so its last place counts. Inner sets keep their own order.
        Some(b"topological") => sets::of(groups.into_iter().flatten().rev().collect())?
            .into_keys()
            .rev()
            .collect(),
        _ => {
            groups.rotate_left(1);
            sets::of(groups.concat())?.into_keys().collect()
        }
    };
    Ok(Value::object(Depset(elements)))
}

impl Object for Depset {
    fn type_name(&self) -> &'static str {
        "depset"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_values(&self.0)
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        Value::write_all(out, ["depset([", "])"], &self.0, |out, item| {
            item.write(out, Style::Repr)
        })
    }

    fn methods(&self) -> &'static [Builtin] {
        METHODS
    }

    fn is_true(&self) -> bool {
        !self.0.is_empty()
    }
}
