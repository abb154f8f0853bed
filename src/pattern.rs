//! Patterns over targets, tags and paths.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::label::{self, Written};

/// A target pattern, such as `//net/...`, `//net:all` or `//net:http`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetPattern {
    /// A repository and a folder in it.
    Below(String, String),
    Package(String),
    Target(String),
}

impl TargetPattern {
    /// A relative pattern starts at `folder`.
    pub fn parse(text: &str, folder: &str) -> Result<Self> {
        let invalid = || {
            Error::usage(format!("`{text}` is not a target pattern"))
                .hint("write it like //pkg/..., //pkg:all or //pkg:name")
        };
        let absolute = if text.starts_with("//") || text.starts_with('@') {
            text.to_owned()
        } else {
            let (path, name) = text.split_at(text.find(':').unwrap_or(text.len()));
            format!(
                "//{}{name}",
                label::normalize(folder, path).ok_or_else(invalid)?
            )
        };
        let written = Written::parse(&absolute).ok_or_else(invalid)?;
        let repository = written
            .repository
            .unwrap_or_default()
            .trim_start_matches('@');
        let package = written.package.unwrap_or_default();
        let is_wildcard = absolute.contains(':') && label::WILDCARDS.contains(&written.name);
        match label::file_name(package) {
            "..." if is_wildcard || written.name == "..." => Ok(Self::Below(
                repository.into(),
                label::parent(package).into(),
            )),
            _ if package.split('/').any(|part| part == "...") => Err(invalid()),
            _ if is_wildcard => Ok(Self::Package(label::canonical(repository, package, ""))),
            _ => Ok(Self::Target(label::canonical(
                repository,
                package,
                written.name,
            ))),
        }
    }

    pub fn matches(&self, label: &str) -> bool {
        match self {
            Self::Below(repository, folder) => {
                let (own, package, _) = label::split(label);
                own == repository && label::below(folder, package).is_some()
            }
            Self::Package(package) => label.starts_with(package),
            Self::Target(target) => label == target,
        }
    }

    /// What every matching label starts with.
    pub fn prefix(&self) -> String {
        match self {
            Self::Below(repository, folder) => label::canonical(repository, folder, "")
                .trim_end_matches(':')
                .to_owned(),
            Self::Package(text) | Self::Target(text) => text.clone(),
        }
    }
}

impl std::fmt::Display for TargetPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Below(_, folder) => write!(
                f,
                "{}{}...",
                self.prefix(),
                if folder.is_empty() { "" } else { "/" }
            ),
            Self::Package(package) => write!(f, "{package}all"),
            Self::Target(label) => f.write_str(label),
        }
    }
}

/// What stands for a label in `--target_pattern_file`. Bazel cuts a line at `#` and trims it, so for some labels only a
/// wildcard can.
pub fn line_for(label: &str) -> Cow<'_, str> {
    if memchr::memchr(b'#', label.as_bytes()).is_none() && !label.ends_with(' ') {
        return label.into();
    }
    match label::package_of(label).split_once('#') {
        Some((before, _)) => format!("{}/...:*", label::parent(before)).into(),
        None => format!("{}*", label::package_of(label)).into(),
    }
}

/// Patterns that add targets or, after `-`, take them away. The last one that matches decides.
#[derive(Clone, Debug, Default)]
pub struct Scope(Vec<(bool, TargetPattern)>);

