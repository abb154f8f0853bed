//! Puts the page of a simulation together: its lead, its headline figures and its sections.

use super::advice::advice_section;
use super::plots::{
    apfd_section, cutoff_section, detection_section, distance_section, tradeoff_section,
};
use super::tables::{breakages_section, cost_section, order_section, percent_cell};
use crate::replay::simulation::{SettingKind, Simulation};
use crate::report::co_changes::proxy_section;
use crate::report::estimates::percent;
use crate::report::page::Page;
use crate::report::text::{count, number};

/// Lays out the report.
pub fn page(simulation: &Simulation) -> Page {
    let title = "What selecting tests would have saved in";
    let mut page = Page::for_range("replay", title, &simulation.range);
    page.lead = format!("{} {}", page.lead, describe_results(simulation));
    page.warnings.clone_from(&simulation.warnings);

    // Every figure that depends on invented results carries this mark.
    let mut mark = "";
    if let Some(model) = simulation.simulated {
        mark = " (simulated)";
        page.caveat = Some(format!(
            "Simulated: every duration and outcome is invented, with seed {} and {} of the \
             changelists breaking a test, mostly a near one. Only the changelists and the tests \
             that they affect are real.",
            model.seed,
            percent(model.rate)
        ));
    }
    add_headlines(&mut page, simulation, mark);

    let scores = &simulation.settings;
    page.add_optional_section(cutoff_section(scores));
    page.add_optional_section(tradeoff_section(scores, simulation.advice.recall_target));
    page.add_optional_section(detection_section(scores));
    page.add_optional_section(apfd_section(scores));
    page.sections.push(cost_section(scores));
    if simulation.affected_baseline().findings.is_some() {
        page.sections.push(breakages_section(scores));
        page.sections.push(order_section(scores));
    }
    page.sections.push(advice_section(simulation));
    for section in &mut page.sections {
        section.title.push_str(mark);
    }
    // These come from git and the graph, so they are real even when the results are not.
    page.add_optional_section(simulation.co_change_proxy.as_ref().map(proxy_section));
    page.add_optional_section(distance_section(&simulation.distances));
    page
}

/// Says in a sentence which results the simulation had.
fn describe_results(simulation: &Simulation) -> String {
    let workers = count(simulation.workers, "worker");
    if simulation.simulated.is_some() {
        format!("Replayed on {workers}.")
    } else if simulation.results == 0 {
        "There are no stored results at these commits, so this is cost alone.".into()
    } else {
        let results = count(simulation.results, "stored result");
        format!("Replayed with {results}, on {workers}.")
    }
}

/// Adds up to four headline figures. `mark` ends the captions of those that depend on results.
fn add_headlines(page: &mut Page, simulation: &Simulation, mark: &str) {
    let affected = simulation.affected_baseline();
    page.add_headline(
        number(affected.test_runs / simulation.range.changelists as usize),
        "tests are affected by the average changelist",
    );
    page.add_headline(
        percent_cell(affected.saved_against_everything),
        format!("saved by running only those{mark}"),
    );

    if let Some(findings) = &affected.findings {
        page.add_headline(
            number(findings.breakages.total()),
            format!("breakages{mark}"),
        );
    } else if let Some(median) = simulation.distances.quantile(0.5) {
        page.add_headline(
            count(median as usize, "edge"),
            "or fewer from the change to half of those tests",
        );
    }

    let affected_in_milestones = simulation
        .settings
        .iter()
        .find(|score| score.kind == SettingKind::Affected && score.cut != affected.cut);
    if let Some(recommendation) = &simulation.advice.recommendation {
        page.add_headline(
            percent(recommendation.saved_against_affected),
            format!("more saved by following the advice{mark}"),
        );
    } else if let Some(score) = affected_in_milestones {
        page.add_headline(
            percent_cell(score.saved_against_affected),
            format!(
                "more saved by testing in milestones (--cut {}){mark}",
                score.cut
            ),
        );
    }
}
