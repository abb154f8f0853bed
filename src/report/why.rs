//! The output of `tapsel why`: whether a change affects a target, by which path, and what makes up
//! the target's score.

use std::io::{Result, Write};

use super::path::write_steps;
use super::risk::describe_activity;
use super::text::{BOLD, count, is_notable, number, printable, score, span};
use crate::explain::Step;
use crate::graph::NodeId;
use crate::package::NodeKind;
use crate::project::advice::RECENT_RUNS;
use crate::project::{Analysis, PriorityFactors, Ranking};
use crate::risk::{FeatureGroup, RelevanceFeature, TestProfile, WINDOW_DAYS};

/// A test whose failures count for less than this is called flaky.
const MIN_STEADY_RELIABILITY: f64 = 0.9;

/// Writes the whole explanation. `ranking` is absent for a target that is not a planned test.
pub fn text(
    out: &mut impl Write,
    analysis: &Analysis,
    target: NodeId,
    steps: &[Step],
    ranking: Option<&Ranking>,
) -> Result<()> {
    let label = format!("{BOLD}{}{BOLD:#}", printable(analysis.graph.label(target)));
    if analysis.is_incompatible(target) {
        let platform = match analysis.run.target_platform() {
            Some(platform) => format!("the platform {}", printable(&platform.to_string())),
            None => "every platform".into(),
        };
        return writeln!(
            out,
            "{label} is incompatible with {platform}, so Bazel skips it"
        );
    }
    let Some(affected) = analysis.affected_target(target) else {
        if let Some((entry, _)) = analysis.stopped_at(target) {
            writeln!(
                out,
                "{label} is left out, since `ignore` in tapsel.toml stops the change at {}\n",
                printable(&entry.to_string())
            )?;
            return write_steps(out, steps, "");
        }
        if analysis.reach.is_only_elsewhere(target) {
            return writeln!(
                out,
                "{label} is affected only through a branch of a `select` that this platform \
                 does not take"
            );
        }
        let files = count(analysis.change.paths.len(), "changed file");
        return writeln!(out, "{label} is not affected by the {files}");
    };
    if analysis.reach.get(target).is_none() {
        return writeln!(
            out,
            "{label} is not affected, but has a tag that always runs"
        );
    }
    let reason = affected.reason.name();
    writeln!(
        out,
        "{label} is at distance {} ({reason})\n",
        affected.distance
    )?;
    write_steps(out, steps, "")?;

    write_changed_file(out, analysis, target)?;
    if let Some(ranking) = ranking {
        write_ranking(out, ranking)?;
    }
    if analysis.graph.kind(target) == NodeKind::ManualTest && !analysis.runs_by_default(target) {
        writeln!(
            out,
            "\n`affected` does not list it unless a pattern names it, since `bazel test //...` \
             would not run it."
        )?;
    }
    Ok(())
}

/// Describes the changed file that weighs most for a target.
fn write_changed_file(out: &mut impl Write, analysis: &Analysis, target: NodeId) -> Result<()> {
    let Some(riskiest) = analysis.scored.get(target) else {
        return Ok(());
    };
    let Some(risk) = analysis.risks.get(riskiest.cause() as usize) else {
        return Ok(());
    };
    let activity = describe_activity(risk.changes, risk.authors);
    writeln!(
        out,
        "\nIts riskiest changed file is {}: {}, with {activity} in {WINDOW_DAYS} days.",
        printable(analysis.change.path(riskiest.cause())),
        risk.file_type.name(),
    )?;
    let global_nodes = analysis.graph.global_nodes();
    let mut way_back = analysis.scored.way_back(target);
    if way_back.any(|node| global_nodes.contains(&node)) {
        writeln!(
            out,
            "Its path is through something that reaches every test, and counts for little."
        )?;
    }
    Ok(())
}

