//! Splits the lines of a script into the words that may be paths or labels.
//!
//! One rough rule serves for shell, batch, PowerShell, Python and YAML. A wrong word costs little,
//! since it counts only if the tree has a file of that name.

const COMMENT_STARTS: [&str; 4] = ["#", "::", "REM ", "rem "];
const PRINT_STARTS: [&str; 3] = ["echo ", "printf ", "print("];

/// Whether a line is a comment or only prints a message, so that the files in it are not used:
/// `echo "see docs/setup.md" >&2`.
pub fn is_prose(line: &str) -> bool {
    let line = line.replace(">&2", "");
    let line = line.trim_start();
    let is_comment = COMMENT_STARTS.iter().any(|start| line.starts_with(start));
    let prints = PRINT_STARTS.iter().any(|start| line.starts_with(start));
    let does_more = line.contains(['>', '<', '|', '&', ';', '`']) || line.contains("$(");
    is_comment || prints && !does_more
}

/// The words of a line, with Windows' separators and Python's imports spelt as paths.
pub fn words(line: &str) -> Vec<String> {
    // In a batch file, `%~dp0` is the script's directory with its separator.
    let line = line.trim_start().replace("%~dp0", "/").replace('\\', "/");
    let is_import = line.starts_with("import ") || line.starts_with("from ");
    let mut words = Vec::new();
    for word in line.split(is_separator).filter(|word| !word.is_empty()) {
        if is_import {
            words.push(format!("{}.py", word.replace('.', "/")));
        } else if let Some((_variable, default)) = word.split_once(":-") {
            // The shell's `${CONFIG:-tools/default.cfg}`.
            words.push(default.to_owned());
        } else {
            words.push(word.to_owned());
        }
    }
    words
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && !"_-+./:@$*".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_prose_unless_it_goes_somewhere() {
        assert!(is_prose("  >&2 echo see docs/a.md"));
        assert!(!is_prose("echo flags > tools/a.rc"));
    }

    #[test]
    fn words_are_spelt_as_paths() {
        assert_eq!(words(r"call %~dp0lib\a.bat"), ["call", "/lib/a.bat"]);
        assert_eq!(words("import lib.env")[1], "lib/env.py");
        assert_eq!(words("${CONFIG:-a.cfg}")[1], "a.cfg");
    }
}
