//! The output of `tapsel why`: whether a change affects a target, by which path, and what makes up
//! the target's score.

use std::io::{Result, Write};

use super::path::write_steps;
use super::text::{BOLD, count, is_notable, number, printable, span};
use crate::explain::Step;
use crate::graph::NodeId;
use crate::package::NodeKind;
use crate::project::advice::RECENT_RUNS;
use crate::project::{Analysis, PriorityFactors, Ranking};
use crate::risk::{DECAY, FeatureGroup, WINDOW_DAYS};

/// A test whose failures count for less than this is called flaky.
const MIN_STEADY_RELIABILITY: f64 = 0.9;

/// Writes the whole explanation. `ranking` is what recorded results make of the target, if any do.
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

    let opening = match ranking {
        Some(_) => "With no recorded results its score would be",
        None => "Its score is",
    };
    write_score(out, analysis, target, affected.score, opening)?;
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

/// Writes the three factors of the score that a target has without recorded results.
fn write_score(
    out: &mut impl Write,
    analysis: &Analysis,
    target: NodeId,
    score: f64,
    opening: &str,
) -> Result<()> {
    let Some(riskiest) = analysis.scored.get(target) else {
        return Ok(());
    };
    let Some(risk) = analysis.risks.get(riskiest.cause() as usize) else {
        return Ok(());
    };
    let file = printable(analysis.change.path(riskiest.cause()));
    writeln!(out, "\n{opening} {score:.2}, from {file}:\n")?;
    writeln!(
        out,
        "     {:.2}  {}",
        risk.file_type.weight(),
        risk.file_type.name()
    )?;

    let changes = count(risk.changes, "change");
    let authors = count(risk.authors, "author");
    let activity = risk.activity();
    writeln!(
        out,
        "   x {activity:.2}  {changes} by {authors} in {WINDOW_DAYS} days"
    )?;

    write!(out, "   x {:.2}  ", (score / risk.weight()).min(1.0))?;
    let global_nodes = analysis.graph.global_nodes();
    let mut way_back = analysis.scored.way_back(target);
    if way_back.any(|node| global_nodes.contains(&node)) {
        writeln!(out, "its path is through something that reaches every test")
    } else {
        writeln!(
            out,
            "its path to the target, at {DECAY} for each edge after the first"
        )
    }
}

/// Writes where recorded results put a test, and the factors that put it there.
fn write_ranking(out: &mut impl Write, ranking: &Ranking) -> Result<()> {
    let deferral = if ranking.is_deferred {
        ", and is deferred"
    } else {
        ""
    };
    writeln!(
        out,
        "\nWith them its score is {:.2}. It is number {} of {}{deferral}.",
        ranking.score,
        number(ranking.rank),
        count(ranking.tests, "test")
    )?;
    let Some(factors) = &ranking.factors else {
        return Ok(());
    };
    let mut described = describe_factors(ranking, factors);
    described.retain(|(_, factor)| is_notable(*factor));
    if !described.is_empty() {
        writeln!(
            out,
            "Against the typical one of those, its chance of failure for each second is:\n"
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
    for (group, factor) in &factors.groups {
        let description = match group {
            FeatureGroup::Failures if profile.runs > 0 => {
                let failures = profile.failures_in(RECENT_RUNS);
                let runs = count(profile.runs.min(RECENT_RUNS) as usize, "run");
                format!("{}: {failures} in the last {runs}", group.name())
            }
            FeatureGroup::Age if profile.runs == 0 => "it has no recorded run".into(),
            _ => group.name().into(),
        };
        described.push((description, *factor));
    }
    described.push(("the changed file's type and churn".into(), factors.file));
    let takes = if profile.has_duration {
        "it takes"
    } else {
        "it is taken to need"
    };
    described.push((
        format!("{takes} {}", span(profile.seconds.into())),
        factors.speed,
    ));
    described
}
