//! Reads a file as results and as changes.

#![no_main]

use tapsel::internals::csv::{DateOrder, DecimalMark, Options, read_changes, read_results};
use tapsel_fuzz::{assert_export_keeps, saved};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = Options {
        date_order: [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)][input.len() % 3],
        decimal_mark: [None, None, Some(DecimalMark::Comma), Some(DecimalMark::Point)][input.len() % 4],
        time_zone: None,
    };
    let (path, mut results) = (saved("input.csv", input), Vec::new());
    let outcomes = [
        read_results(&path, &options, &mut |run, outcome| Ok(results.push((run.clone(), outcome.clone())))),
        read_changes(&path, &options, &mut |_| Ok(())),
    ];
    for problem in outcomes.into_iter().filter_map(Result::err) {
        assert!(!problem.hint.is_empty() && problem.message.len() < 2000, "{problem}");
    }
    assert_export_keeps(&results);
});
