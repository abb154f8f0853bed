//! Tells which calls declare a repository whose BUILD files are in the tree.
//!
//! The packages of such a repository are loaded like those of the main one, so a change in it
//! reaches only the targets that use what changed.

use itertools::Itertools;

use super::files::Declarations;
use crate::label::{self, RepoName, RepoNameBuf, RepoPathBuf};
use crate::loading::context::LabelContext;
use crate::loading::values::{Call, Callee, Definition, LabelValue};
use crate::repos::GivenBuildFile;
use crate::starlark::{Digest, OptionalArg, Value, budget};

/// The methods by which a repository rule makes a file that is not in the tree.
const WRITING_METHODS: [&str; 7] = [
    "download",
    "download_and_extract",
    "execute",
    "extract",
    "file",
    "patch",
    "template",
];

/// A repository that a call puts at a directory of the tree.
pub struct DeclaredRepo {
    pub name: RepoNameBuf,
    pub directory: RepoPathBuf,
    pub build_file: Option<GivenBuildFile>,
}

/// A repository that the workspace's own code makes of links to all that a directory holds.
pub struct LinkedRepo {
    pub repo: DeclaredRepo,
    /// The definition of the repository rule or extension that makes it.
    pub code: Value,
}

impl Declarations {
    /// The repository that a call declares, if it is a `local_repository` or the like with a path
    /// in the tree.
    pub fn local_repo(&self, call: &Call, context: &LabelContext) -> Option<DeclaredRepo> {
        let repos = &self.loader.repos;
        let path = call.text("path")?;
        // Bazel heeds only the root module's overrides.
        let name = if call.is_to("local_path_override") && context.repo().is_main() {
            repos.repo_of_module(&call.text("module_name")?).to_owned()
        } else if call.is_to("local_repository")
            || call.is_to("new_local_repository")
            || self.calls_local_rule(call, context)
        {
            RepoNameBuf::from_string(call.text("name")?)
        } else {
            return None;
        };
        let directory = repos.main.directory.resolve(&path)?;
        let build_file = if let Some(file) = call.args.get("build_file").unless_none() {
            let label = LabelValue::resolve(file, context).ok()?;
            Some(GivenBuildFile::Path(repos.path_of(&label)?))
        } else if let Some(text) = call.args.get("build_file_content").unless_none() {
            Some(GivenBuildFile::Text(text.text().ok()?.into_owned()))
        } else {
            None
        };
        Some(DeclaredRepo {
            name,
            directory,
            build_file,
        })
    }

    /// Whether a call is to a repository rule whose model says that it works like
    /// `local_repository`, as the one in `@bazel_tools` does.
    fn calls_local_rule(&self, call: &Call, context: &LabelContext) -> bool {
        if let Callee::RepositoryRule(callee) = &call.callee
            && let Some(rule) = self.definition(callee, context)
            && let Some(rule) = rule.downcast::<Definition>()
        {
            return rule.context.is_model() && rule.args.get("local").is_some();
        }
        false
    }

    /// The repository that a call declares, if it is given one label in the tree, and its code only
    /// lists and links:
    ///
    /// ```starlark
    /// for child in ctx.path(ctx.attr.directory).readdir():
    ///     ctx.symlink(child, child.basename)
    /// ```
    pub fn linked_repo(&self, call: &Call, context: &LabelContext) -> Option<LinkedRepo> {
        let (Callee::RepositoryRule(callee) | Callee::Tag(callee)) = &call.callee else {
            return None;
        };
        let name = RepoName::new(&call.text("name")?).to_owned();
        let code = self.definition(callee, context)?;
        let definition = code.downcast::<Definition>()?;
        if definition.context.is_model() {
            return None;
        }
        let key = (definition.context.file_label(), definition.name()?.clone());
        let mut known = self.only_links.borrow_mut();
        if !*known.entry(key).or_insert_with(|| only_links(&code)) {
            return None;
        }
        let texts = call.provenance().ok()?.texts();
        let labels = texts.filter(|text| label::looks_like_label(text));
        let paths = labels.filter_map(|text| context.path_of_text(&text));
        let directory = paths.exactly_one().ok()?;
        Some(LinkedRepo {
            repo: DeclaredRepo {
                name,
                directory,
                build_file: None,
            },
            code,
        })
    }
}

/// Whether a repository rule's or an extension's code lists a directory and makes links, and makes
/// no file in any other way.
fn only_links(code: &Value) -> bool {
    let mut digest = Digest::collecting_text();
    if budget::with_new_budget(|| digest.add_value(code)).is_err() {
        return false;
    }
    let uses = |method: &str| digest.members.iter().any(|member| member == method);
    uses("symlink") && uses("readdir") && !WRITING_METHODS.into_iter().any(uses)
}
