//! Labels and paths, as text.
//!
//! A *canonical* label is `//pkg:name` in the main repository and `@repo//pkg:name` in another. A package is named by
//! the start of its labels, `//pkg:`, so that sorting labels groups them by package.

mod canonical;
mod newtype;
mod path;

use std::borrow::Cow;

pub use canonical::{Label, LabelBuf, PackageId, PackageIdBuf, RepoName, RepoNameBuf, WILDCARDS};
pub use path::{BUILD_FILES, RepoPath, RepoPathBuf};

/// A label as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written<'t> {
    /// What follows `@`. It starts with a second `@` in Bazel's canonical names.
    pub repository: Option<&'t str>,
    /// Absent in a relative label.
    pub package: Option<&'t str>,
    pub name: &'t str,
}

impl<'t> Written<'t> {
    pub fn parse(text: &'t str) -> Option<Self> {
        let (repository, rest) = match text.strip_prefix('@') {
            Some(rest) => match rest.find("//") {
                Some(at) => (Some(&rest[..at]), &rest[at..]),
                None => return is_repository(rest).then(|| Self::root_of(rest)),
            },
            None => (None, text),
        };
        let (package, name) = match rest.strip_prefix("//") {
            Some(path) => path
                .split_once(':')
                .map_or((Some(path), file_name(path)), |(package, name)| {
                    (Some(package), name)
                }),
            None => (None, rest.strip_prefix(':').unwrap_or(rest)),
        };
        let is_valid = repository
            .is_none_or(|name| matches!(name, "" | "@") || is_repository(name))
            && package.is_none_or(|package| package.is_empty() || is_path(package))
            && (name == "." || is_path(name.strip_suffix("/.").unwrap_or(name)));
        is_valid.then_some(Self {
            repository,
            package,
            name,
        })
    }

    fn root_of(repository: &'t str) -> Self {
        Self {
            repository: Some(repository),
            package: Some(""),
            name: repository.trim_start_matches('@'),
        }
    }
}

fn is_repository(name: &str) -> bool {
    let name = name.strip_prefix('@').unwrap_or(name);
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-.+~".contains(&byte))
}

pub fn is_path(path: &str) -> bool {
    path.as_bytes()
        .split(|byte| *byte == b'/')
        .all(|part| !matches!(part, b"" | b"." | b".."))
        && !path
            .bytes()
            .any(|byte| matches!(byte, b':' | b'\\' | ..b' ' | 0x7f))
}

/// Whether text is plainly meant as a label, which a bare name is not.
pub fn looks_like_label(text: &str) -> bool {
    text.starts_with([':', '@']) || text.starts_with("//")
}

/// What comes before the first placeholder of a template, such as `%s` or `{name}`.
pub fn fixed_start(text: &str) -> &str {
    &text[..text.find(['{', '%']).unwrap_or(text.len())]
}

/// Whether the start of a label goes past the `//`. Code often has `"//" + package`, which says nothing.
pub fn points_somewhere(start: &str) -> bool {
    start
        .split_once("//")
        .is_some_and(|(_, path)| !path.is_empty())
}

/// The package of a canonical label, with its colon.
pub fn package_of(label: &str) -> &str {
    memchr::memchr(b':', label.as_bytes()).map_or(label, |colon| &label[..=colon])
}

pub fn is_wildcard(label: &str) -> bool {
    WILDCARDS.contains(&&label[package_of(label).len()..])
}

/// The label, and then each wildcard that covers it.
pub fn patterns_over(label: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let wildcards = WILDCARDS
        .into_iter()
        .map(|name| [package_of(label), name].concat().into());
    std::iter::once(label.into()).chain(wildcards)
}

/// The repository (empty for the main one), the package's path, and the name.
pub fn split(label: &str) -> (&str, &str, &str) {
    let (repository, rest) = label.split_once("//").unwrap_or(("", label));
    let (package, name) = rest.split_once(':').unwrap_or((rest, ""));
    (repository.trim_start_matches('@'), package, name)
}

pub fn canonical(repository: &str, package: &str, name: &str) -> String {
    [
        if repository.is_empty() { "" } else { "@" },
        repository,
        "//",
        package,
        ":",
        name,
    ]
    .concat()
}

/// Joins paths in which the root is empty.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        [folder, name].concat()
    } else {
        [folder, "/", name].concat()
    }
}

pub fn parent(path: &str) -> &str {
    // Not `""`, for the reason that `below` gives.
    &path[..path.rfind('/').unwrap_or(0)]
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn is_build_file(path: &str) -> bool {
    BUILD_FILES.contains(&file_name(path))
}

/// The path, then each folder above it, the root last.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// `path` as seen from `folder`, if it is at or below it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    // An empty string has a dangling pointer, on which the C library's comparison is very slow.
    if folder.is_empty() {
        return Some(path);
    }
    path.strip_prefix(folder).and_then(|rest| {
        if rest.is_empty() {
            Some(rest)
        } else {
            rest.strip_prefix('/')
        }
    })
}

/// Resolves `.` and `..` by their spelling. Returns nothing for a path that is absolute or leaves the root.
pub fn normalize(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Option<(Option<&str>, Option<&str>, &str)> {
        Written::parse(text).map(|label| (label.repository, label.package, label.name))
    }

    #[test]
    fn short_forms_are_spelled_out() {
        assert_eq!(parts("//a/b"), Some((None, Some("a/b"), "b")));
        assert_eq!(parts("@zlib"), Some((Some("zlib"), Some(""), "zlib")));
        assert_eq!(parts("@@//:x y"), Some((Some("@"), Some(""), "x y")));
        assert_eq!(parts("sub/é.txt"), Some((None, None, "sub/é.txt")));
        assert_eq!(parts(":."), Some((None, None, ".")));
    }

    #[test]
    fn malformed_labels_are_refused() {
        for text in [
            "", ":", "//", "a:b", "//a:b:c", "../x", "//a/:b", "/abs", "@", "@a b//:c", "a\nb",
        ] {
            assert_eq!(parts(text), None, "{text}");
        }
    }

    #[test]
    fn paths_stay_inside_the_root() {
        assert_eq!(normalize("a/b", "../c/./d").as_deref(), Some("a/c/d"));
        assert_eq!(normalize("a", "../../c"), None);
        assert_eq!(normalize("a", "/etc"), None);
        assert_eq!(below("a", "ab/c"), None);
    }
}
