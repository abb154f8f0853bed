//! Sentences for the nodes that are no target, flag or repository.
//!
//! Each sentence on a path speaks of the step before it, whose name it is given as `that`.

use super::flags::{RcFlags, location_of};
use crate::affected::{Change, Reach};
use crate::graph::{Graph, NodeId};
use crate::package::{ImplicitNode, NodeKind, Placeholder, ToolchainFamily};

/// What users call a node, if it is a target, a file, a repository or a module extension.
pub fn name_of(graph: &Graph, node: NodeId) -> Option<String> {
    match graph.key(node).implicit() {
        Some(ImplicitNode::Repository(name)) if *name == *ImplicitNode::MODULE_VERSION_REPO => None,
        Some(
            ImplicitNode::Repository(name)
            | ImplicitNode::RepositorySymbols(name)
            | ImplicitNode::RepositoryName(name),
        ) => Some(format!("@{name}")),
        Some(ImplicitNode::Extension(name) | ImplicitNode::ExtensionTargets(name)) => {
            Some(format!("the module extension {name}"))
        }
        Some(ImplicitNode::RepositoryRule(name) | ImplicitNode::RepositoryRuleTargets(name)) => {
            Some(format!("the repository rule {name}"))
        }
        Some(ImplicitNode::LabelsInFile(path) | ImplicitNode::LabelsInSymbol { path, .. }) => {
            Some(path)
        }
        Some(ImplicitNode::Image(name)) => Some(format!("@{name}")),
        Some(_) => None,
        None if graph.is_range(node) || is_placeholder(graph, node) => None,
        None => Some(graph.label(node).to_string()),
    }
}

/// Whether a node of a real package has no name in Bazel.
pub fn is_placeholder(graph: &Graph, node: NodeId) -> bool {
    let name = graph.label(node).name();
    graph.kind(node) != NodeKind::Source && name.starts_with('<') && name.ends_with('>')
}

/// The sentence for an implicit node that has no name. `is_seed` says that the step before it is
/// the changed file.
pub fn implicit_sentence(node: &ImplicitNode, that: &str, is_seed: bool) -> String {
    match node {
        ImplicitNode::Settings if is_seed => {
            format!("{that} sets Bazel's flags, version or launcher, which can alter every test")
        }
        ImplicitNode::Settings => format!("a flag names {that}, and a flag can alter every test"),
        ImplicitNode::Release => {
            format!("{that} chooses Bazel's release, which can alter every test")
        }
        ImplicitNode::Flag(name) if is_seed => format!("{that} changes --{name}"),
        ImplicitNode::SettingLookup(label) => {
            format!("a flag sets {label}, and Bazel fails every test if it cannot set that")
        }
        ImplicitNode::LanguageFlags(changed) => {
            let language = language(ToolchainFamily::of_language(*changed));
            format!("{that} changes a flag for {language} rules")
        }
        ImplicitNode::AnyLanguageFlags => {
            "the next step uses something that tapsel cannot see, which may read that flag".into()
        }
        ImplicitNode::Modules => {
            format!("{that} can change any external module, and those can bring any toolchain")
        }
        ImplicitNode::UnknownToolchain if is_seed => {
            format!("{that} changes the registered toolchains or platforms, which any rule may use")
        }
        ImplicitNode::UnknownToolchain => {
            format!(
                "{that} may be a registered toolchain or platform, of a type that any rule uses"
            )
        }
        ImplicitNode::Toolchain(family) if that.starts_with("--") => {
            format!(
                "{} rules read that flag through their toolchain",
                language(*family)
            )
        }
        ImplicitNode::Toolchain(family) => {
            let language = language(*family);
            format!("{that} is part of a {language} toolchain, which {language} rules may use")
        }
        ImplicitNode::AnyLanguageToolchain => {
            "so may a rule whose language tapsel does not know".into()
        }
        ImplicitNode::ExternalBuildInputs => {
            format!("the targets of any external repository may be built with {that}")
        }
        ImplicitNode::OwnRepositories => {
            format!("the BUILD files of any downloaded repository may refer to {that}")
        }
        ImplicitNode::WorkspaceRepositories => {
            format!("any other repository of the WORKSPACE file may refer to {that}")
        }
        ImplicitNode::OwnRepositoryFiles | ImplicitNode::WorkspaceRepositoryFiles => {
            format!("any downloaded repository may load or read the files of {that}")
        }
        ImplicitNode::AnyRepository => {
            "the next step has a label that tapsel cannot work out, which may lead there".into()
        }
        ImplicitNode::Packages(manager) => {
            let manager = manager.name();
            format!("{that} can change any of the {manager} packages, which are resolved together")
        }
        ImplicitNode::Prefix { prefix, .. } if prefix.contains("//") => {
            format!("the next step may use any target whose label starts with {prefix}")
        }
        ImplicitNode::Prefix { .. } => format!("{that} is one of the external repositories"),
        ImplicitNode::Repository(_) => format!("{that} changes the version in module()"),
        other => other.to_string(),
    }
}

