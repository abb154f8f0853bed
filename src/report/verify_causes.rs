//! Words the causes of the differences that `tapsel verify` finds.
//!
//! Each cause has a documented name, a likely reason, and what the user can do about it.

use itertools::Itertools;
use serde::Serialize;

use crate::verify::{Cause, Severity};

/// Where the user's own models go.
const MODELS: &str = "under [models] in tapsel.toml";
/// How many repositories are named as the possible origin of a function.
const MAX_ORIGINS: usize = 3;

/// A cause in words. The fields are those of the JSON.
#[derive(Serialize)]
pub struct Explanation {
    #[serde(rename = "cause")]
    pub name: &'static str,
    pub why: String,
    pub cure: String,
}

impl Explanation {
    fn new(name: &'static str, why: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            name,
            why: why.into(),
            cure: cure.into(),
        }
    }
}

/// Explains a cause. The cure depends on the severity, since a trigger helps only with what is
/// missed.
pub fn explain(cause: &Cause, severity: Severity) -> Explanation {
    let or_trigger = match severity {
        Severity::Missing => ", or add a trigger there",
        Severity::Extra | Severity::Harmless => "",
    };
    match cause {
        Cause::Ignored => Explanation::new(
            "ignored",
            "Bazel reads a file that git ignores, so tapsel cannot see it",
            "commit the file, or keep it from Bazel with .bazelignore or the glob's `exclude`",
        ),
        Cause::Unsure(why) if severity == Severity::Harmless => Explanation::new(
            "unsure",
            format!("the package is unsure, so its wildcard stands for them: {why}"),
            format!("none needed; for exact names use --ask-bazel, or write a model {MODELS}"),
        ),
        Cause::Unsure(why) => Explanation::new(
            "unsure",
            format!("a package is unsure: {why}"),
            format!("write a model of what is unknown {MODELS}{or_trigger}"),
        ),
        Cause::External {
            function,
            repositories,
        } => Explanation::new(
            "model",
            format!(
                "`{function}`, from or through {}, does not do what tapsel expects",
                origins(repositories)
            ),
            format!("write or extend a model of it {MODELS}{or_trigger}"),
        ),
        Cause::Helper {
            function,
            repositories,
        } => Explanation::new(
            "helper",
            format!(
                "the model of {} leaves out helper targets of `{function}`",
                origins(repositories)
            ),
            "none needed; their inputs are checked as those of their users",
        ),
        Cause::Absent => Explanation::new(
            "absent",
            "Bazel has no such target, and would reject the label",
            "correct the model that declares it; or the work tree is sparse, \
             or an rc file outside it hides the package",
        ),
        Cause::Configured => Explanation::new(
            "rule",
            "a trigger or a tag in tapsel.toml asks for them",
            "narrow it, if it is too wide",
        ),
        Cause::BeyondQuery => Explanation::new(
            "beyond-query",
            "a flag, a toolchain or an external repository changed, \
             which `bazel query` does not show",
            "none needed",
        ),
        Cause::Definition => Explanation::new(
            "definition",
            "a definition changed in a way that `bazel query` does not show, such as visibility",
            "none needed; `tapsel why` shows the path",
        ),
        Cause::RuleText => Explanation::new(
            "rule-text",
            "a .bzl file behind their rules changed, \
             and tapsel finds the rules themselves the same",
            "none needed; Bazel's hash also covers comments and code that a rule does not use",
        ),
        Cause::WiderGraph => Explanation::new(
            "wider",
            "tapsel takes something for a dependency that Bazel does not, \
             such as a text that looks like a label",
            "none needed; `tapsel why` shows where it selects a test",
        ),
        Cause::Unexplained => Explanation::new(
            "unexplained",
            "tapsel evaluates this package differently from Bazel, which may be a fault in tapsel",
            "please report it; until then a trigger in tapsel.toml selects the tests",
        ),
    }
}

/// Names the repositories that a function may come from, such as "@rules_go or @gazelle".
fn origins(repositories: &[String]) -> String {
    if repositories.is_empty() {
        return "another repository".into();
    }
    let first_few = repositories.iter().take(MAX_ORIGINS);
    first_few.map(|name| format!("@{name}")).join(" or ")
}
