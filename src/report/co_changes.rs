//! The output of `tapsel fit`, and the section on co-changes in that of `tapsel replay`.

use std::io::{Result, Write};

use super::estimates::{INTERVAL_MEANING, plain, three_decimals, with_interval};
use super::json::write_versioned;
use super::page::{Page, Section};
use super::text::{count, number, percent};
use crate::replay::co_changes::{CoChangeProxy, OrderQuality};
use crate::replay::fitting::{Fitting, Validation};
use crate::risk::RelevanceFeature;

/// What every report on co-changes must say.
const PROXY_CAVEAT: &str = "This is a proxy: the tests that a commit edited stand in for those \
                            that it would have broken, and are easier to find than real failures.";

/// Writes a fit as a versioned JSON document.
pub fn fitting_json(out: &mut impl Write, fitting: &Fitting) -> Result<()> {
    write_versioned(out, fitting)
}

/// Lays a fit out as tables.
pub fn fitting_page(fitting: &Fitting) -> Page {
    let held_out = match fitting.repositories.len() {
        1 => "The newest co-changes are judged, by a fit on the older ones.",
        _ => "Each repository is judged by a fit on the others.",
    };
    let note = "APFD, and the share of the edited tests in the first tenth of the order.";
    let titles = [
        "Repository",
        ">Commits",
        ">Distance alone",
        ">Current weights",
        ">Fitted",
    ];
    let validations = fitting.repositories.iter().map(validation_row);
    let weights = RelevanceFeature::ALL.map(|feature| {
        [
            feature.name().into(),
            format!("{:.3}", fitting.weights.of(feature)),
        ]
    });
    let weights_note = "Fitted on all co-changes. --output writes them to a file for --weights.";
    Page {
        lead: held_out.into(),
        caveat: Some(PROXY_CAVEAT.into()),
        sections: vec![
            Section::new("Order", note).table(titles, validations),
            Section::new("Weights", weights_note).table(["Feature", ">Weight"], weights),
        ],
        ..Page::default()
    }
}

fn validation_row(validation: &Validation) -> [String; 5] {
    let both_measures = |quality: OrderQuality| {
        let recall = plain(quality.recall_in_first_tenth, percent);
        format!("{}, {recall:>6}", plain(quality.apfd, three_decimals))
    };
    [
        validation.repository.clone(),
        number(validation.commits),
        both_measures(validation.distance),
        both_measures(validation.current),
        both_measures(validation.fitted),
    ]
}

/// Compares the order that needs no results with the order by distance.
pub fn proxy_section(proxy: &CoChangeProxy) -> Section {
    let note = format!(
        "In {} that edited both code and tests, how early the code alone would have put those \
         tests. {PROXY_CAVEAT}",
        count(proxy.commits, "changelist")
    );
    let row = |name: &str, quality: OrderQuality| {
        [
            name.into(),
            with_interval(quality.apfd, three_decimals),
            with_interval(quality.recall_in_first_tenth, percent),
        ]
    };
    let rows = [
        row("history-free", proxy.history_free),
        row("distance", proxy.distance),
    ];
    let policy =
        "`history-free` is tapsel's order with no results, and `distance` puts the nearest first.";
    let apfd = format!(
        "The share of the affected tests that come after an edited one. Near 1, the edited tests come \
         first, and chance gives 0.5. {INTERVAL_MEANING}"
    );
    Section::new("The order with no results (proxy)", note)
        .table(["Policy", ">Mean APFD", ">In the first tenth"], rows)
        .explain("Policy", policy)
        .explain("Mean APFD", apfd)
        .explain(
            "In the first tenth",
            "The share of the edited tests in the first tenth of the order.",
        )
}
