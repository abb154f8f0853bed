//! One Bazel server that answers for the trees of all scenarios in turn.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::graph::transitive_digests;
use crate::analysis::Analysis;
use crate::repo::testdata;
use crate::tree::{self, File, Tree};
use crate::workspace::{Workspace, is_bazel_9};

/// The rules that scenarios call with no `load`, and that Bazel 9 has left to rulesets.
const AUTOLOADED: &str = "+cc_binary,+cc_library,+cc_test,+sh_binary,+sh_library,+sh_test";

pub struct Server {
    workspace: Workspace,
    /// Many scenarios start from the same tree.
    analyses: HashMap<String, Rc<Analysis>>,
}

impl Server {
    pub fn new() -> Self {
        let mut server = Self {
            workspace: Workspace::empty(),
            analyses: HashMap::new(),
        };
        server.clear();
        // Bazel may not tell this once a scenario has broken the workspace.
        server.workspace.output_base();
        server
    }

    /// Analyzes the tests of a tree.
    pub fn analyze(&mut self, tree: &Tree, flags: &[String]) -> Rc<Analysis> {
        let question = format!("analysis of {tree:?} with {flags:?}");
        if let Some(analysis) = self.analyses.get(&question) {
            return analysis.clone();
        }
        self.put(tree);
        let mut all_flags = release_flags();
        all_flags.push("--build_tests_only".into());
        all_flags.extend_from_slice(flags);
        let analysis = Rc::new(Analysis::of(&self.workspace, &all_flags));
        self.analyses.insert(question, analysis.clone());
        analysis
    }

    /// Returns, for each target of a tree, a digest of all that it reaches in any configuration.
    pub fn query(&mut self, tree: &Tree) -> BTreeMap<String, u64> {
        self.put(tree);
        transitive_digests(&self.workspace, &release_flags())
    }

    /// Makes the work tree hold just these files. Bazel may have added some, as in a vendor directory.
    fn put(&mut self, tree: &Tree) {
        let root = &self.workspace.root;
        tree::replace(root, &tree::read(root), tree);
    }

    /// Leaves an empty workspace, in which every command of Bazel works.
    fn clear(&mut self) {
        let markers = ["MODULE.bazel", "WORKSPACE"];
        self.put(
            &markers
                .map(|name| (name.into(), File::Text(String::new())))
                .into(),
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Returns the flags that make this release of Bazel read a scenario's workspace.
fn release_flags() -> Vec<String> {
    if !is_bazel_9() {
        return vec!["--enable_bzlmod".into()];
    }
    let mut flags = vec![
        format!("--incompatible_autoload_externally={AUTOLOADED}"),
        "--noincompatible_disable_autoloads_in_main_repo".into(),
    ];
    for ruleset in ["rules_cc", "rules_shell"] {
        let path = testdata("stand-ins").join(ruleset);
        flags.push(format!("--override_module={ruleset}={}", path.display()));
    }
    flags
}
