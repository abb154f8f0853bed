//! The output of `tapsel why`.

use std::io::{Result, Write};

use petgraph::graph::DiGraph;

use super::graph::write_dot;
use super::{BOLD, DIM, count, is_notable, number, printable, span};
use crate::affected::Reason;
use crate::graph::NodeId;
use crate::loading::{Kind, hubs};
use crate::project::advice::RECENT_RUNS;
use crate::project::{Analysis, PriorityFactors, Ranking};
use crate::risk::{DECAY, FeatureGroup, WINDOW_DAYS};

/// One stop on the path from a change to a target.
struct Step<'s> {
    distance: u32,
    name: &'s str,
    note: String,
}

fn steps(analysis: &Analysis, target: NodeId) -> Vec<Step<'_>> {
    let (graph, reach) = (&analysis.graph, &analysis.reach);
    let Some(pick) = analysis
        .affected_target(target)
        .filter(|_| reach.get(target).is_some())
    else {
        return Vec::new();
    };
    let mut steps = vec![Step {
        distance: 0,
        name: pick.cause,
        note: "changed".into(),
    }];
    for (index, node) in reach
        .path_to(target)
        .into_iter()
        .enumerate()
        .filter(|(_, node)| !graph.is_area(*node))
    {
        let (label, Some(hit)) = (graph.label(node), reach.get(node)) else {
            continue;
        };
        let class = graph.details(node).class();
        let note = match graph.kind(node) {
            _ if index == 0
                && graph
                    .setup
                    .layout
                    .path_of(label)
                    .is_some_and(|path| path == pick.cause) =>
            {
                continue;
            }
            Kind::Wildcard => analysis
                .why_unsure(label)
                .map(|(_, why)| format!("unsure: {why}"))
                .unwrap_or_default(),
            kind if index == 0 && kind.is_rule() && hit.reason() == Reason::Rule => {
                format!("{class}, triggered in tapsel.toml")
            }
            kind if index == 0 && kind.is_rule() => format!("{class}, whose definition changed"),
            Kind::Source => "source".into(),
            Kind::Generated => "generated file".into(),
            Kind::Group => "package group".into(),
            Kind::Missing => "no target that tapsel knows".into(),
            _ => class.into(),
        };
        // A rule on the way to a flag is also one edge from that flag, which is not the path that is shown.
        let walked = steps
            .last()
            .filter(|_| index > 0 && node != target)
            .map(|before| before.distance);
        let walked = walked.map_or(0, |before| before + u32::from(!graph.kind(node).is_free()));
        steps.push(Step {
            distance: hit.distance().max(walked),
            name: hubs::display(label),
            note,
        });
    }
    steps
}

