//! Puts the page of insights together.

use super::outcomes::{distances_section, frequency_section, outcomes_section, records_section};
use super::rates::transition_rate_sections;
use super::savings::{
    edges_section, files_section, sentence, splits_section, targets_section, tests_section,
};
use crate::replay::insights::Insights;
use crate::report::page::Page;
use crate::report::text::count;

/// Lays out the report. With no results, it has only the sections that the graph alone gives.
pub fn page(insights: &Insights) -> Page {
    let title = "What affects and breaks the tests of";
    let mut page = Page::for_range("insights", title, &insights.range);
    page.answer = Some(sentence(insights));
    page.lead += &format!(
        " The last has {}. The store has {} for them.",
        count(insights.tests, "test"),
        count(insights.results, "result")
    );
    if insights.results == 0 {
        let caveat = "With no results, every test counts the same and nothing shows what breaks \
                      them. Record some with `tapsel test` or `tapsel results import`.";
        page.caveat = Some(caveat.to_owned());
    }
    page.warnings.clone_from(&insights.warnings);

    page.sections.extend(edges_section(insights));
    page.sections.extend(splits_section(insights));
    page.sections.extend(files_section(insights));
    page.details.extend(targets_section(insights));
    page.details.extend(tests_section(insights));
    page.details.push(frequency_section(insights));
    if insights.results > 0 {
        page.details.push(records_section(insights));
    }
    page.details.extend(outcomes_section(&insights.outcomes));
    page.details.extend(distances_section(insights));
    if insights.transition_rates.overall.chance.is_some() {
        let rates = transition_rate_sections(&insights.transition_rates);
        page.details.extend(rates);
    }
    page
}
