//! The options of a simulation, from the command line and `tapsel.toml`.

use super::setting::{Cadence, Setting};
use crate::plan::Limits;
use crate::plan::milestone::{MaxWait, Pace};
use crate::replay::history::FaultModel;

/// What to simulate.
pub struct SimulationRequest {
    /// The user's selection flags. Their recall is also the target of the advice.
    pub limits: Limits,
    /// The values of `--compare`. With none, a default set is compared.
    pub compared: Vec<Limits>,
    /// The values of `--cut`. With none, tests run at each commit.
    pub cadences: Vec<Cadence>,
    /// The thresholds in `tapsel.toml` at which a cut is due, for [`Cadence::Due`].
    pub configured_pace: Pace,
    /// How long a milestone may defer a test.
    pub max_wait: MaxWait,
    /// How many tests run at once.
    pub workers: usize,
    /// How many times a round may start Bazel.
    pub max_waves: usize,
    /// The share of the changelists, at the start, that is only learnt from.
    pub warmup_share: f64,
    /// If present, it invents results, and the stored ones are ignored.
    pub fault_model: Option<FaultModel>,
}

impl SimulationRequest {
    /// Returns the setting that the selection flags and the first `--cut` describe.
    pub(super) fn user_setting(&self) -> Setting {
        let cadence = self.cadences.first().copied().unwrap_or(Cadence::Commit);
        Setting::new(self.limits, cadence)
    }
}
