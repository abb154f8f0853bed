//! The selected targets as the plain lists that merge queues and job matrices take.

use std::collections::BTreeSet;
use std::io::{Result, Write};

use crate::label::Label;
use crate::plan::Plan;

/// The labels of all affected targets. A deferred one counts, since the change affects it all the
/// same.
fn labels<'p>(plan: &'p Plan) -> BTreeSet<&'p str> {
    let targets = plan.tests.iter().chain(&plan.builds).chain(&plan.deferred);
    targets.map(|target| &*target.label).collect()
}

/// Writes the targets' packages, one a line.
pub fn packages(out: &mut impl Write, plan: &Plan) -> Result<()> {
    let packages = labels(plan)
        .into_iter()
        .map(|label| Label::new(label).package());
    for package in BTreeSet::from_iter(packages.map(|package| package.without_colon())) {
        writeln!(out, "{package}")?;
    }
    Ok(())
}

/// Writes the labels as a JSON array, or else the word that stands for everything as a JSON string.
/// It is on one line, as `$GITHUB_OUTPUT` needs.
pub fn json_list(out: &mut impl Write, plan: &Plan, everything: Option<&str>) -> Result<()> {
    match everything {
        Some(word) => serde_json::to_writer(&mut *out, word)?,
        None => serde_json::to_writer(&mut *out, &labels(plan))?,
    }
    writeln!(out)
}