/// The language of a family of toolchains, as it is written in a sentence.
fn language(family: ToolchainFamily) -> &'static str {
    match family {
        ToolchainFamily::Cc => "C++",
        ToolchainFamily::Go => "Go",
        ToolchainFamily::Java => "Java",
        ToolchainFamily::Node => "JavaScript",
        ToolchainFamily::Proto => "protobuf",
        ToolchainFamily::Python => "Python",
        ToolchainFamily::Rust => "Rust",
        ToolchainFamily::Shell => "shell",
    }
}

/// The sentence for a node of a real package that has no name in Bazel.
pub fn placeholder_sentence(graph: &Graph, node: NodeId, that: &str, is_seed: bool) -> String {
    let label = graph.label(node);
    let is = |placeholder: Placeholder| label.name() == placeholder.name();
    if is(Placeholder::UnknownInputs) && is_seed {
        format!("{that} changes a call that tapsel cannot follow")
    } else if is(Placeholder::UnknownInputs) {
        format!("a call that tapsel cannot follow may be given {that}")
    } else if is(Placeholder::UnknownTargets) {
        format!("this package has targets that tapsel cannot see, and they may use {that}")
    } else if is(Placeholder::ProjectFlags) {
        format!("the flags in this package's PROJECT.scl depend on {that}")
    } else if is(Placeholder::RootCrate) {
        format!("this package's crate may be built from {that}")
    } else {
        let class = &graph.rule_info(node).class;
        format!("a {class} whose name tapsel cannot work out depends on {that}")
    }
}

/// Says how a change comes to affect every test, if it does. No file is read for this.
pub fn why_everything(
    graph: &Graph,
    flags: RcFlags,
    change: &Change,
    reach: &Reach,
) -> Option<String> {
    let mut global_nodes = graph.global_nodes().into_iter();
    let (global, arrival) = global_nodes.find_map(|node| Some((node, reach.get(node)?)))?;
    let file = change.paths.get(arrival.cause() as usize)?;
    let path = reach.path_to(global);
    // The path ends with the global node, and for a flag with the flag's own nodes before that.
    let is_flag = |node: &&NodeId| graph.kind(**node) == NodeKind::Settings;
    let flag_nodes = path.iter().rev().take_while(is_flag).count();
    let (before, rest) = path.split_at(path.len() - flag_nodes.max(1));
    let input = before.iter().rev().find_map(|node| name_of(graph, *node));
    let that = input.as_deref().unwrap_or(file);
    let node = graph.key(rest[0]).implicit()?;

    let subject = match &input {
        Some(input) => format!("{file} is an input of {input}"),
        None => file.clone(),
    };
    let sentence = match flags.behind(&node, that, before.is_empty()) {
        Some(flag) => {
            let name = &flag.name;
            let config = flag.scope.config.as_ref();
            let under = config.map_or(String::new(), |config| format!(" under --config={config}"));
            let location = location_of(flag);
            match node {
                ImplicitNode::FlagInputs { .. } if input.is_some() => {
                    format!("{subject}, which --{name} names{under} ({location})")
                }
                ImplicitNode::FlagInputs { .. } => {
                    format!("--{name} names {file}{under} ({location})")
                }
                _ => format!("{file} changes --{name}{under}"),
            }
        }
        None if input.is_some() => {
            format!("{subject}, and {}", implicit_sentence(&node, that, false))
        }
        None => implicit_sentence(&node, that, true),
    };
    Some(sentence)
}
