//! The report of `tapsel replay A..B`.

mod advice;
mod charts;

use super::estimates::{percent, plain, with_margin};
use super::page::{Page, Section};
use super::{count, number, span};
use crate::replay::simulation::{Family, Findings, Score, Simulation};

pub fn page(simulation: &Simulation) -> Page {
    let mut page = Page::about(
        "replay",
        "What selecting tests would have saved in",
        &simulation.subject,
    );
    let (results, workers) = (
        count(simulation.results, "stored result"),
        count(simulation.workers, "worker"),
    );
    page.lead += &match simulation.simulated {
        Some(_) => format!(" Replayed on {workers}."),
        None if simulation.results == 0 => {
            " There are no stored results at these commits, so this is cost alone.".into()
        }
        None => format!(" Replayed with {results}, on {workers}."),
    };
    page.caveat = simulation.simulated.map(|faults| {
        format!(
            "Simulated: every duration and outcome is invented, with seed {} and {} of the changelists breaking a \
             test, mostly a near one. Only the changelists and the tests that they affect are real.",
            faults.seed,
            percent(faults.rate)
        )
    });
    page.warnings.clone_from(&simulation.warnings);
    let scores = &simulation.settings[..];
    let mut sections = charts::all(simulation);
    sections.push(cost(scores));
    if scores[0].findings.is_some() {
        sections.extend([findings(scores), order(scores)]);
    }
    sections.push(advice::section(simulation));
    let mark = if simulation.simulated.is_some() {
        " (simulated)"
    } else {
        ""
    };
    sections
        .iter_mut()
        .for_each(|section| section.title += mark);
    page.sections = sections;
    page.sections
        .extend(charts::distances(&simulation.distances));
    tiles(&mut page, simulation, mark);
    page
}

fn tiles(page: &mut Page, simulation: &Simulation, mark: &str) {
    let (affected, changelists) = (
        &simulation.settings[1],
        simulation.subject.changelists as usize,
    );
    page.tile(
        number(affected.test_runs / changelists),
        "tests are affected by the average changelist",
    );
    page.tile(
        share(affected.saved_against_everything),
        format!("saved by running only those{mark}"),
    );
    if let Some(Findings { breakages, .. }) = &affected.findings {
        page.tile(number(breakages.total()), format!("breakages{mark}"));
    } else if let Some(distance) = simulation.distances.quantile(0.5) {
        page.tile(
            count(distance as usize, "edge"),
            "or fewer from the change to half of those tests",
        );
    }
    let milestones = simulation
        .settings
        .iter()
        .find(|it| it.family == Family::Affected && it.cut != affected.cut);
    if let Some(choice) = &simulation.advice.choice {
        page.tile(
            percent(choice.saved_against_affected),
            format!("more saved by following the advice{mark}"),
        );
    } else if let Some(score) = milestones {
        page.tile(
            share(score.saved_against_affected),
            format!(
                "more saved by testing in milestones (--cut {}){mark}",
                score.cut
            ),
        );
    }
}

fn cost(scores: &[Score]) -> Section {
    let unit = if scores[0].test_seconds.is_some() {
        "test time"
    } else {
        "test runs"
    };
    let note = format!(
        "Savings are in {unit}, against running the affected tests or every test at each commit, with no cache. \
         A round is a commit or a milestone that ran a test."
    );
    let rows = scores.iter().map(|it| {
        [
            it.name.clone(),
            it.cut.clone(),
            number(it.rounds),
            number(it.test_runs),
            it.test_seconds.map_or("-".into(), span),
            share(
                it.saved_against_affected
                    .filter(|_| it.family != Family::Everything),
            ),
            share(it.saved_against_everything),
        ]
    });
    let titles = [
        "Setting",
        "Cut",
        ">Rounds",
        ">Test runs",
        ">Test time",
        ">Saved on affected",
        ">Saved on everything",
    ];
    Section::new("Cost", note).table(titles, rows)
}

fn findings(scores: &[Score]) -> Section {
    let note = "Caught is at the breaking changelist, or at its milestone. Unknown is where the test would have run on \
                inputs that have no result. Detection is the median time from the commit to the test's end, and \
                suspects the mean number of changelists to choose among. Fixes are caught/late/missed/unknown.";
    let rows = with_findings(scores).map(|(score, it)| {
        [
            score.name.clone(),
            score.cut.clone(),
            number(it.breakages.caught),
            number(it.breakages.late),
            number(it.breakages.missed),
            number(it.breakages.unknown),
            with_margin(it.recall, percent),
            it.median_seconds_to_detection.map_or("-".into(), span),
            it.mean_suspects
                .map_or("-".into(), |suspects| format!("{suspects:.1}")),
            format!(
                "{}/{}/{}/{}",
                it.fixes.caught, it.fixes.late, it.fixes.missed, it.fixes.unknown
            ),
        ]
    });
    let titles = [
        "Setting",
        "Cut",
        ">Caught",
        ">Late",
        ">Missed",
        ">Unknown",
        ">Recall",
        ">Detection",
        ">Suspects",
        ">Fixes",
    ];
    Section::new("Breakages", note).table(titles, rows)
}

fn order(scores: &[Score]) -> Section {
    let note = "Means over the rounds with a failure, in the waves of `tapsel test`. Within a wave the order is by \
                chance, and deferred tests count as last.";
    let rows = with_findings(scores)
        .filter(|(_, it)| it.order.all_failures.failures > 0)
        .map(|(score, it)| {
            let (all, new, area) = (&it.order.all_failures, &it.order.new_failures, |area| {
                format!("{area:.3}")
            });
            [
                score.name.clone(),
                score.cut.clone(),
                with_margin(all.apfdc, area),
                plain(all.apfd, area),
                plain(new.apfdc, area),
                plain(all.seconds_to_first_failure, span),
                plain(all.rank_of_first_failure, |rank| format!("{rank:.1}")),
            ]
        });
    let titles = [
        "Setting",
        "Cut",
        ">APFDc",
        ">APFD",
        ">APFDc of new failures",
        ">Test time to first",
        ">Rank",
    ];
    Section::new("Order", note).table(titles, rows)
}

fn with_findings(scores: &[Score]) -> impl Iterator<Item = (&Score, &Findings)> + Clone {
    scores
        .iter()
        .filter_map(|score| Some((score, score.findings.as_ref()?)))
}

fn share(share: Option<f64>) -> String {
    share.map_or("-".into(), percent)
}
