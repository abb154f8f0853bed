//! Reads one `<testsuite>`, and works out what its cases come to.
//!
//! Two things depend on the framework. A case that stands twice is a retry in some, and two tests with one title in
//! others. And some give every suite the same name, so that only the cases' classes tell their reports apart.

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use quick_xml::events::BytesStart;

use super::attributes::{self, Parsed};
use super::case::Case;
use super::summary::Summary;
use crate::results::outcome::Status;

/// Names of suites that say nothing about the tests in them: the defaults of frameworks, in lower case.
const GENERIC_NAMES: [&str; 22] = [
    "(empty)",
    "command line suite",
    "command line test",
    "default suite",
    "default test",
    "jest tests",
    "junit jupiter",
    "junit platform suite",
    "junit vintage",
    "minitest",
    "mocha tests",
    "nose2-junit",
    "nosetests",
    "pytest",
    "root suite",
    "rspec",
    "surefire suite",
    "test",
    "tests",
    "testsuite",
    "unittest",
    "vitest tests",
];

/// A `<testsuite>` or `<testsuites>` whose closing tag has not been read yet.
pub struct OpenSuite {
    name: String,
    time: Option<Timestamp>,
    is_from_pytest: bool,
    totals: StatedTotals,
    pub has_suites: bool,
    /// Whether a `<failure>` or an `<error>` stands in the suite itself, outside any case.
    pub has_own_failure: bool,
    /// Its own cases, without those of the suites inside it.
    pub cases: Vec<Case>,
}

/// What a suite's attributes state. They cover the suites inside it too.
struct StatedTotals {
    tests: Option<usize>,
    /// Failures and errors.
    failed: usize,
    /// Skipped and disabled tests.
    skipped: usize,
    seconds: Option<f64>,
}

/// A suite that has been read whole.
pub struct Suite {
    /// Empty if the suite has none.
    pub name: String,
    pub summary: Summary,
    /// The summary of each class of cases, if the suite's name is generic. Otherwise empty.
    pub classes: Vec<(String, Summary)>,
}

impl StatedTotals {
    fn read(tag: &BytesStart) -> Parsed<StatedTotals> {
        let sum = |one: &str, other: &str| -> Parsed<usize> {
            let one = attributes::count(tag, one)?.unwrap_or(0);
            let other = attributes::count(tag, other)?.unwrap_or(0);
            Ok(one.saturating_add(other))
        };
        Ok(StatedTotals {
            tests: attributes::count(tag, "tests")?,
            failed: sum("failures", "errors")?,
            skipped: sum("skipped", "disabled")?,
            seconds: attributes::seconds(tag)?,
        })
    }

    /// The status of a suite that lists no case and counts no failure. Nothing shows that a test passed in it.
    fn status_without_cases(&self) -> Status {
        match self.tests {
            None | Some(0) => Status::Unknown,
            Some(tests) if self.skipped >= tests => Status::Skipped,
            Some(_) => Status::Incomplete,
        }
    }
}

impl OpenSuite {
    /// Starts a suite from its opening tag. `parent` is the suite around it.
    pub fn open(
        tag: &BytesStart,
        parent: Option<&OpenSuite>,
        zone: &TimeZone,
    ) -> Parsed<OpenSuite> {
        let name = attributes::text(tag, "name")?;
        attributes::check_name(&name)?;
        // A project may rename pytest's suite, but not the `<testsuites>` around it.
        let mut is_from_pytest = name == "pytest" || name == "pytest tests";
        let mut time = attributes::timestamp(tag, zone)?;
        if let Some(parent) = parent {
            is_from_pytest |= parent.is_from_pytest;
            time = time.or(parent.time);
        }
        Ok(OpenSuite {
            name,
            time,
            is_from_pytest,
            totals: StatedTotals::read(tag)?,
            has_suites: false,
            has_own_failure: false,
            cases: Vec::new(),
        })
    }

