//! Relevance on worked examples.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::paths::ChangedDirectories;
use super::*;
use crate::label::{Label, RepoPath};
use crate::risk::text::Identifiers;

/// Gives every edit one text, and each source a text of its own. It counts the sources it is asked
/// for.
#[derive(Default)]
struct FakeReader {
    edit: &'static str,
    sources: Vec<(&'static str, &'static str)>,
    reads: AtomicUsize,
}

impl SourceReader for FakeReader {
    fn test_source(&self, path: &str) -> Option<Identifiers> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let (_, text) = self.sources.iter().find(|(name, _)| *name == path)?;
        Some(Identifiers::in_text(text.as_bytes()))
    }

    fn edit(&self, _path: &str) -> Option<Identifiers> {
        Some(Identifiers::in_text(self.edit.as_bytes()))
    }
}

/// Measures tests at one distance that have one source each, for a change to `net/http.cc`.
fn measure(sources: &[&str], reader: &FakeReader) -> Vec<Relevance> {
    let tests = sources.iter().map(|path| TestFacts {
        label: Label::new(path),
        distance: 2,
        walk: 0.0,
    });
    let tests: Vec<TestFacts> = tests.collect();
    measure_relevance(
        &["net/http.cc".into()],
        &tests,
        &TestSources {
            paths: sources.iter().map(|path| path.to_string()).collect(),
            of_tests: (0..sources.len()).map(|index| vec![index]).collect(),
        },
        &[],
        reader,
        &RelevanceWeights::default(),
    )
}

#[test]
fn a_rare_identifier_counts_and_one_that_all_share_hardly_does() {
    let reader = FakeReader {
        edit: "return parse_header(value);",
        sources: vec![
            ("a/a.cc", "TestParseHeader return"),
            ("a/b.cc", "return"),
            ("a/c.cc", "return"),
        ],
        ..FakeReader::default()
    };
    let measured = measure(&["a/a.cc", "a/b.cc", "a/c.cc", "a/unreadable.cc"], &reader);
    let exclusive = measured
        .iter()
        .map(|test| test.features[RelevanceFeature::ExclusiveIdentifiers]);
    assert_eq!(exclusive.collect::<Vec<_>>(), [1.0, 0.25, 0.25, 0.0]);
    assert!(measured[0].hundredths > measured[1].hundredths);
}

#[test]
fn only_the_likeliest_sources_are_read() {
    let reader = FakeReader {
        edit: "parse_header",
        sources: vec![("net/http_test.cc", "parse_header")],
        ..FakeReader::default()
    };
    let others: Vec<String> = (0..500).map(|number| format!("app/t{number}.cc")).collect();
    let mut sources: Vec<&str> = others.iter().map(String::as_str).collect();
    sources.push("net/http_test.cc");
    let measured = measure(&sources, &reader);
    assert_eq!(reader.reads.into_inner(), 96);
    assert!(measured[500].features[RelevanceFeature::Identifiers] > 0.0);
}

#[test]
fn a_directory_is_near_its_mirror() {
    let changed = ["src/main/java/shop/Cart.java".to_owned()];
    let directories = ChangedDirectories::new(&changed);
    let nearness = [
        "src/main/java/shop",
        "src/test/java/shop",
        "src/main/java/shop/x",
        "docs",
        "",
    ]
    .map(|directory| directories.nearness(RepoPath::new(directory)));
    assert_eq!(nearness, [1.0, 0.5, 0.5, 0.2, 0.2]);
}

#[test]
fn an_edit_has_its_lines_and_the_names_around_them() {
    let versions = [
        (
            "int Parser::Next(int unused) {\n  if (ready) {\n    return OLD;\n  }\n}\nint Other() {\n  more();\n}\n",
            "int Parser Next return",
        ),
        (
            "class Parser:\n    def other(self):\n        more()\n\n    def next(self, unused):\n        return OLD\n",
            "class Parser def next return",
        ),
        (
            "func (p *Parser) Next(unused int) {\n\tfor ready {\n\t\treturn OLD\n\t}\n}\n",
            "func Parser Next return",
        ),
    ];
    for (old, around) in versions {
        let new = old.replace("OLD", "FRESH");
        let expected = Identifiers::in_text(format!("{around} OLD FRESH").as_bytes());
        assert_eq!(
            Identifiers::in_edit(old.as_bytes(), new.as_bytes()),
            expected,
            "{old}"
        );
    }
    assert!(
        Identifiers::in_edit(b"first();\nsecond();\n", b"  second();\r\n  first();\r\n").is_empty()
    );
}

#[test]
fn a_fit_finds_the_feature_that_marks_the_edited_tests() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = Vec::new();
    for _ in 0..200 {
        let mut tests = Vec::new();
        for number in 0..12 {
            let mut test = CoChangeTest {
                was_edited: number == 0,
                ..CoChangeTest::default()
            };
            test.features[RelevanceFeature::Walk] = random.f32();
            test.features[RelevanceFeature::CoChange] = f32::from(test.was_edited);
            test.features[RelevanceFeature::Directory] =
                f32::from(!test.was_edited && random.bool());
            tests.push(test);
        }
        cases.push(CoChangeCase { tests });
    }
    let weights = RelevanceWeights::fit(&[&cases]);
    assert!(weights.of(RelevanceFeature::CoChange) > 2.0, "{weights:?}");
    assert!(weights.of(RelevanceFeature::Walk) < 0.2, "{weights:?}");
    assert_eq!(weights.of(RelevanceFeature::Directory), 0.0);
    assert_eq!(RelevanceWeights::from_toml(&weights.to_toml()), Ok(weights));
}

#[test]
fn a_file_of_weights_is_checked() {
    let valid = RelevanceWeights::default().to_toml();
    let mistakes = [
        (valid.replace("walk =", "# walk ="), "`walk` is missing"),
        (
            valid.replace("walk = ", "walk = -1 #"),
            "`walk` must be from 0 to 10",
        ),
        (
            valid.replace("walk = ", "walk = nan #"),
            "`walk` must be from 0 to 10",
        ),
        (format!("{valid}speed = 1"), "there is no feature `speed`"),
    ];
    for (text, message) in mistakes {
        assert_eq!(RelevanceWeights::from_toml(&text), Err(message.into()));
    }
}
