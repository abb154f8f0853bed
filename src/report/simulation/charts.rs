//! The charts of a replay.

use itertools::Itertools;

use super::with_findings;
use crate::replay::Distances;
use crate::replay::simulation::{Family, Score, Simulation};
use crate::report::charts::{self, MAX_LINES};
use crate::report::estimates::percent;
use crate::report::page::{Axis, Plot, Point, Section};

const FAMILIES: [(Family, &str); 6] = [
    (Family::Distance, "distance cutoffs"),
    (Family::Budget, "budgets"),
    (Family::Recall, "recall targets"),
    (Family::Policy, "policies"),
    (Family::Affected, "all that is affected"),
    (Family::Mixed, "combinations"),
];

/// Those that there are figures for.
pub fn all(
    Simulation {
        settings, advice, ..
    }: &Simulation,
) -> Vec<Section> {
    let rounds =
        with_findings(settings).map(|(score, findings)| (title(score), &findings.rounds[..]));
    let charts = [
        savings(settings),
        trade(settings, advice.recall_target),
        detection(settings),
        charts::apfd(rounds),
    ];
    charts.into_iter().flatten().collect()
}

pub fn distances(pairs: &Distances) -> Option<Section> {
    let note = "Each changelist with each test that it affects, by the fewest edges from a changed file to the test.";
    Some(
        Section::new("How far the affected tests are", note)
            .plot(charts::histogram(&[("pairs", pairs)])?),
    )
}

fn title(score: &Score) -> String {
    if score.cut == "commit" {
        score.name.clone()
    } else {
        format!("{}, cut {}", score.name, score.cut)
    }
}

fn savings(scores: &[Score]) -> Option<Section> {
    let cutoffs = scores
        .iter()
        .filter(|score| score.family == Family::Distance);
    let points = cutoffs.filter_map(|score| {
        let (x, y) = (
            f64::from(score.max_distance?),
            score.saved_against_affected?,
        );
        Some((
            &score.cut,
            Point {
                x,
                y,
                label: String::new(),
                tip: format!("{}: {} saved", title(score), percent(y)),
            },
        ))
    });
    let points = points.collect_vec();
    let farthest = points.iter().map(|(_, point)| point.x as u32).max()?;
    let unit = if scores[0].test_seconds.is_some() {
        "Test time saved"
    } else {
        "Test runs saved"
    };
    let saved = Axis::shares(unit, points.iter().map(|(_, point)| point.y));
    let mut plot = Plot::new(Axis::numbers("Cutoff (--max-distance)", farthest), saved);
    for cut in points.iter().map(|(cut, _)| *cut).unique() {
        let own = points
            .iter()
            .filter(|(other, _)| *other == cut)
            .map(|(_, point)| point.clone());
        plot.dots(
            &format!("cut {cut}"),
            own.sorted_by_key(|point| point.x as u32).collect(),
            true,
        );
    }
    let note = "What leaving out the tests beyond each distance saves, against running all that is affected.";
    Some(Section::new("Savings against cutoff", note).plot(plot))
}

fn trade(scores: &[Score], target: f64) -> Option<Section> {
    // A policy that only orders would hide behind the dot of all that is affected.
    let only_orders =
        |it: &Score| it.family == Family::Policy && it.saved_against_affected < Some(1e-9);
    let points = with_findings(scores)
        .filter(|(it, _)| it.family != Family::Everything && !only_orders(it))
        .filter_map(|(score, it)| {
            let (x, y) = (score.saved_against_affected?, it.recall?.value);
            let label = score
                .name
                .split_once('=')
                .filter(|_| score.family.has_one_limit())
                .unwrap_or_default()
                .1
                .into();
            Some((
                score.family,
                Point {
                    label,
                    ..charts::bargain(&title(score), x, y)
                },
            ))
        });
    let points = Some(points.collect_vec()).filter(|points| !points.is_empty())?;
    let saved = Axis::shares(
        "Saved, against all that is affected",
        points.iter().map(|(_, point)| point.x),
    );
    let caught = Axis::high_shares(
        "Breakages caught",
        points.iter().map(|(_, point)| point.y).chain([target]),
    );
    let mut plot = Plot::new(saved, caught).goal(target);
    for (family, name) in FAMILIES {
        let own = points
            .iter()
            .filter(|(other, _)| *other == family)
            .map(|(_, point)| point.clone())
            .collect_vec();
        if !own.is_empty() {
            plot.dots(name, own, false);
        }
    }
    let note = format!(
        "Each dot is a setting, and the best are at the top right. The dashed line is the target of {}.",
        percent(target)
    );
    Some(Section::new("Recall against time saved", note).plot(plot))
}

/// Of each family at each kind of cut, the setting in the middle.
fn detection(scores: &[Score]) -> Option<Section> {
    let all = with_findings(scores).collect_vec();
    let kinds = all
        .iter()
        .map(|(score, _)| (score.family as u8, &score.cut))
        .unique();
    let chosen = kinds.take(MAX_LINES).map(|kind| {
        let own = all
            .iter()
            .filter(|(score, _)| (score.family as u8, &score.cut) == kind)
            .collect_vec();
        let (score, it) = own[own.len() / 2];
        (title(score), it.delays.clone(), it.breakages.total())
    });
    let note = "The share of the breakages that a setting had found, by the time since the commit that caused each. \
                Waiting for a worker or for a milestone counts.";
    let plot = charts::found("Time since the commit", "Breakages found", chosen.collect())?;
    Some(Section::new("Faults found against time", note).plot(plot))
}
