//! Nodes that are no Bazel target. They carry what `bazel query` has no edge for, and add nothing to a distance.

/// Their package, which sorts after every real one.
pub const PACKAGE: &str = "~:";

/// Flags and the Bazel version. Reaches every rule.
pub const SETTINGS: &str = "~:Bazel's settings";
/// Modules, whose versions move each other and which may bring any toolchain. Reaches every rule.
pub const MODULES: &str = "~:the external modules";
/// Toolchains and platforms whose users cannot be told. Reaches every rule.
pub const EVERY_TOOLCHAIN: &str = "~:a toolchain that any rule may use";
pub const BROAD: [&str; 3] = [SETTINGS, MODULES, EVERY_TOOLCHAIN];

/// Depends on every family of toolchains.
pub const ANY_TOOLCHAIN: &str = "~:a language's toolchain";
/// Depends on all that may go into building a target of an external repository.
pub const EXTERNAL_TARGETS: &str = "~:what external targets are built from";
/// Depends on the repositories that this workspace defines, which the BUILD files of an archive may name.
pub const OWN_REPOSITORIES: &str = "~:a repository that other repositories may use";
/// Depends on those of them that a WORKSPACE file defines, which any other repository may name.
pub const WORKSPACE_REPOSITORIES: &str = "~:a repository in the WORKSPACE file";
pub const ANY_REPOSITORY: &str = "~:any external repository";

/// The name of a repository that stands for the version in `module()`.
pub const MODULE_VERSION: &str = "the.module.version";

const REPOSITORY: &str = "~:@";
const REPOSITORY_NAME: &str = "~:the name @";
const SYMBOLS: &str = "'s symbols";
const AREA: &str = "~:anything in ";
const AREA_WITHOUT_TESTS: &str = "~:anything but tests in ";

pub fn repository(name: &str) -> String {
    [REPOSITORY, name].concat()
}

/// Stands for the fact that a repository is declared, whatever it holds. BUILD files that load from it depend on this.
pub fn repository_name(name: &str) -> String {
    [REPOSITORY_NAME, name].concat()
}

pub fn is_repository_name(label: &str) -> bool {
    label.starts_with(REPOSITORY_NAME)
}

/// The hubs that stand in for a label which nothing declares, as far as they exist.
pub fn behind_undeclared(label: &str) -> Vec<&str> {
    if let Some(repository) = label.strip_suffix(SYMBOLS) {
        vec![repository]
    } else if label.starts_with(REPOSITORY) {
        // A package manager's repositories are named after its main one, as in `pip_requests`.
        label
            .rsplit_once('_')
            .map(|(start, _)| start)
            .into_iter()
            .chain([WORKSPACE_REPOSITORIES])
            .collect()
    } else if label.starts_with("//external:") {
        vec![WORKSPACE_REPOSITORIES]
    } else {
        Vec::new()
    }
}

/// What a repository's `.bzl` files hold, without the targets that it may name. Unless declared, it is the repository.
pub fn symbols(repository: &str) -> String {
    [repository, SYMBOLS].concat()
}

pub fn extension(name: &str) -> String {
    format!("~:extension {name}")
}

/// What an extension's repositories use of the main one. Unlike the extension, it does not reach third parties.
pub fn used_by(extension: &str) -> String {
    format!("{extension}'s targets")
}

pub fn toolchain(family: &str) -> String {
    format!("~:the {family} toolchain")
}

/// A package manager whose repositories other modules share.
pub fn packages(ecosystem: &str) -> String {
    format!("~:the {ecosystem} packages")
}

/// Depends on every node whose label starts with `prefix`.
pub fn area(prefix: &str) -> String {
    [AREA, prefix].concat()
}

/// The same area for another repository, which has no use for this one's tests.
pub fn without_tests(area: &str) -> String {
    area.replacen(AREA, AREA_WITHOUT_TESTS, 1)
}

/// An area's prefix, and whether tests count.
pub fn area_prefix(label: &str) -> Option<(&str, bool)> {
    let with_tests = label.strip_prefix(AREA).map(|prefix| (prefix, true));
    with_tests.or(label
        .strip_prefix(AREA_WITHOUT_TESTS)
        .map(|prefix| (prefix, false)))
}

/// A label as people should see it.
pub fn display(label: &str) -> &str {
    label.strip_prefix(PACKAGE).unwrap_or(label)
}
