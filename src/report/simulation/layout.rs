//! Puts the page of a simulation together.

use super::answer;
use super::details::{breakages_section, cost_section, detection_section, order_section};
use super::ranked::RankedSetting;
use crate::replay::simulation::Simulation;
use crate::report::co_changes::proxy_section;
use crate::report::comparison::choices;
use crate::report::distances::{AFFECTED_TESTS, distance_section};
use crate::report::page::Page;
use crate::report::text::{count, number, round_percent};

/// Lays out the report.
pub fn page(simulation: &Simulation) -> Page {
    let title = "What selecting tests would have saved in";
    let mut page = Page::for_range("replay", title, &simulation.range);
    let settings = RankedSetting::all(simulation);
    page.answer = Some(answer::sentence(simulation, &settings));
    page.caveat = caveat(simulation);
    page.warnings.clone_from(&simulation.warnings);
    page.sections.push(answer::section(simulation, &settings));
    page.details.push(cost_section(&settings));

    if simulation.affected_baseline().findings.is_some() {
        page.lead = format!("{} {}", page.lead, describe_window(simulation));
        page.choices = choices(&simulation.advice, "breakages", "changelist");
        page.details.extend(breakages_section(&settings));
        page.details.extend(detection_section(&settings));
        page.details.extend(order_section(&settings));
    }
    if simulation.simulated.is_some() {
        for section in page.sections.iter_mut().chain(&mut page.details) {
            section.title.push_str(" (simulated)");
        }
    }

    // These come from git and the graph, so they are real even when the results are not.
    let proxy = simulation.co_change_proxy.as_ref();
    page.details.extend(proxy.map(proxy_section));
    let note = format!(
        "It counts once for each of the {} that affects it.",
        count(simulation.range.changelists as usize, "changelist")
    );
    let distances = distance_section(&note, &[(AFFECTED_TESTS, &simulation.distances)]);
    page.details.extend(distances);
    page
}

/// Says which changelists the figures cover, and with which results.
fn describe_window(simulation: &Simulation) -> String {
    let mut text = String::new();
    let warmup = simulation.warmup_changelists;
    if warmup > 0 {
        text = format!(
            "Each setting learns from the first {}, and is judged on the other {}. ",
            number(warmup as usize),
            number((simulation.range.changelists - warmup) as usize)
        );
    }
    let workers = count(simulation.workers, "worker");
    if simulation.simulated.is_some() {
        format!("{text}Replayed on {workers}.")
    } else {
        let results = count(simulation.results, "stored result");
        format!("{text}Replayed with {results}, on {workers}.")
    }
}

/// Warns that the results are invented, or that there are none.
fn caveat(simulation: &Simulation) -> Option<String> {
    if let Some(model) = simulation.simulated {
        return Some(format!(
            "Simulated: every duration and outcome is invented, with seed {} and {} of the \
             changelists breaking a test, mostly a near one. Only the changelists and the tests \
             that they affect are real.",
            model.seed,
            round_percent(model.rate)
        ));
    }
    if simulation.results > 0 {
        return None;
    }
    let caveat = "No results are stored for these commits, so nothing shows what a setting would \
                  miss. Record some with `tapsel test` or `tapsel results import`, or try invented \
                  ones with `--simulate`.";
    Some(caveat.to_owned())
}
