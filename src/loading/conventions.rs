//! Tells the Starlark evaluator how Bazel's labels are written.
//!
//! The evaluator knows nothing of labels. When it cannot compute a string, it asks
//! [`BazelConventions`] which parts of that string could still name a dependency.

use std::any::Any;

use bstr::ByteSlice;

use super::context::LabelContext;
use crate::label;
use crate::starlark::{Conventions, Dialect, Program, Result, Source, TemplatePart, Value, budget};

/// The unknown symbol that stands for rules of the package which tapsel could not see.
pub const EXISTING_RULES_SYMBOL: &str = "existing_rules()";

/// The conventions of every file that Bazel reads: a reference is a label.
pub struct BazelConventions;

impl Conventions for BazelConventions {
    fn looks_like_reference(&self, text: &str) -> bool {
        label::looks_like_label(text)
    }

    /// The argument of `Label` and the `default` of an attribute are labels, which Bazel resolves
    /// relative to the file that they are written in.
    fn argument_holds_references(&self, function: Option<&str>, keyword: Option<&str>) -> bool {
        function == Some("Label") || keyword == Some("default")
    }

    fn useful_part(&self, template: &[u8], known_length: usize) -> TemplatePart {
        // One character says nothing of where a label points, unless it is the `:` that keeps the
        // label in this package.
        if known_length >= 2 || template.starts_with(b":") {
            return TemplatePart::Start;
        }
        // What is filled in first may be the main repository's name, as in `%s//a:b`. In `%s://a`
        // it is the scheme of a URL.
        if known_length == 0
            && let Some(offset) = template.find("//")
            && !template[..offset].ends_with(b":")
        {
            return TemplatePart::From(offset);
        }
        TemplatePart::Nothing
    }

    /// Bazel's own symbols, such as providers, declare no target when they are called. What
    /// `existing_rules` returns may be anything in the package.
    fn is_pure_symbol(&self, file: &str, symbol: &str) -> bool {
        file.is_empty() && symbol != EXISTING_RULES_SYMBOL
    }

    fn is_stand_in(&self, context: &dyn Any) -> bool {
        context.downcast_ref().is_some_and(LabelContext::is_model)
    }
}

/// Compiles a file under Bazel's conventions, with a budget of its own. `predeclared` gives the
/// value of each name that the file does not define.
pub fn compile(
    source: Source,
    dialect: Dialect,
    predeclared: &dyn Fn(&str) -> Option<Value>,
) -> Result<Program> {
    budget::with_new_budget(|| Program::compile(source, dialect, &BazelConventions, predeclared))
}