impl Scope {
    pub fn parse(patterns: &[String], folder: &str) -> Result<Self> {
        let parse = |text: &String| {
            Ok((
                !text.starts_with('-'),
                TargetPattern::parse(text.trim_start_matches('-'), folder)?,
            ))
        };
        patterns.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// The patterns in order, each with whether it adds targets.
    pub fn patterns(&self) -> impl Iterator<Item = (bool, &TargetPattern)> {
        self.0.iter().map(|(adds, pattern)| (*adds, pattern))
    }

    /// The patterns that add targets.
    pub fn included(&self) -> impl Iterator<Item = &TargetPattern> {
        self.0
            .iter()
            .filter(|(adds, _)| *adds)
            .map(|(_, pattern)| pattern)
    }

    /// The labels that a pattern names one by one, and that no later pattern takes away.
    pub fn named_labels(&self) -> impl Iterator<Item = &str> {
        self.included().filter_map(|pattern| match pattern {
            TargetPattern::Target(label) if self.contains(label) => Some(label.as_str()),
            _ => None,
        })
    }

    /// Whether a wildcard pattern covers the package, and not only single labels in it.
    pub fn covers(&self, package: &str) -> bool {
        self.decide(|_, pattern| pattern.matches(package))
    }

    pub fn contains(&self, label: &str) -> bool {
        self.decide(|_, pattern| pattern.matches(label))
    }

    /// As [`Scope::contains`], for a test that suites hold. `is_held` says whether a pattern that adds targets, or one
    /// that takes them away, stands for such a suite.
    pub fn contains_member(
        &self,
        label: &str,
        is_held: impl Fn(bool, &TargetPattern) -> bool,
    ) -> bool {
        self.decide(|adds, pattern| pattern.matches(label) || is_held(adds, pattern))
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any target of the package may be in scope.
    pub fn touches(&self, package: &str) -> bool {
        self.decide(|adds, pattern| match pattern {
            TargetPattern::Target(target) => adds && label::package_of(target) == package,
            _ => pattern.matches(package),
        })
    }

    fn decide(&self, matches: impl Fn(bool, &TargetPattern) -> bool) -> bool {
        let last = self
            .0
            .iter()
            .rev()
            .find(|(adds, pattern)| matches(*adds, pattern));
        last.map_or(self.0.first().is_none_or(|(adds, _)| !adds), |(adds, _)| {
            *adds
        })
    }
}

/// Tags to want, and after `-` to avoid.
#[derive(Clone, Debug, Default)]
pub struct TagFilter {
    wanted: Vec<String>,
    avoided: Vec<String>,
}

impl TagFilter {
    pub fn new<'t>(tags: impl IntoIterator<Item = &'t str>) -> Self {
        let mut filter = Self::default();
        for tag in tags
            .into_iter()
            .map(str::trim)
            .filter(|tag| !tag.is_empty())
        {
            match tag.strip_prefix('-') {
                Some(tag) => filter.avoided.push(tag.into()),
                None => filter
                    .wanted
                    .push(tag.strip_prefix('+').unwrap_or(tag).into()),
            }
        }
        filter
    }

    /// The filter as the user writes it: each term is `TAG` or `-TAG`.
    pub fn terms(&self) -> Vec<String> {
        let avoided = self.avoided.iter().map(|tag| format!("-{tag}"));
        self.wanted.iter().cloned().chain(avoided).collect()
    }

    pub fn wanted(&self) -> &[String] {
        &self.wanted
    }

    pub fn avoided(&self) -> &[String] {
        &self.avoided
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.avoided.is_empty()
    }

    /// As `--test_tag_filters` does: one wanted tag is enough.
    pub fn passes_any(&self, has: impl Fn(&str) -> bool) -> bool {
        (self.wanted.is_empty() || self.wanted.iter().any(|tag| has(tag)))
            && !self.avoided.iter().any(|tag| has(tag))
    }

    /// As a `test_suite` does: every wanted tag is needed.
    pub fn passes_all(&self, has: impl Fn(&str) -> bool) -> bool {
        self.wanted.iter().all(|tag| has(tag)) && !self.avoided.iter().any(|tag| has(tag))
    }
}

/// A path pattern as in Bazel's `glob`: `*` and `?` within a name, and `**` for any number of folders.
#[derive(Clone, Copy, Debug)]
pub struct Glob<'p> {
    pattern: &'p str,
    /// Whether a name like `*.txt` matches one that starts with a dot.
    dotfiles: bool,
}

