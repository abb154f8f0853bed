//! Compares the path of a test's source with the changed paths.

use crate::label::RepoPath;
use crate::risk::file_type::is_code;
use crate::risk::text::{has_test_marker, stem};

/// Of a change in more directories, an even sample is compared with.
const MAX_DIRECTORIES: usize = 64;

/// Whether a file is named as a test's code is, such as `http_test.cc` or `HttpSpec.scala`.
pub fn is_test_file(path: &str) -> bool {
    is_code(path) && has_test_marker(stem(RepoPath::new(path).file_name()))
}

/// The directories that hold the changed files, each as a list of names.
pub struct ChangedDirectories<'p>(Vec<Vec<&'p str>>);

impl<'p> ChangedDirectories<'p> {
    pub fn new(paths: &'p [String]) -> Self {
        let mut directories: Vec<&RepoPath> = paths
            .iter()
            .map(|path| RepoPath::new(path).parent())
            .collect();
        directories.sort_unstable();
        directories.dedup();
        let step = directories.len().div_ceil(MAX_DIRECTORIES).max(1);
        Self(directories.into_iter().step_by(step).map(names).collect())
    }

    /// How near a directory is to the nearest changed one: 1 if it is one, 1/2 if they differ in
    /// one name, 1/3 in two, and so on.
    pub fn nearness(&self, directory: &RepoPath) -> f32 {
        let own = names(directory);
        let differences = self
            .0
            .iter()
            .map(|changed| count_differences(&own, changed));
        differences
            .min()
            .map_or(0.0, |fewest| 1.0 / (1.0 + fewest as f32))
    }
}

/// Splits a directory's path into its names. The root has none.
fn names(directory: &RepoPath) -> Vec<&str> {
    directory.as_str().split_terminator('/').collect()
}

/// Counts the names of the longer path that lie between what the two share at each end.
///
/// Both ends count, since tests often mirror the code: `src/main/java/a` and `src/test/java/a`
/// differ in one name.
fn count_differences(one: &[&str], other: &[&str]) -> usize {
    let prefix = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let from_the_end = one[prefix..].iter().rev().zip(other[prefix..].iter().rev());
    let suffix = from_the_end.take_while(|(a, b)| a == b).count();
    one.len().max(other.len()) - prefix - suffix
}