/// Writes where a test stands in the order, and the factors that put it there.
fn write_ranking(out: &mut impl Write, ranking: &Ranking) -> Result<()> {
    let deferral = if ranking.is_deferred {
        ", and is deferred"
    } else {
        ""
    };
    writeln!(
        out,
        "\nIts score is {}. It is number {} of {}{deferral}.",
        score(ranking.score),
        number(ranking.rank),
        count(ranking.tests, "test")
    )?;
    let Some(factors) = &ranking.factors else {
        return Ok(());
    };
    let mut described = describe_factors(ranking, factors);
    described.retain(|(_, factor)| is_notable(*factor));
    described.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    if !described.is_empty() {
        let measure = if ranking.has_results {
            "its chance of failure for each second"
        } else {
            "its chance of failure (no results are recorded yet)"
        };
        writeln!(
            out,
            "Compared with a typical affected test, {measure} is multiplied by:\n"
        )?;
    }
    for (description, factor) in described {
        writeln!(out, "   x {factor:>5.2}  {description}")?;
    }
    let reliability = f64::from(ranking.profile.reliability);
    if reliability < MIN_STEADY_RELIABILITY {
        let percent = 100.0 * reliability;
        writeln!(
            out,
            "\nIt is flaky, so its failures count for {percent:.0}% only."
        )?;
    }
    Ok(())
}

/// Each factor of a test's priority, with words for it.
fn describe_factors(ranking: &Ranking, factors: &PriorityFactors) -> Vec<(String, f64)> {
    let profile = &ranking.profile;
    let mut described = Vec::new();
    for &(group, factor) in &factors.groups {
        described.push((describe_group(group, profile), factor));
    }
    // To a reader, the two features of identifiers are one reason.
    let mut identifiers = 1.0;
    for &(feature, factor) in &factors.relevance {
        match feature {
            RelevanceFeature::Identifiers | RelevanceFeature::ExclusiveIdentifiers => {
                identifiers *= factor
            }
            _ => described.push((describe_relevance(feature, factor).into(), factor)),
        }
    }
    described.push((
        describe_relevance(RelevanceFeature::Identifiers, identifiers).into(),
        identifiers,
    ));
    described.push(("the changed file's type and churn".into(), factors.file));
    let takes = if profile.has_duration {
        "it takes"
    } else {
        "it is assumed to take"
    };
    described.push((
        format!("{takes} {}", span(profile.seconds.into())),
        factors.speed,
    ));
    described
}

/// Names a group of features, with the test's own record where that helps.
fn describe_group(group: FeatureGroup, profile: &TestProfile) -> String {
    match group {
        FeatureGroup::Failures if profile.runs > 0 => {
            let failures = profile.failures_in(RECENT_RUNS);
            let runs = count(profile.runs.min(RECENT_RUNS) as usize, "run");
            format!("{}: {failures} in the last {runs}", group.name())
        }
        FeatureGroup::Age if profile.runs == 0 => "it has no recorded run".into(),
        _ => group.name().into(),
    }
}

/// Says what it means that a feature of relevance raises or lowers a test's chance.
fn describe_relevance(feature: RelevanceFeature, factor: f64) -> &'static str {
    use RelevanceFeature::{
        CoChange, Directory, ExclusiveIdentifiers, Identifiers, SourceName, Walk,
    };
    let is_raised = factor > 1.0;
    match feature {
        Walk if is_raised => "it is reached through libraries that few others use",
        Walk => "it is reached through libraries that many others use",
        SourceName if is_raised => "a source of it is named like a changed file",
        SourceName => "its sources are named less like the changed files",
        Directory if is_raised => "its sources are in or near a changed directory",
        Directory => "its sources are further from the changed directories",
        CoChange if is_raised => "recent commits edited it together with the changed files",
        CoChange => "recent commits edited other tests with the changed files more often",
        Identifiers | ExclusiveIdentifiers if is_raised => {
            "its sources use names from in or around the changed lines"
        }
        Identifiers | ExclusiveIdentifiers => {
            "other tests use more of the names in or around the changed lines"
        }
    }
}
