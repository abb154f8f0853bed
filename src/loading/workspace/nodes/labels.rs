//! Follows a label in an implicit node's definition to the file or target that it names.

use super::builder::Visit;
use super::editor::NodeEditor;
use super::file_format::FileFormat;
use crate::label::{BUILD_FILES, Label, RepoPath};
use crate::loading::context::{LabelContext, is_pseudo_label};
use crate::loading::values::LabelValue;
use crate::package::ImplicitNode;

/// The ends of the names of files that are read while a repository is fetched. Nothing is built by
/// then, so such a label that names no file is a mistake, and no target.
const FETCH_SUFFIXES: [&str; 3] = [".patch", ".diff", ".lock"];

/// Which repository reads a label or a `.bzl` file.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// The main one, while it fetches a repository. A plain `"//a:b"` means a target in the tree.
    Main,
    /// An external one, in its BUILD files. A plain `"//a:b"` in a macro that they call means a
    /// target of that repository, and a file in the tree must be exported to it.
    External,
}

impl NodeEditor<'_, '_> {
    /// Adds what a label names: a file by its content, and anything else as a target.
    pub(super) fn follow_label(&mut self, label: &Label, audience: Audience) {
        if is_pseudo_label(label) {
            return;
        }
        let Some(path) = self.repos().path_of(label) else {
            return self.follow_external_label(label, audience);
        };
        if path.ends_with(".bzl") {
            self.add_bzl_file(label, &path, audience);
        } else if self.add_file(&path) {
            self.require_package(label);
            // A flag's label is a dependency like any in a BUILD file.
            if self.node.is_about_flags() || audience == Audience::External {
                self.use_file_as_target(label);
            }
        } else if !is_for_fetching(&path) {
            self.follow_label_of_no_file(label, &path, audience);
        }
    }

    /// Follows a label of an external repository. Fetching one repository may read a file of
    /// another, and its `.bzl` files may load those of another.
    fn follow_external_label(&mut self, label: &Label, audience: Audience) {
        self.use_target(label);
        let is_fetched = matches!(
            self.node,
            ImplicitNode::RepositorySymbols(_) | ImplicitNode::RepositoryRule(_)
        );
        if is_fetched && (audience == Audience::Main || label.ends_with(".bzl")) {
            self.depend_on(&self.repos().node_for_symbols(label));
        }
    }

    /// Adds a `.bzl` file with all that it loads, such as one that an external BUILD file loads.
    fn add_bzl_file(&mut self, label: &Label, path: &RepoPath, audience: Audience) {
        if !self.visit(path, Visit::Any) {
            return;
        }
        let loads = self.loader().transitive_loads(vec![label.to_owned()]);
        self.add_digest(loads.digest());
        self.add_sources(&loads);
        // The files that it names are for building the repository's targets, and not for fetching.
        // An unknown macro can only have another repository load the file, so a plain label in it
        // is no dependency of every test.
        if audience == Audience::External || self.target_user == ImplicitNode::Modules {
            self.use_labels_in_file(label);
        } else {
            let mut target_user = self.nodes.edit(self.target_user.clone());
            target_user.follow_code(&loads, audience);
        }
    }

    /// Follows a label in the tree at whose path there is no file. It may name a rule, a directory,
    /// or the start of several files' names.
    fn follow_label_of_no_file(&mut self, label: &Label, path: &RepoPath, audience: Audience) {
        let name = label.name();
        // The start of a label, as in `"//third_party:BUILD." + name`. But `//a:.` is a directory.
        if name.ends_with(['.', '-', '_']) && RepoPath::new(name).file_name() != "." {
            self.watch(&format!("{path}*"));
        }
        // `//a/b` is the target `b`, and hardly ever the directory `a/b/b`.
        if audience == Audience::Main && name != label.package().path().file_name() {
            self.add_directory(path);
        }
        // As text, since it may also be a pattern or a list of labels.
        let text = LabelValue::unambiguous(label);
        let context = LabelContext::of(&self.loader().repos, label);
        let user = self.nodes.declare(&self.target_user);
        self.nodes.package.depend_on_text(user, &text, &context);
    }

    /// Depends on a file's target, so that the node changes when the file stops being exported or
    /// visible.
    pub(super) fn use_file_as_target(&mut self, label: &Label) {
        let Some(path) = self.repos().path_of(label) else {
            return;
        };
        if path.ends_with(".bzl") || is_for_fetching(&path) {
            return;
        }
        // A file's target changes with every edit, which would make a manifest's comments count.
        if FileFormat::of(&path).counts_every_edit() && self.add_file(&path) {
            self.use_target(label);
        }
    }

    /// Makes the node change when the package of a label comes or goes. Bazel finds `//a:b.patch`
    /// only if `a` has a BUILD file, whatever that holds.
    pub fn require_package(&mut self, label: &Label) {
        // Only the revision that lacks the BUILD file watches it, so that an edit does not count.
        if let Some(directory) = self.repos().directory_of(label.package())
            && !self.is_package(&directory)
        {
            for name in BUILD_FILES {
                self.watch(&directory.join(name));
            }
        }
    }
}

fn is_for_fetching(path: &RepoPath) -> bool {
    FETCH_SUFFIXES.iter().any(|suffix| path.ends_with(suffix))
}