pub fn text(
    out: &mut impl Write,
    analysis: &Analysis,
    target: NodeId,
    standing: Option<&Ranking>,
) -> Result<()> {
    let label = printable(analysis.graph.label(target));
    let (Some(pick), Some(scored)) = (
        analysis.affected_target(target),
        analysis.scored.get(target),
    ) else {
        return match analysis.affected_target(target) {
            Some(_) => writeln!(
                out,
                "{BOLD}{label}{BOLD:#} is not affected, but has a tag that always runs"
            ),
            None => writeln!(
                out,
                "{BOLD}{label}{BOLD:#} is not affected by the {}",
                count(analysis.change.paths.len(), "changed file")
            ),
        };
    };
    writeln!(
        out,
        "{BOLD}{label}{BOLD:#} is at distance {} ({})\n",
        pick.distance,
        pick.reason.name()
    )?;
    let steps = steps(analysis, target);
    let width = steps
        .iter()
        .map(|step| step.name.chars().count())
        .max()
        .unwrap_or(0);
    for Step {
        distance,
        name,
        note,
    } in steps
    {
        match &note[..] {
            "" => writeln!(out, "{distance:>3}  {}", printable(name))?,
            _ => writeln!(
                out,
                "{distance:>3}  {:width$}  {DIM}{}{DIM:#}",
                printable(name),
                printable(&note)
            )?,
        }
    }
    let cause = scored.cause() as usize;
    if let Some((path, risk)) = analysis
        .change
        .paths
        .get(cause)
        .zip(analysis.risks.get(cause))
    {
        let (changes, authors) = (count(risk.changes, "change"), count(risk.authors, "author"));
        let opening = if standing.is_some() {
            "With no recorded results its score would be"
        } else {
            "Its score is"
        };
        writeln!(
            out,
            "\n{opening} {:.2}, from {}:\n",
            pick.score,
            printable(path)
        )?;
        writeln!(
            out,
            "     {:.2}  {}",
            risk.file_type.weight(),
            risk.file_type.name()
        )?;
        writeln!(
            out,
            "   x {:.2}  {changes} by {authors} in {WINDOW_DAYS} days",
            risk.activity()
        )?;
        write!(out, "   x {:.2}  ", (pick.score / risk.weight()).min(1.0))?;
        let path = analysis.scored.path_to(target);
        if path
            .iter()
            .any(|node| hubs::BROAD.contains(&analysis.graph.label(*node)))
        {
            writeln!(out, "its path is through something that reaches every test")?;
        } else {
            writeln!(
                out,
                "its path to the target, at {DECAY} for each edge after the first"
            )?;
        }
    }
    standing.map_or(Ok(()), |standing| learnt(out, standing))?;
    if analysis.graph.kind(target) == Kind::ManualTest && !analysis.runs_by_default(target) {
        writeln!(
            out,
            "\n`affected` does not list it unless a pattern names it, since `bazel test //...` would not run it."
        )?;
    }
    Ok(())
}

fn learnt(
    out: &mut impl Write,
    Ranking {
        rank,
        tests,
        score,
        is_deferred,
        profile,
        factors,
    }: &Ranking,
) -> Result<()> {
    let fate = if *is_deferred {
        ", and is deferred"
    } else {
        ""
    };
    writeln!(
        out,
        "\nWith them its score is {score:.2}. It is number {} of {}{fate}.",
        number(*rank),
        count(*tests, "test")
    )?;
    let Some(PriorityFactors {
        groups,
        file,
        speed,
    }) = factors
    else {
        return Ok(());
    };
    let (failures, runs) = (
        profile.failures_in(RECENT_RUNS),
        count(profile.runs.min(RECENT_RUNS) as usize, "run"),
    );
    let describe = |theme: FeatureGroup| match theme {
        FeatureGroup::Failures if profile.runs > 0 => {
            format!("{}: {failures} in the last {runs}", theme.name())
        }
        FeatureGroup::Age if profile.runs == 0 => "it has no recorded run".into(),
        _ => theme.name().into(),
    };
    let time = format!(
        "{} {}",
        if profile.has_duration {
            "it takes"
        } else {
            "it is taken to need"
        },
        span(profile.seconds.into())
    );
    let others = [
        ("the changed file's type and churn".into(), *file),
        (time, *speed),
    ];
    let parts = groups
        .iter()
        .map(|(theme, factor)| (describe(*theme), *factor))
        .chain(others);
    let parts: Vec<(String, f64)> = parts.filter(|(_, factor)| is_notable(*factor)).collect();
    if !parts.is_empty() {
        writeln!(
            out,
            "Against the typical one of those, its chance of failure for each second is:\n"
        )?;
    }
    parts
        .iter()
        .try_for_each(|(what, factor)| writeln!(out, "   x {factor:>5.2}  {what}"))?;
    if profile.reliability < 0.9 {
        writeln!(
            out,
            "\nIt is flaky, so its failures count for {:.0}% only.",
            100.0 * profile.reliability
        )?;
    }
    Ok(())
}

pub fn dot(out: &mut impl Write, analysis: &Analysis, target: NodeId) -> Result<()> {
    let mut path = DiGraph::new();
    let nodes: Vec<_> = steps(analysis, target)
        .into_iter()
        .map(|step| path.add_node(step.name))
        .collect();
    path.extend_with_edges(nodes.windows(2).map(|pair| (pair[1], pair[0], "")));
    write_dot(out, &path)
}
