//! The output of `tapsel affected`.

use std::io::{Result, Write};

use serde::Serialize;

use super::{BOLD, DIM, count, number, printable, write_json};
use crate::affected::{Reason, crossings};
use crate::loading::hubs;
use crate::plan::wildcard_filter::WildcardFilter;
use crate::plan::{AffectedTarget, Plan};
use crate::project::Analysis;
use crate::run::tag_flags;

#[derive(Serialize)]
struct Document<'d> {
    version: u32,
    base: Option<String>,
    head: Option<String>,
    tests: &'d [AffectedTarget<'d>],
    deferred: &'d [AffectedTarget<'d>],
    #[serde(skip_serializing_if = "Option::is_none")]
    builds: Option<&'d [AffectedTarget<'d>]>,
    unsure: Vec<Unsure<'d>>,
    /// What the patterns take from the wildcards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excluded: Vec<&'d str>,
}

#[derive(Serialize)]
pub(super) struct Unsure<'u> {
    pub package: &'u str,
    pub why: String,
}

fn unsure<'p>(analysis: &Analysis, plan: &'p Plan) -> Vec<Unsure<'p>> {
    let picks = plan.tests.iter().chain(&plan.builds).chain(&plan.deferred);
    let found = picks.filter_map(|pick| analysis.why_unsure(&pick.label));
    let mut unsure: Vec<_> = found
        .map(|(package, why)| Unsure {
            package: package.trim_end_matches(':'),
            why,
        })
        .collect();
    unsure.sort_by_key(|entry| entry.package);
    unsure
}

pub fn json(
    out: &mut impl Write,
    analysis: &Analysis,
    plan: &Plan,
    filter: &WildcardFilter,
    with_builds: bool,
) -> Result<()> {
    let document = Document {
        version: 1,
        base: analysis.base.map(|id| id.to_string()),
        head: analysis.head.map(|id| id.to_string()),
        tests: &plan.tests,
        deferred: &plan.deferred,
        builds: with_builds.then_some(&plan.builds),
        unsure: unsure(analysis, plan),
        excluded: filter.excluded(),
    };
    write_json(out, &document)
}

/// As `bazel-diff get-impacted-targets` writes it with `--depEdgesFile`, where a target that is changed itself is at 0.
pub fn bazel_diff(out: &mut impl Write, analysis: &Analysis, plan: &Plan) -> Result<()> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Impacted<'i> {
        label: &'i str,
        target_distance: u32,
        package_distance: u32,
    }
    let crossings = crossings(&analysis.graph, &analysis.reach);
    let impacted = plan.tests.iter().chain(&plan.builds).map(
        |AffectedTarget {
             label, distance, ..
         }| {
            let (target_distance, known) = (distance.saturating_sub(1), analysis.graph.find(label));
            let package_distance = known
                .and_then(|node| crossings[node.index()])
                .unwrap_or(1)
                .min(target_distance);
            Impacted {
                label,
                target_distance,
                package_distance,
            }
        },
    );
    write_json(out, &impacted.collect::<Vec<_>>())
}

/// Writes a `--target_pattern_file`: the labels, and then what the user excluded from wildcards.
pub fn labels(out: &mut impl Write, plan: &Plan, filter: &WildcardFilter) -> Result<()> {
    let labels = plan.tests.iter().chain(&plan.builds).map(|it| &*it.label);
    let exclusions = filter.patterns_after(labels.clone());
    super::test::pattern_file(out, labels.chain(exclusions))
}

/// A warning if `--tags` could not be applied to some of the labels.
pub fn unchecked_tags(filter: &WildcardFilter) -> Option<String> {
    let example = filter.unchecked.first()?;
    Some(format!(
        "--tags cannot hold where the tags are unknown, as in {example}; give Bazel `{}`",
        tag_flags(&filter.tags)
    ))
}

pub fn table(
    out: &mut impl Write,
    analysis: &Analysis,
    plan: &Plan,
    filter: &WildcardFilter,
) -> Result<()> {
    // One odd label must not push all the columns off the screen.
    const WIDEST: usize = 120;
    let width = plan
        .tests
        .iter()
        .chain(&plan.builds)
        .map(|pick| pick.label.chars().count())
        .max()
        .unwrap_or(0)
        .clamp(6, WIDEST);
    for (title, picks) in [("TEST", &plan.tests), ("TARGET", &plan.builds)]
        .into_iter()
        .filter(|(_, picks)| !picks.is_empty())
    {
        writeln!(out, "{BOLD}{title:width$}  DISTANCE  SCORE  CAUSE{BOLD:#}")?;
        for AffectedTarget {
            label,
            distance,
            score,
            reason,
            cause,
            ..
        } in picks
        {
            let note = if *reason == Reason::Source {
                String::new()
            } else {
                format!(" {DIM}({}){DIM:#}", reason.name())
            };
            writeln!(
                out,
                "{:width$}  {distance:>8}  {score:>5.2}  {}{note}",
                printable(label),
                printable(cause)
            )?;
        }
    }
    for label in filter.excluded() {
        writeln!(out, "{DIM}without {}{DIM:#}", printable(label))?;
    }
    const MAX_EXPLAINED: usize = 5;
    let unsure = unsure(analysis, plan);
    for Unsure { package, why } in unsure.iter().take(MAX_EXPLAINED) {
        writeln!(
            out,
            "{DIM}{} is unsure: {}{DIM:#}",
            printable(package),
            printable(why)
        )?;
    }
    if unsure.len() > MAX_EXPLAINED {
        writeln!(
            out,
            "{DIM}--format json explains all {}{DIM:#}",
            count(unsure.len(), "unsure package")
        )?;
    }
    Ok(())
}

/// A line or two for stderr.
pub fn summary(analysis: &Analysis, plan: &Plan) -> String {
    let wildcards = plan
        .tests
        .iter()
        .filter(|pick| analysis.why_unsure(&pick.label).is_some())
        .count();
    let (known, all) = (plan.tests.len() - wildcards, analysis.test_count());
    let mut text = format!(
        "{} changed: selected {} of {}",
        count(analysis.change.paths.len(), "file"),
        number(known),
        count(all.max(known), "test")
    );
    for (others, noun) in [
        (wildcards, "unsure package"),
        (plan.builds.len(), "other target"),
    ] {
        if others > 0 {
            text += &format!(" and {}", count(others, noun));
        }
    }
    if !plan.deferred.is_empty() {
        text += &format!(", deferred {}", number(plan.deferred.len()));
    }
    let broad = hubs::BROAD.iter().find_map(|hub| {
        Some((
            hubs::display(hub),
            analysis.pick(analysis.graph.find(hub)?)?,
        ))
    });
    if let Some((hub, pick)) = broad {
        text += &format!(
            "\nevery test is affected, since {} bears on {hub}",
            printable(pick.cause)
        );
    }
    text
}
