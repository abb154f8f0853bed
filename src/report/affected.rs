//! The output of `tapsel affected`.
//!
//! A plan is written as a table, as labels for Bazel, as JSON whose field names are documented, or as
//! the JSON of bazel-diff. The summary is what goes to standard error.

use std::io::{Result, Write};

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::json::write_json;
use super::test::pattern_file;
use super::text::{BOLD, DIM, count, number, printable, score};
use crate::affected::{Reason, crossings};
use crate::explain::{RcFlags, why_everything};
use crate::graph::Graph;
use crate::label::{Label, LabelBuf};
use crate::plan::wildcard_filter::WildcardFilter;
use crate::plan::{AffectedTarget, Plan};
use crate::project::{Analysis, Filter, SyncStatus};
use crate::query::kind_of;
use crate::run::tag_flags;

const MIN_LABEL_WIDTH: usize = "TARGET".len();
/// The widest that the column of labels gets, so that one odd label cannot push the rest off the screen.
const MAX_LABEL_WIDTH: usize = 120;
/// How many unsure packages the table explains.
const MAX_EXPLAINED: usize = 5;
/// Fewer tests than this are not worth narrowing.
const MIN_GUESSED: usize = 3;

/// The JSON of a plan.
#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    base: Option<String>,
    head: Option<String>,
    /// Whether the change reaches something that every rule depends on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    everything: bool,
    tests: Vec<Entry<'d>>,
    deferred: &'d [AffectedTarget<'d>],
    #[serde(skip_serializing_if = "Option::is_none")]
    builds: Option<Vec<Entry<'d>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted: Option<&'d [LabelBuf]>,
    unsure: Vec<Unsure<'d>>,
    /// The sync that was used, if one was.
    #[serde(skip_serializing_if = "Option::is_none")]
    sync: Option<SyncStatus>,
    /// What the patterns take from the wildcards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excluded: Vec<&'d str>,
    /// The changed files that reach no target.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    unused_files: &'d [String],
}

/// What the JSON has besides the tests.
pub struct Extras {
    pub with_builds: bool,
    /// Under `--targets`, the query's targets that the change deletes.
    pub deleted: Option<Vec<LabelBuf>>,
}

/// One target in the JSON.
#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'e> {
    Plain(&'e AffectedTarget<'e>),
    /// A target of a query.
    Described {
        #[serde(flatten)]
        target: &'e AffectedTarget<'e>,
        /// A rule's class, or else Bazel's words for the kind. It is null if it is not known.
        kind: Option<String>,
        tags: &'e [String],
    },
}

impl<'e> Entry<'e> {
    fn described(graph: &'e Graph, target: &'e AffectedTarget<'e>) -> Self {
        let node = graph.find(Label::new(&target.label));
        let kind = node.and_then(|node| kind_of(graph, node));
        Self::Described {
            target,
            kind: kind.map(|kind| kind.trim_end_matches(" rule").to_owned()),
            tags: node.map_or(&[], |node| &graph.rule_info(node).tags),
        }
    }
}

/// A package whose targets are not all known, so that its wildcard is selected.
#[derive(Serialize)]
pub(super) struct Unsure<'u> {
    pub package: &'u str,
    pub why: String,
}

/// One target in the JSON of bazel-diff.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ImpactedTarget<'i> {
    label: &'i str,
    target_distance: u32,
    /// How many package boundaries lie between the change and the target.
    package_distance: u32,
}

/// Iterates over the plan's tests, and then its other targets.
fn selected<'p>(plan: &'p Plan) -> impl Iterator<Item = &'p AffectedTarget<'p>> + Clone {
    plan.tests.iter().chain(&plan.builds)
}

/// Lists the unsure packages whose wildcards are selected or deferred, by name.
fn unsure_packages<'p>(analysis: &Analysis, plan: &'p Plan) -> Vec<Unsure<'p>> {
    let mut packages = Vec::new();
    for target in selected(plan).chain(&plan.deferred) {
        if let Some((package, why)) = analysis.why_unsure(&target.label) {
            let package = package.trim_end_matches(':');
            packages.push(Unsure { package, why });
        }
    }
    packages.sort_by_key(|unsure| unsure.package);
    packages
}

