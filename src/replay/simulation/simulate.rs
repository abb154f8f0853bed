//! Runs a simulation from start to end.
//!
//! A first walk over the commits builds the ground truth, if there are results. A second gives each
//! changelist to all the settings in parallel. Then the settings are scored.

use std::sync::OnceLock;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::comparison::{AFFECTED, EVERYTHING, settings_to_compare};
use super::milestones::{NextChangelist, SimulatedMilestones};
use super::request::SimulationRequest;
use super::round::{Round, TestedCommit};
use super::runner::SettingRunner;
use super::score::{Scorer, SettingScore};
use super::setting::{Setting, SettingKind};
use super::workers::SimulatedWorkers;
use crate::error::Result;
use crate::plan::milestone::Position;
use crate::plan::{AffectedTarget, Limits};
use crate::project::walk::Step;
use crate::project::{Filter, SeriesRelevance};
use crate::replay::advice::{Advice, AdviceEvidence};
use crate::replay::co_changes::{CoChangeProxy, ProxyCollector, to_case};
use crate::replay::decisions::PlanSink;
use crate::replay::history::{
    AffectedIndex, CommitRange, FaultModel, GroundTruth, RangeSummary, RecordedResults,
};
use crate::replay::metrics::DistanceHistogram;
use crate::results::TransitionKind;
use crate::risk::Changeset;

/// The result of `tapsel replay A..B`. The field names are those of its JSON.
#[derive(Serialize)]
pub struct Simulation {
    #[serde(flatten)]
    pub range: RangeSummary,
    /// How many stored results were used.
    pub results: usize,
    /// The model that invented the results, if one did.
    pub simulated: Option<FaultModel>,
    pub workers: usize,
    /// The distances of all the pairs of a changelist and a test that it affects.
    pub distances: DistanceHistogram,
    /// How each setting did over the whole range.
    pub settings: Vec<SettingScore>,
    /// How many changelists, at the start, were only learnt from. With no results, none were.
    pub warmup_changelists: u32,
    /// How each setting did after those. The tables, the charts and the advice go by these.
    pub after_warmup: Vec<SettingScore>,
    /// How the order with no results does by a proxy, if any changelist edited code and its tests.
    pub co_change_proxy: Option<CoChangeProxy>,
    pub advice: Advice,
    pub warnings: Vec<String>,
}

impl Simulation {
    /// Simulates the range under each setting. `on_plan` receives the plans of the user's own.
    pub fn run(
        request: &SimulationRequest,
        range: &CommitRange,
        on_plan: Option<&mut PlanSink>,
    ) -> Result<Self> {
        let truth = ground_truth(request, range)?;
        let truth = truth.as_ref();
        let last_position = range.last_position();

        let mut runners = Vec::new();
        for setting in settings_to_compare(request, truth, last_position) {
            runners.push(new_runner(setting, request, range, truth));
        }
        let user_setting = request.user_setting();
        if let Some(on_plan) = on_plan
            && let Some(runner) = runners
                .iter_mut()
                .find(|runner| runner.setting.is_same_as(&user_setting))
        {
            runner.on_plan = Some(on_plan);
        }

        let mut distances = DistanceHistogram::default();
        let mut proxy = ProxyCollector::default();
        let mut warnings =
            run_all_rounds(request, range, &mut runners, &mut distances, &mut proxy)?;
        if let Some(warning) = results_warning(request, truth) {
            warnings.push(warning);
        }
        runners.retain(|runner| is_worth_reporting(&runner.setting, request, &distances));

        let warmup_end = (request.warmup_share * f64::from(last_position)) as Position;
        let scorer = Scorer {
            everything: &runners[EVERYTHING].costs,
            affected: &runners[AFFECTED].costs,
            after: 0,
            warmup_end,
            has_durations: truth.is_some_and(|truth| truth.results.has_durations()),
            is_simulated: request.fault_model.is_some(),
        };
        let score_after = |after: Position| -> Vec<SettingScore> {
            let scorer = Scorer { after, ..scorer };
            runners.iter().map(|runner| scorer.score(runner)).collect()
        };
        let warmup_changelists = if truth.is_some() { warmup_end } else { 0 };
        let after_warmup = score_after(warmup_changelists);
        let candidates = after_warmup
            .iter()
            .filter_map(|score| score.as_candidate(request.configured_pace))
            .collect_vec();
        let evidence = AdviceEvidence {
            changelists: last_position - warmup_end,
            breaking_changelists: truth.map_or(0, |truth| count_breaking(truth, warmup_end)),
            simulated: request.fault_model.is_some(),
        };
        Ok(Self {
            range: range.summary(),
            results: truth.map_or(0, |truth| truth.results.count),
            simulated: request.fault_model,
            workers: request.workers,
            distances,
            settings: score_after(0),
            warmup_changelists,
            after_warmup,
            advice: Advice::new(&candidates, evidence, request.limits.recall),
            co_change_proxy: proxy.finish(),
            warnings,
        })
    }

    /// Returns the score of running every test at each commit, after the warm-up.
    pub fn everything_baseline(&self) -> &SettingScore {
        &self.after_warmup[EVERYTHING]
    }

    /// Returns the score of running all the affected tests at each commit, after the warm-up.
    pub fn affected_baseline(&self) -> &SettingScore {
        &self.after_warmup[AFFECTED]
    }
}

