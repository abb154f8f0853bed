//! What the options of an invocation say about how much of its tests ran.
//!
//! Bazel reports its options with the rc files and configs expanded, each as `--name=value`. They can hold secrets, so
//! only the few that narrow a run are kept, and only in memory.

/// Variables by which common test frameworks run only some cases.
const FILTER_VARIABLES: [&str; 5] = [
    "TESTBRIDGE_TEST_ONLY",
    "GTEST_FILTER",
    "PYTEST_ADDOPTS",
    "TEST_TOTAL_SHARDS",
    "GTEST_TOTAL_SHARDS",
];

/// The options that leave out cases of a test, or tests of a wildcard.
#[derive(Clone, Default)]
pub struct RunFilters {
    has_test_filter: bool,
    /// The variables of [`FILTER_VARIABLES`] that are set for the tests.
    filter_variables: Vec<&'static str>,
    /// The values of `--test_arg`. Any of them may select cases.
    test_arguments: Vec<String>,
    /// The entries of `--test_tag_filters`.
    pub tags: Vec<String>,
    /// The names of the options that choose tests by size, timeout or language.
    other_target_filters: Vec<String>,
    has_build_tag_filter: bool,
    builds_tests_only: bool,
}

impl RunFilters {
    /// Reads Bazel's expanded options. The last value of an option counts, and an empty one turns it off.
    pub fn parse(options: &[String]) -> Self {
        let mut filters = Self::default();
        for option in options {
            // A boolean option stays as it was written.
            let (name, value) = option.split_once('=').unwrap_or((option, "true"));
            match name {
                "--test_filter" => filters.has_test_filter = !value.is_empty(),
                "--test_arg" => filters.test_arguments.push(value.into()),
                "--test_env" | "--action_env" => filters.set_variable(value),
                "--test_tag_filters" => {
                    let tags = value.split(',').filter(|tag| !tag.is_empty());
                    filters.tags = tags.map(String::from).collect();
                }
                "--test_size_filters" | "--test_timeout_filters" | "--test_lang_filters" => {
                    filters.other_target_filters.retain(|other| other != name);
                    if !value.is_empty() {
                        filters.other_target_filters.push(name.into());
                    }
                }
                "--build_tag_filters" => filters.has_build_tag_filter = !value.is_empty(),
                "--build_tests_only" => {
                    filters.builds_tests_only = !["0", "false", "no"].contains(&value);
                }
                "--nobuild_tests_only" => filters.builds_tests_only = false,
                _ => {}
            }
        }
        filters
    }

    /// Notes a setting such as `NAME=value`. With no value the tests inherit the variable, which may then hold anything.
    fn set_variable(&mut self, setting: &str) {
        let (name, is_cleared) = match setting.split_once('=') {
            Some((name, value)) => (name, value.is_empty()),
            None => (setting, false),
        };
        if let Some(known) = FILTER_VARIABLES.into_iter().find(|known| *known == name) {
            self.filter_variables.retain(|other| *other != known);
            if !is_cleared {
                self.filter_variables.push(known);
            }
        }
    }

    /// Disregards the test arguments that the user vouches for. An entry such as `--color` also covers `--color=yes`.
    pub fn allow_arguments(&mut self, allowed: &[String]) {
        self.test_arguments.retain(|argument| {
            let name = argument.split('=').next().unwrap_or_default();
            !allowed
                .iter()
                .any(|entry| entry == argument || entry == name)
        });
    }

    /// Names the option by which tests may have run only some of their cases, if there is one.
    pub fn case_filter(&self) -> Option<&'static str> {
        if self.has_test_filter {
            Some("--test_filter")
        } else if !self.test_arguments.is_empty() {
            Some("--test_arg")
        } else {
            self.filter_variables.first().copied()
        }
    }

    /// Whether Bazel may have passed over targets that are no tests, without a word.
    pub fn skips_builds(&self) -> bool {
        self.has_build_tag_filter || self.builds_tests_only
    }

    /// Whether tests were chosen by their size, timeout or language.
    pub fn has_other_target_filters(&self) -> bool {
        !self.other_target_filters.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(options: &str) -> RunFilters {
        RunFilters::parse(&Vec::from_iter(options.split(' ').map(String::from)))
    }

    #[test]
    fn the_last_value_of_an_option_counts() {
        for (options, filter) in [
            ("--keep_going --test_env=LANG=C", None),
            ("--test_filter=a", Some("--test_filter")),
            ("--test_filter=a --test_filter=", None),
            ("--test_arg=-k --test_filter=", Some("--test_arg")),
            ("--test_env=GTEST_FILTER", Some("GTEST_FILTER")),
            ("--test_env=GTEST_FILTER=a --test_env=GTEST_FILTER=", None),
        ] {
            assert_eq!(parse(options).case_filter(), filter, "{options}");
        }
        let filters = parse("--test_tag_filters=a --test_tag_filters=-b,c --test_size_filters=");
        assert_eq!(filters.tags, ["-b", "c"]);
        assert!(!filters.has_other_target_filters());
        assert!(parse("--build_tests_only").skips_builds());
        assert!(!parse("--build_tests_only --build_tests_only=0").skips_builds());
        assert!(parse("--test_lang_filters=go").has_other_target_filters());
    }

    #[test]
    fn only_the_arguments_that_are_vouched_for_are_disregarded() {
        let mut filters = parse("--test_arg=-test.v --test_arg=--color=yes");
        filters.allow_arguments(&["--color".into(), "-test".into()]);
        assert_eq!(filters.case_filter(), Some("--test_arg"));
        filters.allow_arguments(&["-test.v".into()]);
        assert_eq!(filters.case_filter(), None);
    }
}
