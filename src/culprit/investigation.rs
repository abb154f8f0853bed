//! Lists the changelists that may have broken a test, and ranks them.
//!
//! Each changelist in the range is looked at on its own graph. One that affects the test is a suspect, and the score that
//! it gives the test is its weight. Bazel is not run.

use super::history::{self, TestHistory};
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::label::{Label, LabelBuf};
use crate::plan::bisect::Finding;
use crate::project::walk::Step;
use crate::project::{Project, main_line};
use crate::results::Status;
use crate::store::Store;

/// The search for what broke one test.
pub struct Investigation {
    pub label: LabelBuf,
    /// Where the test last passed.
    pub good: Commit,
    /// Where it first failed.
    pub bad: Commit,
    /// How many changelists lie between the two.
    pub changelists: usize,
    /// Those of them that affect the test, oldest first.
    pub suspects: Vec<Suspect>,
    pub flake_rate: f64,
    /// How the test failed at `bad`. Absent if no failure is recorded there.
    pub(super) recorded_failure: Option<Status>,
    pub finding: Finding,
    /// How often Bazel has been started.
    pub bazel_runs: usize,
    /// Whether the finding is that of an earlier bisection.
    pub is_remembered: bool,
}

/// A changelist that affects the test.
pub struct Suspect {
    pub commit: String,
    pub author: String,
    pub subject: String,
    /// The test's distance from the change, its score, and the changed path that is nearest to it.
    pub distance: u32,
    pub score: f64,
    pub cause: String,
    /// The probability that it is the culprit.
    pub chance: f64,
    /// How the test came out when it was run at this commit.
    pub passes: u32,
    pub failures: u32,
}

/// The revisions at the ends of the range, where the user knows better than the store.
pub struct Ends<'e> {
    pub good: Option<&'e str>,
    pub bad: Option<&'e str>,
}

impl Investigation {
    /// Looks at the test's latest breakage. Returns nothing if all its failures were flakes.
    pub fn start(project: &Project, label: &Label, ends: &Ends) -> Result<Option<Investigation>> {
        let tip = match ends.bad {
            Some(bad) => bad.to_owned(),
            None => default_tip(project),
        };
        let line = main_line(Some(&project.repository), Some(&tip))?;
        let mut histories = history::load(project, Some(label), &line)?;
        let history = histories.remove(label.as_str()).unwrap_or_default();
        let bad = ends.bad.or(history.first_failure.as_deref());
        let Some(good) = ends.good.or(history.last_pass.as_deref()) else {
            if bad.is_some() {
                let message = format!("no pass of {label} is recorded before its failure");
                let hint = "name a commit at which it passed with --good";
                return Err(Error::request(message).hint(hint));
            }
            if history.flake_rate > 0.0 {
                return Ok(None);
            }
            return Err(no_failure_error(project, label));
        };
        let good = project.repository.commit(good)?;
        let bad = match bad {
            Some(bad) => project.repository.commit(bad)?,
            None => project.head.clone(),
        };

        let commits = project.repository.changelists(good.id, bad.id)?;
        let suspects = find_suspects(project, label, &good, &commits)?;
        let mut investigation = Self::new(label, good, bad, commits.len(), suspects, &history);
        investigation.judge(&history, ends.bad.is_some());
        Ok(Some(investigation))
    }

    /// An investigation with no finding yet, in which each suspect has its share of the scores as its chance.
    pub(super) fn new(
        label: &Label,
        good: Commit,
        bad: Commit,
        changelists: usize,
        mut suspects: Vec<Suspect>,
        history: &TestHistory,
    ) -> Self {
        let total_score: f64 = suspects.iter().map(|suspect| suspect.score).sum();
        for suspect in &mut suspects {
            suspect.chance = suspect.score / total_score;
        }
        Self {
            label: label.into(),
            recorded_failure: history.failures.get(&bad.id.to_string()).copied(),
            good,
            bad,
            changelists,
            suspects,
            flake_rate: history.flake_rate,
            finding: Finding::NotSure,
            bazel_runs: 0,
            is_remembered: false,
        }
    }

