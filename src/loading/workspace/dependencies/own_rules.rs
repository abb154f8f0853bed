//! Adds a repository whose rule is defined in the tree.
//!
//! The rule is run for each call. If it only writes known text, that text is all that the
//! repository depends on. Otherwise the repository also depends on what the rule's code may read,
//! which is worked out once for all calls and kept in the rule's own nodes.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::call_site::CallSite;
use crate::label::{Label, LabelBuf, RepoName, RepoPath};
use crate::loading::values::Definition;
use crate::loading::workspace::declarations::{OnEffect, RuleRun, WrittenFiles};
use crate::loading::workspace::nodes::{NodeEditor, NodesBuilder, OwnCode};
use crate::package::ImplicitNode;
use crate::starlark::{Result, Value};

/// The most steps that are spent on one rule to learn which of its repositories it gives a BUILD
/// file. A rule may have hundreds of calls, and those that come later count as getting none.
const MAX_STEPS_PER_RULE: usize = 200_000;

/// What a run that fails counts as.
const STEPS_OF_FAILED_RUN: usize = MAX_STEPS_PER_RULE / 4;

/// The rules that have their nodes, by their file and name.
#[derive(Default)]
pub struct OwnRules(HashMap<(LabelBuf, String), OwnRule>);

/// A rule that does more than to write known text.
struct OwnRule {
    code: OwnCode,
    /// The steps that its runs have taken so far.
    steps: usize,
}

/// Whether tapsel can read all the labels in a repository's BUILD files.
#[derive(Clone, Copy, PartialEq)]
pub enum BuildFiles {
    Seen,
    /// They may name any other repository that is declared beside this one.
    Unseen,
}

impl OwnRules {
    /// Adds the call that declares `repo`, to a rule that `file` defines. `definition` is `None` if
    /// that file fails to load.
    pub fn add_call(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        repo: &RepoName,
        file: &Label,
        definition: Option<&Value>,
    ) -> Result<BuildFiles> {
        let rule = definition.and_then(Value::downcast::<Definition>);
        let mut node = nodes.edit_repository(repo);
        if let Some(rule) = rule
            && let Some(run) = RuleRun::of(rule, site.call, site.context, OnEffect::Stop)
            && let Some(files) = node.files_written_by(&run)
            && are_symbols_known(&node, repo, &files)
        {
            node.add_written_files(&run, &files)?;
            node.add_digest(site.arguments.digest);
            node.add_source(&site.file.path);
            node.add_sources(&node.loader().transitive_loads(vec![file.to_owned()]));
            return Ok(BuildFiles::Seen);
        }

        let name = rule.and_then(Definition::name);
        let name = name.map_or(file.name(), |name| name.as_str());
        let OwnRule { code, steps } = self.declare(nodes, file, name, definition)?;
        let mut node = nodes.edit_repository(repo);
        site.add_arguments_to(&mut node, None);
        node.follow_arguments_of_own_code(&site.arguments, code.access, site.context);
        node.add_digest(code.digest());
        node.depend_on(&ImplicitNode::RepositoryRule(name.to_owned()).key());
        node.use_targets_of(&ImplicitNode::RepositoryRuleTargets(name.to_owned()));

        if code.may_compute_repo_names(&site.arguments) {
            return Ok(BuildFiles::Unseen);
        }
        if !code.may_fetch {
            return Ok(BuildFiles::Seen);
        }
        if let Some(rule) = rule
            && code.may_write_build_file(&site.arguments)
            && *steps < MAX_STEPS_PER_RULE
        {
            let run = RuleRun::of(rule, site.call, site.context, OnEffect::Continue);
            *steps += run
                .as_ref()
                .map_or(STEPS_OF_FAILED_RUN, |run| run.simulation.steps);
            if let Some(run) = run
                && run.writes_build_file(node.loader())
            {
                node.follow_labels_used_by(&run, site.context)?;
                return Ok(BuildFiles::Seen);
            }
        }
        Ok(BuildFiles::Unseen)
    }

    /// Returns a rule, and declares its nodes if it is new.
    fn declare(
        &mut self,
        nodes: &mut NodesBuilder,
        file: &Label,
        name: &str,
        definition: Option<&Value>,
    ) -> Result<&mut OwnRule> {
        match self.0.entry((file.to_owned(), name.to_owned())) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(slot) => {
                let code = OwnCode::of(nodes.loader, file, definition)?;
                let targets = ImplicitNode::RepositoryRuleTargets(name.to_owned());
                nodes.declare(&targets);
                nodes
                    .edit(ImplicitNode::RepositoryRule(name.to_owned()))
                    .with_targets_for(targets)
                    .add_own_code(&code);
                Ok(slot.insert(OwnRule { code, steps: 0 }))
            }
        }
    }
}

/// Whether packages load each `.bzl` file of a repository as it is written. A plain `"//a:b"` in
/// such a file is then an edge of the package that uses it, and none of the repository.
fn are_symbols_known(node: &NodeEditor, repo: &RepoName, files: &WrittenFiles) -> bool {
    files.texts.iter().all(|(path, text)| {
        let label = repo.label(RepoPath::ROOT, path);
        !path.ends_with(".bzl") || node.repos().generated_text(&label) == Some(text.as_str())
    })
}
