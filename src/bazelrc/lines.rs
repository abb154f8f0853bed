//! Parses the text of a `.bazelrc` file into plain data.
//!
//! No flag is known here, and no import is followed.

/// A line of an rc file that is neither blank nor a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Import(Import),
    Arguments(Arguments),
}

/// A line that brings in another rc file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub kind: ImportKind,
    /// The path as it is written, which may start with `%workspace%/`.
    pub path: String,
    /// Any other words before the path, for which Bazel refuses the line.
    pub unexpected_words: Vec<String>,
}

/// The directive of an [`Import`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImportKind {
    /// `import`: Bazel fails if the file is missing.
    Required,
    /// `try-import`
    Optional,
    /// `try-import-if-bazel-version`, with its condition, such as `>=8.0.0`.
    IfVersion(String),
}

/// A line that adds arguments to a command, such as `test:ci --keep_going`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments {
    /// A Bazel command, or `startup`, `common` or `always`.
    pub command: String,
    /// The `--config` under which the line applies. `None` if it always does.
    pub config: Option<String>,
    /// Flags, their values and target patterns, with quotes and escapes resolved.
    pub words: Vec<String>,
    /// The number of the line on which it starts, counted from one.
    pub line: u32,
}

/// Returns the lines of an rc file in order. No text is an error: Bazel judges the words.
pub fn parse(text: &str) -> Vec<Line> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut lines = Vec::new();
    let mut joined = String::new();
    let mut first_number = 1;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if let Some(start) = line.strip_suffix("\\\n") {
            joined += start;
            continue;
        }
        joined += line.trim_end_matches('\n');
        if let Some(parsed) = parse_line(&joined, first_number) {
            lines.push(parsed);
        }
        joined.clear();
        first_number = number + 1;
    }
    if let Some(parsed) = parse_line(&joined, first_number) {
        lines.push(parsed);
    }
    lines
}

fn parse_line(line: &str, number: u32) -> Option<Line> {
    let words = split_words(line);
    let (first, rest) = words.split_first()?;
    let (kind, unexpected_words, path) = match (first.as_str(), rest) {
        ("import", [others @ .., path]) => (ImportKind::Required, others, path),
        ("try-import", [others @ .., path]) => (ImportKind::Optional, others, path),
        // A later Bazel may have other conditions than its version, and their files count too.
        (directive, [condition @ .., path]) if directive.starts_with("try-import") => {
            (ImportKind::IfVersion(condition.join(" ")), &[][..], path)
        }
        _ => {
            let (command, config) = match first.split_once(':') {
                Some((command, config)) => (command, Some(config.to_owned())),
                None => (first.as_str(), None),
            };
            return Some(Line::Arguments(Arguments {
                command: command.to_owned(),
                config,
                words: rest.to_vec(),
                line: number,
            }));
        }
    };
    Some(Line::Import(Import {
        kind,
        path: path.clone(),
        unexpected_words: unexpected_words.to_vec(),
    }))
}

/// Splits a line into words as Bazel does. Unlike in a shell, a backslash escapes inside either
/// kind of quote, and `#` starts a comment even in the middle of a word.
pub fn split_words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (character, open_quote) {
            ('\\', _) => word.extend(characters.next()),
            ('#', None) => break,
            ('"' | '\'', None) => open_quote = Some(character),
            _ if open_quote == Some(character) => open_quote = None,
            (_, None) if character.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// Spells a word so that [`split_words`] gives it back whole.
pub fn quote(word: &str) -> String {
    let escaped = word.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_its_imports_and_arguments() {
        let text = "\u{feff}# note\r\ntest:ci --a='x y' \\\r\n  -- -//b/... # why\r\n\r\n\
                    try-import-if-bazel-version >=8.0.0 %workspace%/new.rc";
        let arguments = Arguments {
            command: "test".into(),
            config: Some("ci".into()),
            words: vec!["--a=x y".into(), "--".into(), "-//b/...".into()],
            line: 2,
        };
        let import = Import {
            kind: ImportKind::IfVersion(">=8.0.0".into()),
            path: "%workspace%/new.rc".into(),
            unexpected_words: Vec::new(),
        };
        assert_eq!(
            parse(text),
            [Line::Arguments(arguments), Line::Import(import)]
        );
    }

    #[test]
    fn a_quoted_word_stays_whole() {
        let word = r#"//a:it's "c#" \ é "#;
        assert_eq!(split_words(&quote(word)), [word]);
    }
}
