//! Finds what the workspace's own repository rules and module extensions may read.
//!
//! Their code is not run here. Only what the definition can reach counts, and not the rest of the
//! files that it is in. The members that it uses, such as `ctx.workspace_root`, say in which ways
//! it can get at files, and its strings say which files.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;

use super::code::is_plain_word;
use super::editor::NodeEditor;
use super::labels::Audience;
use crate::label::{self, BUILD_FILES, Label, RepoPath, RepoPathBuf};
use crate::loading::context::LabelContext;
use crate::loading::loader::{Loader, TransitiveLoads};
use crate::starlark::{Digest, Literal, Name, Provenance, Result, Value};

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

/// What the definition of a repository rule or an extension in the tree can reach.
pub struct OwnCode {
    pub access: FileAccess,
    /// Whether it may get files that it does not write itself.
    pub may_fetch: bool,
    has_repo_template: bool,
    context: Arc<LabelContext>,
    loads: Arc<TransitiveLoads>,
    provenance: Provenance,
    /// The strings that are written in its functions, or are in the values that those use.
    texts: BTreeSet<Name>,
}

impl OwnCode {
    /// Looks at a definition that `file` exports. It is `None` if the file fails to load, and the
    /// code may then do anything.
    pub fn of(loader: &Loader, file: &Label, definition: Option<&Value>) -> Result<Self> {
        let loads = loader.transitive_loads(vec![file.to_owned()]);
        let mut digest = Digest::collecting_text();
        digest.add_values(definition)?;
        let mut literals = std::mem::take(&mut digest.literals);
        if definition.is_none() {
            digest.add(loads.digest());
            for (program, _) in loads.programs() {
                literals.extend_from_slice(&program.literals);
            }
        }
        let members = std::mem::take(&mut digest.members);
        let may_use =
            |name: &str| definition.is_none() || members.iter().any(|member| member == name);
        let provenance = digest.into_provenance();
        let mut texts: BTreeSet<Name> = provenance.texts().collect();
        texts.extend(literals.iter().map(text_of));

        // The directory of `Label("//:MODULE.bazel")` is the root.
        let from_labels = may_use("dirname");
        Ok(Self {
            access: FileAccess {
                from_root: from_labels || may_use("workspace_root") || declares_local_repos(&loads),
                from_labels,
            },
            may_fetch: loads.has_externals() || FETCHING_METHODS.into_iter().any(may_use),
            has_repo_template: texts.iter().any(|text| has_repo_template(text)),
            context: LabelContext::of(&loader.repos, file),
            loads,
            provenance,
            texts,
        })
    }

    /// A hash of the code, and of every value that it can reach.
    pub fn digest(&self) -> u64 {
        self.provenance.digest
    }

    /// Whether the code, given these arguments, has a template for a repository's name, such as
    /// `"@%s_linux//:cc"`. No string then shows which repositories its files name.
    pub fn may_compute_repo_names(&self, arguments: &Provenance) -> bool {
        self.has_repo_template || arguments.texts().any(|text| has_repo_template(&text))
    }

    /// Whether the code or its arguments have the name of a BUILD file.
    pub fn may_write_build_file(&self, arguments: &Provenance) -> bool {
        BUILD_FILES.iter().any(|name| self.texts.contains(*name))
            || arguments
                .texts()
                .any(|text| BUILD_FILES.contains(&text.as_str()))
    }
}

/// Whether text has a label whose repository is yet to be filled in. A message such as
/// `"cannot fetch @%s: %s"` has none.
fn has_repo_template(text: &str) -> bool {
    text.match_indices('@').any(|(start, _)| {
        let before = &text[..start];
        let rest = text[start..].trim_start_matches('@');
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        let is_whole_text = before.is_empty() && word == rest;
        let is_label = is_whole_text || before.ends_with(['"', '\'']) || word.contains("//");
        is_label && (rest.is_empty() || rest.starts_with(['%', '{']))
    })
}

fn text_of(literal: &Literal) -> Name {
    literal.text.to_str_lossy().as_ref().into()
}

impl NodeEditor<'_, '_> {
    /// Adds a repository rule or an extension of the workspace's own, with all that its code names.
    pub fn add_own_code(&mut self, code: &OwnCode) {
        self.add_digest(code.digest());
        self.depend_on_symbols(&code.provenance, &code.context);
        let is_used = |literal: &Literal| code.texts.contains(literal.text.to_str_lossy().as_ref());
        self.follow_literals(&code.loads, Audience::Main, is_used);

        let mut computed = code.texts.clone();
        for (program, context) in code.loads.programs() {
            for literal in program.literals.iter().filter(|literal| is_used(literal)) {
                let text = text_of(literal);
                self.follow_paths(&text, code.access);
                if literal.is_reference {
                    self.follow_directory_of_label(&text, code.access, context);
                }
                computed.remove(&text);
            }
        }
        // What is left was made while the files were loaded, as the labels in constants are.
        for text in &computed {
            self.follow_paths(text, code.access);
            if text.starts_with("@@")
                && let Ok(label) = code.context.resolve(text)
            {
                self.follow_label(&label, Audience::Main);
                self.follow_directory_of_label(text, code.access, &code.context);
            } else if !is_plain_word(text) {
                self.follow_string(text, &code.context);
            }
        }
    }

    /// Follows a string in code as a path from the root, and as the end of a label.
    fn follow_paths(&mut self, text: &str, access: FileAccess) {
        self.follow_path_from_root(text, access);
        self.follow_end_of_label(text);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_no_template_for_a_repository() {
        for text in [
            "@",
            "@%s",
            "@@{name}",
            "deps = [\"@{}\"]",
            "$(location @%s_cc//:cc)",
        ] {
            assert!(has_repo_template(text), "{text}");
        }
        for text in [
            "@{} repository: {}",
            "cannot fetch @%s",
            "cp $< $@",
            "@zlib//:%s",
        ] {
            assert!(!has_repo_template(text), "{text}");
        }
    }
}
