//! The files of one package, and `glob` over them.

use crate::pattern::Glob;
use crate::starlark::{Name, Result, bail, budget};

/// Paths from the package's folder. Subpackages are not entered.
#[derive(Clone, Default)]
pub struct Files {
    pub files: Vec<Name>,
    pub folders: Vec<Name>,
    pub subpackages: Vec<Name>,
    /// Submodules that are not checked out.
    pub unlisted: Vec<Name>,
}

impl Files {
    fn lists(&mut self) -> [&mut Vec<Name>; 4] {
        [
            &mut self.files,
            &mut self.folders,
            &mut self.subpackages,
            &mut self.unlisted,
        ]
    }

    pub fn add_folder(&mut self, name: &Name, mut inner: Files) {
        self.folders.push(name.clone());
        for (own, inner) in self.lists().into_iter().zip(inner.lists()) {
            own.extend(
                inner
                    .iter()
                    .map(|path| Name::from([name, "/", path].concat())),
            );
        }
    }

    pub fn sort(&mut self) {
        self.lists()
            .into_iter()
            .for_each(|list| list.sort_unstable());
    }

    pub fn is_file(&self, path: &str) -> bool {
        has(&self.files, path)
    }

    pub fn is_in_subpackage(&self, path: &str) -> bool {
        path.match_indices('/')
            .any(|(at, _)| has(&self.subpackages, &path[..at]))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let path = path.strip_suffix("/.").unwrap_or(path);
        path == "." || has(&self.folders, path) || has(&self.unlisted, path)
    }
}

fn has(sorted: &[Name], path: &str) -> bool {
    sorted
        .binary_search_by(|other| other.as_str().cmp(path))
        .is_ok()
}

/// The paths in sorted lists that match a pattern in `include` and none in `exclude`, sorted.
pub fn glob<'f>(
    lists: &[&'f [Name]],
    include: &[String],
    exclude: &[String],
) -> Result<Vec<&'f Name>> {
    if let Some(pattern) = include.iter().find(|pattern| !Glob::is_valid(pattern)) {
        bail!("invalid glob pattern {pattern:?}");
    }
    let mut found = Vec::new();
    for (pattern, list) in include
        .iter()
        .flat_map(|pattern| lists.iter().map(move |list| (pattern, list)))
    {
        let literal =
            pattern[..pattern.find(['*', '?']).unwrap_or(pattern.len())].trim_end_matches('/');
        let candidates = &list[list.partition_point(|path| path.as_str() < literal)..];
        let candidates =
            &candidates[..candidates.partition_point(|path| path.starts_with(literal))];
        budget::charge_steps(candidates.len() * (1 + pattern.len() / 64) / 4)?;
        found.extend(
            candidates
                .iter()
                .filter(|path| Glob::new(pattern).matches(path)),
        );
    }
    found.sort_unstable();
    found.dedup();
    for pattern in exclude {
        // Bazel matches an exclude of this form as a plain prefix and suffix.
        let is_plain = pattern
            .split_once("**/*")
            .is_some_and(|(start, end)| ![start, end].concat().contains(['*', '?']));
        let glob = if is_plain {
            Glob::new(pattern).with_dotfiles()
        } else {
            Glob::new(pattern)
        };
        budget::charge_steps(found.len() * (1 + pattern.len() / 64) / 16)?;
        found.retain(|path| !glob.matches(path));
    }
    Ok(found)
}
