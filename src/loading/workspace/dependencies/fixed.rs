//! The implicit nodes and edges that every workspace has.

use crate::bazelrc::Language;
use crate::label::RepoName;
use crate::loading::workspace::nodes::NodesBuilder;
use crate::package::{ImplicitNode, PackageManager, REPOSITORY_KEY_PREFIX, ToolchainFamily};
use crate::repos::WORKSPACE_MARKERS;

/// The repositories that Bazel provides without being asked.
const BUILT_IN_REPOS: [&str; 3] = ["bazel_tools", "platforms", "local_config_platform"];

/// Declares the nodes that packages may depend on whatever the workspace's files say, with their
/// edges and the files that define them. In each `link`, the first node depends on the second.
pub fn add_fixed_nodes(nodes: &mut NodesBuilder) {
    for node in &ImplicitNode::GLOBAL {
        nodes.declare(node);
    }
    for family in ToolchainFamily::ALL {
        let toolchain = ImplicitNode::Toolchain(family);
        nodes.declare(&toolchain);
        nodes.link(&ImplicitNode::AnyLanguageToolchain, &toolchain);
    }
    for language in Language::ALL {
        let flags = ImplicitNode::LanguageFlags(language);
        nodes.declare(&flags);
        let toolchain = ImplicitNode::Toolchain(ToolchainFamily::of_language(language));
        nodes.link(&toolchain, &flags);
        nodes.link(&ImplicitNode::AnyLanguageFlags, &flags);
    }
    for name in BUILT_IN_REPOS {
        nodes.declare(&ImplicitNode::repository(RepoName::new(name)));
    }
    // Rules depend on these two through `ecosystems::shared_packages`.
    nodes.declare(&ImplicitNode::Packages(PackageManager::Go));
    nodes.declare(&ImplicitNode::Packages(PackageManager::Maven));
    nodes.declare(&ImplicitNode::WorkspaceRepositories);
    nodes.link(
        &ImplicitNode::OwnRepositories,
        &ImplicitNode::WorkspaceRepositories,
    );
    nodes.declare(&ImplicitNode::WorkspaceRepositoryFiles);
    nodes.link(
        &ImplicitNode::OwnRepositoryFiles,
        &ImplicitNode::WorkspaceRepositoryFiles,
    );
    nodes.link(
        &ImplicitNode::ExternalBuildInputs,
        &ImplicitNode::AnyLanguageToolchain,
    );
    nodes.link(
        &ImplicitNode::AnyRepository,
        &ImplicitNode::prefix(REPOSITORY_KEY_PREFIX),
    );

    // These files decide what the packages are. Only comparing two revisions can narrow that, so
    // naming one of them as changed reaches every test.
    let root = nodes.root();
    nodes
        .edit(ImplicitNode::Settings)
        .add_source(&root.join(".bazelignore"));
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_source(&root.join("MODULE.bazel.lock"));
    for name in WORKSPACE_MARKERS {
        modules.add_source(&root.join(name));
    }
}
