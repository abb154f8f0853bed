//! Path patterns, as in Bazel's `glob`.
//!
//! `*` and `?` match within one name, and `**` matches any number of directories. Brackets and
//! braces are plain text. Patterns come from the change under test, so matching must not take
//! exponential time.

/// A path pattern, such as `src/**/*.cc`.
#[derive(Clone, Copy, Debug)]
pub struct Glob<'p> {
    pattern: &'p str,
    /// Whether a part like `*.txt` matches a name that starts with a dot.
    matches_dotfiles: bool,
}

impl<'p> Glob<'p> {
    /// A pattern that treats names with a leading dot as the `include` of a `glob` does.
    pub fn new(pattern: &'p str) -> Self {
        Self {
            pattern,
            matches_dotfiles: false,
        }
    }

    /// The same pattern, for which a name with a leading dot is like any other.
    pub fn with_dotfiles(self) -> Self {
        Self {
            matches_dotfiles: true,
            ..self
        }
    }

    /// Whether Bazel accepts a pattern: it is relative, has no `.` or `..`, and has `**` only as a
    /// whole part.
    pub fn is_valid(pattern: &str) -> bool {
        pattern.split('/').all(|part| match part {
            "" | "." | ".." => false,
            "**" => true,
            _ => !part.contains("**"),
        })
    }

    /// Whether the pattern matches the whole of a path, which starts where the pattern does.
    pub fn matches(self, path: &str) -> bool {
        wildcard_match(
            self.pattern.split('/'),
            path.split('/'),
            |part| *part == "**",
            |part, name| self.matches_name(part, name),
        )
    }

    /// Whether something inside `directory` could match.
    pub fn may_enter(self, directory: &str) -> bool {
        let mut parts = self.pattern.split('/');
        for name in directory.split('/') {
            match parts.next() {
                Some("**") => return true,
                Some(part) if self.matches_name(part, name) => {}
                _ => return false,
            }
        }
        parts.next().is_some()
    }

    /// Whether one part of the pattern matches the name of a file or directory.
    fn matches_name(self, part: &str, name: &str) -> bool {
        // In Bazel a lone `*` matches a name with a leading dot, and `*.txt` does not.
        if name.starts_with('.') && !part.starts_with('.') && part != "*" && !self.matches_dotfiles
        {
            return false;
        }
        wildcard_match(
            part.bytes(),
            name.bytes(),
            |byte| *byte == b'*',
            |wanted, found| *wanted == b'?' || wanted == found,
        )
    }
}

/// Matches a sequence against a pattern in which a star stands for any run of items, and any other
/// item must fit one.
///
/// It serves both for the bytes of a name and for the names of a path. After a mismatch, the latest
/// star takes one more item and matching resumes behind it. Earlier stars never need to take more,
/// so the time is at most quadratic.
fn wildcard_match<T, I: Iterator<Item = T> + Clone>(
    mut pattern: I,
    mut text: I,
    is_star: impl Fn(&T) -> bool,
    fits: impl Fn(&T, &T) -> bool,
) -> bool {
    // The pattern behind the latest star, and the text behind what that star has taken.
    let mut resume: Option<(I, I)> = None;
    loop {
        let wanted = pattern.next();
        if wanted.as_ref().is_some_and(&is_star) {
            resume = Some((pattern.clone(), text.clone()));
            continue;
        }
        let Some(found) = text.next() else {
            return wanted.is_none();
        };
        if wanted.is_some_and(|wanted| fits(&wanted, &found)) {
            continue;
        }
        let Some((pattern_behind_star, text_behind_star)) = &mut resume else {
            return false;
        };
        text_behind_star.next();
        pattern = pattern_behind_star.clone();
        text = text_behind_star.clone();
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
}