/// Counts the changelists after a position at which some test broke.
fn count_breaking(truth: &GroundTruth, after: Position) -> usize {
    let transitions = truth.transitions.iter();
    let breakages = transitions.filter(|transition| transition.kind == TransitionKind::Breakage);
    let positions = breakages.map(|breakage| breakage.start);
    positions.filter(|start| *start > after).unique().count()
}

/// Builds the ground truth from stored or invented results. Returns `None` if there are neither.
///
/// Where a result holds depends on later changelists too, so this takes a walk of its own.
fn ground_truth(request: &SimulationRequest, range: &CommitRange) -> Result<Option<GroundTruth>> {
    let _span = tracing::info_span!("build the ground truth").entered();
    let mut index = AffectedIndex::default();
    if let Some(model) = request.fault_model {
        index_changelists(range, &mut index)?;
        return Ok(Some(model.ground_truth(index)));
    }
    let results = RecordedResults::load(range, &mut index)?;
    if results.count == 0 {
        return Ok(None);
    }
    index_changelists(range, &mut index)?;
    Ok(Some(GroundTruth::from_recorded(index, results)))
}

/// Adds every changelist of the range to the index. The second walk reports any warnings.
fn index_changelists(range: &CommitRange, index: &mut AffectedIndex) -> Result<()> {
    range.walk(|position, step| {
        index.add_changelist(position, step);
        Ok(())
    })?;
    Ok(())
}

/// Makes a setting's runner, which has workers if there is a ground truth.
fn new_runner<'a>(
    setting: Setting,
    request: &SimulationRequest,
    range: &'a CommitRange,
    truth: Option<&'a GroundTruth>,
) -> SettingRunner<'a> {
    // Running everything stands for a plain `bazel test //...`, which is one invocation.
    let max_waves = match setting.kind() {
        SettingKind::Everything => 1,
        _ => request.max_waves,
    };
    let workers =
        truth.map(|truth| SimulatedWorkers::new(truth, &range.times, request.workers, max_waves));
    SettingRunner::new(setting, workers)
}

/// Gives each changelist to every runner, and returns the warnings of the walk.
///
/// It also adds the distance of each affected test to `distances`, and each co-change to `proxy`.
fn run_all_rounds(
    request: &SimulationRequest,
    range: &CommitRange,
    runners: &mut [SettingRunner],
    distances: &mut DistanceHistogram,
    proxy: &mut ProxyCollector,
) -> Result<Vec<String>> {
    let _span = tracing::info_span!("simulate", settings = runners.len()).entered();
    let mut milestones = Vec::new();
    for runner in runners.iter() {
        let pace = runner.setting.cadence.pace(request.configured_pace);
        milestones.push(
            pace.map(|pace| SimulatedMilestones::new(pace, request.max_wait, range.times[0])),
        );
    }
    let needs_plans = runners.iter().any(SettingRunner::needs_plans);
    let relevance = range.relevance();
    let mut previous = None;
    let walk = range.walk(|position, step| {
        let commit = TestedCommit::new(position, step, previous.as_ref());
        let time = range.times[position as usize];
        let change = Changeset {
            time: time.as_second(),
            author: step.identity.clone(),
            paths: step.analysis.change.paths.clone(),
        };
        if !proxy.has_enough()
            && let Some(co_change) = relevance.co_change(step)
        {
            proxy.add(&to_case(&co_change), &range.project.weights);
        }
        let targets = affected_tests(step, &relevance, needs_plans);
        for target in &targets {
            distances.add(target.distance);
        }
        let round = Round {
            commit: &commit,
            previous_position: position - 1,
            time,
            change: &change,
            targets: &targets,
            expansion: OnceLock::new(),
        };
        let next = NextChangelist {
            round: &round,
            previous: previous.as_ref(),
            is_last: position == range.last_position(),
        };
        let settings = runners.par_iter_mut().zip(&mut milestones);
        settings.try_for_each(|(runner, milestones)| match milestones {
            Some(milestones) => milestones.add_changelist(&next, runner),
            // With no ledger, a deferred test is dropped.
            None => runner.run(&round, |_deferred| {}),
        })?;
        previous = Some(commit);
        Ok(())
    })?;
    Ok(walk.warnings)
}

/// Lists the tests that a changelist affects.
///
/// A planner must get them as `tapsel affected` gives them: sorted, with their relevance and with
/// the number of changed files that reach each. Counting them needs none of that.
fn affected_tests<'s>(
    step: &'s Step,
    relevance: &SeriesRelevance,
    needs_plans: bool,
) -> Vec<AffectedTarget<'s>> {
    if needs_plans {
        step.analysis.count_files();
        relevance.measure(step);
        return step.analysis.sorted_targets(&Filter::default()).tests;
    }
    step.affected_tests().collect()
}

/// Returns a warning if the results contradict the graph, or if a setting needs some and has none.
fn results_warning(request: &SimulationRequest, truth: Option<&GroundTruth>) -> Option<String> {
    if let Some(truth) = truth {
        return truth.warning();
    }
    if request.limits.depend_on_history() || request.compared.iter().any(Limits::depend_on_history)
    {
        return Some(
            "with no results at these commits, only a distance or a budget defers any test".into(),
        );
    }
    None
}

/// Whether a setting goes in the report. A default cutoff that no test lies beyond says nothing.
fn is_worth_reporting(
    setting: &Setting,
    request: &SimulationRequest,
    distances: &DistanceHistogram,
) -> bool {
    if !request.compared.is_empty() || setting.is_same_as(&request.user_setting()) {
        return true;
    }
    setting
        .max_distance()
        .is_none_or(|cutoff| cutoff < distances.max_distance().max(1))
}
