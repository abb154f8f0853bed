//! The settings that can remove a cause, and what each does to a sample.

use std::collections::BTreeMap;

use itertools::Itertools;
use roaring::RoaringBitmap;

use super::cause::{is_undeclared, is_unknown};
use super::sample::Sample;
use crate::config::{ConfigNames, FILE_NAME, Ignored, Platform};
use crate::graph::{Graph, NodeId};
use crate::label::RepoNameBuf;
use crate::package::NodeKind;

/// Something that a user can set to narrow the selection. The safest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cure {
    /// Says that the runs ask for no `--config`.
    Configs,
    /// Says that the tests are built for the machine that selects them.
    Platform,
    /// Asks Bazel for the targets that tapsel cannot see.
    Sync,
    /// Gives a model to the macros of a repository.
    Model(RepoNameBuf),
    /// Stops changes at these targets.
    Ignore(Vec<Ignored>),
}

impl Cure {
    /// The name of its kind in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Configs => "configs",
            Self::Platform => "platform",
            Self::Sync => "sync",
            Self::Model(_) => "model",
            Self::Ignore(_) => "ignore",
        }
    }

    /// Whether [`Cure::selection`] is what the user will get. Neither Bazel's answer nor a model
    /// is at hand, so the selection for those takes all that is unknown to lead nowhere.
    pub fn is_exact(&self) -> bool {
        !matches!(self, Self::Sync | Self::Model(_))
    }

    /// The tests that a sample selects with this cure.
    pub fn selection(&self, sample: &Sample) -> RoaringBitmap {
        let saved = &sample.saved;
        let mut run = saved.run.clone();
        let mut barriers = RoaringBitmap::new();
        match self {
            Self::Configs => run.configs = Some(ConfigNames::default()),
            Self::Platform => run.platform = Some(Platform::Host),
            Self::Sync => barriers = all_unknowns(&saved.graph),
            Self::Model(repo) => barriers = unknowns_of_callers(&saved.graph, repo),
            Self::Ignore(entries) => barriers = saved.ignored_nodes(entries),
        }
        sample.tests_in(&sample.search(&run, barriers))
    }

    /// The text to paste. `ignored` are the entries that `ignore` has already.
    pub fn text(&self, graph: &Graph, ignored: &[Ignored]) -> String {
        match self {
            Self::Configs => "configs = []".into(),
            Self::Platform => "--platform host".into(),
            Self::Sync => "tapsel sync".into(),
            Self::Model(repo) => model_skeleton(graph, repo),
            Self::Ignore(entries) => {
                let all = ignored.iter().chain(entries);
                let mut quoted = all.map(|entry| toml::Value::from(entry.to_string()));
                format!("ignore = [{}]", quoted.join(", "))
            }
        }
    }
}

/// The nodes that stand for unknown targets and their inputs.
fn all_unknowns(graph: &Graph) -> RoaringBitmap {
    let ids = 0..graph.id_count() as u32;
    ids.filter(|id| is_unknown(graph, NodeId(*id))).collect()
}

/// The nodes that stand for what is not known of the packages that call a repository's macros.
fn unknowns_of_callers(graph: &Graph, repo: &RepoNameBuf) -> RoaringBitmap {
    let mut nodes = RoaringBitmap::new();
    for (package, note) in graph.notes() {
        if !note.macros.iter().any(|called| called.repo == *repo) {
            continue;
        }
        for node in graph.nodes(package) {
            if is_undeclared(graph, node) || graph.kind(node) == NodeKind::Missing {
                nodes.insert(node.0);
            }
        }
    }
    nodes
}

/// The symbols of a repository that packages call and that have no model, each with whether any
/// call gives it a name.
pub fn unknown_symbols(graph: &Graph, repo: &RepoNameBuf) -> BTreeMap<String, bool> {
    let mut symbols = BTreeMap::new();
    for (_, note) in graph.notes() {
        for call in note.macros {
            if call.repo == *repo {
                *symbols.entry(call.symbol).or_default() |= call.is_given_name;
            }
        }
    }
    symbols
}

/// The lines for `tapsel.toml`, and a model in which each macro that is given a name declares one
/// target.
fn model_skeleton(graph: &Graph, repo: &RepoNameBuf) -> String {
    let module = graph.workspace.repos.module_of(repo);
    let path = format!("tools/models/{module}.bzl");
    let mut text = format!("# {FILE_NAME}\n[models]\n\"{module}\" = \"{path}\"\n\n# {path}");
    for (symbol, is_given_name) in unknown_symbols(graph, repo) {
        if !is_given_name {
            text += &format!("\ndef {symbol}(*args, **kwargs): return unknown(args, kwargs)");
            continue;
        }
        let is_test = symbol.split('_').any(|word| word.starts_with("test"));
        let test = if is_test { ", test = True" } else { "" };
        text += &format!("\n{symbol} = target(\"{symbol}\"{test})");
    }
    text
}
