//! Classifies changed files by their extension, and weighs how often each type breaks tests.
//!
//! The directions are those that Memon et al. (2017) found at Google: C++ breaks more than Java,
//! and headers break most, since they are compiled into every user. The sizes are judgement.

/// The type of a changed file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileType {
    Header,
    Cpp,
    Build,
    Interface,
    OtherCode,
    Java,
    Document,
    Data,
}

impl FileType {
    /// How many types there are. `as usize` gives each an index below this.
    pub const COUNT: usize = Self::Data as usize + 1;

    /// Classifies a path by its extension, or by its whole name if it has none.
    pub fn of(path: &str) -> FileType {
        let extension = extension(path);
        if extension.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return Self::of(&extension.to_ascii_lowercase());
        }
        match extension {
            "h" | "hh" | "hpp" | "hxx" | "inc" | "inl" | "cuh" => Self::Header,
            "c" | "cc" | "cpp" | "cxx" | "cu" | "m" | "mm" | "s" => Self::Cpp,
            "build" | "bazel" | "bzl" | "workspace" | "bazelrc" | "bazelversion" => Self::Build,
            "proto" | "thrift" | "fbs" | "graphql" => Self::Interface,
            "py" | "js" | "jsx" | "mjs" | "ts" | "tsx" | "rb" | "sh" | "go" | "rs" | "swift" => {
                Self::OtherCode
            }
            "java" | "kt" | "scala" | "cs" => Self::Java,
            "md" | "rst" | "adoc" | "license" | "owners" | "codeowners" | "readme" => {
                Self::Document
            }
            _ => Self::Data,
        }
    }

    /// The type in words, as `tapsel risk` and `tapsel why` print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "a header",
            Self::Cpp => "C or C++",
            Self::Build => "a build file",
            Self::Interface => "an interface",
            Self::OtherCode => "code",
            Self::Java => "Java or its like",
            Self::Document => "a document",
            Self::Data => "data",
        }
    }

    /// How likely a change to such a file is to break a test, against a change to a header.
    pub fn weight(self) -> f64 {
        match self {
            Self::Header => 1.0,
            Self::Cpp => 0.9,
            Self::Build | Self::Interface => 0.8,
            Self::OtherCode => 0.7,
            Self::Java => 0.6,
            Self::Data => 0.5,
            Self::Document => 0.1,
        }
    }
}

/// What follows the last dot of a file's name, or all of a name that has none.
fn extension(path: &str) -> &str {
    let separator = path.bytes().rposition(|byte| matches!(byte, b'.' | b'/'));
    &path[separator.map_or(0, |position| position + 1)..]
}

/// Whether a file holds a program's code, as far as its name tells.
pub fn is_code(path: &str) -> bool {
    const OTHER_LANGUAGES: [&str; 16] = [
        "bash", "cjs", "clj", "dart", "erl", "ex", "exs", "groovy", "hs", "kts", "lua", "ml",
        "php", "pl", "sv", "zig",
    ];
    match FileType::of(path) {
        FileType::Build | FileType::Document => false,
        FileType::Data => path
            .rsplit_once('.')
            .is_some_and(|(_, last)| OTHER_LANGUAGES.contains(&last)),
        _ => true,
    }
}
