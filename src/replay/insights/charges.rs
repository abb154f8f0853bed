//! Adds up the test runs that are put down to one thing, and ranks such things.

use serde::Serialize;

/// The length of each ranking.
pub const MAX_RANKED: usize = 20;

/// The testing that is put down to one file, target, test or edge.
#[derive(Clone, Copy, Default)]
pub struct Charges {
    pub changelists: usize,
    pub runs: usize,
    pub seconds: f64,
}

/// What all the runs of affected tests cost, which is the whole that a share is of.
#[derive(Clone, Copy)]
pub struct TotalCost {
    /// With no durations every run is charged the same time, so shares are those of the runs.
    pub seconds: f64,
    pub has_durations: bool,
}

/// One row of a ranking: a name, and the testing that is put down to it.
#[derive(Serialize)]
pub struct CostSource {
    pub name: String,
    /// How many changelists charged anything to it.
    pub changelists: usize,
    pub test_runs: usize,
    pub test_seconds: Option<f64>,
    /// Its share of the cost of all the affected tests.
    pub share: f64,
}

impl Charges {
    /// Adds one run of a test.
    pub fn add_run(&mut self, seconds: f64) {
        self.runs += 1;
        self.seconds += seconds;
    }

    /// Adds the runs of other charges.
    pub fn add_runs(&mut self, charges: Charges) {
        self.runs += charges.runs;
        self.seconds += charges.seconds;
    }

    /// Adds all that one changelist charged, if that is anything.
    pub fn add_changelist(&mut self, charges: Charges) {
        if charges.runs > 0 {
            self.changelists += 1;
            self.add_runs(charges);
        }
    }
}

impl TotalCost {
    /// Makes the row for some charges.
    pub fn row(self, name: String, charges: Charges) -> CostSource {
        let mut row = CostSource {
            name,
            changelists: charges.changelists,
            test_runs: charges.runs,
            test_seconds: self.has_durations.then_some(charges.seconds),
            share: 0.0,
        };
        if self.seconds > 0.0 {
            row.share = charges.seconds / self.seconds;
        }
        row
    }

    /// Returns the rows of the costliest names.
    pub fn rank(self, by_name: impl IntoIterator<Item = (String, Charges)>) -> Vec<CostSource> {
        let mut rows = Vec::new();
        for (name, charges) in by_name {
            rows.push(self.row(name, charges));
        }
        rows.sort_unstable_by(CostSource::costliest_first);
        rows.truncate(MAX_RANKED);
        rows
    }
}

impl CostSource {
    /// The order of a ranking. Ties go by name.
    pub(super) fn costliest_first(&self, other: &Self) -> std::cmp::Ordering {
        let by_share = other.share.total_cmp(&self.share);
        by_share.then_with(|| self.name.cmp(&other.name))
    }
}
