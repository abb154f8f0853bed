//! Computes the relevance of a change's tests, in two passes.
//!
//! The first needs only paths and the git log. It also ranks the tests for the second, which reads
//! the sources of the likeliest ones.

use foldhash::HashMap;

use super::co_changes::co_change_rates;
use super::feature::{RelevanceFeature, RelevanceFeatures};
use super::identifiers::{IdentifierSearch, SourceReader};
use super::paths::ChangedDirectories;
use super::weights::RelevanceWeights;
use crate::git::Changelist;
use crate::label::RepoPath;
use crate::risk::score::DECAY;
use crate::risk::statistics::ln_1p;
use crate::risk::text::{ChangedWords, Vocabulary};

/// A relevance is kept as a whole number, which is the logarithm of the odds times this.
pub const RELEVANCE_SCALE: f32 = 100.0;

/// What the graph says about an affected test.
pub struct TestFacts {
    pub distance: u32,
    /// The chance that a random walk from the change reaches it.
    pub walk: f32,
    /// The paths of its own sources.
    pub sources: Vec<String>,
}

/// How closely a test is related to a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Relevance {
    pub features: RelevanceFeatures,
    /// The weighted sum of the features, times [`RELEVANCE_SCALE`].
    pub hundredths: u32,
}

/// How the path of one source compares with the changed paths.
#[derive(Clone, Copy)]
struct PathMatch {
    name: f32,
    directory: f32,
}

/// Returns the relevance of each test to a change of some paths. `log` has the recent changelists.
pub fn measure_relevance(
    changed: &[String],
    tests: &[TestFacts],
    log: &[Changelist],
    reader: &impl SourceReader,
    weights: &RelevanceWeights,
) -> Vec<Relevance> {
    let matches = match_paths(changed, tests);
    let sources: Vec<&[String]> = tests.iter().map(|test| &test.sources[..]).collect();
    let co_change_rates = co_change_rates(changed, &sources, log);
    let mut features = Vec::with_capacity(tests.len());
    for (test, co_change_rate) in tests.iter().zip(co_change_rates) {
        features.push(first_pass_features(test, co_change_rate, &matches));
    }

    let likeliest_first = rank(tests, &features, weights).into_iter();
    let to_read = likeliest_first.map(|index| best_named_first(&tests[index].sources, &matches));
    let search = IdentifierSearch::new(changed, to_read, reader);
    let overlaps: Vec<_> = sources.iter().map(|own| search.overlap(own)).collect();
    let most_votes = overlaps
        .iter()
        .map(|overlap| overlap.votes)
        .fold(f32::MIN_POSITIVE, f32::max);

    let mut measured = Vec::with_capacity(tests.len());
    for (mut features, overlap) in features.into_iter().zip(overlaps) {
        features[RelevanceFeature::Identifiers] = ln_1p(overlap.idf);
        features[RelevanceFeature::ExclusiveIdentifiers] = overlap.votes / most_votes;
        let hundredths = (weights.log_odds(&features) * RELEVANCE_SCALE).round() as u32;
        measured.push(Relevance {
            features,
            hundredths,
        });
    }
    measured
}

/// Compares each distinct source with the changed paths.
fn match_paths<'t>(changed: &[String], tests: &'t [TestFacts]) -> HashMap<&'t str, PathMatch> {
    // Names are compared by their Jaccard index, in which the rarity of a word plays no part.
    let vocabulary = Vocabulary::default();
    let words = ChangedWords::new(changed, &vocabulary);
    let directories = ChangedDirectories::new(changed);
    let mut nearness: HashMap<&RepoPath, f32> = HashMap::default();
    let mut matches = HashMap::default();
    for path in tests.iter().flat_map(|test| &test.sources) {
        matches.entry(path.as_str()).or_insert_with(|| {
            let directory = RepoPath::new(path).parent();
            PathMatch {
                name: words.closest_name(RepoPath::new(path).file_name()),
                directory: *nearness
                    .entry(directory)
                    .or_insert_with(|| directories.nearness(directory)),
            }
        });
    }
    matches
}

/// Computes the features that need no file's content. A test's best source counts.
///
/// Chances and rates are tiny and skewed, so they have the form `ln(1 + scale * value)`.
fn first_pass_features(
    test: &TestFacts,
    co_change_rate: f32,
    matches: &HashMap<&str, PathMatch>,
) -> RelevanceFeatures {
    let mut name = 0.0_f32;
    let mut directory = 0.0_f32;
    for path in &test.sources {
        let found = matches[path.as_str()];
        name = name.max(found.name);
        directory = directory.max(found.directory);
    }
    let mut features = RelevanceFeatures::default();
    features[RelevanceFeature::Walk] = ln_1p(1000.0 * test.walk);
    features[RelevanceFeature::SourceName] = name;
    features[RelevanceFeature::Directory] = directory;
    features[RelevanceFeature::CoChange] = ln_1p(20.0 * co_change_rate);
    features
}

/// Returns the indices of the tests, the likeliest first by their features and their distance.
fn rank(
    tests: &[TestFacts],
    features: &[RelevanceFeatures],
    weights: &RelevanceWeights,
) -> Vec<usize> {
    let per_edge = DECAY.ln() as f32;
    let mut log_odds = Vec::with_capacity(tests.len());
    for (test, features) in tests.iter().zip(features) {
        log_odds.push(weights.log_odds(features) + per_edge * test.distance as f32);
    }
    let mut indices: Vec<usize> = (0..tests.len()).collect();
    indices.sort_by(|&a, &b| log_odds[b].total_cmp(&log_odds[a]));
    indices
}

/// Orders a test's sources by how much their names resemble those of the changed files.
fn best_named_first<'s>(sources: &'s [String], matches: &HashMap<&str, PathMatch>) -> Vec<&'s str> {
    let mut paths: Vec<&str> = sources.iter().map(String::as_str).collect();
    paths.sort_by(|a, b| matches[b].name.total_cmp(&matches[a].name));
    paths
}
