//! The output of `tapsel hashes`.

use std::borrow::Cow;
use std::io::{Result, Write};

use super::text::{count, short};
use crate::graph::Graph;
use crate::label::Label;
use crate::project::SyncStatus;

/// Writes one JSON object from label to hash, with a target on each line so that two can be
/// compared as text.
pub fn json(out: &mut impl Write, hashes: &[(Cow<Label>, u64)]) -> Result<()> {
    out.write_all(b"{")?;
    for (index, (label, hash)) in hashes.iter().enumerate() {
        out.write_all(if index == 0 { b"\n  " } else { b",\n  " })?;
        serde_json::to_writer(&mut *out, label.as_str())?;
        write!(out, ": \"{hash:016x}\"")?;
    }
    out.write_all(b"\n}\n")
}

/// Says what besides the commit the hashes depend on, since another machine may not have it.
pub fn warnings(graph: &Graph) -> Vec<String> {
    let submodules = graph.absent_submodules.iter();
    let warnings = submodules.map(|path| {
        format!("submodule {path} is not checked out, so the hashes differ from those where it is")
    });
    warnings.collect()
}

/// Says in a line what was hashed.
pub fn summary(graph: &Graph, target_count: usize) -> String {
    let mut text = format!("hashed {}", count(target_count, "target"));
    if let Some(sync) = SyncStatus::of(graph) {
        text += &format!(", under the sync of {}", short(&sync.commit));
    }
    text
}
