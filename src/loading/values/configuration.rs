//! Tells for which platform a rule and its dependencies are built.
//!
//! A rule that was evaluated spells its transitions out. A modelled rule is taken to have any
//! transition, unless its model says which.

use super::attr_kind::AttrKind;
use super::rule_class::RuleClass;
use crate::package::Configuration;
use crate::starlark::{Args, OptionalArg};

/// The attributes whose targets are built for the rule's own platform, in every modelled rule that
/// keeps its platform.
const SAME_PLATFORM_ATTRS: [&str; 19] = [
    "actual",
    "cdeps",
    "compile_data",
    "crate",
    "data",
    "deps",
    "embed",
    "embedsrcs",
    "exports",
    "file1",
    "file2",
    "hdrs",
    "implementation_deps",
    "resources",
    "runtime_deps",
    "src",
    "srcs",
    "tests",
    "textual_hdrs",
];

impl RuleClass {
    /// Whether a target with these arguments is surely configured for the platform that its user
    /// asks for.
    pub fn keeps_platform(&self, args: &Args) -> bool {
        if !args.unknown_unpacked.is_empty() {
            return false;
        }
        if self.is_modelled() {
            let Some(attrs) = &self.transition_attrs else {
                return false;
            };
            let mut attrs = attrs.iter();
            return attrs.all(|name| args.get(name).unless_none().is_none());
        }
        let has_transition = self.definition.args.get("cfg").unless_none().is_some();
        let parent = self.parent.as_ref();
        !has_transition && parent.is_none_or(|parent| parent.keeps_platform(args))
    }

    /// Returns the configuration in which the dependencies in an attribute are built. That matters
    /// only for a target which [keeps its platform](Self::keeps_platform).
    pub fn configuration_of(&self, name: &str) -> Configuration {
        if !self.is_modelled()
            && let Some(attr) = self.attrs.get(name)
        {
            return attr.configuration;
        }
        if name == "exec_compatible_with" || name == "tools" && self.name() == "genrule" {
            return Configuration::Exec;
        }
        let is_same = match self.kind_of(name) {
            AttrKind::Text | AttrKind::Output | AttrKind::Condition => true,
            // A plain edge takes the least room, so it serves where the answer does not matter.
            _ if self.is_modelled() => {
                self.transition_attrs.is_none() || SAME_PLATFORM_ATTRS.contains(&name)
            }
            _ => false,
        };
        if is_same {
            Configuration::Same
        } else {
            Configuration::Other
        }
    }
}