    /// Sums the suite up. Returns nothing for one that is empty, or only holds other suites.
    pub fn close(self) -> Parsed<Option<Suite>> {
        let tests = self.merge_repeats();
        let mut summary = Summary {
            time: self.time,
            ..Summary::default()
        };
        for (_, test) in &tests {
            summary.add(test);
        }
        let failed_outside_cases = self.failed_outside_cases();
        if failed_outside_cases {
            summary.raise(Status::Failed);
        }
        if !self.has_suites {
            summary.seconds = self.totals.seconds.or(summary.seconds);
            if tests.is_empty() {
                summary.raise(self.totals.status_without_cases());
            }
        }
        if summary.status == Status::Unknown {
            return Ok(None);
        }

        let mut classes = Vec::new();
        if self.has_generic_name() {
            classes = self.by_class(&tests)?;
        }
        if let [(_, only)] = classes.as_mut_slice() {
            *only = summary;
        } else if failed_outside_cases && !classes.is_empty() {
            // The failure is no one class's, and must not be lost.
            classes.push((self.name.clone(), summary));
        }
        Ok(Some(Suite {
            name: self.name,
            summary,
            classes,
        }))
    }

    /// Returns each distinct case, with the summary of all the elements that have its class and name.
    fn merge_repeats(&self) -> Vec<(&Case, Summary)> {
        let mut by_name: IndexMap<(&str, &str), Vec<&Case>> = IndexMap::new();
        for case in &self.cases {
            by_name
                .entry((&case.class, &case.name))
                .or_default()
                .push(case);
        }
        let mut tests = Vec::new();
        for repeats in by_name.into_values() {
            let mut summary = Summary::default();
            for case in &repeats {
                summary.add(&case.summary);
            }
            if self.passed_on_retry(&repeats) {
                summary.status = Status::Flaky;
                summary.attempt = repeats.len() as u32;
            }
            tests.push((repeats[0], summary));
        }
        tests
    }

    /// Whether elements with one class and name are attempts of one test, of which the last passed.
    fn passed_on_retry(&self, repeats: &[&Case]) -> bool {
        let [earlier @ .., last] = repeats else {
            return false;
        };
        if earlier.is_empty() || last.name.is_empty() || last.summary.status != Status::Passed {
            return false;
        }
        if earlier
            .iter()
            .any(|case| case.summary.status == Status::Failed)
        {
            // Only where names are unique. In Jest, Mocha or JUnit 5 two tests may share a title.
            return self.is_from_pytest || last.has_go_name();
        }
        // pytest-rerunfailures writes a failed attempt as if it had passed, but leaves it out of the count of tests.
        // Subtests raise that count, so for pytest any difference is a sign.
        let all_passed = earlier
            .iter()
            .all(|case| case.summary.status == Status::Passed);
        let listed = self.cases.len();
        match self.totals.tests {
            Some(counted) if counted < listed => all_passed,
            counted => all_passed && self.is_from_pytest && counted != Some(listed),
        }
    }

    /// Whether the suite failed in a way that no case shows, as in its set-up.
    fn failed_outside_cases(&self) -> bool {
        if self.has_own_failure {
            return true;
        }
        let shown: usize = self.cases.iter().map(Case::failed_attempts).sum();
        // pytest counts each failed subtest, but writes them all into one case.
        if self.is_from_pytest && shown > 0 {
            return false;
        }
        !self.has_suites && self.totals.failed > shown
    }

    fn has_generic_name(&self) -> bool {
        // Parallel runners number their suites: rspec2.
        let name = self.name.to_lowercase();
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        self.is_from_pytest || name.is_empty() || GENERIC_NAMES.contains(&&*name) || stem == "rspec"
    }

    /// Adds up `tests` by their classes. Those that have none stay under the suite's name.
    fn by_class(&self, tests: &[(&Case, Summary)]) -> Parsed<Vec<(String, Summary)>> {
        let mut classes: IndexMap<String, Summary> = IndexMap::new();
        for (case, summary) in tests {
            let class = if !case.class.is_empty() {
                &case.class
            } else if self.is_from_pytest && !case.name.is_empty() {
                // pytest reports a module that it cannot import as a case of that name, with no class.
                &case.name
            } else {
                &self.name
            };
            attributes::check_name(class)?;
            let sum = classes.entry(class.clone()).or_default();
            sum.add(summary);
            sum.time = self.time;
        }
        Ok(classes.into_iter().collect())
    }
}
