//! Labels as people write them, and tests on text that may be one.

/// A label as it was written, taken apart but not resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenLabel<'t> {
    /// What follows `@`. It starts with a second `@` in Bazel's canonical names.
    pub repository: Option<&'t str>,
    /// The package's path. A relative label has none.
    pub package: Option<&'t str>,
    pub name: &'t str,
}

impl<'t> WrittenLabel<'t> {
    /// Parses any of Bazel's spellings, and spells out the short ones. Returns `None` for text
    /// that Bazel refuses as a label.
    pub fn parse(text: &'t str) -> Option<Self> {
        let mut repository = None;
        let mut rest = text;
        if let Some(after_at_sign) = text.strip_prefix('@') {
            let Some(slashes) = after_at_sign.find("//") else {
                return Self::parse_bare_repository(after_at_sign);
            };
            repository = Some(&after_at_sign[..slashes]);
            rest = &after_at_sign[slashes..];
        }
        let (package, name) = match rest.strip_prefix("//") {
            Some(path) => match path.split_once(':') {
                Some((package, name)) => (Some(package), name),
                // `//a/b` is short for `//a/b:b`.
                None => (Some(path), path.rsplit('/').next().unwrap_or(path)),
            },
            None => (None, rest.strip_prefix(':').unwrap_or(rest)),
        };
        let label = Self {
            repository,
            package,
            name,
        };
        label.is_valid().then_some(label)
    }

    /// Parses `@zlib`, which is short for `@zlib//:zlib`.
    fn parse_bare_repository(repository: &'t str) -> Option<Self> {
        if !is_repository_name(repository) {
            return None;
        }
        Some(Self {
            repository: Some(repository),
            package: Some(""),
            name: repository.trim_start_matches('@'),
        })
    }

    fn is_valid(&self) -> bool {
        let is_repository_valid = match self.repository {
            None | Some("" | "@") => true,
            Some(name) => is_repository_name(name),
        };
        let is_package_valid = match self.package {
            None | Some("") => true,
            Some(path) => is_path(path),
        };
        // A name may end in a dot, which means the directory itself.
        let name = self.name.strip_suffix("/.").unwrap_or(self.name);
        is_repository_valid && is_package_valid && (self.name == "." || is_path(name))
    }
}

fn is_repository_name(name: &str) -> bool {
    let name = name.strip_prefix('@').unwrap_or(name);
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.+~".contains(&byte);
    !name.is_empty() && name.bytes().all(is_allowed)
}

/// Whether text is a relative path that Bazel allows as a package or as a target's name.
pub fn is_path(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_named = |part: &[u8]| !matches!(part, b"" | b"." | b"..");
    let mut part_start = 0;
    for (index, byte) in bytes.iter().enumerate() {
        // Every label is checked, and most of its bytes are small letters.
        if byte.is_ascii_lowercase() {
            continue;
        }
        match byte {
            b':' | b'\\' | ..b' ' | 0x7f => return false,
            b'/' if is_named(&bytes[part_start..index]) => part_start = index + 1,
            b'/' => return false,
            _ => {}
        }
    }
    is_named(&bytes[part_start..])
}

/// Whether text is plainly meant as a label, which a bare name is not.
pub fn looks_like_label(text: &str) -> bool {
    text.starts_with([':', '@']) || text.starts_with("//")
}

/// The part of a template before its first placeholder, such as `%s` or `{name}`.
pub fn fixed_start(template: &str) -> &str {
    &template[..template.find(['{', '%']).unwrap_or(template.len())]
}

/// Whether the start of a label goes past the `//`. Code often has `"//" + package`, whose start
/// says nothing.
pub fn points_somewhere(start: &str) -> bool {
    let path = start.split_once("//").map(|(_, path)| path);
    path.is_some_and(|path| !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Option<(Option<&str>, Option<&str>, &str)> {
        WrittenLabel::parse(text).map(|label| (label.repository, label.package, label.name))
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
}
