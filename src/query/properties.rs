//! The functions that hold a regular expression against each target: `kind`, `filter` and `attr`.

use foldhash::HashMap;
use itertools::Itertools;
use regex::Regex;

use super::mistake::Mistake;
use super::nodes::{is_rule, is_stand_in, kind_of};
use super::set::TargetSet;
use super::syntax::{Property, Word};
use crate::graph::{Graph, NodeId};
use crate::package::{NodeKind, RuleInfo};

/// Compiles a regular expression. Bazel takes Java's, of which this is all but a few forms.
pub fn compile(word: &Word) -> Result<Regex, Mistake> {
    Regex::new(&word.text).map_err(|error| {
        // The library's message quotes the expression first, and ends with the cause.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default();
        let cause = cause.trim_start_matches("error: ");
        let message = format!("tapsel cannot use this regular expression: {cause}");
        let mistake = Mistake::new(&word.span, message);
        if cause.contains("look-around") {
            return mistake.hint("to leave targets out, write X except filter(REGEX, X)");
        }
        mistake
    })
}

/// Keeps the targets in whose property the expression finds a match.
pub fn matching(graph: &Graph, property: Property, regex: &Regex, among: &TargetSet) -> TargetSet {
    if matches!(property, Property::Label | Property::Name) {
        return among.filter(|node| matches(graph, node, property, regex));
    }
    // Most targets share their class, size and tags with many others.
    let mut verdicts = HashMap::<(NodeKind, *const RuleInfo), Option<bool>>::default();
    among.filter(|node| {
        let key = (graph.kind(node), std::ptr::from_ref(graph.rule_info(node)));
        let verdict = verdicts.entry(key);
        *verdict.or_insert_with(|| matches(graph, node, property, regex))
    })
}

/// Whether a target's property has a match, if that is known.
fn matches(graph: &Graph, node: NodeId, property: Property, regex: &Regex) -> Option<bool> {
    let info = graph.rule_info(node);
    let is_unseen = match graph.kind(node) {
        NodeKind::ExternalTarget | NodeKind::Missing => true,
        NodeKind::UnknownRule => info.class.is_empty(),
        _ => false,
    };
    match property {
        Property::Label | Property::Name if is_stand_in(graph, node) => None,
        Property::Label => Some(regex.is_match(graph.label(node))),
        Property::Kind => Some(regex.is_match(&kind_of(graph, node)?)),
        Property::Name if is_unseen && !regex.is_match(graph.label(node).name()) => Some(false),
        _ if is_unseen => None,
        _ if !is_rule(graph, node) => Some(false),
        Property::Name => Some(regex.is_match(graph.label(node).name())),
        Property::Size => Some(info.size.is_some_and(|size| regex.is_match(size.name()))),
        Property::Tags if info.has_unknown_tags => None,
        Property::Tags => {
            let tags = info.tags.iter().sorted().join(", ");
            Some(regex.is_match(&format!("[{tags}]")))
        }
    }
}
