//! A struct whose fields cannot be listed, but can be told by how their names end.
//!
//! No Starlark function makes one. A host uses it to stand for a struct that is generated
//! elsewhere, with one field for each of many things.

use crate::starlark::error::Result;
use crate::starlark::value::{Digest, Name, Object, Value};

/// A struct in which each field has the value of the first suffix that its name ends with.
pub struct SuffixStruct {
    pub suffixes: Vec<Name>,
    /// The value for each suffix, in the same order.
    pub values: Vec<Value>,
}

impl Object for SuffixStruct {
    fn type_name(&self) -> &'static str {
        "struct"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.suffixes);
        digest.add_values(&self.values)
    }

    fn field(&self, name: &str) -> Option<Value> {
        let index = self
            .suffixes
            .iter()
            .position(|suffix| name.ends_with(suffix.as_str()))?;
        Some(self.values[index].clone())
    }

    fn has_field(&self, _: &str) -> Option<bool> {
        None
    }

    fn field_names(&self) -> Option<Vec<&str>> {
        None
    }
}
