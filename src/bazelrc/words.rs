//! Makes flags of the words of rc files or of a command line.

use std::collections::{BTreeMap, BTreeSet};

use super::flag::{Flag, Place};
use super::scope::{Command, RcFileUse, Scope};
use super::table::{FlagKind, FlagTable, Syntax};
use crate::label;

/// One word of an rc file or a command line.
pub struct Word {
    pub scope: Scope,
    pub place: Place,
    pub text: String,
}

impl Word {
    fn of_command_line(text: &str) -> Self {
        let scope = Scope {
            command: Command::Test,
            config: None,
            file_use: RcFileUse::Always,
            import_conditions: Vec::new(),
        };
        Self {
            scope,
            place: Place::default(),
            text: text.to_owned(),
        }
    }
}

impl Flag {
    /// Reads one word. A flag whose value is the next word has an empty one until that is read.
    fn of_word(word: &Word) -> (Flag, Next) {
        let mut flag = Flag {
            scope: word.scope.clone(),
            place: word.place.clone(),
            name: String::new(),
            value: word.text.clone(),
            has_written_value: true,
            is_certain: true,
            kind: FlagKind::Global,
        };
        // `-c` is a flag, and `-//slow/...` is a pattern.
        let short = word.text.strip_prefix('-').and_then(FlagTable::long_name);
        let Some(written) = short.or(word.text.strip_prefix("--")) else {
            return (flag, Next::Flag);
        };
        if written.is_empty() {
            return (flag, Next::Flag);
        }
        if let Some((name, value)) = written.split_once('=') {
            flag.name = name.to_owned();
            flag.value = value.to_owned();
            // Bazel refuses a value for an expansion, which must not pass for the flag alone.
            if syntax_of(name) == Some(Syntax::Expansion) {
                flag.name.clear();
                flag.value.clone_from(&word.text);
            }
            return (flag, Next::Flag);
        }
        let negated = written.strip_prefix("no");
        let (name, value, next) = match (syntax_of(written), negated) {
            (Some(Syntax::Value), _) => (written, "", Next::Value),
            (Some(_), _) => (written, "true", Next::Flag),
            (None, Some(name)) if syntax_of(name) == Some(Syntax::Boolean) => {
                (name, "false", Next::Flag)
            }
            (None, _) => (written, "", Next::Unknown),
        };
        flag.name = name.to_owned();
        flag.value = value.to_owned();
        flag.has_written_value = false;
        (flag, next)
    }

    /// What the flag can alter by the table.
    fn listed_kind(&self) -> FlagKind {
        if self.scope.command == Command::Startup || !self.is_certain {
            return FlagKind::Global;
        }
        if self.names_setting() {
            return FlagKind::BuildSetting;
        }
        let Some(listed) = FlagTable::get().narrow.get(self.name.as_str()) else {
            return FlagKind::Global;
        };
        let is_misplaced = listed.is_only_for_tests && self.scope.command == Command::Build;
        if is_misplaced || !self.fits(&listed.value_type) {
            return FlagKind::Global;
        }
        listed.kind
    }
}

/// How a flag is written, if that is known. A build setting never takes the next word.
fn syntax_of(name: &str) -> Option<Syntax> {
    if label::looks_like_label(name) {
        return Some(Syntax::Boolean);
    }
    FlagTable::get().syntax.get(name).copied()
}

/// Whether a flag that is written as this word takes the next one for its value, if that is known.
pub fn takes_next_word(text: &str) -> Option<bool> {
    match Flag::of_word(&Word::of_command_line(text)).1 {
        Next::Flag => Some(false),
        Next::Value => Some(true),
        Next::Unknown => None,
    }
}

/// What the next word of a section is to Bazel.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    /// A flag, or else a target pattern.
    Flag,
    /// The value of the flag before it.
    Value,
    /// Either of those, since the flag before it is not known.
    Unknown,
}

/// Makes flags of words, in order. Bazel joins the lines of a section, so a flag's value may be on
/// a later line.
pub fn parse_flags(words: &[Word]) -> Vec<Flag> {
    let mut flags: Vec<Flag> = Vec::new();
    // The index of the last flag of each section, and what comes after it.
    let mut last_flags = BTreeMap::new();
    // The sections that have had a `--`, after which Bazel may take any word for a pattern.
    let mut ended = BTreeSet::new();
    for word in words {
        let section = word.scope.section();
        let (last, expected) = last_flags.remove(&section).unwrap_or((0, Next::Flag));
        let may_be_value = !word.text.starts_with('-') && !word.text.contains("/...");
        if expected == Next::Value || expected == Next::Unknown && may_be_value {
            let flag = &mut flags[last];
            flag.value.clone_from(&word.text);
            flag.has_written_value = true;
            // Whether Bazel joins two lines depends on what stands between them.
            flag.is_certain &= expected == Next::Value && flag.place == word.place;
            continue;
        }
        let (mut flag, next) = Flag::of_word(word);
        flag.is_certain = expected == Next::Flag && !ended.contains(&section);
        if word.text == "--" {
            ended.insert(section);
        }
        last_flags.insert(section, (flags.len(), next));
        flags.push(flag);
    }
    for flag in &mut flags {
        flag.kind = flag.listed_kind();
    }
    flags
}

/// Makes flags of the words after `bazel test`.
pub fn parse_command_line(texts: &[String]) -> Vec<Flag> {
    let words = texts.iter().map(|text| Word::of_command_line(text));
    parse_flags(&words.collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bazelrc::{Language, split_words};

    fn flags(text: &str) -> Vec<Flag> {
        parse_command_line(&split_words(text))
    }

    #[test]
    fn the_table_says_whether_the_next_word_is_a_value() {
        let text = "-c opt --stamp //a --copt -O1 --test_arg --color --nostamp --//a:b c --new d";
        let shown: Vec<String> = flags(text).iter().map(Flag::to_string).collect();
        assert_eq!(
            shown.join(" "),
            "--compilation_mode=opt --stamp //a --copt=-O1 --test_arg=--color --nostamp --//a:b c \
             --new=d"
        );
    }

    #[test]
    fn a_flag_that_bazel_may_refuse_or_read_otherwise_is_global() {
        for (text, kind) in [
            ("--color yes", FlagKind::Harmless),
            ("-k", FlagKind::Harmless),
            ("--copt -O1", FlagKind::Language(Language::Cc)),
            ("--no//a:b", FlagKind::BuildSetting),
            ("--color=blue", FlagKind::Global),
            ("--jobs=0", FlagKind::Global),
            ("--nokeep_going=1", FlagKind::Global),
            ("--copt", FlagKind::Global),
            ("--new --color=yes", FlagKind::Global),
            ("--new --color yes", FlagKind::Global),
            ("-- --color=yes", FlagKind::Global),
        ] {
            assert_eq!(flags(text).last().unwrap().kind, kind, "{text}");
        }
    }
}
