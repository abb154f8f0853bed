//! Investigates every red test at once, and lets the tests inform each other.
//!
//! One bad changelist often breaks many tests, and two in one range are rarer. So a changelist that is the likely cause
//! of one failure is a likelier cause of the others that it can explain. That moves the ranking and never the verdict.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::history::{self, TestHistory};
use super::investigation::{Investigation, Suspect, as_suspect, default_tip};
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::plan::bisect::Finding;
use crate::project::{Project, main_line};
use crate::results::MainLine;

/// The weight of a changelist that explains no other failure, where one that surely explains another has 1 more.
const NEW_CAUSE_WEIGHT: f64 = 0.05;

/// The tests that are red on the main line.
#[derive(Default)]
pub struct RedTests {
    pub investigations: Vec<Investigation>,
    /// Those that have no range to search, since no commit of the line is known at which they passed.
    pub without_range: Vec<LabelBuf>,
}

/// A red test whose suspects are being looked for.
struct Case {
    label: LabelBuf,
    history: TestHistory,
    good: String,
    bad: String,
    /// The indexes on the main line of the commits after `good`, up to and with `bad`.
    range: Range<usize>,
    suspects: Vec<Suspect>,
}

impl RedTests {
    /// Finds the red tests that still exist, and ranks the suspects of each in the light of all.
    pub fn investigate(project: &Project) -> Result<RedTests> {
        let tip = default_tip(project);
        let line = main_line(Some(&project.repository), Some(&tip))?;
        let mut histories = history::load(project, None, &line)?;
        histories.retain(|_, history| history.is_red);
        let mut red = RedTests::default();
        if histories.is_empty() {
            return Ok(red);
        }

        let graph = project.walk(&project.repository.commit(&tip)?, &[], &mut |_| Ok(()))?;
        let mut cases = Vec::new();
        for (name, history) in histories {
            let label = Label::new(&name);
            if !name.contains("//") || !graph.may_be_test(label) {
                continue;
            }
            match Case::new(label, history, &line) {
                Some(case) => cases.push(case),
                None => red.without_range.push(label.into()),
            }
        }
        cases.sort_by_key(|case| case.range.start);
        let mut rest = &mut cases[..];
        while !rest.is_empty() {
            let (overlapping, later) = rest.split_at_mut(count_overlapping(rest));
            find_suspects(project, overlapping)?;
            rest = later;
        }
        for case in cases {
            red.investigations.push(case.into_investigation(project)?);
        }
        pool(&mut red.investigations);
        Ok(red)
    }
}

impl Case {
    /// Returns nothing unless both ends of the test's breakage are commits of the line.
    fn new(label: &Label, history: TestHistory, line: &MainLine) -> Option<Case> {
        let good = history.last_pass.clone()?;
        let bad = history.first_failure.clone()?;
        let (_, good_index) = line.commits.get(&good)?;
        let (_, bad_index) = line.commits.get(&bad)?;
        Some(Case {
            label: label.into(),
            history,
            good,
            bad,
            range: good_index + 1..bad_index + 1,
            suspects: Vec::new(),
        })
    }

    fn into_investigation(self, project: &Project) -> Result<Investigation> {
        let mut investigation = Investigation::new(
            &self.label,
            project.repository.commit(&self.good)?,
            project.repository.commit(&self.bad)?,
            self.range.len(),
            self.suspects,
            &self.history,
        );
        investigation.judge(&self.history, false);
        Ok(investigation)
    }
}

/// How many of the cases, which are sorted by their starts, leave no gap between their ranges from the first on.
fn count_overlapping(cases: &[Case]) -> usize {
    let mut end = cases[0].range.end;
    for (index, case) in cases.iter().enumerate() {
        if case.range.start > end {
            return index;
        }
        end = end.max(case.range.end);
    }
    cases.len()
}

/// Walks once through the changelists of cases that leave no gap, and gives each its suspects.
fn find_suspects(project: &Project, cases: &mut [Case]) -> Result<()> {
    let repository = &project.repository;
    let last = cases
        .iter()
        .max_by_key(|case| case.range.end)
        .unwrap_or(&cases[0]);
    let good = repository.commit(&cases[0].good)?;
    let commits = repository.changelists(good.id, repository.commit(&last.bad)?.id)?;
    let _span = tracing::info_span!("find suspects", changelists = commits.len()).entered();
    let mut index = cases[0].range.start;
    project.walk(&good, &commits, &mut |step| {
        for case in cases.iter_mut().filter(|case| case.range.contains(&index)) {
            if let Some(suspect) = as_suspect(project, &case.label, step) {
                case.suspects.push(suspect);
            }
        }
        index += 1;
        Ok(())
    })?;
    Ok(())
}

/// Sets the chances in each investigation that is still open, by its scores and by what the others say.
///
/// Tests that have the same suspects are one piece of evidence, however many they are. Else a hundred tests of one
/// library would turn a slight lead into a certainty.
pub(super) fn pool(investigations: &mut [Investigation]) {
    let mut by_evidence: IndexMap<Vec<String>, Vec<usize>> = IndexMap::new();
    for (index, investigation) in investigations.iter().enumerate() {
        let commits = match investigation.culprit() {
            Some(culprit) => vec![culprit.commit.clone()],
            None if is_open(investigation) => investigation
                .suspects
                .iter()
                .map(|it| it.commit.clone())
                .collect(),
            None => continue,
        };
        by_evidence.entry(commits).or_default().push(index);
    }

    let mut support: HashMap<&str, f64> = HashMap::default();
    let mut shares_by_group = Vec::new();
    for (commits, members) in &by_evidence {
        let shares = mean_shares(investigations, members, commits.len());
        for (commit, share) in commits.iter().zip(&shares) {
            *support.entry(commit).or_default() += share;
        }
        shares_by_group.push(shares);
    }
    for (members, own_shares) in by_evidence.values().zip(shares_by_group) {
        for index in members {
            if !is_open(&investigations[*index]) {
                continue;
            }
            let suspects = &mut investigations[*index].suspects;
            for (suspect, own_share) in suspects.iter_mut().zip(&own_shares) {
                let from_others = support[suspect.commit.as_str()] - own_share;
                suspect.chance = suspect.score * (NEW_CAUSE_WEIGHT + from_others);
            }
            let total: f64 = suspects.iter().map(|suspect| suspect.chance).sum();
            for suspect in suspects {
                suspect.chance /= total;
            }
        }
    }
}

/// Whether neither the record nor a bisection has had its say.
fn is_open(investigation: &Investigation) -> bool {
    investigation.finding == Finding::NotSure && investigation.bazel_runs == 0
}

/// The share of the scores that each of their common suspects has, on average over some investigations.
fn mean_shares(investigations: &[Investigation], members: &[usize], suspects: usize) -> Vec<f64> {
    if suspects == 1 {
        return vec![1.0];
    }
    let mut shares = vec![0.0; suspects];
    for index in members {
        let suspects = &investigations[*index].suspects;
        let total: f64 = suspects.iter().map(|suspect| suspect.score).sum();
        for (share, suspect) in shares.iter_mut().zip(suspects) {
            *share += suspect.score / total / members.len() as f64;
        }
    }
    shares
}
