//! Walks over the arguments of a call, to hash them or to collect the words in them.

use crate::starlark::{Args, Digest, Name, Provenance, Result, Value};

/// Adds a call's arguments to a digest, apart from the `skipped` ones. The order of the named
/// arguments does not count.
pub fn digest_args(args: &Args, digest: &mut Digest, skipped: &[&str]) -> Result<()> {
    digest.add_values(&args.positional)?;
    digest.add_values(&args.unknown_unpacked)?;
    let mut named: Vec<_> = args.named.iter().collect();
    named.sort_by_key(|(name, _)| name);
    for (name, value) in named {
        if !skipped.contains(&name.as_str()) {
            digest.add(name);
            digest.add_values([value])?;
        }
    }
    Ok(())
}

/// The words in some values, and in the code of every function that they reach.
pub struct Words {
    /// The strings, whether they are values or are written in the code.
    pub strings: Provenance,
    /// The names that the code uses after a dot.
    pub members: Vec<Name>,
}

impl Words {
    pub fn of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Result<Words> {
        let mut digest = Digest::collecting_text();
        digest.add_values(values)?;
        for literal in std::mem::take(&mut digest.literals) {
            digest.add_text(&literal.text)?;
        }
        let members = std::mem::take(&mut digest.members);
        Ok(Words {
            strings: digest.into_provenance(),
            members,
        })
    }

    /// Whether the code that can be seen spells out a field, after a dot or as a string.
    ///
    /// Unlike [`Self::may_read_field`], this ignores unknown strings. Nearly every rule's code holds
    /// one, so they would make every rule seem to read its targets' metadata.
    pub fn spells_out(&self, field: &str) -> bool {
        self.members.iter().any(|member| member == field)
            || self.strings.texts().any(|text| text == field)
    }

    /// Whether the code may read a field with this name, after a dot or through `getattr`.
    pub fn may_read_field(&self, name: &Name) -> bool {
        self.members.contains(name) || self.strings.may_contain(name)
    }
}
