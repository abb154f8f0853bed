//! Computes the relevance of a change's tests, in two passes.
//!
//! The first needs only paths and the git log. It also ranks the tests for the second, which reads
//! the sources of the likeliest ones.

use super::co_changes::co_change_rates;
use super::facts::{TestFacts, TestSources};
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
/// The likeliest tests are sorted at least this many at a time.
const MIN_BATCH: usize = 256;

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
    sources: &TestSources,
    log: &[Changelist],
    reader: &impl SourceReader,
    weights: &RelevanceWeights,
) -> Vec<Relevance> {
    let (matches, co_change_rates) = rayon::join(
        || match_paths(changed, &sources.paths),
        || co_change_rates(changed, sources, log),
    );
    let mut features = Vec::with_capacity(tests.len());
    for ((test, own), rate) in tests.iter().zip(&sources.of_tests).zip(co_change_rates) {
        let own_matches = own.iter().map(|source| matches[*source]);
        features.push(first_pass_features(test, rate, own_matches));
    }

    let to_read = likeliest_first(tests, &features, weights)
        .map(|test| best_named_first(&sources.of_tests[test], &sources.paths, &matches));
    let search = IdentifierSearch::new(changed, &sources.paths, to_read, reader);
    let own_sources = sources.of_tests.iter();
    let overlaps: Vec<_> = own_sources.map(|own| search.overlap(own)).collect();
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

/// Compares each source with the changed paths.
fn match_paths(changed: &[String], paths: &[String]) -> Vec<PathMatch> {
    // Names are compared by their Jaccard index, in which the rarity of a word plays no part.
    let vocabulary = Vocabulary::default();
    let words = ChangedWords::new(changed, &vocabulary);
    let directories = ChangedDirectories::new(changed);
    let mut matches = Vec::with_capacity(paths.len());
    for siblings in paths.chunk_by(|a, b| RepoPath::new(a).parent() == RepoPath::new(b).parent()) {
        let directory = directories.nearness(RepoPath::new(&siblings[0]).parent());
        for path in siblings {
            let name = words.closest_name(RepoPath::new(path).file_name());
            matches.push(PathMatch { name, directory });
        }
    }
    matches
}

/// Computes the features that need no file's content. A test's best source counts.
///
/// Chances and rates are tiny and skewed, so they have the form `ln(1 + scale * value)`.
fn first_pass_features(
    test: &TestFacts,
    co_change_rate: f32,
    matches: impl Iterator<Item = PathMatch>,
) -> RelevanceFeatures {
    let mut name = 0.0_f32;
    let mut directory = 0.0_f32;
    for found in matches {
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

/// Yields the indices of the tests, the likeliest first by their features and their distance.
///
/// Few are asked for, so they are sorted a batch at a time.
fn likeliest_first(
    tests: &[TestFacts],
    features: &[RelevanceFeatures],
    weights: &RelevanceWeights,
) -> impl Iterator<Item = usize> {
    let per_edge = DECAY.ln() as f32;
    let mut log_odds = Vec::with_capacity(tests.len());
    for (test, features) in tests.iter().zip(features) {
        log_odds.push(weights.log_odds(features) + per_edge * test.distance as f32);
    }
    let mut indices: Vec<usize> = (0..tests.len()).collect();
    let mut sorted = 0;
    (0..tests.len()).map(move |rank| {
        if rank == sorted {
            let compare = |&a: &usize, &b: &usize| {
                let by_odds = log_odds[b].total_cmp(&log_odds[a]);
                by_odds.then_with(|| tests[a].cmp_nearest_first(&tests[b]))
            };
            let rest = &mut indices[rank..];
            let batch = (MIN_BATCH + 2 * rank).min(rest.len());
            rest.select_nth_unstable_by(batch - 1, compare);
            rest[..batch].sort_unstable_by(compare);
            sorted += batch;
        }
        indices[rank]
    })
}

/// Orders a test's sources by how much their names resemble those of the changed files.
fn best_named_first(own: &[usize], paths: &[String], matches: &[PathMatch]) -> Vec<usize> {
    let mut sources = own.to_vec();
    sources.sort_unstable_by(|&a, &b| {
        let by_name = matches[b].name.total_cmp(&matches[a].name);
        by_name.then_with(|| paths[a].cmp(&paths[b]))
    });
    sources
}
