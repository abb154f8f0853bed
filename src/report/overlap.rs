//! The output of `tapsel overlap`.

use std::io::{Result, Write};

use serde_json::json;

use super::json::write_versioned;
use super::text::{count, printable};
use crate::project::Overlap;

/// Writes the verdict with all that it rests on.
pub fn json(out: &mut impl Write, overlap: &Overlap) -> Result<()> {
    let mut document = json!({"overlap": overlap.exists(), "conflicts": [], "targets": []});
    match overlap {
        Overlap::Conflicts(paths) => document["conflicts"] = json!(paths),
        Overlap::Targets(labels) => document["targets"] = json!(labels),
        Overlap::EditedModel => {}
    }
    write_versioned(out, &document)
}

/// Gives the reason for the verdict in a line.
pub fn summary(overlap: &Overlap) -> String {
    let some = |first: &str, all: usize, noun: &str| match all {
        1 => printable(first).into_owned(),
        _ => format!("{}, such as {}", count(all, noun), printable(first)),
    };
    match overlap {
        Overlap::Conflicts(paths) => {
            let paths = some(&paths[0], paths.len(), "path");
            format!("the merge has a conflict in {paths}")
        }
        Overlap::EditedModel => "a branch edits a model, so the two may affect anything".into(),
        Overlap::Targets(labels) => match labels.first() {
            Some(first) => format!("both affect {}", some(first, labels.len(), "target")),
            None => "no target is affected by both".into(),
        },
    }
}
