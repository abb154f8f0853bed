//! What Bazel said of each scenario, and the list of that in `testdata/scenarios/verdicts.tsv`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::repo::testdata;
use crate::workspace::is_bazel_9;

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Bazel reruns or breaks just the tests that the scenario expects.
    Confirmed,
    /// The scenario expects all of those, and some that Bazel does not bear out.
    Wider,
    /// The scenario leaves one out, and says why.
    Narrower,
    /// The scenario leaves one out.
    Contradicted,
    /// This release of Bazel refuses the scenario's first tree. The other may take it.
    Refused,
    /// The scenario needs the network, or is not about what Bazel does.
    NotRun,
}

/// One row of the list.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Verdict {
    pub scenario: String,
    /// The major release that was asked.
    pub bazel: u8,
    #[serde(rename = "verdict")]
    pub kind: Kind,
    pub detail: String,
}

/// The major release of Bazel that these tests run.
pub fn major_release() -> u8 {
    if is_bazel_9() { 9 } else { 7 }
}

fn path() -> PathBuf {
    testdata("scenarios/verdicts.tsv")
}

/// Reads the list, by the scenarios' names.
pub fn read() -> BTreeMap<String, Verdict> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(path())
        .unwrap();
    let rows = reader.deserialize::<Verdict>().map(Result::unwrap);
    rows.map(|row| (row.scenario.clone(), row)).collect()
}

pub fn write<'a>(verdicts: impl Iterator<Item = &'a Verdict>) {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .from_path(path())
        .unwrap();
    for verdict in verdicts {
        writer.serialize(verdict).unwrap();
    }
    writer.flush().unwrap();
}
