//! The `select` type: a value that depends on the configuration of a build.
//!
//! Bazel picks a branch only after loading, so a `select` stays whole here, and so does any sum
//! that contains one. The host reads the parts when the value reaches an attribute.

use bstr::ByteVec;

use crate::starlark::budget;
use crate::starlark::error::{Result, bail};
use crate::starlark::value::{Args, Digest, Object, Style, Value, charge_container};

/// A sum of values of which at least one is a call of `select`.
pub struct Select {
    pub parts: Vec<SelectPart>,
}

/// One term of a [`Select`].
#[derive(Clone)]
pub enum SelectPart {
    /// A value that is there in every configuration.
    Plain(Value),
    /// Each condition, with its value.
    Branches(Vec<(Value, Value)>),
}

/// Carries out `select(branches, no_match_error)`.
pub fn new(args: &Args) -> Result<Value> {
    let ([branches], _) = args.bind(["x"], ["no_match_error"])?;
    let branches = branches.entries()?;
    if branches.is_empty() {
        bail!("a select needs at least one condition");
    }
    Ok(Select::of(vec![SelectPart::Branches(branches)]))
}

impl Select {
    /// Makes the value that is the sum of these parts.
    pub fn of(parts: Vec<SelectPart>) -> Value {
        let mut value_count = 0;
        for part in &parts {
            value_count += match part {
                SelectPart::Plain(_) => 1,
                SelectPart::Branches(branches) => 2 * branches.len(),
            };
        }
        charge_container(value_count);
        Value::object(Select { parts })
    }

    /// Returns `left + right` if either is a select.
    pub(super) fn concatenate(left: &Value, right: &Value) -> Option<Value> {
        if left.downcast::<Select>().is_none() && right.downcast::<Select>().is_none() {
            return None;
        }
        let mut parts = Vec::new();
        for operand in [left, right] {
            match operand.downcast::<Select>() {
                Some(select) => parts.extend_from_slice(&select.parts),
                None => parts.push(SelectPart::Plain(operand.clone())),
            }
        }
        Some(Select::of(parts))
    }
}

impl Object for Select {
    fn type_name(&self) -> &'static str {
        "select"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        for part in &self.parts {
            match part {
                SelectPart::Plain(value) => digest.add_values([value])?,
                SelectPart::Branches(branches) => {
                    digest.add_values(branches.iter().flat_map(|(key, value)| [key, value]))?;
                }
            }
        }
        Ok(())
    }

    fn is_compared_by_repr(&self) -> bool {
        true
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        for (index, part) in self.parts.iter().enumerate() {
            if index > 0 {
                out.push_str(" + ");
            }
            match part {
                SelectPart::Plain(value) => budget::nested(|| value.write_repr(out))?,
                SelectPart::Branches(branches) => {
                    let dict = Value::dict(branches.iter().cloned().collect());
                    out.push_str("select(");
                    budget::nested(|| dict.write_repr(out))?;
                    out.push_str(")");
                }
            }
        }
        Ok(())
    }
}
