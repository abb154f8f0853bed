//! Puts a simulation's advice into words: the setting to use, or why there is none.

use crate::replay::simulation::{Advice, Recommendation, Simulation};
use crate::report::estimates::percent;
use crate::report::page::Section;
use crate::report::text::count;

/// Makes the conclusion of the report, with the lines for `tapsel.toml` if there are any.
pub fn advice_section(simulation: &Simulation) -> Section {
    let advice = &simulation.advice;
    let Some(recommendation) = &advice.recommendation else {
        return Section::conclusion("Advice", explain_no_recommendation(simulation));
    };
    let mut section = Section::conclusion("Advice", explain_recommendation(advice, recommendation));
    if advice.simulated && !recommendation.toml.is_empty() {
        section
            .snippet
            .push("# From simulated results. Confirm it on real ones.".to_owned());
    }
    section.snippet.extend_from_slice(&recommendation.toml);
    section
}

/// Says why no setting is recommended.
fn explain_no_recommendation(simulation: &Simulation) -> String {
    let advice = &simulation.advice;
    let target = percent(advice.recall_target);
    let changelists = count(advice.changelists as usize, "changelist");
    if simulation.results == 0 && !advice.simulated {
        "There is too little evidence: with no results, nothing shows what a setting would miss. \
         Record some with `tapsel test` or `tapsel results import`, or try invented ones with \
         `--simulate`."
            .to_owned()
    } else if advice.breaking_changelists < advice.needed {
        format!(
            "There is too little evidence: {} of the last {changelists} broke a test, and a recall \
             of {target} takes {} to judge. Keep running all that is affected, and replay more \
             history.",
            advice.breaking_changelists, advice.needed
        )
    } else {
        format!(
            "No setting is known to have reached a recall of {target} on the last {changelists}."
        )
    }
}

/// Says which setting is recommended, and how it did.
fn explain_recommendation(advice: &Advice, recommendation: &Recommendation) -> String {
    let target = percent(advice.recall_target);
    let changelists = count(advice.changelists as usize, "changelist");
    if recommendation.toml.is_empty() {
        return format!(
            "Keep running all that is affected. Nothing cheaper reached a recall of {target} on \
             the last {changelists}."
        );
    }
    let name = &recommendation.name;
    let cut = &recommendation.cut;
    let saved = percent(recommendation.saved_against_affected);
    let caught = percent(recommendation.recall.value);
    let interval = match recommendation.recall.interval {
        Some([low, high]) => format!(" (likely {} to {})", percent(low), percent(high)),
        None => String::new(),
    };
    format!(
        "Of the settings that reached a recall of {target} on the last {changelists}, the cheapest \
         is `{name}` with `--cut {cut}`. It caught {caught} of the breakages{interval}, and cost \
         {saved} less than running all that is affected at each commit. For `tapsel.toml`:"
    )
}