/// Writes the whole plan as JSON. It has the field `builds` only if those were asked for.
pub fn json(
    out: &mut impl Write,
    analysis: &Analysis,
    plan: &Plan,
    filter: &WildcardFilter,
    extras: &Extras,
) -> Result<()> {
    let entry = |target| match extras.deleted {
        Some(_) => Entry::described(&analysis.graph, target),
        None => Entry::Plain(target),
    };
    let mut document = Document {
        version: 1,
        base: analysis.base.map(|id| id.to_string()),
        head: analysis.head.map(|id| id.to_string()),
        everything: analysis.reaches_every_rule(),
        tests: plan.tests.iter().map(entry).collect(),
        deferred: &plan.deferred,
        builds: None,
        deleted: extras.deleted.as_deref(),
        unsure: unsure_packages(analysis, plan),
        sync: SyncStatus::of(&analysis.graph),
        excluded: filter.excluded(),
        unused_files: &analysis.idle_paths,
    };
    if extras.with_builds {
        document.builds = Some(plan.builds.iter().map(entry).collect());
    }
    write_json(out, &document)
}

/// Writes the selected targets as `bazel-diff get-impacted-targets` does with `--depEdgesFile`.
pub fn bazel_diff(out: &mut impl Write, analysis: &Analysis, plan: &Plan) -> Result<()> {
    let crossings = crossings(&analysis.graph, &analysis.reach);
    let mut impacted = Vec::new();
    for target in selected(plan) {
        // bazel-diff puts a target whose own file changed at 0, where tapsel counts the edge to it.
        let target_distance = target.distance.saturating_sub(1);
        let node = analysis.graph.find(Label::new(&target.label));
        let package_distance = node.and_then(|node| crossings[node.index()]).unwrap_or(1);
        impacted.push(ImpactedTarget {
            label: &target.label,
            target_distance,
            package_distance: package_distance.min(target_distance),
        });
    }
    write_json(out, &impacted)
}

/// Writes a `--target_pattern_file`: the labels, and then what the user excluded from wildcards.
pub fn labels(out: &mut impl Write, plan: &Plan, filter: &WildcardFilter) -> Result<()> {
    let labels = selected(plan).map(|target| &*target.label);
    let exclusions = filter.patterns_after(labels.clone());
    pattern_file(out, labels.chain(exclusions))
}

/// Returns a warning if `--tags` could not be applied to some of the labels.
pub fn unchecked_tags(filter: &WildcardFilter) -> Option<String> {
    let example = filter.unchecked.first()?;
    Some(format!(
        "--tags cannot hold where the tags are unknown, as in {example}; give Bazel `{}`",
        tag_flags(&filter.tags)
    ))
}

/// Writes the tests and the other targets as tables, and below them what bears on the wildcards.
pub fn table(
    out: &mut impl Write,
    analysis: &Analysis,
    plan: &Plan,
    filter: &WildcardFilter,
) -> Result<()> {
    let label_widths = selected(plan).map(|target| target.label.chars().count());
    let widest = label_widths.max().unwrap_or(0);
    let width = widest.clamp(MIN_LABEL_WIDTH, MAX_LABEL_WIDTH);
    write_targets(out, "TEST", &plan.tests, width)?;
    write_targets(out, "TARGET", &plan.builds, width)?;
    for label in filter.excluded() {
        writeln!(out, "{DIM}without {}{DIM:#}", printable(label))?;
    }
    write_unsure(out, &unsure_packages(analysis, plan))
}

