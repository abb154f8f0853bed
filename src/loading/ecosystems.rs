//! What tapsel knows of package managers and toolchains.
//!
//! These tables keep a change to one language from reaching the others. What they do not list is
//! taken to reach every rule.

use super::models;
use crate::label::{Label, RepoName};
use crate::package::{ImplicitNode, NodeKeyBuf, PackageManager, ToolchainFamily};
use crate::repos::RepoTable;

/// The files that a package manager reads without being given their labels.
#[derive(Default)]
pub struct ImpliedFiles {
    /// The files and directories that it reads beside a file that it is given.
    pub beside: &'static [&'static str],
    /// The names of the files that it reads in any directory below such a file.
    pub below: &'static [&'static str],
}

/// The files that a package manager finds for itself.
pub fn implied_files(manager: PackageManager) -> ImpliedFiles {
    match manager {
        PackageManager::Cargo => ImpliedFiles {
            beside: &["Cargo.lock", ".cargo/config.toml"],
            below: &["Cargo.toml"],
        },
        PackageManager::Go => ImpliedFiles {
            beside: &["go.sum", "go.work.sum"],
            below: &[],
        },
        PackageManager::Npm => ImpliedFiles {
            beside: &[".npmrc", "pnpm-workspace.yaml", "patches"],
            below: &["package.json"],
        },
        PackageManager::Images | PackageManager::Maven | PackageManager::Pip => {
            ImpliedFiles::default()
        }
    }
}

/// The package manager that the module extension of this name drives. The repositories of such an
/// extension bring no toolchain.
pub fn manager_of_extension(name: &str) -> Option<PackageManager> {
    match name {
        "crate" => Some(PackageManager::Cargo),
        "go_deps" => Some(PackageManager::Go),
        "oci" => Some(PackageManager::Images),
        "maven" => Some(PackageManager::Maven),
        "npm" | "pnpm" => Some(PackageManager::Npm),
        "pip" => Some(PackageManager::Pip),
        _ => None,
    }
}

/// The package manager whose packages a rule of this family may get through any external target.
///
/// Go modules and Maven artifacts are resolved once for all Bazel modules, so `@protobuf//:java`
/// is built against the Guava that the main repository asks for.
pub fn shared_packages(family: ToolchainFamily) -> Option<PackageManager> {
    match family {
        ToolchainFamily::Go => Some(PackageManager::Go),
        ToolchainFamily::Java => Some(PackageManager::Maven),
        _ => None,
    }
}

/// The family of the toolchains that a ruleset's repository provides.
pub fn family_of(repos: &RepoTable, repo: &RepoName) -> Option<ToolchainFamily> {
    let module = repos.module_of(repo);
    match models::ruleset(module).unwrap_or(module) {
        "rules_cc" | "toolchains_llvm" | "hermetic_cc_toolchain" => Some(ToolchainFamily::Cc),
        "rules_go" => Some(ToolchainFamily::Go),
        "rules_java" | "rules_android" | "rules_kotlin" => Some(ToolchainFamily::Java),
        "rules_nodejs" | "aspect_rules_js" | "aspect_rules_ts" => Some(ToolchainFamily::Node),
        "rules_proto" | "protobuf" | "toolchains_protoc" => Some(ToolchainFamily::Proto),
        "rules_python" => Some(ToolchainFamily::Python),
        "rules_rust" => Some(ToolchainFamily::Rust),
        "rules_shell" => Some(ToolchainFamily::Shell),
        _ => None,
    }
}

/// The node through which the toolchains of a type reach the rules that use the type. A type in
/// the tree is its own node.
pub fn toolchain_node(repos: &RepoTable, toolchain_type: &Label) -> NodeKeyBuf {
    let Some(repo) = repos.external_repo(toolchain_type) else {
        return toolchain_type.key().to_owned();
    };
    let family = match (repo.as_str(), toolchain_type.package().path().as_str()) {
        ("bazel_tools", "tools/cpp") => Some(ToolchainFamily::Cc),
        ("bazel_tools", "tools/jdk" | "tools/android") => Some(ToolchainFamily::Java),
        ("bazel_tools", "tools/python") => Some(ToolchainFamily::Python),
        ("bazel_tools", "tools/sh") => Some(ToolchainFamily::Shell),
        _ => family_of(repos, repo),
    };
    match family {
        Some(family) => ImplicitNode::Toolchain(family).key(),
        None => ImplicitNode::UnknownToolchain.key(),
    }
}
