//! The table of how early each setting ran the tests that failed.

use itertools::Itertools;

use crate::replay::metrics::{BuildMetrics, FailureMetrics, Summary, median};
use crate::report::estimates::{
    INTERVAL_MEANING, TimeColumn, optional, plain, three_decimals, with_interval,
};
use crate::report::page::{Badge, Row, Section};
use crate::report::text::{count, decimal};

/// How one setting ordered its builds.
pub struct Order<'a> {
    pub name: String,
    pub badge: Badge,
    pub builds: &'a [BuildMetrics],
}

/// Makes the table, with the best order first. `build` is the word for one run of many tests.
///
/// Returns `None` if nothing failed.
pub fn order_section(orders: &[Order], build: &str) -> Option<Section> {
    let mut summaries = Vec::new();
    for order in orders {
        let summary = Summary::new(order.builds);
        if let Some(apfdc) = summary.all_failures.apfdc {
            summaries.push((order, summary, apfdc));
        }
    }
    summaries.sort_by(|left, right| right.2.value.total_cmp(&left.2.value));
    let failed_builds = summaries.iter().map(|row| row.1.all_failures.failed_builds);
    let over = match failed_builds.minmax().into_option()? {
        (fewest, most) if fewest == most => format!("the {}", count(most, build)),
        (fewest, most) => format!("each setting's {fewest} to {}", count(most, build)),
    };

    let median_wait = |order: &Order| median_of(order.builds, |failed| failed.seconds_to_first);
    let times = TimeColumn::new(orders.iter().map(median_wait));
    let mut rows = Vec::new();
    for (order, summary, apfdc) in &summaries {
        let all = &summary.all_failures;
        let cells = [
            order.name.clone(),
            with_interval(Some(*apfdc), three_decimals),
            optional(median_of(order.builds, |it| it.apfdc), three_decimals),
            plain(summary.new_failures.apfdc, three_decimals),
            plain(all.apfd, three_decimals),
            times.cell(all.seconds_to_first_failure.map(|mean| mean.value)),
            times.cell(median_wait(order)),
            plain(all.rank_of_first_failure, |rank| decimal(rank, 1)),
        ];
        let row = Row::new(cells).badge(order.badge);
        rows.push(row.bar(Some(apfdc.value), apfdc.interval));
    }
    let note = format!("Over {over} in which a test failed. Skipped tests count as run last.");
    let titles = [
        "Setting",
        ">Mean APFDc",
        ">Median",
        ">New only",
        ">Mean APFD",
        ">Mean wait",
        ">Median wait",
        ">Mean rank",
    ];
    let apfdc_meaning = format!(
        "The share of a {build}'s test time that is still to come when a failing test runs. Near 1, \
         failures come first, and chance gives 0.5. {INTERVAL_MEANING}"
    );
    let section = Section::new("How early failures come", note)
        .table(titles, rows)
        .explain("Mean APFDc", apfdc_meaning)
        .explain("Median", "The median APFDc.")
        .explain(
            "New only",
            "The mean APFDc of the tests that were not already failing.",
        )
        .explain(
            "Mean APFD",
            "As APFDc, but it counts tests and ignores their durations.",
        )
        .explain(
            "Mean wait",
            "The test time until the first failing test has ended.",
        )
        .explain("Median wait", "The median of the same.")
        .explain(
            "Mean rank",
            "The place of the first failing test in the order.",
        );
    Some(section)
}

/// Lists the test time until the first failure, for the builds in which one ran. It is sorted.
pub fn first_failure_times(builds: &[BuildMetrics]) -> Vec<f64> {
    let failures = builds.iter().map(|build| build.all_failures);
    let found = failures.filter(|failures| failures.caught > 0);
    let seconds = found.map(|failures| failures.seconds_to_first);
    seconds.sorted_by(f64::total_cmp).collect()
}

/// Returns the median of a measure over the builds that had a failure.
fn median_of(builds: &[BuildMetrics], measure: fn(FailureMetrics) -> f64) -> Option<f64> {
    let failures = builds.iter().map(|build| build.all_failures);
    let failed = failures.filter(|failures| failures.failures > 0);
    median(&failed.map(measure).sorted_by(f64::total_cmp).collect_vec())
}
