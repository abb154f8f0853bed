//! Why a target is affected.

/// What lies on the path from a change to a target. A path that has several of these takes the
/// last of them, in the order in which they are listed here.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// A source file changed.
    Source,
    /// A target is defined differently.
    Definition,
    /// The path passes through something that tapsel cannot see into.
    Unsure,
    /// A trigger or a tag in `tapsel.toml` selects the target.
    Rule,
    /// The path passes through an external repository.
    External,
    /// The path passes through a toolchain.
    Toolchain,
    /// The path passes through Bazel's flags or version, which every target depends on.
    Global,
}

impl Reason {
    /// Every reason, at the index of its discriminant.
    pub(super) const ALL: [Reason; 7] = [
        Self::Source,
        Self::Definition,
        Self::Unsure,
        Self::Rule,
        Self::External,
        Self::Toolchain,
        Self::Global,
    ];

    /// The name that JSON and tables show.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Definition => "definition",
            Self::Unsure => "unsure",
            Self::Rule => "rule",
            Self::External => "external",
            Self::Toolchain => "toolchain",
            Self::Global => "global",
        }
    }
}