    /// Finds what the record alone shows. `is_said_to_fail` says that the user vouches for a failure at `bad`.
    pub(super) fn judge(&mut self, history: &TestHistory, is_said_to_fail: bool) {
        let is_known_to_fail = self.recorded_failure.is_some() || is_said_to_fail;
        let is_proven = |suspect: &Suspect| history.proven.contains(&suspect.commit);
        if is_known_to_fail && let Some(proven) = self.suspects.iter().rposition(is_proven) {
            self.finding = Finding::Culprit(proven);
            self.is_remembered = true;
            for (index, suspect) in self.suspects.iter_mut().enumerate() {
                suspect.chance = f64::from(index == proven);
            }
            return;
        }
        self.finding = match self.suspects.len() {
            // The test passed and failed on the same inputs.
            0 if self.recorded_failure.is_some() => Finding::Flaky,
            1 if is_known_to_fail && self.flake_rate == 0.0 => Finding::Culprit(0),
            _ => Finding::NotSure,
        };
    }

    /// Keeps what a bisection has found in place of any earlier finding, if there is a store.
    pub(super) fn remember(&self, project: &Project) -> Result<()> {
        let location = project.store.clone()?;
        // Runs that could not tell the suspects apart disprove nothing.
        if self.finding == Finding::NotSure
            || Store::open_existing(&location, Store::SHORT_WAIT)?.is_none()
        {
            return Ok(());
        }
        let suspects: Vec<&str> = self.suspects.iter().map(|it| it.commit.as_str()).collect();
        let culprit = self.culprit().map(|it| it.commit.as_str());
        Store::open(&location, Store::SHORT_WAIT)?.set_culprit(&self.label, &suspects, culprit)
    }

    /// The suspect that was found to have broken the test.
    pub fn culprit(&self) -> Option<&Suspect> {
        match self.finding {
            Finding::Culprit(index) => self.suspects.get(index),
            _ => None,
        }
    }
}

/// The main branch, or what is checked out if that goes on from it.
pub(super) fn default_tip(project: &Project) -> String {
    let repository = &project.repository;
    let main = repository.main_branch();
    match repository.commit(&main) {
        Ok(tip) if repository.descends(project.head.id, tip.id) => project.head.id.to_string(),
        _ => main,
    }
}

/// The error for a label that has no recorded failure, which may be because it is mistyped.
fn no_failure_error(project: &Project, label: &Label) -> Error {
    if let Ok(graph) = project.graph(&|| {})
        && !graph.may_be_test(label)
    {
        return Error::request(format!("there is no test {label}")).hint(graph.suggest_test(label));
    }
    let message = format!("no failure of {label} is recorded on a clean commit of this branch");
    Error::request(message)
        .hint("check the label and the store, or name the ends with --good and --bad")
}

/// The commits that affect the test.
fn find_suspects(
    project: &Project,
    label: &Label,
    good: &Commit,
    commits: &[Commit],
) -> Result<Vec<Suspect>> {
    let _span = tracing::info_span!("find suspects", changelists = commits.len()).entered();
    let mut suspects = Vec::new();
    let graph = project.walk(good, commits, &mut |step| {
        if let Some(suspect) = as_suspect(project, label, step) {
            suspects.push(suspect);
        }
        Ok(())
    })?;
    if !graph.may_be_test(label) {
        let message = format!("{label} is no test at the commit where it is to have failed");
        return Err(Error::request(message).hint(graph.suggest_test(label)));
    }
    Ok(suspects)
}

/// The changelist as a suspect, if it affects the test or the wildcard that may hold the test.
pub(super) fn as_suspect(project: &Project, label: &Label, step: &Step) -> Option<Suspect> {
    let analysis = &step.analysis;
    let graph = &analysis.graph;
    let mut affected = Vec::new();
    for node in [graph.find(label), graph.wildcard(label.package())] {
        // A test that always runs is selected even by a change that does not reach it.
        if let Some(node) = node
            && analysis.reach.get(node).is_some()
            && let Some(target) = analysis.affected_target(node)
        {
            affected.push(target);
        }
    }
    let nearest = affected.into_iter().min_by_key(|target| target.distance)?;
    Some(Suspect {
        commit: step.commit.id.to_string(),
        author: step.author.clone(),
        subject: project.repository.subject(step.commit.id),
        distance: nearest.distance,
        score: nearest.score,
        cause: nearest.cause.into(),
        chance: 0.0,
        passes: 0,
        failures: 0,
    })
}