/// Writes one table, unless it has no rows. `width` is that of the column of labels.
fn write_targets(
    out: &mut impl Write,
    title: &str,
    targets: &[AffectedTarget],
    width: usize,
) -> Result<()> {
    if !targets.is_empty() {
        writeln!(out, "{BOLD}{title:width$}  DISTANCE  SCORE  CAUSE{BOLD:#}")?;
    }
    for target in targets {
        write!(
            out,
            "{:width$}  {:>8}  {:>5}  {}",
            printable(&target.label),
            target.distance,
            score(target.score),
            printable(target.cause)
        )?;
        if target.reason != Reason::Source {
            write!(out, " {DIM}({}){DIM:#}", target.reason.name())?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Says why the first few packages are unsure.
fn write_unsure(out: &mut impl Write, packages: &[Unsure]) -> Result<()> {
    for unsure in packages.iter().take(MAX_EXPLAINED) {
        let package = printable(unsure.package);
        let why = printable(&unsure.why);
        writeln!(out, "{DIM}{package} is unsure: {why}{DIM:#}")?;
    }
    if packages.len() > MAX_EXPLAINED {
        let all = count(packages.len(), "unsure package");
        writeln!(out, "{DIM}--format json explains all {all}{DIM:#}")?;
    }
    Ok(())
}

/// Says in a line how much is selected, and in others why, if that is every test, and what
/// `ignore` left out.
pub fn summary(analysis: &Analysis, plan: &Plan, filter: &Filter) -> String {
    let is_wildcard = |test: &&AffectedTarget| analysis.why_unsure(&test.label).is_some();
    let wildcards = plan.tests.iter().filter(is_wildcard).count();
    let named_tests = plan.tests.len() - wildcards;
    // `--ask-bazel` can name tests that the graph does not have.
    let all_tests = analysis.test_count().max(named_tests);
    let mut text = format!(
        "{} changed: selected {} of {}",
        count(analysis.change.paths.len(), "file"),
        number(named_tests),
        count(all_tests, "test")
    );
    if wildcards > 0 {
        text += &format!(
            ", plus every test in {}",
            count(wildcards, "unsure package")
        );
    }
    if !plan.builds.is_empty() {
        text += &format!(" and {}", count(plan.builds.len(), "other target"));
    }
    if !plan.deferred.is_empty() {
        text += &format!(", deferred {}", number(plan.deferred.len()));
    }
    let flags = RcFlags::new(&analysis.base_workspace, &analysis.graph.workspace);
    if let Some(reason) = why_everything(&analysis.graph, flags, &analysis.change, &analysis.reach)
    {
        text += &format!("\nevery test is affected, since {}", printable(&reason));
    }
    let left_out = analysis.left_out(filter);
    if !left_out.tests.is_empty() {
        text += &format!(
            "\n`ignore` in tapsel.toml left out {}, which the change reaches through {}",
            count(left_out.tests.len() as usize, "test"),
            printable(&left_out.entries.iter().join(", "))
        );
    }
    text
}

/// Says how many of a query's targets the change deletes, if any.
pub fn deletions(extras: &Extras) -> Option<String> {
    let deleted = extras.deleted.as_ref()?;
    Some(format!(
        "it deletes {}, such as {}; --format json lists them",
        count(deleted.len(), "target"),
        printable(deleted.first()?)
    ))
}

/// Points to `tapsel doctor` if most of the tests are selected through a toolchain, a flag, an
/// external repository or something unknown. An edit to the files that define those is no surprise,
/// and does not count.
pub fn doctor_hint(analysis: &Analysis, plan: &Plan) -> Option<String> {
    let mut by_cause = HashMap::<&str, usize>::default();
    for test in &plan.tests {
        if test.reason == Reason::Unsure || test.reason > Reason::Rule {
            *by_cause.entry(test.cause).or_default() += 1;
        }
    }
    by_cause.retain(|file, _| !analysis.graph.workspace.is_defined_by(file));
    let guessed: usize = by_cause.values().sum();
    if guessed < MIN_GUESSED || 2 * guessed <= plan.tests.len() {
        return None;
    }
    Some(format!(
        "{} of these are selected only to be safe; `tapsel doctor` shows how to select fewer",
        number(guessed)
    ))
}
