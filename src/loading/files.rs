//! The files of one package, and `glob` over them.

use foldhash::HashSet;

use crate::pattern::Glob;
use crate::starlark::{Name, Result, bail, budget};

/// What a package's directory holds, down to its subpackages. Each path starts at that directory.
///
/// The look-ups need the lists to be [sorted](Self::sort).
#[derive(Clone, Default)]
pub struct PackageFiles {
    pub files: Vec<Name>,
    pub directories: Vec<Name>,
    pub subpackages: Vec<Name>,
    /// The submodules that are not checked out, whose files are unknown.
    pub absent_submodules: Vec<Name>,
}

impl PackageFiles {
    pub fn lists(&mut self) -> [&mut Vec<Name>; 4] {
        [
            &mut self.files,
            &mut self.directories,
            &mut self.subpackages,
            &mut self.absent_submodules,
        ]
    }

    /// Adds the directory `name`, with all that it holds.
    pub fn add_directory(&mut self, name: &Name, mut contents: PackageFiles) {
        self.directories.push(name.clone());
        for (own, inner) in self.lists().into_iter().zip(contents.lists()) {
            let paths = inner.iter().map(|path| [name, "/", path].concat());
            own.extend(paths.map(Name::from));
        }
    }

    pub fn sort(&mut self) {
        for list in self.lists() {
            list.sort_unstable();
        }
    }

    pub fn is_file(&self, path: &str) -> bool {
        contains(&self.files, path)
    }

    /// Whether a target's name means a directory. `.` is the package's own.
    pub fn is_directory(&self, path: &str) -> bool {
        let path = path.strip_suffix("/.").unwrap_or(path);
        path == "." || contains(&self.directories, path) || contains(&self.absent_submodules, path)
    }

    /// Whether some directory above a path is a subpackage.
    pub fn is_in_subpackage(&self, path: &str) -> bool {
        let mut slashes = path.match_indices('/');
        slashes.any(|(slash, _)| contains(&self.subpackages, &path[..slash]))
    }
}

fn contains(sorted: &[Name], path: &str) -> bool {
    let position = sorted.binary_search_by(|other| other.as_str().cmp(path));
    position.is_ok()
}

/// Returns the paths in some sorted lists that match a pattern in `include` and none in `exclude`,
/// sorted.
pub fn glob<'f>(
    lists: &[&'f [Name]],
    include: &[String],
    exclude: &[String],
) -> Result<Vec<&'f Name>> {
    if let Some(pattern) = include.iter().find(|pattern| !Glob::is_valid(pattern)) {
        bail!("invalid glob pattern {pattern:?}");
    }
    let mut found = Vec::new();
    for pattern in include {
        let glob = Glob::new(pattern);
        for list in lists {
            let candidates = starting_like(pattern, list);
            budget::charge_steps(candidates.len() * match_cost(pattern) / 4)?;
            found.extend(candidates.iter().filter(|path| glob.matches(path)));
        }
    }
    found.sort_unstable();
    found.dedup();
    // Excluding what another glob found gives a pattern for each file, so those are looked up.
    let (with_wildcards, plain): (Vec<&str>, Vec<&str>) = exclude
        .iter()
        .map(String::as_str)
        .partition(|pattern| pattern.contains(['*', '?']));
    if !plain.is_empty() {
        budget::charge_steps(found.len() / 16)?;
        let plain = HashSet::from_iter(plain);
        found.retain(|path| !plain.contains(path.as_str()));
    }
    for pattern in with_wildcards {
        let glob = exclude_glob(pattern);
        budget::charge_steps(found.len() * match_cost(pattern) / 16)?;
        found.retain(|path| !glob.matches(path));
    }
    Ok(found)
}

/// Returns the part of a sorted list that starts with what a pattern has before its first wildcard.
fn starting_like<'f>(pattern: &str, sorted: &'f [Name]) -> &'f [Name] {
    let wildcard = pattern.find(['*', '?']).unwrap_or(pattern.len());
    let start = pattern[..wildcard].trim_end_matches('/');
    let rest = &sorted[sorted.partition_point(|path| path.as_str() < start)..];
    &rest[..rest.partition_point(|path| path.starts_with(start))]
}

/// The relative cost of matching one path against a pattern.
fn match_cost(pattern: &str) -> usize {
    1 + pattern.len() / 64
}

/// Returns the glob for a pattern in `exclude`. Bazel matches one of the form `a/**/*.b` as a plain
/// prefix and suffix, so that it covers dotfiles too.
fn exclude_glob(pattern: &str) -> Glob<'_> {
    if pattern.contains('/')
        && let Some((start, end)) = pattern.split_once("**/*")
        && !start.contains(['*', '?'])
        && !end.contains(['*', '?'])
    {
        return Glob::new(pattern).with_dotfiles();
    }
    Glob::new(pattern)
}
