//! Sentences for the nodes that are no target, flag or repository.
//!
//! Each sentence on a path speaks of the step before it, whose name it is given as `that`.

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
pub fn why_everything(graph: &Graph, change: &Change, reach: &Reach) -> Option<String> {
    let mut global_nodes = graph.global_nodes().into_iter();
    let (global, arrival) = global_nodes.find_map(|node| Some((node, reach.get(node)?)))?;
    let file = change.paths.get(arrival.cause() as usize)?;
    let mut way_back = reach.way_back(global).skip(1);
    let subject = match way_back.find_map(|node| name_of(graph, node)) {
        Some(input) => format!("{file} is an input of {input}, which"),
        None => file.clone(),
    };
    let predicate = match graph.key(global).implicit()? {
        ImplicitNode::Settings if subject == *file => "sets Bazel's flags, version or launcher",
        ImplicitNode::Settings => "a flag names",
        ImplicitNode::Modules => {
            "can change any external module, and those can bring any toolchain"
        }
        _ if subject == *file => "changes the registered toolchains or platforms",
        _ => "may be a registered toolchain or platform that any rule uses",
    };
    Some(format!("{subject} {predicate}"))
}
