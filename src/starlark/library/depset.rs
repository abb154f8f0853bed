//! The `depset` type, stored as a flat list.
//!
//! In Bazel a depset is a graph, so that large ones share their parts. Only rule implementations
//! build large ones, and those never run here. Macros use a depset to drop duplicates.

use super::sets;
use crate::starlark::error::Result;
use crate::starlark::value::Effect::Builds;
use crate::starlark::value::{
    Args, Builtin, Digest, Object, OptionalArg, Style, Value, charge_container, write_separated,
};

/// The elements, in the order that `to_list` gives.
struct Depset(Vec<Value>);

/// The methods of a depset.
pub static METHODS: &[Builtin] = &[Builtin::with("to_list", Builds("list"), |_, this, _| {
    Ok(Value::list(elements(this)?.to_vec()))
})];

/// Returns the elements of a depset, or fails for any other value.
fn elements(value: &Value) -> Result<&[Value]> {
    match value.downcast::<Depset>() {
        Some(depset) => Ok(&depset.0),
        None => Err(value.type_error("a depset")),
    }
}

/// Carries out `depset(direct, order, transitive)`.
pub fn new(args: &Args) -> Result<Value> {
    let ([], [direct, order, transitive]) = args.bind([], ["direct", "order", "transitive"])?;
    let mut all = direct.unless_none().items_or_empty()?;
    let direct_count = all.len();
    for inner in transitive.unless_none().items_or_empty()? {
        let inner_elements = elements(&inner)?;
        charge_container(inner_elements.len());
        all.extend_from_slice(inner_elements);
    }
    charge_container(all.len());

    let order = match order.unless_none() {
        Some(order) => order.bytes()?,
        None => b"default",
    };
    let distinct = match order {
        b"preorder" => without_duplicates(&all)?,
        b"topological" => {
            // An element comes after all that lead to it, so its last place counts. The inner
            // depsets keep their own order.
            all.reverse();
            let mut distinct = without_duplicates(&all)?;
            distinct.reverse();
            distinct
        }
        _ => {
            // The default order and `postorder` put the direct elements last.
            all.rotate_left(direct_count);
            without_duplicates(&all)?
        }
    };
    Ok(Value::object(Depset(distinct)))
}

/// Returns each distinct item at its first place.
fn without_duplicates(items: &[Value]) -> Result<Vec<Value>> {
    Ok(sets::elements_of(items)?.into_keys().collect())
}

impl Object for Depset {
    fn type_name(&self) -> &'static str {
        "depset"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_values(&self.0)
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        write_separated(out, ["depset([", "])"], &self.0, |out, item| {
            item.write_repr(out)
        })
    }

    fn methods(&self) -> &'static [Builtin] {
        METHODS
    }

    fn is_true(&self) -> bool {
        !self.0.is_empty()
    }
}
