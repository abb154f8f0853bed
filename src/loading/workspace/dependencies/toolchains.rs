//! Follows the toolchains and execution platforms that a workspace registers.

use foldhash::HashSet;

use super::call_site::CallSite;
use crate::label::{RepoName, RepoNameBuf};
use crate::loading::context::LabelContext;
use crate::loading::values::Call;
use crate::loading::workspace::nodes::NodesBuilder;
use crate::package::ImplicitNode;
use crate::pattern::TargetPattern;
use crate::starlark::{Digest, Result};

/// The toolchains that have been registered so far.
#[derive(Default)]
pub struct RegisteredToolchains {
    /// The canonical patterns of those in the tree, in order. The graph links their targets to the
    /// rules that use them, once the packages are loaded.
    patterns: Vec<String>,
    /// The repositories of the others, whose toolchain types cannot be seen.
    external_repos: Vec<RepoNameBuf>,
    /// The repositories whose toolchains reach the rules of one language by another way.
    repos_of_one_family: HashSet<RepoNameBuf>,
}

impl RegisteredToolchains {
    /// Adds a call to `register_toolchains`.
    pub fn add_call(&mut self, nodes: &mut NodesBuilder, site: &CallSite) -> Result<()> {
        if let Some(condition) = &site.call.condition {
            let mut any_toolchain = nodes.edit(ImplicitNode::UnknownToolchain);
            any_toolchain.add_value(condition, site.context);
        }
        for pattern in patterns_in(site.call)? {
            self.register(nodes, &pattern, site.context);
        }
        Ok(())
    }

    /// Registers the toolchains that a target pattern matches.
    pub fn register(&mut self, nodes: &mut NodesBuilder, pattern: &str, context: &LabelContext) {
        let (repo, canonical) = canonical_pattern(pattern, context);
        if context.repos.local_repo(repo).is_some() && TargetPattern::parse(&canonical, "").is_ok()
        {
            self.patterns.push(canonical);
            return;
        }
        // Its place among the others decides which toolchain wins.
        let digest = Digest::of((pattern, &self.patterns));
        nodes
            .edit(ImplicitNode::UnknownToolchain)
            .add_digest(digest);
        self.external_repos.push(repo.to_owned());
    }

    /// Notes that a repository comes from an extension of a language's ruleset, as
    /// `@rust_toolchains` does, so that registering it does not make it reach every rule.
    pub fn add_repo_of_one_family(&mut self, repo: &RepoName) {
        self.repos_of_one_family.insert(repo.to_owned());
    }

    /// Makes every rule depend on the repositories whose toolchains may be of any type, and returns
    /// the patterns of the toolchains in the tree.
    pub fn finish(self, nodes: &mut NodesBuilder) -> Vec<String> {
        for repo in &self.external_repos {
            if !self.repos_of_one_family.contains(repo) {
                nodes.link(
                    &ImplicitNode::UnknownToolchain,
                    &ImplicitNode::repository(repo),
                );
            }
        }
        self.patterns
    }
}

/// Adds a call to `register_execution_platforms`. Any action may run on such a platform, so every
/// rule depends on its package.
pub fn add_execution_platforms(nodes: &mut NodesBuilder, site: &CallSite) -> Result<()> {
    let mut any_toolchain = nodes.edit(ImplicitNode::UnknownToolchain);
    any_toolchain.add_digest(site.arguments.digest);
    for mut pattern in patterns_in(site.call)? {
        // As a prefix, `//a` would cover `//ab` too.
        if !pattern.contains(':') && !pattern.ends_with("...") {
            pattern.push(':');
        }
        any_toolchain.depend_on(&site.context.prefix_node(&pattern).key());
    }
    Ok(())
}

/// The repository of a target pattern, and the pattern spelt with tapsel's name for that.
fn canonical_pattern<'a>(pattern: &'a str, context: &'a LabelContext) -> (&'a RepoName, String) {
    let Some(rest) = pattern.strip_prefix('@') else {
        let repo = context.repo();
        return (
            repo,
            format!("@{repo}//{}", pattern.trim_start_matches("//")),
        );
    };
    match rest.split_once("//") {
        Some((name, targets)) => {
            let repo = context.resolve_repo(name);
            (repo, format!("@{repo}//{targets}"))
        }
        // `@llvm` is short for `@llvm//:llvm`.
        None => {
            let repo = context.resolve_repo(rest);
            (repo, format!("@{repo}//:{}", rest.trim_start_matches('@')))
        }
    }
}

/// The positional arguments of a call, which must all be known strings.
fn patterns_in(call: &Call) -> Result<Vec<String>> {
    let patterns = call.args.require_known()?.positional.iter();
    patterns
        .map(|pattern| Ok(pattern.text()?.into_owned()))
        .collect()
}