impl<'p> Glob<'p> {
    pub fn new(pattern: &'p str) -> Self {
        Self {
            pattern,
            dotfiles: false,
        }
    }

    pub fn with_dotfiles(self) -> Self {
        Self {
            dotfiles: true,
            ..self
        }
    }

    pub fn is_valid(pattern: &str) -> bool {
        pattern
            .split('/')
            .all(|part| !matches!(part, "" | "." | "..") && (part == "**" || !part.contains("**")))
    }

    pub fn matches(self, path: &str) -> bool {
        let is_star = |part: &&str| *part == "**";
        wildcard_match(
            self.pattern.split('/'),
            path.split('/'),
            is_star,
            |part, name| self.matches_name(part, name),
        )
    }

    /// Whether something inside `folder` could match.
    pub fn may_enter(self, folder: &str) -> bool {
        let mut parts = self.pattern.split('/');
        for name in folder.split('/') {
            match parts.next() {
                Some("**") => return true,
                Some(part) if self.matches_name(part, name) => {}
                _ => return false,
            }
        }
        parts.next().is_some()
    }

    fn matches_name(self, part: &str, name: &str) -> bool {
        let is_hidden =
            name.starts_with('.') && !part.starts_with('.') && part != "*" && !self.dotfiles;
        !is_hidden
            && wildcard_match(
                part.bytes(),
                name.bytes(),
                |byte| *byte == b'*',
                |a, b| *a == b'?' || a == b,
            )
    }
}

/// Only the latest star ever needs to take more, so no pattern takes exponential time.
fn wildcard_match<T, I: Iterator<Item = T> + Clone>(
    mut pattern: I,
    mut text: I,
    is_star: impl Fn(&T) -> bool,
    fits: impl Fn(&T, &T) -> bool,
) -> bool {
    let mut retry: Option<(I, I)> = None;
    loop {
        match pattern.next() {
            Some(star) if is_star(&star) => retry = Some((pattern.clone(), text.clone())),
            next => match (next, text.next(), &mut retry) {
                (None, None, _) => return true,
                (Some(wanted), Some(found), _) if fits(&wanted, &found) => {}
                (_, Some(_), Some((after_star, skipped))) => {
                    skipped.next();
                    (pattern, text) = (after_star.clone(), skipped.clone());
                }
                _ => return false,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_follow_bazel() {
        for (pattern, path, matches) in [
            ("*.txt", "a.txt", true),
            ("*.txt", ".a.txt", false),
            ("*.txt", "d/a.txt", false),
            ("*", ".a", true),
            ("**", ".d/.a", true),
            ("**/*.txt", "a.txt", true),
            ("d/**", "d", true),
            ("d/**/x/*_t?st.cc", "d/x/y/x/a_test.cc", true),
            ("[a].{c}", "[a].{c}", true),
            ("*a*a*a*a*a*a*a*a*a*b", &"a".repeat(200), false),
        ] {
            assert_eq!(
                Glob::new(pattern).matches(path),
                matches,
                "{pattern} on {path}"
            );
        }
    }

    #[test]
    fn the_last_matching_pattern_decides() {
        let scope =
            Scope::parse(&["...", "-slow/...", "slow:fast"].map(String::from), "app").unwrap();
        let labels = ["//app:t", "//app/slow:t", "//app/slow:fast", "//apple:t"];
        assert_eq!(
            labels.map(|label| scope.contains(label)),
            [true, false, true, false]
        );
        assert!(scope.touches("//app/slow:") && !scope.touches("//app/slow/er:"));
    }

    #[test]
    fn a_scope_that_starts_by_subtracting_starts_from_everything() {
        let scope = Scope::parse(&["-//slow:all".into()], "").unwrap();
        assert!(scope.contains("//app:t") && !scope.contains("//slow:t"));
    }
}
