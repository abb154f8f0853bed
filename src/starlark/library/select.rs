//! `select`, and sums that contain one.

use bstr::ByteVec;

use crate::starlark::value::charge;
use crate::starlark::{Args, Digest, Map, Object, Result, Style, Value, bail};

pub struct Select {
    pub parts: Vec<SelectPart>,
}

#[derive(Clone)]
pub enum SelectPart {
    Plain(Value),
    /// Conditions and their values.
    Branches(Vec<(Value, Value)>),
}

pub fn new(args: &Args) -> Result<Value> {
    let ([branches], _) = args.bind(["x"], ["no_match_error"])?;
    let branches = branches.entries()?;
    if branches.is_empty() {
        bail!("a select needs at least one condition");
    }
    Ok(Select::of(vec![SelectPart::Branches(branches)]))
}

impl Select {
    pub fn of(parts: Vec<SelectPart>) -> Value {
        charge(
            parts
                .iter()
                .map(|part| {
                    if let SelectPart::Branches(branches) = part {
                        2 * branches.len()
                    } else {
                        1
                    }
                })
                .sum(),
        );
        Value::object(Select { parts })
    }

    /// Returns nothing unless one side is a select.
    pub fn concatenate(left: &Value, right: &Value) -> Option<Value> {
        left.downcast::<Select>().or(right.downcast())?;
        let parts = |side: &Value| {
            side.downcast::<Select>().map_or_else(
                || vec![SelectPart::Plain(side.clone())],
                |select| select.parts.clone(),
            )
        };
        Some(Select::of(
            parts(left).into_iter().chain(parts(right)).collect(),
        ))
    }
}

impl Object for Select {
    fn type_name(&self) -> &'static str {
        "select"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        self.parts.iter().try_for_each(|part| match part {
            SelectPart::Plain(value) => digest.add_values([value]),
            SelectPart::Branches(branches) => {
                digest.add_values(branches.iter().flat_map(|(key, value)| [key, value]))
            }
        })
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        for (index, part) in self.parts.iter().enumerate() {
            out.push_str(if index > 0 { " + " } else { "" });
            let (brackets, value) = match part {
                SelectPart::Plain(value) => (["", ""], value.clone()),
                SelectPart::Branches(branches) => (
                    ["select(", ")"],
                    Value::dict(Map::from_iter(branches.clone())),
                ),
            };
            Value::write_all(out, brackets, [value], |out, value| {
                value.write(out, Style::Repr)
            })?;
        }
        Ok(())
    }
}
