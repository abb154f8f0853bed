//! Looks for the identifiers of a change's edited lines in the sources of tests.
//!
//! This is a text search, with the edit as the query and the sources as the documents. Only the
//! sources of the likeliest tests are read, and how rare an identifier is, is counted among those.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::risk::file_type::is_code;
use crate::risk::text::Identifiers;

/// The most changed files whose edits are read. Of more, an even sample is.
const MAX_EDITS: usize = 32;
/// The most sources of tests that are read.
const MAX_SOURCES: usize = 96;
/// The most sources that are read for one test, so that a large test leaves room for others.
const MAX_SOURCES_OF_TEST: usize = 8;

/// Reads the files of a change. Each method returns `None` for what it cannot read.
pub trait SourceReader: Sync {
    /// The identifiers in a source of a test.
    fn test_source(&self, path: &str) -> Option<Identifiers>;
    /// The identifiers in and around the edited lines of a changed file.
    fn edit(&self, path: &str) -> Option<Identifiers>;
}

/// How much of an edit's identifiers the sources of one test have.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// The sum of their inverse document frequencies.
    pub idf: f32,
    /// The sum of their votes. Each identifier has one, which the sources that use it divide.
    pub votes: f32,
}

/// The outcome of searching some sources for the identifiers of an edit.
pub struct IdentifierSearch {
    /// For each source that was read, the positions in the query of the identifiers that it has.
    matches: HashMap<usize, Vec<usize>>,
    /// For each identifier of the query, how many sources have it.
    frequencies: Vec<f32>,
}

impl IdentifierSearch {
    /// Reads the edits and as many sources as the bounds allow.
    ///
    /// `tests` has the sources of each test, as indices in `paths`. The likeliest test comes first,
    /// and so does its likeliest source.
    pub fn new(
        changed: &[String],
        paths: &[String],
        tests: impl Iterator<Item = Vec<usize>>,
        reader: &impl SourceReader,
    ) -> Self {
        let mut sources = Vec::new();
        let mut is_chosen = vec![false; paths.len()];
        for own in tests {
            for source in own.into_iter().take(MAX_SOURCES_OF_TEST) {
                if !is_chosen[source] {
                    is_chosen[source] = true;
                    sources.push(source);
                }
            }
            if sources.len() >= MAX_SOURCES {
                break;
            }
        }
        sources.truncate(MAX_SOURCES);

        let mut search = Self {
            matches: HashMap::default(),
            frequencies: Vec::new(),
        };
        if sources.is_empty() {
            return search;
        }
        let query = read_edits(changed, reader);
        if query.is_empty() {
            return search;
        }
        let read = sources.par_iter().filter_map(|&source| {
            let document = reader.test_source(&paths[source])?;
            Some((source, query.positions_shared_with(&document)))
        });
        search.frequencies.resize(query.len(), 0.0);
        for (source, positions) in read.collect::<Vec<_>>() {
            for &position in &positions {
                search.frequencies[position] += 1.0;
            }
            search.matches.insert(source, positions);
        }
        search
    }

    /// The overlap of a test with these sources. An identifier in several of them counts once.
    pub fn overlap(&self, sources: &[usize]) -> Overlap {
        let matches = sources.iter().filter_map(|source| self.matches.get(source));
        let mut positions: Vec<usize> = matches.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        let documents = self.matches.len() as f32;
        let mut overlap = Overlap::default();
        for position in positions {
            let frequency = self.frequencies[position];
            overlap.idf += ((documents + 1.0) / (frequency + 0.5)).ln();
            overlap.votes += 1.0 / frequency;
        }
        overlap
    }
}

/// Returns the identifiers of the edits to the changed files that are code.
fn read_edits(changed: &[String], reader: &impl SourceReader) -> Identifiers {
    let code: Vec<&String> = changed.iter().filter(|path| is_code(path)).collect();
    let step = code.len().div_ceil(MAX_EDITS).max(1);
    let sample = code.par_iter().step_by(step);
    let edits: Vec<Identifiers> = sample.filter_map(|path| reader.edit(path)).collect();
    Identifiers::union(&edits)
}
