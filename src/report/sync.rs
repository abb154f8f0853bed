//! The output of `tapsel sync`, and the line by which other commands describe a sync.

use itertools::Itertools;

use super::text::{count, number, short};
use crate::facts::QueryScope;
use crate::project::SyncStatus;
use crate::sync::{LeftOut, Summary};

/// How many packages or symbols a message names.
const MAX_NAMED: usize = 10;

/// Says in a line which sync is used, and how much of it holds.
pub fn status(status: &SyncStatus) -> String {
    let mut text = format!(
        "the sync of {} is exact for {} of {}",
        short(&status.commit),
        number(status.exact),
        count(status.packages, "package")
    );
    if status.left_out > 0 {
        text += &format!(", and left out {}", number(status.left_out));
    }
    if status.scope == QueryScope::Main {
        text += ", with no edges of external repositories";
    }
    text
}

/// Says what a sync found.
pub fn summary(summary: &Summary) -> String {
    format!(
        "{}\n{} would be unsure without it; the facts take {} KiB",
        status(&summary.status),
        count(summary.cured, "package"),
        number(summary.bytes.div_ceil(1024))
    )
}

/// Says what a sync left out, and which models it found wrong.
pub fn warnings(summary: &Summary) -> Vec<String> {
    let mut warnings = Vec::new();
    for (reason, why) in [
        (LeftOut::NotLoaded, "Bazel cannot load them"),
        (
            LeftOut::IgnoredFile,
            "Bazel sees files in them that git ignores",
        ),
    ] {
        let packages = summary
            .left_out
            .iter()
            .filter(|(_, other)| **other == reason);
        let names = packages.map(|(id, _)| id.without_colon().to_owned());
        if let Some(names) = some_of(names.collect()) {
            warnings.push(format!("packages are left out, since {why}: {names}"));
        }
    }
    if !summary.errors.is_empty() {
        warnings.push(format!(
            "Bazel cannot load or fetch everything, so some edges may be left out:\n{}",
            summary.errors
        ));
    }
    let symbols = summary.contradicted.iter();
    let symbols = symbols.map(|symbol| format!("{} of @{}", symbol.name, symbol.repo));
    if let Some(symbols) = some_of(symbols.collect()) {
        warnings.push(format!(
            "Bazel disagrees with the model of these, so a package that uses them is selected whole once it changes: {symbols}"
        ));
    }
    warnings
}

/// Lists the first few names, if there are any.
fn some_of(names: Vec<String>) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    let mut text = names.iter().take(MAX_NAMED).join(", ");
    if names.len() > MAX_NAMED {
        text += &format!(" and {} more", number(names.len() - MAX_NAMED));
    }
    Some(text)
}
