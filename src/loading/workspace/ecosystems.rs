//! What is known of package managers and toolchains, which keeps a change to one language from reaching the others.

use crate::label;
use crate::loading::{RepoTable, hubs, models};

/// The families of toolchains that models name.
pub const FAMILIES: [&str; 8] = ["cc", "go", "java", "node", "proto", "python", "rust", "sh"];

/// A package manager. Its repositories bring no toolchain.
pub struct Ecosystem {
    pub name: &'static str,
    extensions: &'static [&'static str],
    /// Files that it reads beside those that it is given.
    pub beside: &'static [&'static str],
    /// Files that it reads anywhere below those.
    pub below: &'static [&'static str],
}

static ECOSYSTEMS: &[Ecosystem] = &[
    Ecosystem {
        name: "cargo",
        extensions: &["crate"],
        beside: &["Cargo.lock", ".cargo/config.toml"],
        below: &["Cargo.toml"],
    },
    Ecosystem {
        name: "go",
        extensions: &["go_deps"],
        beside: &["go.sum", "go.work.sum"],
        below: &[],
    },
    Ecosystem {
        name: "images",
        extensions: &["oci"],
        beside: &[],
        below: &[],
    },
    Ecosystem {
        name: "maven",
        extensions: &["maven"],
        beside: &[],
        below: &[],
    },
    Ecosystem {
        name: "npm",
        extensions: &["npm"],
        beside: &[".npmrc", "pnpm-workspace.yaml", "patches"],
        below: &["package.json"],
    },
    Ecosystem {
        name: "pip",
        extensions: &["pip"],
        beside: &[],
        below: &[],
    },
];

impl Ecosystem {
    pub fn named(name: &str) -> Option<&'static Ecosystem> {
        ECOSYSTEMS.iter().find(|ecosystem| ecosystem.name == name)
    }

    pub fn of_extension(name: &str) -> Option<&'static Ecosystem> {
        ECOSYSTEMS
            .iter()
            .find(|ecosystem| ecosystem.extensions.contains(&name))
    }
}

/// Go modules and Maven artifacts are resolved once for all Bazel modules. So a rule of such a family that uses any
/// external target may get them through it.
pub fn shared_packages(family: &str) -> Option<String> {
    match family {
        "go" => Some(hubs::packages("go")),
        "java" => Some(hubs::packages("maven")),
        _ => None,
    }
}

/// The family of the toolchains that a repository is about.
pub fn family(layout: &RepoTable, repository: &str) -> Option<&'static str> {
    let module = layout.module_of(repository);
    match models::ruleset(module).unwrap_or(module) {
        "rules_cc" | "toolchains_llvm" | "hermetic_cc_toolchain" => Some("cc"),
        "rules_go" => Some("go"),
        "rules_java" | "rules_android" | "rules_kotlin" => Some("java"),
        "rules_nodejs" | "aspect_rules_js" | "aspect_rules_ts" => Some("node"),
        "rules_proto" | "protobuf" | "toolchains_protoc" => Some("proto"),
        "rules_python" => Some("python"),
        "rules_rust" => Some("rust"),
        "rules_shell" => Some("sh"),
        _ => None,
    }
}

/// The node through which toolchains of a type reach the rules that use it. A type in the tree is its own.
pub fn toolchain_hub(layout: &RepoTable, toolchain_type: &str) -> String {
    let Some(repository) = layout.external(toolchain_type) else {
        return toolchain_type.to_owned();
    };
    let family = match (repository, label::split(toolchain_type).1) {
        ("bazel_tools", "tools/cpp") => Some("cc"),
        ("bazel_tools", "tools/jdk" | "tools/android") => Some("java"),
        ("bazel_tools", "tools/python") => Some("python"),
        ("bazel_tools", "tools/sh") => Some("sh"),
        _ => family(layout, repository),
    };
    family.map_or(hubs::EVERY_TOOLCHAIN.into(), hubs::toolchain)
}
