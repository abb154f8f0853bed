//! Finds the changelist that broke a test.

mod run;

pub use run::Prober;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::git::Commit;
use crate::label;
use crate::plan::bisect::Finding;
use crate::project::{Project, main_line};
use crate::results::{Outcome, Run, Status, Turn};
use crate::store::{Query, Store};

pub struct Inquiry {
    pub label: String,
    /// Where it last passed and first failed.
    pub good: Commit,
    pub bad: Commit,
    pub changelists: usize,
    /// The changelists in between that affect it, oldest first.
    pub suspects: Vec<Suspect>,
    pub flake_rate: f64,
    /// Whether it failed to build, as opposed to failing when run. Absent if no failure is recorded.
    fails_to_build: Option<bool>,
    pub finding: Finding,
    /// How often Bazel has been started.
    pub steps: usize,
}

#[derive(Serialize)]
pub struct Suspect {
    pub commit: String,
    pub author: String,
    pub subject: String,
    pub distance: u32,
    pub score: f64,
    pub cause: String,
    /// Its share of the blame.
    pub chance: f64,
    pub passes: u32,
    pub failures: u32,
}

/// The ends of the range, where the user knows better than the store.
pub struct Ends<'e> {
    pub good: Option<&'e str>,
    pub bad: Option<&'e str>,
}

impl Project {
    /// Looks at the test's latest breakage. Returns nothing if all its failures were flakes.
    pub fn inquire(&self, label: &str, ends: &Ends) -> Result<Option<Inquiry>> {
        let (mut failures, targets) = (Vec::new(), [label.to_owned()]);
        let note = |run: &Run, outcome: &Outcome| {
            failures.extend(
                (outcome.status.is_failure() && !run.is_dirty() && !run.is_partial())
                    .then(|| (run.commit.clone(), outcome.status)),
            );
        };
        let query = Query {
            targets: Some(&targets),
            ..Query::default()
        };
        let store = Store::open_existing(&self.store.clone()?, Store::LONG_WAIT)?;
        let verdicts = store
            .map(|store| store.verdicts(&query, |_| true, note))
            .transpose()?
            .unwrap_or_default();
        let transitions =
            verdicts.transitions(&main_line(Some(&self.repository), Some(&self.tip(ends)))?);
        let breakage = transitions
            .all
            .iter()
            .rfind(|transition| transition.kind == Turn::Breakage);
        let recorded = transitions
            .red
            .first()
            .map(|red| (red.last_pass, red.first_failure));
        let recorded =
            recorded.or(breakage.map(|breakage| (Some(breakage.after), breakage.commit)));
        let flake_rate = verdicts.flakes().first().map_or(0.0, |flake| flake.rate);
        let (good, bad) = match (
            ends.good.or(recorded.and_then(|it| it.0)),
            ends.bad.or(recorded.map(|it| it.1)),
        ) {
            (Some(good), bad) => (
                self.repository.commit(good)?,
                bad.map_or(Ok(self.head.clone()), |bad| self.repository.commit(bad))?,
            ),
            (None, Some(_)) => {
                return Err(Error::request(format!(
                    "no pass of {label} is recorded before its failure"
                ))
                .hint("name a commit at which it passed with --good"));
            }
            (None, None) if flake_rate > 0.0 => return Ok(None),
            (None, None)
                if let Ok(graph) = self.graph(&|| {})
                    && !graph.may_be_test(label) =>
            {
                return Err(Error::request(format!("there is no test {label}"))
                    .hint(graph.suggest_test(label)));
            }
            (None, None) => {
                return Err(Error::request(format!(
                    "no failure of {label} is recorded on a clean commit of this branch"
                ))
                .hint("check the label and the store, or name the ends with --good and --bad"));
            }
        };
        let commits = self.repository.changelists(good.id, bad.id)?;
        let suspects = self.suspects(label, &good, &commits)?;
        let failure = failures
            .iter()
            .find(|(commit, _)| *commit == bad.id.to_string());
        let finding = match suspects.len() {
            0 if failure.is_some() => Finding::Flaky,
            1 if flake_rate == 0.0 && (failure.is_some() || ends.bad.is_some()) => {
                Finding::Culprit(0)
            }
            _ => Finding::NotSure,
        };
        let fails_to_build = failure.map(|(_, status)| *status == Status::FailedToBuild);
        let (label, changelists) = (label.into(), commits.len());
        Ok(Some(Inquiry {
            label,
            good,
            bad,
            changelists,
            suspects,
            flake_rate,
            fails_to_build,
            finding,
            steps: 0,
        }))
    }

    /// The main branch, or what is checked out if that goes on from it.
    fn tip(&self, ends: &Ends) -> String {
        let main = self.repository.main_branch();
        let is_ahead = self
            .repository
            .commit(&main)
            .is_ok_and(|main| self.repository.descends(self.head.id, main.id));
        ends.bad.map_or(
            if is_ahead {
                self.head.id.to_string()
            } else {
                main
            },
            String::from,
        )
    }

    fn suspects(&self, label: &str, good: &Commit, commits: &[Commit]) -> Result<Vec<Suspect>> {
        let mut suspects: Vec<Suspect> = Vec::new();
        let graph = self.walk(good, commits, &mut |step| {
            let (analysis, graph) = (&step.analysis, &step.analysis.graph);
            let nodes = graph
                .find(label)
                .into_iter()
                .chain(graph.wildcard(label::package_of(label)));
            let picks = nodes
                .filter(|node| analysis.reach.get(*node).is_some())
                .filter_map(|node| analysis.pick(node));
            suspects.extend(picks.min_by_key(|pick| pick.distance).map(|pick| Suspect {
                commit: step.commit.id.to_string(),
                author: step.author.clone(),
                subject: self.repository.subject(step.commit.id),
                distance: pick.distance,
                score: pick.score,
                cause: pick.cause.into(),
                chance: 0.0,
                passes: 0,
                failures: 0,
            }));
            Ok(())
        })?;
        if !graph.may_be_test(label) {
            return Err(Error::request(format!(
                "{label} is no test at the commit where it is to have failed"
            ))
            .hint(graph.suggest_test(label)));
        }
        let total: f64 = suspects.iter().map(|suspect| suspect.score).sum();
        suspects
            .iter_mut()
            .for_each(|suspect| suspect.chance = suspect.score / total);
        Ok(suspects)
    }
}
