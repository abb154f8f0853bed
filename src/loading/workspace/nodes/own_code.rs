//! Finds what the workspace's own repository rules and module extensions may read.
//!
//! Their code is not run here. The members that it uses, such as `ctx.workspace_root`, say in which
//! ways it can reach files, and the strings in it say which files.

use bstr::ByteSlice;

use super::editor::NodeEditor;
use super::labels::Audience;
use crate::label::{self, Label, RepoPath, RepoPathBuf};
use crate::loading::context::LabelContext;
use crate::loading::loader::TransitiveLoads;
use crate::package::ImplicitNode;
use crate::starlark::{Digest, Provenance, Result, Value};

/// The methods by which a repository rule gets files that it does not write itself.
const FETCHING_METHODS: [&str; 5] = [
    "download",
    "download_and_extract",
    "execute",
    "extract",
    "symlink",
];

/// The ends of the names of files that are nearly always inputs of a repository rule.
const INPUT_SUFFIXES: [&str; 3] = [".patch", ".diff", ".BUILD"];

/// The ways in which code can reach files that no label names.
#[derive(Clone, Copy, Default)]
pub struct FileAccess {
    /// Whether it can find the workspace's root, so that any string may be a path from there:
    /// `ctx.workspace_root.get_child("conf/a.txt")`.
    from_root: bool,
    /// Whether it can find the directory of a file, and so read all that is in it:
    /// `ctx.path(Label("//conf:BUILD")).dirname`.
    from_labels: bool,
}

impl NodeEditor<'_, '_> {
    /// Adds a repository rule or an extension that `file` defines in the tree, with all that its
    /// code names. `definition` is `None` if the file fails to load, and the code may then do
    /// anything.
    pub fn add_own_code(&mut self, file: &Label, definition: Option<&Value>) -> Result<FileAccess> {
        let loads = self.loader().transitive_loads(vec![file.to_owned()]);
        let mut digest = Digest::collecting_text();
        digest.add_values(definition)?;
        let may_use =
            |name: &str| definition.is_none() || digest.members.iter().any(|member| member == name);
        // The BUILD files that it fetches may name any other repository.
        if loads.has_externals() || FETCHING_METHODS.into_iter().any(may_use) {
            self.depend_on(&ImplicitNode::OwnRepositories.key());
        }
        // The directory of `Label("//:MODULE.bazel")` is the root.
        let from_labels = may_use("dirname");
        let access = FileAccess {
            from_root: from_labels || may_use("workspace_root") || declares_local_repos(&loads),
            from_labels,
        };
        for (program, context) in loads.programs() {
            for literal in &program.literals {
                let text = literal.text.to_str_lossy();
                self.follow_path_from_root(&text, access);
                if literal.is_reference {
                    self.follow_directory_of_label(&text, access, context);
                }
                self.follow_end_of_label(&text);
            }
        }
        let code = digest.into_provenance();
        match definition {
            Some(_) => self.add_digest(code.digest),
            None => self.add_digest(loads.digest()),
        }
        self.depend_on_symbols(&code, &LabelContext::of(&self.loader().repos, file));
        self.follow_code(&loads, Audience::Main);
        Ok(access)
    }

    /// Adds the files that code with this access can reach from the arguments of a call to it.
    pub fn follow_arguments_of_own_code(
        &mut self,
        arguments: &Provenance,
        access: FileAccess,
        context: &LabelContext,
    ) {
        for text in arguments.texts() {
            self.follow_path_from_root(&text, access);
            if label::looks_like_label(&text) {
                self.follow_directory_of_label(&text, access, context);
            }
        }
    }

    fn follow_path_from_root(&mut self, text: &str, access: FileAccess) {
        if access.from_root
            && let Some(path) = path_from_root(text)
        {
            self.add_file_or_directory(&self.root().join(&path));
        }
    }

    fn follow_directory_of_label(
        &mut self,
        text: &str,
        access: FileAccess,
        context: &LabelContext,
    ) {
        // A file at the root is asked for its directory only to find the root.
        if access.from_labels
            && let Some(path) = context.path_of_text(text)
            && path.parent() != self.root()
        {
            self.add_directory(path.parent());
        }
    }

    /// Follows a string that may name a file once code has computed its start, such as
    /// `"%s/zlib:fix.patch"` or `"fix.patch"`.
    fn follow_end_of_label(&mut self, text: &str) {
        let end = after_last_placeholder(text);
        let is_template = end != text;
        let is_prose = text.contains(char::is_whitespace) || text.contains(['*', '?']);
        if is_prose || !(ends_in_file_label(end) || is_named_like_input(text)) {
            return;
        }
        let path = end.replace(':', "/");
        let relative = path.trim_start_matches('/');
        if is_template && end.starts_with("//") {
            // Only the repository is computed: `"@%s//zlib:fix.patch"`.
            self.add_file(&self.root().join(relative));
        } else if text.contains("//") {
            // `follow_code` takes a label that has its own start.
        } else if is_template && !path.starts_with('/') {
            // The placeholder is a part of the file's name: `"%s_fix.patch"`.
            self.watch_anywhere(&format!("*{relative}"));
        } else {
            self.watch_anywhere(relative);
        }
    }
}

/// Whether code calls `local_repository` or `new_local_repository`, whose paths start at the root.
fn declares_local_repos(loads: &TransitiveLoads) -> bool {
    let mut programs = loads.programs();
    programs.any(|(program, _)| program.source.text.contains_str("local_repository("))
}

/// What follows the last `%s` or `{name}` of a template.
fn after_last_placeholder(text: &str) -> &str {
    let rest = text.rsplit_once("%s").map_or(text, |(_, rest)| rest);
    rest.rsplit_once('}').map_or(rest, |(_, rest)| rest)
}

/// Whether text has a colon, and after it the name of a file other than a package's BUILD file.
fn ends_in_file_label(text: &str) -> bool {
    match text.split_once(':') {
        Some((_, name)) => name.contains('.') && !RepoPath::new(name).is_build_file(),
        None => false,
    }
}

/// Whether text is the name of a patch or the like, and more than the bare extension.
fn is_named_like_input(text: &str) -> bool {
    let mut suffixes = INPUT_SUFFIXES.into_iter();
    suffixes.any(|suffix| text.ends_with(suffix) && text != suffix)
}

/// The path that a string such as `"%s/conf/a.txt"` has from the workspace's root.
fn path_from_root(text: &str) -> Option<RepoPathBuf> {
    let relative = text
        .trim_start_matches("%s")
        .trim_start_matches("{}")
        .trim_start_matches('/');
    let path = RepoPath::ROOT.resolve(relative)?;
    if path.is_root() || path.contains(char::is_whitespace) {
        return None;
    }
    Some(path)
}
